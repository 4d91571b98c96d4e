import itertools
import zlib

import pytest

from pagekin import sites
from pagekin.engine.measures.compressors import COMPRESSORS
from pagekin.engine.settings.errors import PagekinError
from tests.sites.made_sites import crawl, noise, site


def test_the_series_follows_the_definition():
    def size(text):
        return len(zlib.compress(text.encode()))

    pages = [{"url": f"http://a.test/{i}", "html": f"<p>{noise(300, i)}{noise(300, 9)}"} for i in range(5)]
    joined = ["\n".join(page["html"] for page in pages[:count]) for count in range(1, 5)]
    expected = [
        ((size(x + y) + size(y + x)) / 2 - min(size(x), size(y))) / max(size(x), size(y))
        for x, y in itertools.pairwise(joined)
    ]
    table = sites.depth(pages, pages=4, compressor="zlib")
    assert list(table["distance"]) == pytest.approx(expected)
    assert list(table["pages"]) == [1, 2, 3]
    assert list(table["added"]) == [page["url"] for page in pages[1:4]]


@pytest.mark.parametrize("places", [[], [1], [6], [11], [4, 8]])
def test_a_defaced_page_makes_a_spike(places):
    pages = site("a.test", 12)
    pages[3]["html"] += noise(2000, "a long article")
    for place in places:
        pages[place]["html"] = f"<h1>Defaced</h1>{noise(3000, 'x')}"
    table = sites.depth(pages)
    assert list(table["added"][table["spike"]]) == [pages[place]["url"] for place in places[:1]]


@pytest.mark.parametrize("place", [0, 5])
def test_a_foreign_page_that_makes_no_spike_is_still_named(place, caplog):
    pages = site("a.test", 8)
    pages[place]["html"] = f"<h1>Defaced</h1>{noise(200, 'x')}"
    assert not sites.depth(pages)["spike"].any()
    assert [record.args[0] for record in caplog.records] == [pages[place]["url"]]


def test_a_site_of_one_page_has_no_series():
    table = sites.depth(site("a.test") + site("b.test", 1))
    assert (set(table["site"]), table.attrs["unusable"]) == ({"a.test"}, {"b.test": "only one page"})
    with pytest.raises(PagekinError, match="two usable pages"):
        sites.depth(site("b.test", 1))


def broken(pages, **options):
    return {row["property"] for row in sites.depth(pages, **options).attrs["check"] if not row["holds"]}


def test_the_check_passes_zstd_and_catches_a_short_window():
    assert broken(crawl()) == broken(site("a.test")) == set()
    large = [{**page, "html": page["html"] + noise(20_000, page["url"])} for page in site("a.test")]
    assert "idempotence" in broken(large, compressor="zlib")


@pytest.mark.parametrize(
    ("size", "fault"),
    [
        (lambda data: 10 + 10 * (b"<p>a" in data[:4]), "symmetry"),
        (lambda data: 10**4 // (1 + len(data)), "monotonicity"),
        (lambda data: 10 + 90 * (b"<p>a" in data and b"<p>b" in data), "distributivity"),
    ],
)
def test_the_check_catches_each_fault(monkeypatch, size, fault):
    monkeypatch.setitem(COMPRESSORS, "zstd", COMPRESSORS["zstd"]._replace(size=size))
    assert fault in broken([{"url": f"http://{s}.test/{i}", "html": f"<p>{s}"} for s in "abc" for i in "01"])
