"""A Scrapy downloader middleware that puts each response's template in `response.meta["template"]`."""

from collections.abc import Mapping
from typing import Any, Self

from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import HtmlResponse
from scrapy.http.request import NO_CALLBACK

from pagekin.engine.api.load import load
from pagekin.engine.filtering.quotas import Quotas
from pagekin.engine.readers.statuses import NOT_HTML
from pagekin.engine.templates.matching import Match

__all__ = ["TemplateMiddleware"]


class TemplateMiddleware:
    """Give it an order under 550, so that it sees responses after retries, redirects and decompression.

    `PAGEKIN_TEMPLATES` is the folder. `PAGEKIN_MAX_PER_TEMPLATE` is a number of pages, or a dict of them by
    template. A template's later pages do not reach the spider, so their links are not followed. Only
    successful responses count.
    """

    def __init__(self, templates: Any, max_per_template: int | Mapping[Any, int] | None, stats: Any) -> None:
        self._templates, self._stats = load(templates), stats
        self._quotas = Quotas(max_per_template, self._templates.names)
        self._templates.match("<p>")  # Any compiling is done now, and not while downloads wait.

    @classmethod
    def from_crawler(cls, crawler: Any) -> Self:
        settings, key = crawler.settings, "PAGEKIN_MAX_PER_TEMPLATE"
        if settings.get("PAGEKIN_TEMPLATES") is None:
            raise NotConfigured("PAGEKIN_TEMPLATES names no folder of saved templates")
        most = settings.get(key)
        if isinstance(most, str | Mapping):  # `scrapy -s` gives text.
            most = settings.getint(key) if str(most).isdecimal() else settings.getdict(key)
        return cls(settings.get("PAGEKIN_TEMPLATES"), most, crawler.stats)

    def process_response(self, request: Any, response: Any, spider: Any = None) -> Any:
        match = Match(-1, None, None, NOT_HTML)
        if isinstance(response, HtmlResponse):
            group = request.meta.get("template_group")
            match = self._templates.match(response.text, response.url, group=group)
        request.meta["template"] = match
        self._stats.inc_value(f"pagekin/template/{match.name or match.cluster}")
        # Scrapy keeps the others from the spider only later, and robots.txt and media never reach it.
        is_for_spider = 200 <= response.status < 300 and request.callback is not NO_CALLBACK
        if is_for_spider and not self._quotas.admits(match.cluster):
            self._stats.inc_value("pagekin/over_limit")
            raise IgnoreRequest(f"template {match.name or match.cluster} has had its pages")
        return response
