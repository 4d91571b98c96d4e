"""Inputs that overlap, values that are huge, and memory that runs out."""

import mmap
import shutil
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pagekin.cli.main import main
from pagekin.engine.files.output import atomic
from pagekin.engine.readers.formats import parquet
from tests.readers.crawls import read, save


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
@pytest.mark.parametrize("markup", ["<html><p>", "<p>"])
def test_inputs_with_the_same_paths_give_distinct_ids(tmp_path, monkeypatch, packing, markup):
    monkeypatch.chdir(tmp_path)
    names = ["may.old", "may.new"]
    for name in names:
        save(tmp_path, f"{name}/a.org/index.html", markup)
    if packing:
        names = [shutil.make_archive(name, packing, name).rpartition("/")[2] for name in names]
    rows = read(names, ["host"])
    assert rows.column("id") == [f"{name}/a.org/index.html" for name in names]
    assert rows.column("host") == ["a.org", "a.org"]
    assert sorted(read("may.???" + names[0][7:]).column("id")) == sorted(rows.column("id"))
    assert read(names[0]).column("id") == ["a.org/index.html"]


def test_folders_with_nothing_in_common_keep_their_ids(tmp_path):
    folders = [save(tmp_path, f"{name}/{name}.html", "<p>").parent for name in "ab"]
    assert read(folders).column("id") == ["a.html", "b.html"]


def test_an_unfinished_output_is_not_an_input(tmp_path):
    with atomic(tmp_path / "report.html") as partial:
        partial.write_text("<html><p>")
        assert read(tmp_path) == []


@pytest.mark.parametrize("settings", [{}, {"write_page_checksum": True}, {"use_dictionary": False}])
def test_huge_parquet_values_are_not_decoded_together(tmp_path, monkeypatch, settings):
    monkeypatch.setattr("pagekin.engine.readers.batching.Request.held_limit", 1 << 20)
    column = pa.DictionaryArray.from_arrays([0] * 4, ["<" * (9 << 20)]).dictionary_decode()
    with pq.ParquetWriter(
        path := tmp_path / "a.parquet", pa.schema([("html", pa.string())]), **settings
    ) as file:
        file.write_table(pa.table({"html": column}))
        file.write_table(pa.table({"html": ["<p>"]}))
    decoded, read_records = [], parquet.read_records
    monkeypatch.setattr(
        parquet, "read_records", lambda rows, *rest: decoded.append(len(rows)) or read_records(rows, *rest)
    )
    assert read(path, max_page_size="1M").column("status") == ["too_large"] * 4 + ["ok"]
    assert decoded == [1]
    assert read(path).column("status") == ["ok"] * 5
    assert decoded == [1] * 6


def refuse(error):
    def refusing(*_, **__):
        raise error

    return refusing


def test_no_memory_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    path = save(tmp_path, "a.jsonl", '{"html": "<p>%s"}\n' % ("x" * 5000) * 1000)
    monkeypatch.setattr(mmap, "mmap", refuse(OSError(12, "Cannot allocate memory")))
    with pytest.raises(MemoryError):
        read(path)


def test_no_room_for_a_thread(tmp_path, monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", refuse(RuntimeError("can't start new thread")))
    with pytest.raises(MemoryError):
        read(save(tmp_path, "a.html", "<p>"))


def test_a_folder_added_to_a_corpus_gets_distinct_ids(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("may", "june"):
        save(tmp_path, f"{name}/index.html", "<p>")
        assert main(["encode", name, "-o", "corpus"]) == 0
    assert main(["cluster", "corpus", "-o", "out.csv"]) == 0
    ids = [line.split(",")[0] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert ids == ["may/index.html", "june/index.html"]
