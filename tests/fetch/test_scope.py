import pytest

from pagekin.engine.fetch.scope import scope_of, web_url
from pagekin.engine.fetch.site import start_urls


@pytest.mark.parametrize(
    ("site", "url", "same"),
    [
        ("http://a.test/", "https://WWW.A.test:443/x", True),
        ("https://www.a.test/", "http://a.test./", True),
        ("http://пример.test/", "http://www.xn--e1afmkfd.test/", True),
        ("http://a.test:8000/", "https://www.a.test:8000/", True),
        ("http://a.test/", "http://a.test:8000/", False),
        ("http://a.test/", "http://blog.a.test/", False),
        ("http://a.test/", "http://www.www.a.test/", False),
        ("http://a.test/", "http://a.test.b.test/", False),
        ("http://a.test/", "http://a.test@b.test/", False),
        ("http://www.test/", "http://test/", False),
    ],
)
def test_a_site_is_its_host_with_its_twin(site, url, same):
    assert (scope_of(web_url(site)) == scope_of(web_url(url))) is same


def test_credentials_and_fragments_are_left_out():
    assert str(web_url("http://me:secret@a.test#top")) == "http://a.test/"


def test_only_a_bare_name_is_tried_in_other_spellings():
    assert [str(url) for url in start_urls("A.test/x")] == [
        *("https://a.test/x", "http://a.test/x", "https://www.a.test/x", "http://www.a.test/x")
    ]
    assert [str(url) for url in start_urls("https://a.test")] == ["https://a.test/"]
    assert start_urls("ftp://a.test/") == []
