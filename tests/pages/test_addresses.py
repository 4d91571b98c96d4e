import random

import pytest

from pagekin.engine.pages.addresses import clean_url, parse_address, without_credentials


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("http://example.com/a?b=1", "http://example.com/a?b=1"),
        ("example.com", "https://example.com/"),
        ("  HTTP://WWW.Example.COM:80/Path#top\u00a0", "http://www.example.com/Path"),
        ("\ufeff<http:// example.com/a b>", "http://example.com/a%20b"),
        ("http:/example.com\\a", "http://example.com/a"),
        ("https//example.com.", "https://example.com/"),
        ("//example.com?q", "https://example.com/?q"),
        ("example.com:8080/%7euser/%c3%a9%2f/100%", "https://example.com:8080/~user/%C3%A9%2F/100%25"),
        ("BÜCHER.de/é", "https://xn--bcher-kva.de/%C3%A9"),
        ("b%C3%BCcher.de", "https://xn--bcher-kva.de/"),
        ("straße.de", "https://xn--strae-oqa.de/"),
        ("пример。рф", "https://xn--e1afmkfd.xn--p1ai/"),
        ("https%3A%2F%2Fexample.com%2Fa", "https://example.com/a"),
        ("http://me:secret@example.com/", "http://example.com/"),
        ("localhost:8000", "https://localhost:8000/"),
        ("http://intranet/a", "http://intranet/a"),
        ("192.0.2.1/a", "https://192.0.2.1/a"),
        ("http://[2001:DB8:0::1]:81", "http://[2001:db8::1]:81/"),
        ("example.com/go?to=http://b.org/", "https://example.com/go?to=http://b.org/"),
    ],
)
def test_typed_urls_are_cleaned(typed, clean):
    assert clean_url(typed) == clean


@pytest.mark.parametrize(
    "text",
    [
        *("", " ", "n/a", "#N/A", "not a url", "see example.com", "3.14", "1.2.3.999", "e.g.", "index.html"),
        *("/a/b", "http://", "http://a b.com", "me@example.com", "mailto:me@example.com", "javascript:go()"),
        *(
            "example.com:99999",
            "http://[::1",
            "http://a..com",
            "http://a.com/\x00",
            "a.com/\udc80",
            None,
            3.5,
        ),
    ],
)
def test_what_is_no_url(text):
    assert parse_address(text) is None


def test_cleaning_is_idempotent_and_the_fast_path_agrees():
    rng = random.Random(0)
    pieces = [*"ab./:?#%@[]\\ -_~|^'\"é。", "%2f", "%41", ".com", "ß", "80"]
    urls = 0
    for _ in range(5000):
        text = rng.choice(["", "http://", "http://a.org", "b.org/"]) + "".join(rng.choices(pieces, k=4))
        clean = clean_url(text)
        assert clean_url(" " + text) == clean
        if clean:
            urls += 1
            assert clean_url(clean) == clean
    assert urls > 1000


@pytest.mark.parametrize(
    ("url", "bare"),
    [
        ("https://me:secret@example.com/a?b=c@d#e", "https://example.com/a?b=c@d#e"),
        ("HTTP://token@Example.com:81", "HTTP://Example.com:81"),
        ("ftp://me@work.org:p@ss@[::1]/a", "ftp://[::1]/a"),
        ("me:secret@example.com/a", "example.com/a"),
        ("//me:secret@example.com/", "//example.com/"),
        ("http:/me:secret@example.com/", "http:/example.com/"),
        ("http://me:se/cr#et@example.com/@a", "http://example.com/@a"),
        ("view-source:https://me:secret@example.com/", "view-source:https://example.com/"),
    ],
)
def test_credentials_are_taken_out(url, bare):
    assert without_credentials(url) == bare


@pytest.mark.parametrize(
    "text",
    [
        *("https://example.com/@me", "https://example.com:8080/@me", "http://example.com?to=me@b.org"),
        *("http://[::1]/@me", "mailto:me@example.com", "/a//b@c", "logo@2x.png", "http://a.org#b@c", ""),
    ],
)
def test_other_at_signs_stay(text):
    assert without_credentials(text) == text
