import pytest

from pagekin.engine.pages.series import series_of


@pytest.mark.parametrize(
    "ending",
    ["/page/3/", "/page/3/index.html", "/page3", "/?page=3", "?paged=3#top", "/index_3.html", "/p3/"],
)
def test_numbered_pages_share_their_first_pages_series(ending):
    assert series_of("https://a.org/news" + ending) == ("https://a.org/news", 3)
    assert series_of("https://a.org/news/index.html") == ("https://a.org/news", 1)


def test_other_parameters_name_the_series():
    assert series_of("a.org/f.php?start=20&f=2") == ("a.org/f.php?f=2", 21)
    assert series_of("a.org/f.php?f=2&start=0") == series_of("a.org/f.php?f=2")


@pytest.mark.parametrize("url", ["a.org/?p=12", "a.org/post/12", "a.org/2024/05", "a.org/p1234567"])
def test_a_number_alone_is_no_place_in_a_series(url):
    assert series_of(url)[1] == 1
