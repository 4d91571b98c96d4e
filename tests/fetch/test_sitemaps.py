import gzip

import pytest

import pagekin
from pagekin.engine.fetch import sitemaps
from pagekin.engine.fetch.client import Missed
from pagekin.engine.fetch.sitemaps import sitemap_in
from tests.fetch.servers import page, redirect, reply

A, B = "https://a.test/a?x=1&y=2", "https://a.test/é"
SPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image"'


def urlset(*urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{url.replace('&', '&amp;')}</loc></{entry}>" for url in urls)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} {SPACE}>{entries}</{root}>'


def index(*urls):
    return urlset(*urls, root="sitemapindex", entry="sitemap")


def xml(text):
    return reply(text, Content_Type="application/xml")


def fetched(tmp_path, address, **options):
    return pagekin.fetch(address, tmp_path / "o.warc", delay=0, **options).iloc[0]


@pytest.mark.parametrize(
    "text",
    [
        urlset(A, B),
        "\ufeff\n\n" + urlset(A, B),
        urlset(A, B).replace("&amp;", "&"),
        urlset(A, B).replace("&amp;", "&amp;amp;"),
        urlset(A, B)
        .replace("<loc>", "<loc>\n <![CDATA[")
        .replace("</loc>", "]]>\n</loc>")
        .replace("&amp;", "&"),
        urlset(A, B).replace(
            "</url>", "<image:image><image:loc>https://a.test/i</image:loc></image:image></url>"
        ),
        urlset(A, B).replace("?>", '?><?xml-stylesheet href="s.xsl"?><!-- made by <b>a</b> plugin -->'),
        urlset(A, B, "https://a.test/cut")[:-24],
        f"{A}\r\n\r\n{B}\r\n",
        f"<rss><channel><link>no</link><item><link>{A}</link></item><item><link>{B}</link></item></channel></rss>",
        f"<feed><link href='no'/><entry><link href='{A}'/><link rel='edit' href='no'/></entry>"
        f"<entry><link href='{B}'/></entry></feed>",
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_sitemaps_as_sites_write_them(text, pack):
    assert sitemap_in(pack(text.encode())) == ([A, B], [])


def test_a_sitemap_in_utf16_or_in_several_gzip_members():
    text = f'<?xml version="1.0" encoding="UTF-16"?><urlset><url><loc>{B}</loc></url></urlset>'
    assert sitemap_in(text.encode("utf-16")) == ([B], [])
    assert sitemap_in(b"".join(gzip.compress(f"{url}\n".encode()) for url in (A, B))) == ([A, B], [])


@pytest.mark.parametrize("body", [b"", b"<html><urlset>", b"Not found", b"\x1f\x8b\0\0", b"<svg/>"])
def test_what_is_no_sitemap(body):
    assert sitemap_in(body) is None


def test_entities_are_not_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("SECRET")
    entities = f'<!DOCTYPE urlset [<!ENTITY a SYSTEM "{secret.as_uri()}"><!ENTITY b "SECRET">]>'
    assert "SECRET" not in repr(
        sitemap_in(f"{entities}<urlset><url><loc>/&a;&b;</loc></url></urlset>".encode())
    )


def test_the_protocols_limits(serve, tmp_path, monkeypatch):
    with pytest.raises(Missed, match="larger than 50"):
        sitemap_in(gzip.compress(b"<urlset>" + b" " * (50 << 20), 1))
    monkeypatch.setattr(sitemaps, "MOST_URLS", 2)
    site = serve({f"/{n}": page() for n in range(4)})
    site.routes["/s.xml"] = xml(urlset(*(f"{site.url}/{n}" for n in range(4))))
    row = fetched(tmp_path, site.url + "/s.xml")
    assert (row.pages, row.notes) == (2, "sitemap: read only to URL 2: 1")


@pytest.mark.parametrize("media_type", ["text/xml", "text/html", "application/octet-stream", None])
def test_a_sitemap_as_the_address_comes_before_links(serve, tmp_path, media_type):
    other = serve({})
    site = serve({"/a": page("/linked"), "/b": page(), "/c": page(), "/linked": page()})
    site.routes |= {
        "/robots.txt": reply("User-agent: *\nDisallow: /closed"),
        "/index.xml": reply(
            index(
                f"{site.url}/1.xml.gz",
                f"{other.url}/s.xml",
                "/closed.xml",
                "/index.xml",
                "/away.xml",
                "/2.txt",
            ),
            Content_Type=media_type,
        ),
        "/1.xml.gz": reply(
            gzip.compress(urlset("/a", f"{other.url}/a", "/closed", "/x.pdf", "/b", "/a").encode())
        ),
        "/away.xml": redirect(f"{other.url}/s.xml"),
        "/2.txt": reply(f"{site.url}/c\n", Content_Type="text/plain"),
    }
    row = fetched(tmp_path, site.url + "/index.xml")
    assert site.paths == [
        "/robots.txt",
        "/index.xml",
        "/1.xml.gz",
        "/a",
        "/b",
        "/away.xml",
        "/2.txt",
        "/c",
        "/linked",
    ]
    assert (row.url, row.pages, other.paths) == (site.url + "/a", 4, [])
    assert "sitemaps on another site: 1" in row.notes and "sitemap: forbidden by robots.txt: 1" in row.notes


def test_breadth_first_reads_no_sitemap_of_its_own_accord(serve, tmp_path):
    site = serve({"/": page(), "/robots.txt": reply("Sitemap: /s.xml")})
    assert fetched(tmp_path, site.url).pages == 1 and site.paths == ["/robots.txt", "/"]


def test_an_empty_sitemap_says_so(serve, tmp_path):
    with pytest.raises(pagekin.PagekinError, match="lists no page"):
        fetched(tmp_path, serve({"/s.xml": xml(urlset())}).url + "/s.xml")


@pytest.mark.parametrize("robots", ["Sitemap: {}/named.xml", "", "Sitemap: https://elsewhere.test/s.xml"])
def test_variety_reads_those_that_robots_txt_names_or_else_the_usual_one(serve, tmp_path, robots):
    site = serve({"/": page(), "/a": page(), "/b": page(), "/named.xml": xml(urlset("/a"))})
    site.routes |= {"/sitemap.xml": xml(urlset("/b")), "/robots.txt": reply(robots.format(site.url))}
    fetched(tmp_path, site.url, per_template=3)
    assert site.paths[2:] == (["/named.xml", "/a"] if "named" in robots else ["/sitemap.xml", "/b"])


def test_of_many_sitemaps_each_series_is_read(serve, tmp_path):
    names = [*(f"/products-{n}.xml" for n in range(40)), "/stores.xml"]
    site = serve({"/": page(), "/sitemap.xml": xml(index(*names))} | dict.fromkeys(names, xml(urlset())))
    row = fetched(tmp_path, site.url, per_template=3, pages=4)
    assert site.paths[3:6] == ["/products-0.xml", "/stores.xml", "/products-32.xml"]
    assert row.notes == "sitemaps left unread: 31"
