import gzip
import itertools
import random

import numpy as np
import pytest

from pagekin.engine.encoding.scanner import encode as encoding
from pagekin.engine.encoding.scanner.encode import FEATURES, encode
from pagekin.engine.encoding.scanner.scan import MOST_DEPTH, MOST_NAMES
from pagekin.engine.settings.options import Options
from tests.encoding.scanner import soup
from tests.encoding.scanner.batches import batch_of, names_in, scan

NOISE = random.Random(0).randbytes(5000)


def hashes(tokens, page):
    return tokens.hashes[tokens.row(page)].tolist()


@pytest.mark.parametrize("names", [FEATURES, ()])
@pytest.mark.parametrize(
    ("page", "status"),
    [
        (b"", "empty"),
        ("\ufeff \r\n\t", "empty"),
        ("just text, with 1 < 2", "no_tags"),
        ("<!-- <p> --></div><p", "no_tags"),
        (NOISE + b"<p>", "binary"),
        (NOISE.decode("latin-1"), "binary"),
        (gzip.compress(b"<p>" * 9, 0, mtime=0), "binary"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + b"<x:xmpmeta>" * 200, "binary"),
        ("%PDF-1.7\n<</Type /Catalog>> <x:xmpmeta>", "binary"),
        ("<html><body>text</body></html>", "ok"),
        ("\ufeff\n<p>\0\0\0\0</p>", "ok"),
        ("Warning\0: no such file\n<p>", "ok"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_input_that_is_no_page_gets_a_status(page, status, names):
    batch = batch_of(["<b class=x>", page, "<i class=y>"])
    found = encode(batch, names, Options())
    assert batch.rows.statuses == ["ok", status, "ok"]
    assert tuple(found) == names
    for tokens in found.values():
        assert len(tokens.row(0)) and len(tokens.row(2))
        assert status == "ok" or not len(tokens.row(1))


def test_an_earlier_status_stays():
    batch = batch_of([b""])
    batch.rows.statuses[0] = "too_large"
    encode(batch, FEATURES, Options())
    assert batch.rows.statuses == ["too_large"]


def test_a_batch_of_no_pages():
    assert all(tokens.offsets.tolist() == [0] and not len(tokens.hashes) for tokens in scan([]).values())


def test_a_feature_depends_on_neither_the_batch_nor_the_other_features():
    pages = soup.pages(2, 150)
    together = scan(pages)
    for number, page in enumerate(pages):
        for name in FEATURES:
            alone = scan([page], [name])[name]
            assert hashes(alone, 0) == hashes(together[name], number)
            assert alone.names(0) == together[name].names(number)


def test_tables_list_each_hash_once_and_sets_each_id_once():
    found = scan(soup.pages(3, 1500))
    for name, tokens in found.items():
        assert len(set(tokens.hashes)) == len(tokens.hashes) == len(set(tokens.values))
        assert name == "tags" or all(len(set(tokens.row(i))) == len(tokens.row(i)) for i in range(1500))


def test_hashes_never_change_since_they_are_stored():
    found = scan(["<div class=post><blockquote class='a-class-of-more-than-two-words'><meta name=author>"])
    assert {name: [hashes(tokens, 0)[i] for i in (0, -1)] for name, tokens in found.items()} == {
        "tags": [2150187709496368812, 12437048463308091260],
        "classes": [4614050327002978303, 17197417630441520297],
        "layout": [12071325029834768845, 18098357065286064831],
    }


def test_hashes_are_well_mixed_in_every_bit():
    count = 20_000
    found = scan(["".join(f"<x{i} class=c{i}></x{i}>" for i in range(count))], ["tags", "classes"])
    for tokens in found.values():
        assert len(tokens.hashes) == count
        for values in (tokens.hashes, tokens.hashes[1:] ^ tokens.hashes[:-1]):
            shares = np.unpackbits(values.view(np.uint8)).reshape(-1, 64).mean(axis=0)
            assert np.abs(shares - 0.5).max() < 0.02


def test_running_out_of_room_anywhere_changes_nothing(monkeypatch):
    pages = [*soup.pages(4, 40), "<div>" * 500, f"<p class={'x' * 9000}>"]
    expected = [scan([page]) for page in pages]
    monkeypatch.setattr(encoding, "BYTES_AN_ENTRY", 10**9)
    for least in (1, 3, 7):
        monkeypatch.setattr(encoding, "LEAST_ENTRIES", least)
        for page, wanted in zip(pages, expected, strict=True):
            for name, tokens in scan([page]).items():
                assert all(map(np.array_equal, tokens, wanted[name]))


def test_a_very_deep_page_of_very_many_names():
    names = ["".join(letters) for letters in itertools.product("bcfgjkqvxz", repeat=5)]
    found = scan(["".join(f"<div class={name}>" for name in names)])
    assert len(found["tags"].row(0)) == len(names)
    assert found["classes"].names(0) == names
    assert found["layout"].names(0)[-1] == f"div.{names[-2]} > div.{names[-1]}"


MANY = 300_000


@pytest.mark.parametrize(
    ("page", "tags"),
    [
        (lambda: "<span>" * MANY + "</i>" * MANY, MANY),
        (lambda: "<x-a>" * MANY + "</x-b>" * MANY, MANY),
        (lambda: "<p><table><td>" + "<div>" * MANY + "</p><li></li>" * MANY, 2 * MANY + 3),
        (lambda: "<b><div>" * MANY + "</b>" * MANY, 2 * MANY),
        (lambda: "<i/class='x'>" * MANY, MANY),
        (lambda: "<div id=wm-ipp>" * MANY + "<main>", MANY + 1),
        (lambda: "<p class='" + "&am" * MANY + "&#" + "0" * MANY + "'>", 1),
        (lambda: "<script>" + "<!--<script>" * MANY, 1),
        (lambda: "<p><!--" + "->" * MANY + "<!" * MANY, 1),
        (lambda: "<p" + " a" * MANY + "/" * MANY + ">" + "<" * MANY, 1),
        (lambda: f"<p class={'x' * MANY}>" + "".join(f"<x{i}></x{i}>" for i in range(50_000)), 50_001),
    ],
)
def test_pages_that_would_take_a_quadratic_scanner_minutes(page, tags):
    found = scan([page()])
    assert len(found["tags"].row(0)) == tags
    assert np.diff(found["layout"].name_offsets).max(initial=0) < 256


def test_a_page_does_not_see_the_next_one():
    found = scan(["<p><script>", "<a>", "<p><!--", "<b>", "<p><i class='", "<u>'>"])
    assert [found["tags"].names(page) for page in (1, 3, 4, 5)] == [["a"], ["b"], ["p"], ["u"]]
    assert names_in("<p><i", "tags") == ["p"]


@pytest.mark.parametrize(
    "page",
    [
        lambda: "<b>" * (MOST_DEPTH + 1),
        lambda: "<p class='" + " ".join(map(str, range(MOST_NAMES + 1))) + "'>",
        lambda: "".join(f"<x{i}></x{i}>" for i in range(MOST_NAMES + 1)),
    ],
)
def test_a_page_past_a_limit_gets_a_status_and_spoils_no_other(page):
    batch = batch_of(["<b class=x>", page(), "<i class=y>"])
    found = encode(batch, FEATURES, Options())
    assert batch.rows.statuses == ["ok", "too_complex", "ok"]
    assert [found["layout"].names(row)[:1] for row in range(3)] == [["body > b.x"], [], ["body > i.y"]]
    assert [found["tags"].names(row) for row in range(3)] == [["b"], [], ["i"]]
