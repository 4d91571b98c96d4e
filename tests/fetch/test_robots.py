import socket
from types import SimpleNamespace

import httpx
import pytest

from pagekin.engine.fetch.limits import Limits
from pagekin.engine.fetch.page import fetch_page
from pagekin.engine.fetch.robots import Rules
from pagekin.engine.settings.errors import PagekinError
from tests.fetch.servers import page, redirect, reply

RULES = "User-agent: *\nDisallow: /closed\n"
PUBLIC, ALSO_PUBLIC = "93.184.216.34", "93.184.216.35"


@pytest.mark.parametrize(
    ("group", "agent", "applies"),
    [
        *((f"User-agent: {name}", "pagekin/1.0", True) for name in ("PageKin", "pagekin/9", "pagekin # us")),
        *((f"User-agent: {name}", "pagekin/1.0", False) for name in ("page", "pagekin2", "1", "this", "")),
        ("user agent pagekin", "pagekin/1.0", True),
        ("user agent page", "pagekin/1.0", False),
        ("User-agent: other\nUser-agent: pagekin", "pagekin/1.0", True),
        ("User-agent: mybot", "Mozilla/5.0 (compatible; MyBot/2; +https://example.org)", True),
        ("User-agent: mozilla", "Mozilla/5.0 (compatible; MyBot/2; +https://example.org)", False),
        ("User-agent: example", "MyBot/2 (+https://example.org)", False),
    ],
)
def test_a_group_is_matched_by_the_whole_product_token(group, agent, applies):
    rules = Rules(f"User-agent: *\nDisallow: /\nCrawl-delay: 9\n\n{group}\nAllow: /\n", agent)
    assert (rules.allow("https://a.test/"), rules.delay) == (applies, 0 if applies else 9)


@pytest.mark.parametrize(
    "between",
    ["Crawl-delay: 2", "Request-rate: 1/2", "Sitemap: /s.xml", "Noindex: /a", "Host: a.test", "\n# no\n"],
)
@pytest.mark.parametrize("agent", ["pagekin", "*"])
def test_only_a_rule_ends_a_groups_list_of_agents(between, agent):
    rules = Rules(f"User-agent: {agent}\n{between}\nUser-agent: other\nDisallow: /closed\n", "pagekin")
    assert not rules.allow("https://a.test/closed") and rules.allow("https://a.test/open")
    assert rules.delay == 2 * ("2" in between)


def test_an_empty_rule_ends_a_group_and_groups_are_merged():
    text = "User-agent: pagekin\nDisallow:\nUser-agent: *\nDisallow: /\nUser-agent: pagekin\nDisalow /b"
    rules = Rules(text, "pagekin")
    assert rules.allow("https://a.test/a") and not rules.allow("https://a.test/b")


def test_a_pace_is_for_the_agents_just_above_it():
    text = (
        "User-agent: slow\nCrawl-delay: 600\nUser-agent: *\nCrawl-delay: 3\nUser-agent: b\nCrawl-delay: 900"
    )
    assert Rules(text, "pagekin").delay == 3


@pytest.mark.parametrize("odd", "\u2028\u2029\x85\x0b\x0c\x1c\x1d\x1e")
@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_only_cr_and_lf_end_a_line(odd, end):
    lines = [
        "User-agent: *",
        f"# once{odd}Allow: /closed/a",
        f"Allow: /x{odd}Allow: /closed/b",
        "Disallow: /closed",
    ]
    rules = Rules(end.join(lines), "pagekin")
    assert [rules.allow(f"https://a.test/{path}") for path in ("closed/a", "closed/b", "x")] == [
        False,
        False,
        True,
    ]


def test_a_pace_too_slow_for_a_float():
    assert Rules(f"User-agent: *\nRequest-rate: 1/{'9' * 400}", "pagekin").delay > 10**9


def test_allowing_an_index_page_does_not_open_its_folder():
    rules = Rules("User-agent: *\nDisallow: /d/\nAllow: /d/index.html", "pagekin")
    assert rules.allow("https://a.test/d/index.html") and not rules.allow("https://a.test/d/")


def test_rules_on_another_host_bind_the_first(serve):
    other = serve({"/rules": reply(RULES)})
    site = serve({"/robots.txt": redirect(other.url + "/rules"), "/": page(), "/closed": page()})
    assert fetch_page(site.url, Limits(delay=0)).body
    with pytest.raises(PagekinError, match="forbidden"):
        fetch_page(site.url + "/closed")
    assert set(other.paths) == {"/rules"} and "/closed" not in site.paths


@pytest.fixture
def web(monkeypatch):
    """A resolver and a transport that are both made up, so that nothing is ever connected to."""
    made = SimpleNamespace(names={"site.test": [PUBLIC]}, redirects={}, peers={}, requests=[])

    def resolve(host, *_, **__):
        if host not in made.names:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, 0)) for address in made.names[host]]

    async def answer(_, request):
        made.requests.append(request)
        host = request.headers["host"]
        peer = SimpleNamespace(get_extra_info=lambda _: (made.peers.get(host) or made.names[host][0], 80))
        target = request.url.path == "/robots.txt" and made.redirects.get(host)
        return httpx.Response(
            302 if target else 200,
            headers={"location": f"https://{target}/robots.txt"} if target else {},
            stream=httpx.ByteStream(RULES.encode()),
            extensions={"network_stream": peer},
        )

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", answer)
    return made


def test_a_public_host_is_asked_at_the_address_that_was_checked(web):
    web.names["cdn.test"], web.redirects["site.test"] = [ALSO_PUBLIC], "cdn.test"
    with pytest.raises(PagekinError, match="forbidden"):
        fetch_page("https://site.test/closed")
    last = web.requests[-1]
    assert last.url.host == ALSO_PUBLIC
    assert last.headers["host"] == last.extensions["sni_hostname"] == "cdn.test"


@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.0.0.1",
        "169.254.0.1",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
    ],
)
def test_a_public_site_cannot_send_us_to_a_private_address(web, address, by_name):
    web.names["inner.test"] = [ALSO_PUBLIC, address]
    web.redirects["site.test"] = "inner.test" if by_name else f"[{address}]" if ":" in address else address
    with pytest.raises(PagekinError, match="a private address"):
        fetch_page("https://site.test/")
    assert len(web.requests) == 1


def test_nor_can_a_public_hop_or_a_name_that_changes_its_address(web):
    web.names |= {"site.test": ["10.0.0.1"], "cdn.test": [PUBLIC]}
    web.redirects |= {"site.test": "cdn.test", "cdn.test": "10.0.0.2"}
    with pytest.raises(PagekinError, match="a private address"):
        fetch_page("https://site.test/")
    web.peers["site.test"], web.redirects["site.test"] = PUBLIC, "10.0.0.2"
    with pytest.raises(PagekinError, match="a private address"):
        fetch_page("https://site.test/")
    assert [request.headers["host"] for request in web.requests] == ["site.test", "cdn.test", "site.test"]
