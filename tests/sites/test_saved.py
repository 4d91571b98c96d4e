import numpy as np
import pandas as pd
import pytest

from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.sites.saved import saved_distances, write_matrix
from tests.sites.made_sites import crawl, on_a_line

EXPECTED = on_a_line(a=0, b=0.25, c=1)


def read(source):
    saved = saved_distances(source)
    return pd.DataFrame(saved.among(np.arange(len(saved.names))), saved.names, saved.names)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("names", [["=1+1", "site", 'a, "b"'], ["2", "1", "дом"]])
def test_a_matrix_comes_back_as_it_was_written(tmp_path, suffix, names):
    matrix = on_a_line(**dict(zip(names, [0.0, 0.1234567890123, 0.7], strict=True)))
    write_matrix(matrix, tmp_path / f"m{suffix}")
    pd.testing.assert_frame_equal(read(tmp_path / f"m{suffix}"), matrix, check_exact=True)


@pytest.mark.parametrize(
    "text",
    [
        "site,a,b,c\r\na,0,0.25,1\r\nb,0.25,0,0.75\r\nc,1,0.75,0\r\n",
        "\ufeffDistances\n\n;a;b;c;\na;0;0,25;1;\n\nb;0,25;0;0,75;\nc;1;0,75;0;\nMade in May\n",
        "A,SITE,B,C,Remarks\n,,NCD,NCD\n0,a,0.25,1,checked\n0.25,b,0,0.75\n1,c,0.75,0\n",
        ",a,b,c\na\nb,0.25\nc,1,0.75\n",
        "site,a,b,c\nc,100%,75%,0\na,0,25%,100%\nb,25%,0,75%\n",
        '"a","b","c"\n"a",0,0.25,1\n"b",0.25,0,0.75\n"c",1,0.75,0\n',
    ],
)
def test_a_matrix_may_have_been_through_other_tools(tmp_path, text):
    (tmp_path / "m.csv").write_text(text, encoding="utf-8")
    pd.testing.assert_frame_equal(read([str(tmp_path / "m.csv")]), EXPECTED)


def test_a_matrix_may_be_a_workbook_or_a_frame(tmp_path):
    EXPECTED.to_excel(tmp_path / "m.xlsx")
    for source in (tmp_path / "m.xlsx", EXPECTED, EXPECTED.reset_index()):
        pd.testing.assert_frame_equal(read(source), EXPECTED)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,0,0.5", "no row for b"),
        ("a,0,0.5\na,0,0.5", "'a' comes twice"),
        ("a,0,0.5\nz,0.5,0", "'z' is not in the header"),
        ("a,0,0.5\nb,far,0", "'far', for b and a, is not a distance"),
        ("a,n/a,0.5\nb,0.5,0", "'n/a', for a and a"),
        ("a,0,-0.5\nb,0.5,0", "is not a distance"),
        ("a,0,0,5\nb,0,5,0", "more cells than the header"),
        ("a,0,\nb,,0", "no distance for a and b"),
        ("a,1,0.5\nb,0.5,1", "holds similarities"),
    ],
)
def test_a_damaged_matrix_is_refused(tmp_path, rows, message):
    (tmp_path / "m.csv").write_text("site,a,b\n" + rows)
    with pytest.raises(PagekinError, match=message):
        saved_distances(tmp_path / "m.csv")


def test_two_orders_that_differ_are_averaged_aloud(tmp_path, caplog):
    (tmp_path / "m.csv").write_text("site,a,b\na,0,0.5\nb,0.7,0")
    assert read(tmp_path / "m.csv")["a"]["b"] == pytest.approx(0.6)
    assert "differ by up to 0.200" in caplog.text


def test_a_crawl_is_no_matrix(tmp_path):
    table = pd.DataFrame(crawl())
    table.to_csv(tmp_path / "c.csv")
    table.to_parquet(tmp_path / "c.parquet")
    table.to_json(tmp_path / "c.jsonl", orient="records", lines=True)
    assert [saved_distances(source) for source in (table, crawl(), *tmp_path.iterdir())] == [None] * 5
