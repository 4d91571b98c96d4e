"""The sites of `page-types` as a crawler would meet them: on loopback, with working links and a trap.

The pages come from mirrors, which put each query into a file's name and kept only some pages. So queries are
restored, each link is pointed at the page that it means, and links to pages that are absent are taken out.
"""

import calendar
import html
import re
from collections import defaultdict
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

from bench.harness import DATA, read_pages
from tests.fetch.servers import reply

TRAP = "/calendar"
_LINK = re.compile(
    r"""(<(?:a|area|i?frame)\b[^>]*?\s)(href|src)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.I
)
_BASE_OR_REFRESH = re.compile(r"<base\b[^>]*>|<meta[^>]*http-equiv=.?refresh[^>]*>", re.I)
_NOFOLLOW = re.compile(r"<meta[^>]*robots[^>]*nofollow", re.I)
_BODY_END = re.compile(r"</body|\Z", re.I)


def sites_of(name: str = "page-types") -> dict[str, list[dict[str, Any]]]:
    sites = defaultdict(list)
    for page in read_pages(DATA / f"{name}.jsonl.zst"):
        sites[page["site"]].append(page)
    return sites


def restored(url: str) -> str:
    """With the query that the mirror had put into the file's name."""
    path, mark, query = url.partition("%3F")
    return f"{path}?{quote(unquote(query).removesuffix('.html'), safe='%&;=,:/+')}" if mark else url


def _key(url: str) -> str:
    parts = urlsplit(restored(url))
    path, query = (unquote(unquote(part)).removesuffix(".html") for part in (parts.path, parts.query))
    return f"{path.removesuffix('/index').rstrip('/')}?{query}"


def month(year: int, number: int) -> str:
    """A page of a calendar with no end, whose days are pages too."""
    near = (divmod(12 * year + number - 1 + step, 12) for step in (-1, 1))
    links = "".join(
        f'<a href="{TRAP}?year={y}&month={m + 1}">{calendar.month_name[m + 1]}</a>' for y, m in near
    )
    days = "".join(f'<td class=day><a href="{TRAP}/{year}/{number}/{day}">{day}</a>' for day in range(1, 29))
    title = f"Events in {calendar.month_name[number]} {year}"
    return f"<title>{title}</title><h1>{title}</h1><nav>{links}</nav><table class=month><tr>{days}</table>"


def day(year: int, number: int, date: int) -> str:
    weekday = calendar.day_name[calendar.weekday(year, number, date)]
    title = f"{weekday}, {date} {calendar.month_name[number]} {year}"
    links = f'<a href="{TRAP}?year={year}&month={number}">Month</a>'
    links += f'<a href="{TRAP}/{year + 1}/{number}/{date}">Next year</a>'
    return f"<title>{title}</title><section class=agenda><h2>{title}</h2><p>No events.</p>{links}"


class Site:
    """The routes of a `Server`. `start` is the page from which links reach the most types."""

    def __init__(self, pages: list[dict[str, Any]], has_sitemap: bool) -> None:
        self.has_sitemap = has_sitemap
        paths = ["/" + restored(page["url"]).split("/", 3)[3] for page in pages]
        self.labels = {path: page["label"] for path, page in zip(paths, pages, strict=True)}
        self._paths = {_key(page["url"]): path for path, page in zip(paths, pages, strict=True)}
        self._links: dict[str, set[str]] = defaultdict(set)
        self._markup = {path: self._linked(path, page) for path, page in zip(paths, pages, strict=True)}
        reached = {path: self._reached(path) for path in paths}
        self.start = max(paths, key=lambda path: (len(self.types_of(reached[path])), len(reached[path])))
        self.linked_types = self.types_of(reached[self.start])

    def types_of(self, paths: Any) -> set[str]:
        return {self.labels[path] for path in paths if path in self.labels}

    def get(self, path: str, missing: Any) -> Any:
        numbers = list(map(int, re.findall(r"\d+", path)))
        if path.startswith(TRAP) and len(numbers) in (2, 3):
            return reply("<!doctype html>" + (month if "?" in path else day)(*numbers))
        if path == "/sitemap.xml" and self.has_sitemap:
            return self._sitemap
        return (
            reply(self._markup[path], Content_Type="text/html; charset=utf-8")
            if path in self._markup
            else missing
        )

    def _sitemap(self, handler: Any) -> None:
        urls = "".join(
            f"<url><loc>{html.escape(handler.server.url + path)}</loc></url>" for path in self.labels
        )
        reply(f"<urlset>{urls}</urlset>", Content_Type="application/xml")(handler)

    def _linked(self, path: str, page: dict[str, Any]) -> str:
        may_follow = not _NOFOLLOW.search(page["html"])

        def link(found: re.Match[str]) -> str:
            try:
                target = self._paths.get(
                    _key(urljoin(page["url"], html.unescape(found[3] or found[4] or found[5] or "")))
                )
            except ValueError:
                target = None
            if (
                target
                and may_follow
                and "nofollow" not in found.string[found.start() : found.string.find(">", found.end())]
            ):
                self._links[path].add(target)
            return f'{found[1]}{found[2]}="{html.escape(target or "#")}"'

        markup = _LINK.sub(link, _BASE_OR_REFRESH.sub("", page["html"]))
        return _BODY_END.sub(rf'<a href="{TRAP}?year=2030&month=6">Events</a>\g<0>', markup, 1)

    def _reached(self, start: str) -> set[str]:
        reached, fresh = {start}, {start}
        while fresh := set().union(*(self._links[path] for path in fresh)) - reached:
            reached |= fresh
        return reached
