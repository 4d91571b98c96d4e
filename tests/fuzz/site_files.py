"""Fuzzes what a site tells a crawler: `python -m tests.fuzz.site_files`.

A sitemap gives URLs or none, robots.txt gives rules, and any URLs give an expression that RE2 takes.
"""

import re
from contextlib import suppress

from tests.fuzz.running import fuzz

SEEDS = (
    b"<urlset><url><loc>https://a.test/a?b&amp;c</loc></url></urlset>",
    b"<feed><entry><link href='/a'/></entry></feed>",
    b"User-agent: *\nCrawl-delay: 1\nRequest-rate: 1/2m\nDisallow: /a*b$\nSitemap: /s.xml\n",
    b"a/1?b=1\na/2?b=2\na/%C3%A9-3\nb.c/1\nb.c/2?d\nb.c/3;e\n",
)


def check(data: bytes) -> None:
    import re2

    from pagekin.engine.fetch.client import Missed
    from pagekin.engine.fetch.robots import Rules
    from pagekin.engine.fetch.sitemaps import sitemap_in
    from pagekin.engine.templates.url_rules.fitting import UrlRegexes

    with suppress(Missed):
        assert all(url for urls in sitemap_in(data) or () for url in urls)
    rules = Rules(text := data.decode(errors="replace"), "pagekin")
    assert rules.delay >= 0 and rules.allow("https://a.test/a") in (True, False)
    urls = [f"https://a.test/{line}" for line in text.split("\n")]
    if regex := UrlRegexes(urls, [2 * n // len(urls) for n in range(len(urls))]).of(0).regex:
        assert any(re.match(regex, url) for url in urls) and any(re2.match(regex, url) for url in urls)


if __name__ == "__main__":
    guides = (
        "fetch.robots",
        "fetch.sitemaps",
        "templates.url_rules.conditions",
        "templates.url_rules.printing",
    )
    fuzz(check, guides, SEEDS, 400)
