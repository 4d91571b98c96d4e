import csv
import io
import json
import os
import sys

import pandas as pd
import pytest

from pagekin import PagekinError, UsageError
from pagekin.engine.files.output import check_output, write_text
from pagekin.engine.files.tables import write_chunks, write_table
from pagekin.engine.guard.outputs import check_apart

TEXTS = ["=1+1", "+x", "-x", "@x", "\t=x", " =x", 'a "b",\nc', "a\rb", "é\u2028", "\x1b[2J"]


def test_csv_cannot_hold_a_formula_and_keeps_numbers(tmp_path):
    write_table({"text": TEXTS, "n": [-1] * len(TEXTS)}, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [["'" * (i < 6) + text, "-1"] for i, text in enumerate(TEXTS)]


def test_json_lines_and_parquet_keep_text_exactly(tmp_path):
    write_table({"text": TEXTS}, tmp_path / "t.jsonl")
    write_table({"text": TEXTS}, tmp_path / "t.parquet")
    assert [json.loads(line)["text"] for line in (tmp_path / "t.jsonl").read_bytes().splitlines()] == TEXTS
    assert pd.read_parquet(tmp_path / "t.parquet")["text"].tolist() == TEXTS


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet"])
def test_odd_values_are_written(tmp_path, suffix):
    write_table(
        {"kept": [1, "two", None, {"a": [3]}, 10**30, "\ud800"], "n": list(range(6))}, tmp_path / f"t{suffix}"
    )
    readers = {".parquet": pd.read_parquet, ".jsonl": lambda path: path.read_text().splitlines()}
    assert len(readers.get(suffix, pd.read_table)(tmp_path / f"t{suffix}")) == 6


def test_parquet_parts_may_differ_in_type(tmp_path):
    parts = [{"a": [], "b": []}, {"a": [None], "b": [1]}, {"a": [2], "b": [2.5]}, {"a": [3], "b": ["x"]}]
    write_chunks(parts, tmp_path / "t.parquet")
    table = pd.read_parquet(tmp_path / "t.parquet")
    assert table["a"].tolist()[1:] == [2, 3]
    assert table["b"].tolist() == ["1", "2.5", "x"]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), PagekinError)],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, suffix, fault, raised):
    def parts():
        yield {"n": [1]}
        raise fault

    path = tmp_path / f"t{suffix}"
    path.write_text("old")
    with pytest.raises(raised):
        write_chunks(parts(), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "old")]


@pytest.mark.parametrize(
    ("name", "message"), [("no/t.csv", "no folder"), ("t.xls", "must end in"), (".", "a folder")]
)
def test_bad_paths(tmp_path, name, message):
    with pytest.raises(UsageError, match=message):
        check_output(tmp_path / name)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_table({"n": [1]}, pipe)
    write_text("more", pipe)
    assert os.read(reader, 99) == b"n\n1\nmore" and pipe.is_fifo()
    os.close(reader)


def test_a_descriptor_is_added_to(tmp_path):
    with (tmp_path / "log").open("a") as log:
        print("before", file=log, flush=True)
        write_table({"n": [1]}, f"/dev/fd/{log.fileno()}")
    assert (tmp_path / "log").read_text() == "before\nn\n1\n"
    check_apart([os.devnull, os.devnull])
    with pytest.raises(UsageError, match="another output"):
        check_apart(["-", "/dev/stdout"])


def test_a_link_names_the_format_and_its_file_keeps_its_mode(tmp_path):
    (tmp_path / "data").touch(0o600)
    (tmp_path / "t.tsv").symlink_to("data")
    write_table({"a": [1], "b": [2]}, tmp_path / "t.tsv")
    assert (tmp_path / "data").read_text() == "a\tb\n1\t2\n"
    assert (tmp_path / "data").stat().st_mode & 0o777 == 0o600


def test_standard_output_is_utf8_in_any_locale(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "latin-1", write_through=True))
    write_table({"id": ["漢é\udce9"]}, None)
    assert raw.getvalue().decode() == "id\n漢é\\udce9\n"
    monkeypatch.setattr(sys, "stdout", None)
    with pytest.raises(PagekinError, match="closed"):
        write_text("x", None)


@pytest.mark.parametrize("as_table", [False, True])
def test_a_terminal_that_is_named_as_the_output_gets_no_control_codes(as_table):
    screen, terminal = os.openpty()
    text, path = "é\x1b]0;hi\x07\x9b", f"/dev/fd/{terminal}"
    write_table({"url": [text]}, path) if as_table else write_text(text + "\n", path)
    shown = b""
    while b"9b" not in shown and b"\x9b" not in shown:
        shown += os.read(screen, 99)
    os.close(screen), os.close(terminal)
    assert "é\\x1b]0;hi\\x07\\x9b" in shown.decode()
