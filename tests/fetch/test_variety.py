"""`fetch --per-template`, on a made shop."""

import calendar
import random
import re
from collections import Counter
from itertools import pairwise

import pytest

import pagekin
from pagekin.cli.main import main
from tests.fetch.servers import redirect, reply
from tests.fetch.test_sitemaps import urlset, xml

COUNTS = {"product": 40, "category": 8, "blog": 12, "store": 6}


def words(seed, count):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefghiklmnoprstu", k=6)) for _ in range(count))


def shown(kind, text, links=(), menu=()):
    """Each kind has markup of its own."""
    parts = "".join(
        f'<div class="{kind}-{part}"><p class="{kind}-{part}-text">{text}</p></div>' for part in "abcdef"
    )
    anchors = "".join(f'<li><a href="{link}">More</a>' for link in (*menu, *links))
    return reply(f"<!doctype html><title>Shop</title><main class={kind}>{parts}</main><ul>{anchors}</ul>")


class Shop:
    """Only its sitemap has the stores. `more` makes further pages, and `menu` links to them."""

    def __init__(self, menu=(), more=lambda path: None, has_sitemap=True, suffix=lambda: ""):
        self.menu, self.more, self.has_sitemap, self.suffix = menu, more, has_sitemap, suffix
        self.paths = {
            kind: [f"/{kind}/{words(f'{kind}{n}', 1)}" for n in range(count)]
            for kind, count in COUNTS.items()
        }

    def get(self, asked, missing):
        path, _, _ = asked.partition("?")
        kind = path.split("/")[1]
        if answer := self.more(asked):
            return answer
        if path == "/sitemap.xml" and self.has_sitemap:
            return xml(urlset(*(path for paths in self.paths.values() for path in paths)))
        if path != "/" and path not in self.paths.get(kind, ()):
            return missing
        links = {"": self.paths["category"] + self.paths["blog"], "category": self.paths["product"]}.get(
            kind, []
        )
        return shown(
            kind or "home", words(path, 30), [link + self.suffix() for link in ["/", *links]], self.menu
        )


def endless_calendar(path):
    if found := re.fullmatch(r"/events/(\d+)/(\d+)", path):
        year, month = map(int, found.groups())
        links = [f"/events/{year + month // 12}/{month % 12 + 1}", *(f"{path}/{day}" for day in range(1, 29))]
        return shown("month", f"{calendar.month_name[month]} {year}", links)
    return path.startswith("/events/") and shown("day", f"No events on {path}")


def ever_deeper(path):
    return path.startswith("/events/") and shown("lost", "Nothing here", [f"{path}/x", f"{path}/y"])


def facets(path):
    links = [f"{path}{'&' if '?' in path else '?'}{name}=1" for name in "abcdefgh" if f"{name}=" not in path]
    return path.startswith("/events/") and shown("list", f"{len(path)} results", links)


def fetched(site, tmp_path, **options):
    return pagekin.fetch(site.url, tmp_path / "o.warc.gz", delay=0, **{"per_template": 3, **options}).iloc[0]


def kinds(paths):
    found = (path.partition("?")[0].split("/")[1] for path in paths)
    return Counter(kind for kind in found if kind not in ("robots.txt", "sitemap.xml"))


@pytest.mark.parametrize("has_sitemap", [True, False])
def test_each_template_gets_its_pages_and_no_more(serve, tmp_path, has_sitemap):
    row = fetched(site := serve(Shop(has_sitemap=has_sitemap)), tmp_path)
    wanted = {"": 1} | {kind: 3 for kind in COUNTS if has_sitemap or kind != "store"}
    assert (kinds(site.paths), row.pages, row.notes) == (wanted, sum(wanted.values()), "")
    assert pagekin.cluster(tmp_path / "o.warc.gz").sizes.tolist() == [3] * (len(wanted) - 1)


def test_unseen_patterns_come_first(serve, tmp_path):
    fetched(site := serve(Shop()), tmp_path, pages=5)
    assert kinds(site.paths) == dict.fromkeys(["", *COUNTS], 1)


def test_a_hubs_links_come_first(serve, tmp_path):
    cards = "".join(
        f'<li><h2><a href="/zoo/{n}">{words(n, 6)}</a></h2><img src=a.png></li>' for n in range(2)
    )
    more = "".join(f'<li><h2><a href="https://b.test/{n}">{words(n, 7)}</a></h2></li>' for n in range(40))
    site = serve(
        {
            "/sitemap.xml": xml(urlset("/list", *(f"/listed/{n}" for n in range(20)))),
            "/list": reply(f"<ul>{cards}{more}</ul>"),
            **{f"/{kind}/{n}": shown(kind, words(n, 9)) for kind in ("zoo", "listed") for n in range(20)},
        }
    )
    pagekin.fetch(site.url + "/list", tmp_path / "o.warc", delay=0, per_template=2, pages=2)
    assert site.paths[-1].startswith("/zoo/")


@pytest.mark.parametrize("per_template", [1, 3, 50])
@pytest.mark.parametrize("trap", [endless_calendar, ever_deeper, facets])
def test_a_trap_is_left_and_named(serve, tmp_path, trap, per_template):
    row = fetched(
        site := serve(Shop(["/events/2030/6"], trap)), tmp_path, per_template=per_template, pages=200
    )
    found = kinds(site.paths)
    assert found.pop("events") <= 12 and "trap: /events/" in row.notes
    assert found == {"": 1} | {kind: min(count, max(per_template, 2)) for kind, count in COUNTS.items()}


def test_posts_that_a_list_showed_whole_are_no_trap(serve, tmp_path):
    def diary(path):
        if path == "/all":
            return shown("all", "<p>".join(words(f"/diary/{n}", 20) for n in range(9)), ["/diary/1"])
        return path.startswith("/diary/") and shown("entry", words(path, 20), [f"/diary/{int(path[7:]) + 1}"])

    row = fetched(site := serve(Shop(["/all"], diary)), tmp_path, per_template=8)
    assert (kinds(site.paths)["diary"], row.notes) == (8, "")


def test_a_long_chain_of_new_content_is_no_trap(serve, tmp_path):
    def diary(path):
        return path.startswith("/diary/") and shown("entry", words(path, 4), [f"/diary/{int(path[7:]) + 1}"])

    row = fetched(site := serve(Shop(["/diary/1"], diary)), tmp_path, per_template=8)
    assert (kinds(site.paths)["diary"], row.notes) == (8, "")


@pytest.mark.parametrize("name", ["visit", "PHPSESSID"])
def test_a_parameter_that_changes_nothing_is_named_and_passed_over(serve, tmp_path, name):
    rng = random.Random(0)
    site = serve(Shop(has_sitemap=False, suffix=lambda: f"?{name}={rng.randrange(10**6)}"))
    row = fetched(site, tmp_path, per_template=50, pages=200)
    assert row.notes == f"parameters that change nothing: {name}"
    assert 61 <= row.pages <= 61 + 3 * (name == "visit")


def test_a_default_value_does_not_show_a_parameter_to_be_idle(serve, tmp_path):
    def languages(path):
        return path.startswith("/help") and shown("help", words(path.removesuffix("?lang=en"), 20))

    menu = ["/help", *(f"/help?lang={code}" for code in ("en", "de", "fr", "it"))]
    row = fetched(site := serve(Shop(menu, languages)), tmp_path, per_template=9)
    assert set(menu) <= set(site.paths) and row.notes == ""


def test_redirects_and_dead_patterns(serve, tmp_path):
    shop = Shop([f"/gone/{n}" for n in range(50)])
    shop.more = lambda path: (
        path.startswith("/store/")
        and (shown("store", words(path, 30)) if path.endswith("/") else redirect(path + "/"))
    )
    row = fetched(site := serve(shop), tmp_path)
    assert (kinds(site.paths)["store"], row.notes) == (2 * 3, "HTTP 404: 5")


def test_it_is_as_polite_as_ever(serve, tmp_path):
    other = serve({})
    rules = "User-agent: *\nCrawl-delay: 0.02\nDisallow: /product/"
    site = serve(Shop([other.url + "/a"], lambda path: path == "/robots.txt" and reply(rules)))
    assert fetched(site, tmp_path).pages == 10
    assert "product" not in kinds(site.paths) and not other.paths
    assert min(after - before for before, after in pairwise(site.times)) >= 0.02


@pytest.mark.parametrize("stop", [3, 12])
def test_a_second_run_goes_on_where_the_first_stopped(serve, tmp_path, stop):
    whole, parts = (serve(Shop(["/events/2030/6"], endless_calendar)) for _ in range(2))
    (tmp_path / "whole").mkdir()
    expected = fetched(whole, tmp_path / "whole")
    assert fetched(parts, tmp_path, pages=stop).pages == stop
    for _ in range(2):
        row = fetched(parts, tmp_path)
        assert (row.pages, row.notes) == (expected.pages, expected.notes)
        assert kinds(parts.paths) == kinds(whole.paths)


def test_the_command(serve, tmp_path, capsys):
    site, output = serve(Shop()), str(tmp_path / "o.warc")
    assert (
        main(["fetch", site.url + "/sitemap.xml", "--per-template", "4", "--delay", "0", "-o", output]) == 0
    )
    assert "Saved 17 pages" in capsys.readouterr().err
    assert main(["fetch", site.url, "--per-template", "0", "-o", output]) == 2
    assert "per_template" in capsys.readouterr().err.replace("-", "_")
