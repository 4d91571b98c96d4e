"""The numbered pages of one list: `/news/`, `/news/page/2/`, `/news/?page=3`."""

import re

# `p=12` and `/12` are left alone, as they more often name a post than a page of a list.
_NUMBERED = re.compile(
    r"(?:/(?:page|seite|pagina|pg)[/_-]?|/p(?=\d{1,3}(?:/|$))|/index[_-]|[_-]page[_-]?)(?P<in_path>\d+)(?:\.\w+|/index\.\w+)?/?(?=\?|$)"
    r"|(?<=[?&;])(?:\w*page|paged|pg|page_?(?:no|num|number)|pn|seite|(?P<offset>start|offset))=(?P<in_query>\d+)(?:[&;]|$)",
    re.IGNORECASE,
)
_FOLDER_ENDING = re.compile(r"(?:/index\.\w+|/)?(?=\?|$)")


def series_of(url: str) -> tuple[str, int]:
    """What the URLs of one series have in common, and this page's place in it: 1 for the first."""
    url, place = url.partition("#")[0], 1
    if numbered := _NUMBERED.search(url):
        place = int((numbered["in_path"] or numbered["in_query"])[:18]) + bool(numbered["offset"])
        url = url[: numbered.start()] + url[numbered.end() :]
    return _FOLDER_ENDING.sub("", url.rstrip("?&;"), count=1), max(place, 1)
