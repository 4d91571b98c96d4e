import csv
import io
import random

import pytest

from pagekin.engine.readers.decoding.csv_rows import BadRow, Flaw, read_rows
from tests.readers.crawls import read, save


def rows_of(text, delimiter=",", is_stray=lambda lines, flaw: False, **limits):
    return list(read_rows(io.StringIO(text, newline=""), delimiter, is_stray, **limits))


@pytest.mark.parametrize("delimiter", ",\t;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_was_written_comes_back(delimiter, quoting):
    chance, parts = random.Random(0), ["a", "é", '"', '" ', " ", "\n", "\r\n", delimiter]
    table = [["x" + "".join(chance.choices(parts, k=chance.randrange(6))) for _ in "abc"] for _ in range(500)]
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(table)
    numbers = [1]
    for row in table[:-1]:
        numbers.append(numbers[-1] + "".join(row).count("\n") + 1)
    assert rows_of(text.getvalue(), delimiter) == list(zip(numbers, table, strict=True))


def test_each_flaw_is_named_and_reading_goes_on():
    assert rows_of('"a"b,c\nd,e\n"' + "f" * 20 + '"\n"g\nh\n', most_characters=20) == [
        (1, BadRow(Flaw.MISQUOTED, ['"a"b,c\n'])),
        (2, ["d", "e"]),
        (3, BadRow(Flaw.TOO_LONG, ['"' + "f" * 20 + '"\n'])),
        (4, BadRow(Flaw.UNCLOSED, ['"g\n', "h\n"])),
    ]


@pytest.mark.parametrize("most_lines", [2, 9])
def test_the_lines_after_a_stray_quote_are_read_again(most_lines):
    rows = rows_of('"a,b\nc,d\ne,f\n"g,h",i\n', is_stray=lambda _, flaw: bool(flaw), most_lines=most_lines)
    assert rows == [(1, ['"a', "b"]), (2, ["c", "d"]), (3, ["e", "f"]), (4, ["g,h", "i"])]


def test_spaces_around_quotes_neither_cut_a_page_nor_change_it(tmp_path):
    rows = read(save(tmp_path, "a.csv", 'url , html\n"u" , "<p>""a"" , b\n<p>c"\nv, <p>d\n'), strict=True)
    assert [(row.url, row.html) for row in rows] == [("u", '<p>"a" , b\n<p>c'), ("v", "<p>d")]


def test_a_crawl_pasted_from_markdown(tmp_path):
    assert read(save(tmp_path, "a.csv", "```csv\nurl,html\nu,<p>\n```\n")).column("url") == ["u"]
