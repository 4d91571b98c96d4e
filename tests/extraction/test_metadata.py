import datetime
import json
import random

import numpy as np
import pytest

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata.dates import DateReader
from pagekin.engine.extraction.metadata.notes import note_of
from pagekin.engine.extraction.metadata.reading import learn_slots, read_metadata

PROSE = "<p>" + "The council closed the coastal pasture without much fuss, and went home. " * 8 + "</p>"
MENU = (
    "<ul>"
    + "".join(f'<li><a href="/{n}">Section {"abcdefghijklmnopqrst"[n]}</a>' for n in range(20))
    + "</ul>"
)
GERMAN = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
RUSSIAN = "января февраля марта апреля мая июня июля августа сентября октября ноября декабря"


def parsed(head="", body="", lang="en", url="https://gazette.example/news/a"):
    document = Document(f'<html lang="{lang}"><head>{head}</head><body>{body}'.encode(), url)
    return document, document.blocks["letters"] > 200


def read(*parts, **options):
    return read_metadata(*parsed(*parts, **options))


def article(byline, head="<title>Rain at last | The Gazette</title>", **options):
    return read(head, f"{MENU}<h1>Rain at last</h1>{byline}{PROSE * 3}", **options)


def test_dates_are_read_in_their_usual_forms():
    chance = random.Random(1)
    for _ in range(100):
        date = datetime.date(1995, 1, 1) + datetime.timedelta(chance.randrange(12000))
        y, m, d = date.year, date.month, date.day
        for language, text in (
            ("", f"Posted on {date:%A, %B} {d}, {y} at 10:15"),
            ("", f"{date:%b}. {d}th {y}"),
            ("", f"{d} {date:%b} '{date:%y}"),
            ("", f"{date:%a %d-%b-%y} 23:12"),
            ("", f"12 comments, {d}. {GERMAN.split()[m - 1]} {y}"),
            ("ru", f"{d} {RUSSIAN.split()[m - 1]} {y} г."),
            ("de", f"{date:%d.%m.%Y}"),
            ("en-GB", f"{date:%d/%m/%Y}"),
            ("en-US", f"{date:%m/%d/%Y}"),
            ("zh", f"发布于{y}年{m}月{d}日"),
            ("ko", f"{y}. {m}. {d}."),
            ("vi", f"ngày {d} tháng {m} năm {y}"),
        ):
            assert DateReader(language, None, b"").find(text)[0] == date.isoformat(), text


@pytest.mark.parametrize(
    ("text", "language", "url", "markup", "date"),
    [
        ("01/02/2024", "en", None, b"", ""),
        ("01/02/2024", "", None, b"", ""),
        ("01/02/2024", "fr", None, b"", "2024-02-01"),
        ("01/02/2024", "en", "https://a.example.co.uk/", b"", "2024-02-01"),
        ("01/02/2024", "en", "https://a.example/2024/01/x", b"", "2024-01-02"),
        ("01/02/2024", "en-US", None, b"<i>25/12/2023</i>", "2024-02-01"),
        ("5 listopada 2020", "hr", None, b"", "2020-10-05"),
        ("5 listopada 2020", "", None, b"", ""),
        ("30 February 2020", "en", None, b"", ""),
        ("version 1.2.10", "de", None, b"", ""),
    ],
)
def test_an_ambiguous_date_needs_evidence(text, language, url, markup, date):
    assert DateReader(language, url, markup).find(text)[0] == date


@pytest.mark.parametrize(
    ("byline", "author", "date"),
    [
        ("<p>By Ada King and Bo Li | March 2, 2020</p>", "Ada King; Bo Li", "2020-03-02"),
        ("<p>Veröffentlicht am 2. März 2020 von Ada King</p>", "Ada King", "2020-03-02"),
        ("<p>2020年3月2日 作者：李明 来源：日报</p>", "李明", "2020-03-02"),
        (
            '<a rel="author">Ada King</a><time datetime="2020-03-02T23:00-05:00">Monday</time>',
            "Ada King",
            "2020-03-02",
        ),
        ("<div>Ada King</div><div>2 March 2020</div>", "Ada King", "2020-03-02"),
        ("<p>Updated May 5, 2021</p><p>Published March 2, 2020</p>", "", "2020-03-02"),
        ("<p>Last updated May 5, 2021</p><p>Photo by Ada King</p>", "", ""),
        ("<p>A short line</p>", "", ""),
    ],
)
def test_a_byline_gives_author_and_date(byline, author, date):
    assert article(byline)[:3] == ("Rain at last", author, date)


def test_declared_values_come_first():
    graph = [
        {"@type": "Comment", "author": "Troll", "datePublished": "2022-01-01"},
        {"@type": "Article", "author": [{"@id": "#a"}], "datePublished": "2020-03-02T01:00:00+09:00"},
        {"@type": "Person", "@id": "#a", "name": "Ada O&#39;King"},
    ]
    head = f"""<script type="application/ld+json">{json.dumps({"@graph": graph})}</script>
        <link rel=canonical href="../b?x=1&amp;y=2">"""
    found = article("<p>May 5, 2021</p>", head, lang="pt_BR", url="https://me:s3cret@gazette.example/news/a")
    assert found == ("Rain at last", "Ada O'King", "2020-03-02", "pt-BR", "https://gazette.example/b?x=1&y=2")


@pytest.mark.parametrize("address", ["javascript:alert(1)", "/relative"])
def test_a_canonical_url_is_absolute_or_empty(address):
    assert read(f'<link rel="canonical" href="{address}">', url=None).canonical_url == ""


@pytest.mark.parametrize(
    ("head", "body", "title"),
    [
        ("<title>Rain - at last | Daily News</title>", "", "Rain - at last"),
        ("<title>Gazette: Rain</title><meta property=og:title content=Rain>", "<h1>Gazette</h1>", "Rain"),
        ("<title>Gazette | Rain at last</title>", "<h1>Gazette</h1>", "Rain at last"),
        ("<title>Learn C# - Gazette</title>", "<h1>Learn C#<a>¶</a></h1>", "Learn C#"),
        ("<title>终于下雨了_日报</title>", "", "终于下雨了"),
        ("", "<svg><title>Icon</title></svg>", ""),
    ],
)
def test_a_title_loses_the_sites_name(head, body, title):
    assert read(head, body + PROSE).title == title


def test_a_listing_has_not_its_first_items_author_or_date():
    item = (
        '<h2><a href="/{0}">The story that has number {0}</a></h2><p>By Ada King, May {0}, 2020</p>' + PROSE
    )
    found = read("<title>News</title>", "<h1>News</h1>" + "".join(map(item.format, range(1, 6))))
    assert found[:3] == ("News", "", "")


def test_a_template_shows_its_name_its_titles_its_clock_and_its_order():
    def page(number, title):
        body = f"""<div class=top>June 1, 2024</div><div class=name>The Office of Works</div>
            <h3 class=head>Notice {"abcd"[number]} of the works</h3>
            <p class=when>{11 + number}/02/2024</p>{PROSE}"""
        return parsed(f"<title>{title}</title>", body)

    pages = [page(number, "Portal") for number in range(4)]
    slots = json.loads(json.dumps(learn_slots(*zip(*pages, strict=True))))
    assert read_metadata(*pages[0])[0] == "Portal"
    assert read_metadata(*pages[0], slots)[:3] == ("Notice a of the works", "", "2024-02-11")
    pages = [parsed(f"<title>The Office of Works - Tax {number}</title>", PROSE) for number in range(4)]
    assert read_metadata(*pages[0], learn_slots(*zip(*pages, strict=True))).title == "Tax 0"


def test_any_markup_gives_short_values():
    chance = random.Random(2)
    parts = [
        "<h1>",
        "</h1>",
        "<p class=author>",
        "<title>",
        "</title>",
        "By A B ",
        "1/2/2020",
        "\0",
        "&nGt;" * 450,
        "é",
    ]
    parts += [
        "<time datetime=2020-13-45>",
        "<br>",
        "<meta name=author content='" + "x" * 2300 + "'>",
        " " * 3000,
    ]
    for _ in range(150):
        document = Document("".join(chance.choices(parts, k=chance.randrange(400))).encode())
        kept = np.array([chance.random() < 0.5 for _ in document.blocks], np.bool_)
        assert all(len(value) < 3000 and "\0" not in value for value in read_metadata(document, kept))


@pytest.mark.parametrize(
    ("title", "body", "status", "note"),
    [
        ("Rain", PROSE * 3, 200, ""),
        ("Rain", PROSE * 3, 500, "error"),
        ("Page not found | Gazette", MENU + "<p>Sorry.", 200, "error"),
        ("Gazette", MENU + "<h1>404 Not Found</h1>", None, "error"),
        ("How to fix a 404 error", "<p>Look again.", None, ""),
        ("Just a moment...", "<p>Wait.", 403, "challenge"),
        ("", '<div id="px-captcha"></div>', None, "challenge"),
        ("", '<meta http-equiv=refresh content="0; url=/b">', None, "redirect"),
        ("App", '<div id=app></div><script src="a.js"></script>', None, "shell"),
        ("App", f'<div id="__next">{MENU}<main>Loading…</main></div>', None, "shell"),
        ("Log in - Gazette", MENU, None, "login"),
        ("Gazette", "<form>Name <input> Password <input type=PASSWORD></form>", None, "login"),
        ("Rain", f"<form>Password <input type=password></form><h1>Rain</h1>{MENU}<p>A photo.", None, ""),
        ("Checkout - Git manual", PROSE * 2, None, ""),
        ("Gazette", "<h1>Shopping Cart</h1><p>Nothing here.", None, "cart"),
        ("Gazette", "<p>Your basket is currently empty.", None, "cart"),
    ],
)
def test_notes(title, body, status, note):
    document, _ = parsed(f"<title>{title}</title>", body)
    own = (document.blocks["linked"] == 0) & (document.blocks["letters"] != len("Password"))
    assert note_of(document, own, status) == note
