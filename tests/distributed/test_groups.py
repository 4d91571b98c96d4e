"""Clustering each group where it lands. One machine's rows are the oracle."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.api import cluster_groups
from pagekin.engine.distributed.shuffle import GROUP, Shuffle, UnsharedError
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.folder import folder_at
from pagekin.engine.store.loading import load_corpus
from tests.distributed.killing import killing_a_worker
from tests.store.crawls import loaded, records, values_of, write_lines


def both_ways(client, capsys, inputs, output, *flags):
    """One machine's table, and the lines of each summary that say nothing of machines or time."""
    said = []
    alone = "alone" + (Path(output).suffix or ".parquet")
    for more in (["-o", alone], ["-o", output, "--scheduler", client.scheduler.address]):
        assert main(["cluster", inputs, *flags, *more]) == 0
        lines = capsys.readouterr().err.splitlines()
        said.append([line for line in lines if not line.startswith(("Back end", "Time", "Compil"))])
    assert said[0] == said[1]
    assert not [name for name in os.listdir() if "partial" in name]
    return alone


@pytest.mark.parametrize(
    "flags",
    [
        "--group-by host --keep kind --keep file",
        "--group-by kind --measure blend --threshold 0.75 --min-samples 4",
        "--group-by id --measure style",
        "--group-by kind --algorithm hierarchical --measure style",
    ],
)
def test_the_dataset_has_one_machines_rows(client, crawl, capsys, flags):
    """`kind` is absent from some files, a number in most, and text in one. One file repeats another's ids."""
    write_lines(Path(crawl, "part-4.jsonl"), [row | {"kind": str(row["kind"])} for row in records(3, 200)])
    alone = both_ways(client, capsys, crawl, "clusters", *flags.split())
    assert pd.read_parquet("clusters").equals(pd.read_parquet(alone))
    names = sorted(os.listdir("clusters"))
    assert len(names) > 2 and names == ["_SUCCESS", *(f"part-{n:06}.parquet" for n in range(len(names) - 1))]


def test_a_stored_corpus_gives_the_same_single_file(client, crawl, capsys):
    pagekin.encode(crawl, "store", scheduler=client)
    alone = both_ways(client, capsys, "store", "together.csv", "--group-by", "host")
    assert Path("together.csv").read_text() == Path(alone).read_text()


def test_one_large_file_is_cut_into_sheets(client, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_groups, "SHARD_PAGES", 1)
    monkeypatch.setattr(cluster_groups, "PAGES_A_BLOCK", 1)
    rows = [row | {"html": row["html"] + " " * 130_000} for row in records(1, 200)]
    crawl = write_lines(tmp_path / "crawl.jsonl", rows)
    result = pagekin.cluster_groups(crawl, tmp_path / "out", group_by="host", scheduler=client)
    alone = pagekin.cluster(crawl, group_by="host")
    assert np.array_equal(result.labels, alone.labels) and result.summary() == alone.summary()
    assert len(list((tmp_path / "out").glob("part-*"))) > 2


def test_many_buckets_hold_every_page_once_and_refuse_a_changed_file(tmp_path):
    pages = records(2, 150)
    shuffle, features = Shuffle(folder_at(str(tmp_path)), "id", 70), ("tags", "layout")
    sheets = [shuffle.write(load_corpus(half, features, Options()))[0] for half in (pages[:60], pages[60:])]
    seen = []
    for bucket in range(70):
        corpus, rows = shuffle.read_bucket(sheets, bucket)
        seen += rows.tolist()
        if len(rows):
            assert corpus.rows.fields.pop(GROUP) == corpus.rows.ids
            assert values_of(corpus) == loaded([pages[row] for row in rows], features)
    assert sorted(seen) == list(range(150))
    path = tmp_path / sheets[0].file
    path.write_bytes(path.read_bytes()[:-1] + b"!")
    with pytest.raises(PagekinError, match="changed while the run was using it"):
        shuffle.read_rows(sheets[0])


def test_only_an_earlier_dataset_is_replaced(client, crawl):
    options = {"group_by": "host", "scheduler": client}
    for measure in ("style", "layout"):
        result = pagekin.cluster_groups(crawl, "out", measure=measure, **options)
    with pytest.raises(PagekinError, match="no record has a field"):
        pagekin.cluster_groups(crawl, "out", keep="knid", **options)
    assert pd.read_parquet("out")["cluster"].tolist() == result.labels.tolist()
    assert sorted(os.listdir()) == ["crawl", "out"]
    pd.DataFrame(records(1, 3)).to_parquet("out/part-000000.parquet")
    for folder in ("out", crawl):
        with pytest.raises(UsageError, match="pagekin did not write"):
            pagekin.cluster_groups(crawl, folder, replace=True, **options)


def test_a_folder_that_workers_cannot_see(client, crawl, capsys, monkeypatch):
    with pytest.raises(UnsharedError, match="worker cannot see memory://unshared"):
        pagekin.cluster_groups(crawl, "memory://unshared", group_by="host", scheduler=client)
    assert not folder_at("memory://unshared").sizes()
    monkeypatch.setattr(
        cluster_groups, "folder_beside", lambda _: cluster_groups.new_dataset("memory://other")
    )
    words = ["cluster", crawl, "--group-by", "host", "--scheduler", client.scheduler.address]
    assert main([*words, "-o", "out.csv"]) == 0
    assert "each will hold all the pages" in capsys.readouterr().err and len(pd.read_csv("out.csv")) > 400


def test_what_needs_all_pages_goes_with_a_file_only(client, crawl, capsys):
    words = ["cluster", crawl, "--group-by", "host", "--scheduler", client.scheduler.address, "--sample", "1"]
    assert main([*words, "-o", "out"]) == 2
    assert "--sample needs all pages in one process" in capsys.readouterr().err
    assert main([*words, "-o", "out.csv"]) == 0
    assert set(pd.read_csv("out.csv")["role"]) == {"representative"}


@pytest.mark.parametrize("during", ["write", "read_bucket", "read_rows"])
def test_a_worker_is_killed_in_each_stage(client, team, crawl, tmp_path, during):
    with killing_a_worker(client, team, during, tmp_path):
        pagekin.cluster_groups(crawl, "out", group_by="host", scheduler=client)
    assert pd.read_parquet("out").equals(pagekin.cluster(crawl, group_by="host").pages)
