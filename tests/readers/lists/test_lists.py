import bz2
import gzip
import io
import itertools
import lzma
import sys

import openpyxl
import pandas as pd
import pytest
import zstandard

from pagekin.engine.files.tables import write_table
from pagekin.engine.readers.lists.reading import URLS, Column, read_list, stream_list
from pagekin.engine.settings.errors import PagekinError, UsageError

LABELLED = (URLS, Column("label", ("label", "class")))
ROWS = {"url": ["http://a.org/x", "b.org/café"], "label": ["one", "two"]}


def read(tmp_path, content, columns=LABELLED, name="list.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_list(path, columns).columns


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", ", "])
@pytest.mark.parametrize(
    "top", ["", "url@label\n", "My URLs\n\n URL@Class\n", "Adresse@Art\n", '"Link"@"LABEL"\n']
)
def test_separators_and_headers(tmp_path, separator, top):
    text = top + 'http://a.org/x@one\n\n b.org/café@"two"\n'
    assert read(tmp_path, text.replace("@", separator)) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_charsets_and_line_ends(tmp_path, encoding, end):
    text = "sep=;\nlabel;url\none;http://a.org/x\n;\ntwo;b.org/café".replace("\n", end)
    assert read(tmp_path, text.encode(encoding)) == ROWS
    assert read(tmp_path, gzip.compress(text.encode(encoding))) == ROWS


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ["новости", "спорт и отдых", "погода"]),
        ("gbk", ["新闻中心", "体育", "国际财经", "我们的生活"]),
    ],
)
def test_legacy_charsets_of_other_scripts(tmp_path, encoding, labels):
    text = "url,label\n" + "".join(f"a.org/1,{label}\n" for label in labels)
    assert read(tmp_path, text.encode(encoding))["label"] == labels


def test_a_legacy_byte_far_down_the_file(tmp_path):
    assert read(tmp_path, b"a.org/x\n" * 40_000 + b"a.org/\xe9\n", [URLS])["url"][-1] == "a.org/é"


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize("header", ["", "URL\n"])
def test_one_a_line_is_never_split_or_dropped(tmp_path, header, name):
    lines = ["oops", "a.org/0,7340,L-1.html", "a.org/x;id=1", '"a.org/open', "a.org/a b", "site", "b.org"]
    assert read(tmp_path, header + "\n".join(lines), [URLS], name) == {"url": lines}


@pytest.mark.parametrize("gap", [" ", ",", ", ", ";", "\t", " | "])
@pytest.mark.parametrize("header", ["", "url\n"])
@pytest.mark.parametrize(
    "urls", [["a.org", "b.de", "c.org"], ["http://a.org/x?y", "https://b.de/1,2", "c.org/z"]]
)
def test_several_urls_on_a_line(tmp_path, gap, header, urls):
    assert read(tmp_path, header + gap.join(urls), [URLS]) == {"url": urls}
    assert read(tmp_path, f"{header}{urls[0]}\n{gap.join(urls[1:])}{gap}\n", [URLS]) == {"url": urls}


def test_several_urls_in_a_cell_share_their_row(tmp_path):
    rows = read(tmp_path, 'url,label\n"a.org/1\nb.org/2",x\nc.org,d.org,y\n')
    assert rows == {"url": ["a.org/1", "b.org/2", "c.org", "d.org"], "label": list("xxyy")}


def test_one_url_that_looks_like_several_stays_whole(tmp_path):
    urls = ["a.org/Annual Report.pptx", "a.org/?to=http://b.org,http://c.org", "a.org/?q=b.org,c.org"]
    assert read(tmp_path, "\n".join(urls), [URLS]) == {"url": urls}


def test_ids_come_back_as_they_were_before_a_table_held_them(tmp_path):
    columns = [Column("id", ("id",), holds_ids=True), Column("price", ("price",))]
    write_table({"id": ["-Ab3", "'=x", 1.0, "-5"], "price": ["2.0", "=1", "", "-5"]}, tmp_path / "t.csv")
    rows = read_list(tmp_path / "t.csv", columns)
    assert rows.columns == {"id": ["-Ab3", "'=x", "1", "-5"], "price": ["2.0", "=1", "", "-5"]}


def test_a_change_of_charset_past_the_sample_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("pagekin.engine.readers.lists.files.CHARSET_SAMPLE", 1024)
    with pytest.raises(UsageError, match=r"(?s)throughout.*a.org/late"):
        read(tmp_path, "a.org/é\n".encode() * 1000 + b"a.org/late\xe9\n", [URLS])


def test_a_table_pasted_from_markdown(tmp_path):
    assert read(tmp_path, "```csv\nurl,label\nhttp://a.org/x,one\nb.org/café,two\n```\n") == ROWS


def test_urls_are_found_by_their_cells(tmp_path):
    assert read(tmp_path, "1,a.org\n2,b.org\n", [URLS], "top.txt") == {"url": ["a.org", "b.org"]}
    assert read(tmp_path, "a.org/x,one\nb.org/y,two\n", [URLS]) == {"url": ["a.org/x", "b.org/y"]}
    assert read(tmp_path, "Site,Where\nAlpha,a.org\n", [URLS]) == {"url": ["a.org"]}


def test_ragged_rows_and_quotes(tmp_path, caplog):
    text = 'url,label\na.org/1,2,x\n"a.org/open,y\na.org/3\n"a.org/4,5","two\nlines"\n,z,,\n'
    assert read(tmp_path, text) == {
        "url": ["a.org/1,2", '"a.org/open', "a.org/3", "a.org/4,5", ""],
        "label": ["x", "y", "", "two\nlines", "z"],
    }
    assert "line 2" in caplog.text


def test_other_formats_and_objects(tmp_path, monkeypatch):
    frame = pd.DataFrame(ROWS).rename(columns=str.upper)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_json(tmp_path / "a.json", orient="records", indent=1)
    book = openpyxl.Workbook()
    book.active.append(["Cover"])
    sheet = book.create_sheet()
    for row in (["Title"], [], [None, "URL", "Label"], *([None, *row] for row in frame.values)):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(frame.to_csv().encode())))
    for source in (*tmp_path.iterdir(), "-", frame, ROWS, frame.to_dict("records"), frame.values):
        assert read_list(source, LABELLED).columns == ROWS, source
    assert read_list(pd.Series(["url", None, " a.org"]))["url"] == ["url", "", "a.org"]


def test_streaming_reads_no_further_than_it_must():
    chunk = next(stream_list((f"a.org/{i}" for i in itertools.count()), chunk_rows=3))
    assert (chunk["url"], chunk.lines) == (["a.org/0", "a.org/1", "a.org/2"], [1, 2, 3])


@pytest.mark.parametrize("text", ["", "\n \n", "url,label\n"])
def test_an_empty_list(tmp_path, text):
    assert read(tmp_path, text) == {"url": [], "label": []}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("url,x,y\na.org,1,2\n", "no column 'label'; its columns are 'url', 'x', 'y'"),
        ("a.org\nb.org\n", "no column 'label'; it has no header"),
        (b"\xd0\xcf\x11\xe0....", "old or locked Excel"),
        (b"PK\x03\x04....", "cannot read"),
        (gzip.compress(b"url,label\n" * 99)[:-9], "cannot read"),
        (bytes(range(256)), "binary"),
        ('{"url": "a.org", "label": 1}\n{"url', "line 2: bad JSON"),
    ],
)
def test_bad_lists_get_a_message(tmp_path, content, message):
    with pytest.raises((UsageError, PagekinError), match=message):
        read(tmp_path, content)


def test_a_named_column_is_never_guessed(tmp_path):
    assert read(tmp_path, "url,To\na.org,b.org\n", [URLS.named("to")]) == {"url": ["b.org"]}
    with pytest.raises(UsageError, match="no column 'from'"):
        read(tmp_path, "url,To\na.org,b.org\n", [URLS.named("from")])


@pytest.mark.parametrize(
    ("start", "repeated", "what"),
    [(b"", b"a", "a line"), (b"[\n", b'"a.org",\n', "the array"), (b"PK\x03\x04", b"\0", "the file")],
)
def test_what_is_held_whole_is_bounded(tmp_path, monkeypatch, start, repeated, what):
    monkeypatch.setattr("pagekin.engine.readers.lists.files.MOST_HELD", 1024)
    with pytest.raises(PagekinError, match=f"{what} is over 1"):
        read(tmp_path, gzip.compress(start + repeated * 300_000))


@pytest.mark.parametrize("compress", [lambda data: bz2.compress(data, 1), lzma.compress, zstandard.compress])
def test_compressed_lists_are_read_whole_or_refused(tmp_path, compress):
    packed = compress(pd.DataFrame(ROWS).to_csv().encode())
    assert read(tmp_path, packed) == ROWS
    with pytest.raises(PagekinError, match="cannot read"):
        read(tmp_path, packed[:-5])
