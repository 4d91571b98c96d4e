import random
import tracemalloc

import pytest

from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.sites.gather import gather_sites
from pagekin.engine.sites.settings import SiteOptions
from pagekin.engine.store.loading import load_corpus


def gather(inputs, pages=10, **options):
    sites = gather_sites(inputs, pages, SiteOptions(**options))
    return {site.name: [page.name for page in site.pages] for site in sites.usable}, sites.unusable


def pages_at(*urls):
    return [{"url": url, "html": "<p>text"} for url in urls]


@pytest.mark.parametrize(
    "paths",
    [
        ["/", "/!", "/a", "/a/", "/b"],
        ["/index.html", "/?page=2", "/a/", "/b", "/z"],
        ["/blog/Default.aspx", "/blog/2020/", "/blog/A", "/blog/z/index.html"],
        ["/a", "/b/c", "/z/"],
    ],
)
def test_the_home_page_comes_first_in_any_input_order(paths):
    urls, chance = [f"http://a.test{path}" for path in paths], random.Random(0)
    for count in (1, 2, 3, 9) * 3:
        assert gather(pages_at(*chance.sample(urls, len(urls))), count)[0] == {"a.test": urls[:count]}


def test_twins_are_one_site_and_ports_are_named_only_to_tell_sites_apart():
    urls = [
        "http://a.test/x",
        "https://WWW.a.test:443",
        "http://b.test:81/",
        "http://c.test:81/",
        "http://c.test/",
    ]
    assert gather(pages_at(*urls))[0] == {
        "b.test": [urls[2]],
        "c.test": [urls[4]],
        "c.test:81": [urls[3]],
        "www.a.test": [urls[1], urls[0]],
    }


def test_the_first_usable_capture_of_a_url_counts():
    captures = [{"url": "http://a.test/", "html": html} for html in ("", "<p>first", "<p>second")]
    (site,) = gather_sites(captures, 5, SiteOptions()).usable
    assert site.joined() == b"<p>first"


def test_a_field_may_name_the_sites(caplog):
    records = [{"id": f"p{9 - i}", "shop": shop, "html": "<p>"} for i, shop in enumerate([7, "x", 7, None])]
    assert gather(records, group_by="shop")[0] == {"7": ["p9", "p7"], "x": ["p8"]}
    assert "1 of 4 pages are in no site" in caplog.text
    with pytest.raises(PagekinError, match="--group-by"):
        gather(records)


def test_a_mirror_has_a_folder_for_each_site(tmp_path):
    for name in ("a.test/about.html", "a.test/index.html", "b.test/x.html"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("<p>text")
    assert gather(tmp_path)[0] == {
        "a.test": ["a.test/index.html", "a.test/about.html"],
        "b.test": ["b.test/x.html"],
    }


def test_sites_that_cannot_be_used_say_why(caplog):
    markup = {"a.test/": "<p>text", "a.test/deep": "<div>" * 3000, "b.test/": "", "c.test/": "<img src=x>"}
    sites, unusable = gather(
        [{"url": f"http://{u}", "html": html} for u, html in markup.items()], content="text"
    )
    assert sites == {"a.test": ["http://a.test/"]}
    assert unusable["b.test"].startswith("no usable page (1 ")
    assert unusable["c.test"] == "no visible text"
    assert "c.test cannot be used: no visible text" in caplog.text
    assert "http://a.test/deep is left out" in caplog.text


@pytest.mark.parametrize("feature", ["html", "text"])
def test_a_corpus_is_an_input(feature):
    options = SiteOptions(content="text")
    corpus = load_corpus(pages_at("http://a.test/b", "http://a.test/"), [feature], options)
    assert gather_sites(corpus, 5, options).usable[0].joined() == b"text\ntext"


def test_the_crawl_is_not_held():
    def peak(count):
        pages = ({"url": f"http://a.test/{9999 - i}", "html": f"<p>{i}".ljust(1 << 18)} for i in range(count))
        tracemalloc.start()
        gather(pages, 2, jobs=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    gather(pages_at("http://a.test/"))
    assert peak(800) < (800 << 18) / 3
