"""CSV, Parquet, and tables in memory."""

import pandas as pd
import pyarrow as pa
import pytest

from pagekin.engine.settings.errors import UsageError
from tests.readers.crawls import delimited, make_pages, parquet, read, save

ROW = ("1", "u", "ok", '<p class="é">a, b; c', {})
CELL = '"<p class=""é"">a, b; c"'


@pytest.mark.parametrize(
    "content",
    [
        f"ID,URL,HTML\n1,u,{CELL}",
        f"sep=;\r\nid;url;html\r\n1;u;{CELL}\r\n",
        f"Content\n\nHTML, by page\n,id,Page URL,Raw HTML,\n,,,,\n,1,u,{CELL},\n",
        f'"id", "url", "html"\r1, u, {CELL}\r',
        f"id|url|body\n1|u|{CELL}\n\n",
        'id\turl\thtml\n1\tu\t<p class="é">a, b; c\n',
        f"id,url,html\n1,u,{CELL}\nid,url,html\n",
        f"id,url,html\n1,u,{CELL}\n".encode("cp1252"),
        f"id,url,html\n1,u,{CELL}\n".encode("utf-16"),
    ],
    ids=range(9),
)
def test_csv_as_spreadsheets_save_it(tmp_path, content):
    assert read(save(tmp_path, "a.csv", content)) == [ROW]


def test_huge_and_ragged_rows(tmp_path):
    huge = '<a href="x">\n' * 200_000
    pages = [{"id": "a", "html": huge}, {"id": "b", "html": "<p>"}]
    path = save(tmp_path, "a.csv", delimited(pages) + 'c\nd,<p>,extra\ne,"<p>')
    assert read(path)[0].html == huge
    rows = read(path, max_page_size=100)
    assert rows.column("status") == ["too_large", "ok", "no_body", "bad_record", "truncated"]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_table_without_markup_lists_its_columns(tmp_path, name):
    records = [{"url": "u", "source": "<p>"}]
    path = save(tmp_path, name, delimited(records) if name == "a.csv" else parquet(records))
    with pytest.raises(UsageError, match="its fields are url, source"):
        read(path)
    assert read(path, html_field="source") == [(f"{path}:1", "u", "ok", "<p>", {})]


def test_a_damaged_row_group_costs_only_its_rows(tmp_path):
    import pyarrow.parquet as pq

    pages = make_pages(9)
    path = save(tmp_path, "a.parquet", content := bytearray(parquet(pages, row_group_size=3)))
    at = pq.read_metadata(path).row_group(1).column(2).dictionary_page_offset
    content[at : at + 20] = b"\xff" * 20
    rows = read(save(tmp_path, "a.parquet", content))
    assert rows.column("status") == ["ok"] * 3 + ["damaged"] * 3 + ["ok"] * 3
    assert rows[-1].html == pages[-1]["html"]


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.binary(), pa.string_view(), "dictionary"]
)
def test_arrow_columns(kind):
    values = ["<b>", "<p>é", None, "", "<a>"]
    column = pa.array(values).dictionary_encode() if kind == "dictionary" else pa.array(values, kind)
    table = pa.table({"html": column, "n": range(5)}).slice(1)
    rows = read(table, ["n"])
    assert rows.column("html") == ["<p>é", "", "", "<a>"] == read(table["html"]).column("html")
    assert rows.column("status") == ["ok", "no_body", "ok", "ok"]
    assert rows.column("id") == ["0", "1", "2", "3"] and rows.column("n") == [1, 2, 3, 4]


def test_frames_and_series(small_batches):
    pages = make_pages()
    assert [row[:2] + row[3:4] for row in read(pd.DataFrame(pages))] == [tuple(p.values()) for p in pages]
    frame = pd.DataFrame(
        {"HTML": ["<p>", None], "meta": [{"a": 1}, None], "n": [1.5, None]}, index=["x", "y"]
    )
    assert read(frame, ["meta.a", "n"]) == [
        ("x", None, "ok", "<p>", {"meta.a": 1, "n": 1.5}),
        ("y", None, "no_body", "", {"meta.a": None, "n": None}),
    ]
    assert read(frame["HTML"]).column("id") == ["x", "y"]
    assert read(frame.rename_axis("url")).column("url") == ["x", "y"]
    with pytest.raises(UsageError, match="its fields are n"):
        read(frame[["n"]])
