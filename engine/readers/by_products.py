"""What crawlers leave beside their pages: copies and parts of them, which must not count as pages too."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial

from pagekin.engine.readers.decoding.streams import Contents, within

FOLDERS = {".git", ".hg", ".svn", "hts-cache", "_temporary"}  # The last two are HTTrack's and Spark's.
_SCRAPY_PARTS = {"meta", "pickled_meta", "request_body", "request_headers", "response_headers"}
_HOST = re.compile(r"(?:[a-z0-9-]+\.)+(?!html?$|gif$|txt$|lock$)[a-z0-9-]+(?:_\d+)?")
_BODY_FILE = re.compile(rb'"_file"\s*:\s*"([^"]+)"')
_DIGEST = re.compile(r"[0-9a-f]{40}\b")


def by_products(names: Collection[str], content: Contents) -> set[str]:
    """Among the files and folders in one folder. `content` gives a file's bytes, if it can."""
    found = FOLDERS.intersection(names)
    if "hts-cache" in names and any(map(_HOST.fullmatch, names)):
        found.add("index.html")  # HTTrack's list of the sites beside it.
    if "response_body" in names and "response_headers" in names:
        found |= _SCRAPY_PARTS
    # wget's --backup-converted keeps each page as it was before its links were rewritten.
    listed = "/".join(names)  # One search of this spares most folders a test of each name.
    originals = (name for name in names if name.endswith(".orig")) if ".orig" in listed else ()
    found.update(name for name in originals if name[:-5] in names or f"{name[:-5]}.html" in names)
    hars = [name for name in names if name.endswith(".har")] if ".har" in listed else []
    if hars and any(map(_DIGEST.match, names)):  # Playwright keeps each body in a file, named by its hash.
        texts = (text for text in map(content, hars) if isinstance(text, bytes))
        found.update(name.decode("latin-1") for text in texts for name in _BODY_FILE.findall(text))
    return found


def by_products_among(paths: Iterable[str], content: Contents) -> set[str]:
    """The same for all the files of an archive or a remote folder."""
    folders: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        parts = path.split("/")
        for depth, name in enumerate(parts):
            folders["/".join(parts[:depth])][name].append(path)
    found: set[str] = set()
    for folder, below in folders.items():
        names = by_products(below, partial(within, folder, content))
        found.update(path for name in names for path in below.get(name, ()))
    return found
