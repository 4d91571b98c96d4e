import asyncio
import gzip
import itertools
import threading
import tracemalloc
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest
from warcio.archiveiterator import ArchiveIterator

from pagekin.engine.api.fetch import fetch
from pagekin.engine.fetch.client import retry_after
from pagekin.engine.fetch.limits import Limits
from pagekin.engine.fetch.page import fetch_page
from pagekin.engine.settings.errors import PagekinError
from tests.fetch.servers import drip, in_turn, page, redirect, reply


@pytest.fixture
def crawl(tmp_path):
    """Returns the table's rows, and the saved paths in order."""

    def run(sites, **settings):
        table = fetch(sites, tmp_path / "out.warc", **{"delay": 0, **settings})
        with open(tmp_path / "out.warc", "rb") as file:
            urls = [
                r.rec_headers["WARC-Target-URI"] for r in ArchiveIterator(file) if r.rec_type == "response"
            ]
        return list(table.itertuples()), ["/" + url.split("/", 3)[3] for url in urls]

    return run


def gaps(server):
    return [after - before for before, after in itertools.pairwise(server.times)]


def test_pages_come_breadth_first_up_to_the_limit(serve, crawl):
    leaves = {path: page("/") for path in ("/a/1", "/a/2", "/b/1")}
    site = serve({"/": page("b/", "a/#top", "/b/"), "/a/": page("1", "2"), "/b/": page("1", ".."), **leaves})
    (row,), saved = crawl(site.url, pages=5)
    assert saved == ["/", "/b/", "/a/", "/b/1", "/a/1"]
    assert site.paths == ["/robots.txt", *saved]
    assert (row.site, row.url, row.pages, row.status, row.notes) == (site.url, site.url + "/", 5, "ok", "")
    assert site.headers[0]["User-Agent"].startswith("pagekin/")


def test_nothing_leads_to_another_site(serve, crawl):
    other = serve({"/": page()})
    spellings = [other.url, f"//{other.address}/", f"\\\\{other.address}\\", f" HTTP://{other.address}"]
    site = serve({})
    site.routes.update(
        {
            "/": page(
                *spellings, f"http://{site.address}@{other.address}/x", "/out", "/hop", "/base", "/meta"
            ),
            "/out": redirect(other.url),
            "/hop": redirect("/out"),
            "/base": reply(f'<base href="{other.url}/"><a href="y">y</a><iframe src="z"></iframe>'),
            "/meta": reply(f'<meta http-equiv="refresh" content="0; url={other.url}/w">'),
        }
    )
    (row,), saved = crawl(site.url)
    assert saved == ["/", "/base", "/meta"]
    assert row.notes == f"redirects to another site, {other.address}: 2"
    assert other.paths == []


def test_robots_rules_bind_links_and_redirects(serve, crawl):
    rules = "\ufeffUser-agent: PageKin\nDisallow: /private\nAllow: /private/open\nDisallow: /*?print=$\n"
    rules += "\nUser-agent: *\nDisallow: /\n"
    links = ("/private/a", "/%70rivate/b", "/private/open", "/x?print=", "/via")
    routes = {"/": page(*links), "/private/open": page(), "/via": redirect("/private/c")}
    site = serve({"/robots.txt": redirect("/rules"), "/rules": reply(rules), **routes})
    (row,), _ = crawl(site.url)
    assert site.paths == ["/robots.txt", "/rules", "/", "/private/open", "/via"]
    assert row.notes == "forbidden by robots.txt: 4"
    with pytest.raises(PagekinError, match=r"forbidden by robots\.txt"):
        crawl(site.url, user_agent="another/1.0")


@pytest.mark.parametrize(
    ("robots", "reason"),
    [
        (lambda other: reply(status=500), "robots.txt: HTTP 500"),
        (lambda other: reply("User-agent: *\nCrawl-delay: 86400"), "asks for 86,400 s between requests"),
        (lambda other: reply(status=429, Retry_After=3600), "HTTP 429, asking for a wait of 3,600 s"),
    ],
)
def test_a_site_whose_rules_cannot_be_kept_is_left_alone(serve, crawl, tmp_path, robots, reason):
    other = serve({})
    site = serve({"/robots.txt": robots(other), "/": page()})
    with pytest.raises(PagekinError, match=reason):
        crawl(site.url)
    assert (site.paths, other.paths, list(tmp_path.iterdir())) == (["/robots.txt"], [], [])


@pytest.mark.parametrize(("rules", "delay"), [("", 0.1), ("User-agent: *\nCrawl-delay: 0.1", 0)])
def test_requests_to_a_host_are_spaced_out(serve, crawl, rules, delay):
    site = serve({"/robots.txt": reply(rules), "/": page("/a"), "/a": page(), "/b": page()})
    crawl([site.url, site.url + "/b"], delay=delay)
    assert len(site.paths) == 4
    assert min(gaps(site)) >= 0.099


def test_hosts_are_crawled_at_once(serve, crawl):
    both = threading.Barrier(2, timeout=60)

    def meet(handler):
        both.wait()
        page()(handler)

    rows, _ = crawl([serve({"/": meet}, host).url for host in ("127.0.0.1", "127.0.0.2")])
    assert [row.pages for row in rows] == [1, 1]


def test_a_busy_host_is_given_time(serve, crawl):
    site = serve({"/": in_turn(reply(status=429, Retry_After=1), reply(status=503), page())})
    assert crawl(site.url)[1] == ["/"]
    assert gaps(site)[1] >= 0.999
    assert gaps(site)[2] >= 0.039


def test_a_host_that_stays_busy_is_asked_no_more(serve, crawl):
    site = serve({"/": page("/a", "/b"), "/a": reply(status=503), "/b": page()})
    rows, saved = crawl([site.url, site.url + "/c"])
    assert site.paths == ["/robots.txt", "/", *["/a"] * 4]
    assert (saved, rows[0].notes) == (["/"], "stopped: HTTP 503 after 3 retries")
    assert rows[1].status == "HTTP 503 after 3 retries"


def test_retry_after_may_be_a_date_or_nonsense():
    soon = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert 3000 < retry_after(httpx.Headers({"Retry-After": soon})) <= 3600
    assert [retry_after(httpx.Headers({"Retry-After": v})) for v in ("7", "soon", "1x", "")] == [7, 0, 0, 0]


def test_bad_sites_are_reported_and_the_rest_go_on(serve, crawl, dead_site, caplog):
    garbled = serve({"/": lambda handler: handler.wfile.write(b"not http\r\n\r\n")})
    sites = [dead_site, "no address", garbled.url, serve({}).url, serve({"/": page()}).url]
    rows, _ = crawl(sites)
    assert [row.site for row in rows] == sites
    assert [row.status for row in rows] == [
        *("connection refused", "not a web address", "a broken answer", "HTTP 404", "ok")
    ]
    assert f"{dead_site}: connection refused" in caplog.text


def test_a_server_that_drips_bytes_runs_out_of_time(serve, crawl):
    site = serve({"/": drip})
    with pytest.raises(PagekinError, match=r"no whole answer in 0\.3 s"):
        crawl(site.url, timeout=0.3)
    with pytest.raises(PagekinError, match=r"the site's 0\.3 s ran out"):
        crawl(site.url, site_timeout=0.3)


def test_large_pages_are_refused_without_being_held(serve, crawl):
    packed = reply(gzip.compress(b"<p>" * (10 << 20), 1), Content_Encoding="gzip")
    fits = reply(b"<p>".ljust(4096))
    site = serve({"/": page("/packed", "/plain", "/fits"), "/packed": packed, "/plain": reply(b"<p>" * 2000)})
    site.routes["/fits"] = fits
    crawl(site.url, pages=1)  # So that imports are not counted.
    tracemalloc.start()
    (row,), saved = crawl(site.url, max_page_size="4K")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (saved, row.notes) == (["/", "/fits"], "larger than 4.0 KiB: 2")
    assert peak < 4 << 20


def test_what_is_not_a_whole_page_is_counted_by_reason(serve, crawl):
    routes = {
        "/pdf": reply(b"%PDF", Content_Type="application/pdf"),
        "/untyped": reply(b"\x89PNG", Content_Type=None),
        "/sniffed": reply("<!DOCTYPE html><p>", Content_Type=None),
        "/empty": reply(),
        "/loop": redirect("/loop"),
        "/cut": reply(gzip.compress(b"<p>" * 99)[:-12], Content_Encoding="gzip"),
        "/short": reply("<p>", Content_Length=99, Connection="close"),
        "/bad-location": redirect("http://127.0.0.1:port/"),
        "/home": redirect("/"),
    }
    site = serve({"/": page(*routes, "/index.html", "/photo.JPG"), **routes})
    site.routes["/index.html"] = site.routes["/"]
    (row,), saved = crawl(site.url)
    assert saved == ["/", "/sniffed"]
    assert set(row.notes.split("; ")) == {
        *(
            "not HTML: 2",
            "an empty page: 1",
            "too many redirects: 1",
            "a broken answer: 3",
            "already saved: 2",
        )
    }
    assert "/photo.JPG" not in site.paths


def test_a_maze_of_broken_links_ends(serve, crawl):
    (row,), _ = crawl(serve({"/": page(*range(100))}).url, pages=2)
    assert row.notes == "stopped: 30 URLs tried; HTTP 404: 29"


def test_entries_of_one_site_each_get_their_pages_once(serve, crawl):
    site = serve({"/": page("/a", "/b", "/c"), "/a": page("/", "/b", "/c"), "/b": page(), "/c": page()})
    rows, saved = crawl([site.url, site.url + "/a", site.url + "/"], pages=2)
    assert saved == ["/", "/b", "/a", "/c"]
    assert [row.status for row in rows] == ["ok", "ok", "already saved"]


def test_an_address_with_no_scheme_falls_back_to_http(serve, crawl):
    site = serve({"/": page()})
    assert crawl(f" {site.address} ")[0][0].url == site.url + "/"


@pytest.mark.parametrize(
    ("home", "followed"),
    [
        (reply('<a href="/a" rel="NoFollow">a</a><area href="/b">'), ["/b"]),
        (reply('<meta name="ROBOTS" content="noindex, nofollow"><a href="/a">a</a>'), []),
        (reply('<meta name="robots" content="max-image-preview:none"><a href="/a">a</a>'), ["/a"]),
        (reply('<a href="/a">a</a>', X_Robots_Tag="none"), []),
        (reply('<frameset><frame src="a"><frame src="b"></frameset>'), ["/a", "/b"]),
        (reply("<meta http-equiv=Refresh content=\"0;URL='/a'\">"), ["/a"]),
        (reply("<div>" * 3000 + '<a href="/a?x=1&amp;y=2">a</a>'), ["/a?x=1&y=2"]),
        (reply('<a href="/café au lait">a</a>'), ["/caf%C3%A9%20au%20lait"]),
        (
            reply('<a href="/дом">a</a>'.encode("cp1251"), Content_Type="text/html; charset=cp1251"),
            ["/%D0%B4%D0%BE%D0%BC"],
        ),
        (reply('<a href="/a">a</a>'.encode("utf-16")), ["/a"]),
        (
            page(
                "mailto:a", "javascript:f()", "http://", "http://[", "//:x", "http://xn--/", "\x01", "#", "/a"
            ),
            ["/a"],
        ),
    ],
)
def test_which_links_are_followed(serve, crawl, home, followed):
    site = serve({"/": home})
    crawl(site.url)
    assert site.paths[2:] == followed


def test_one_page_is_fetched_under_the_same_rules(serve):
    other, quick = serve({}), Limits(delay=0)
    routes = {"/": redirect("/nav"), "/nav": reply("<p>", Content_Type="text/x"), "/out": redirect(other.url)}
    site = serve({"/robots.txt": reply("User-agent: *\nDisallow: /no"), **routes})
    assert fetch_page(site.url, quick) == (site.url + "/nav", b"<p>", "text/x")
    for path, reason in {"/no": "forbidden", "/out": "another site", "/gone": "HTTP 404"}.items():
        with pytest.raises(PagekinError, match=reason):
            fetch_page(site.url + path, quick)
    assert other.paths == []


def test_it_works_inside_a_running_event_loop(serve, crawl):
    async def notebook_cell():
        return crawl(serve({"/": page()}).url)[1]

    assert asyncio.run(notebook_cell()) == ["/"]


@pytest.mark.parametrize("piece", [1, 1000])
@pytest.mark.parametrize("padding", [b"", b"\n", bytes(9)])
def test_every_member_of_a_gzip_body_is_kept(serve, piece, padding):
    packed = b"".join(map(gzip.compress, [b"<p>one", b"", b"<p>two"])) + padding
    pieces = [packed[start : start + piece] for start in range(0, len(packed), piece)]
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in [*pieces, b""])
    whole = reply(chunks, Content_Encoding="gzip", Content_Length=None, Transfer_Encoding="chunked")
    site = serve({"/": whole, "/cut": reply(packed[: -len(padding) - 3], Content_Encoding="gzip")})
    assert fetch_page(site.url, Limits(delay=0)).body == b"<p>one<p>two"
    with pytest.raises(PagekinError, match="a broken answer"):
        fetch_page(site.url + "/cut", Limits(delay=0))
