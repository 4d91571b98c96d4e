"""Encoding and searching on workers that each see all the pages."""

import os
import socket
import sys
import threading
import time

import numpy as np
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.backends.choose import driver_is_installed
from pagekin.engine.distributed import search, workers
from pagekin.engine.settings.errors import PagekinError, UsageError
from tests.distributed.conftest import scheduler
from tests.readers.crawls import http, record, save
from tests.store.crawls import loaded, records, write_lines


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"measure": "blend", "threshold": 0.75, "min_samples": 5},
        {
            "measure": "style",
            "threshold": 0.7,
            "min_samples": 3,
            "group_by": "host",
            "keep": ["kind", "file"],
        },
        {"measure": "vector", "threshold": 0.9, "min_samples": 3, "group_by": "kind"},
        {"measure": "style", "threshold": "auto"},
    ],
    ids=str,
)
def test_the_labels_are_those_of_one_machine(client, crawl, options, caplog):
    alone = pagekin.cluster(crawl, **options)
    caplog.clear()
    together = pagekin.cluster(crawl, scheduler=client, **options)
    assert alone.labels.max() > 0
    assert together.pages.equals(alone.pages) and together.threshold == alone.threshold
    assert together.backend.startswith("Dask workers: 2 x ") and together.work.total() > 0
    assert caplog.text.count("bad_record") == 1
    assert not any(client.run(lambda: len(sys.modules[search.__name__]._kept)).values())


def test_workers_fill_a_store(client, crawl, tmp_path, capsys):
    (tmp_path / "site.test").mkdir()
    (tmp_path / "site.test/a.html").write_text("<html><p>typed</p></html>")
    inputs, address = [crawl, "site.test/a.html"], client.scheduler.address
    assert main(["encode", *inputs, "-o", "store", "--keep", "file", "--scheduler", address]) == 0
    assert len(list((tmp_path / "store").glob("*.shard"))) > 2
    assert loaded("store", keep=["file", "host"]) == loaded(inputs, keep=["file", "host"])
    assert pagekin.encode(inputs, "store").reused == 404
    assert main(["cluster", *inputs]) == 0
    alone = capsys.readouterr().out
    assert main(["cluster", (tmp_path / "store").as_uri(), "--scheduler", address]) == 0
    assert capsys.readouterr().out == alone


def test_folders_with_the_same_files_keep_their_ids_apart(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("may", "june"):
        (tmp_path / folder / "site.test").mkdir(parents=True)
        (tmp_path / folder / "site.test/a.html").write_text("<html><p>a page</p></html>")
        write_lines(tmp_path / folder / "more.jsonl", [{"html": "<p>"}])
    inputs, keep = ["may", "june"], ["host", "file"]
    pages = pagekin.cluster(inputs, scheduler=client, keep=keep).pages
    names = "more.jsonl:1", "site.test/a.html"
    assert pages["id"].tolist() == [f"{folder}/{name}" for folder in inputs for name in names]
    assert pages.equals(pagekin.cluster(inputs, keep=keep).pages)
    assert loaded(pagekin.encode(inputs, "store", scheduler=client, keep=keep)) == loaded(inputs)


def test_a_revisit_of_another_tasks_page_has_a_status(client, tmp_path):
    save(tmp_path, "a.warc", record(http("<p>same"), id="<first>"))
    again = record(http(""), "WARC-Refers-To: <first>", kind="revisit", url="http://b.test/")
    save(tmp_path, "b.warc", again)
    assert pagekin.cluster(tmp_path, scheduler=client).pages["status"].tolist() == ["ok", "no_body"]


def test_pages_in_memory_are_encoded_here(client, caplog):
    pages, options = records(1, 14), {"measure": "ncd", "compressor": "zlib", "threshold": 0.6}
    labels = pagekin.cluster(pages, scheduler=client, **options).labels
    assert np.array_equal(labels, pagekin.cluster(pages, **options).labels) and labels.max() > 0
    assert "encoded here" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "snn"}, "snn needs all its pairs on one machine"),
        ({"solver": "matrix"}, "the matrix solver needs"),
        ({"keep": "knid"}, "no record has a field 'knid'"),
        ({"strict": True}, "bad_record.*--strict"),
        pytest.param(
            {"backend": "cuda"},
            "on the Dask workers, the cuda back end cannot run",
            marks=pytest.mark.skipif(driver_is_installed(), reason="there may be a GPU"),
        ),
    ],
)
def test_refusals(client, crawl, options, message):
    with pytest.raises(PagekinError, match=message):
        pagekin.cluster(crawl, scheduler=client, **options)


def test_files_that_workers_cannot_see(client, crawl):
    import fsspec

    memory = fsspec.filesystem("memory")
    memory.pipe("/unshared/a.html", b"<html><p>only here</p></html>")
    try:
        with pytest.raises(PagekinError, match=r"worker cannot see memory:/+unshared/a.html"):
            pagekin.cluster("memory://unshared", scheduler=client)
        with pytest.raises(PagekinError, match="worker cannot see memory://unshared/store"):
            pagekin.encode(crawl, "memory://unshared/store", scheduler=client)
    finally:
        memory.rm("/unshared", recursive=True)


@pytest.mark.parametrize("during", ["encode", "join"])
def test_a_worker_is_killed_in_mid_task(client, team, crawl, tmp_path, during):
    """One worker stalls inside a task, says so, and is killed there."""
    stalled, options = tmp_path / "stalled", {"measure": "blend", "threshold": 0.75, "min_samples": 4}

    def stall():
        from pagekin.engine.backends.cpu.search import CpuSearch
        from pagekin.engine.store import writing

        def stop(*_):
            stalled.touch()
            time.sleep(600)

        setattr(*((writing, "write_receipt") if during == "encode" else (CpuSearch, "join")), stop)
        return os.getpid()

    (pid,) = client.run(stall, workers=[min(client.nthreads())]).values()
    (victim,) = (process for process in team[1] if process.pid == pid)
    ended = threading.Event()

    def kill():
        while not stalled.exists() and not ended.wait(0.02):
            pass
        victim.kill()

    threading.Thread(target=kill).start()
    try:
        stored = pagekin.encode(crawl, "store", scheduler=client)
        result = pagekin.cluster(stored, scheduler=client, backend="cpu", **options)
    finally:
        ended.set()
        victim.wait()
    assert stalled.exists() and len(client.nthreads()) == 1
    assert loaded(stored) == loaded(crawl)
    assert np.array_equal(result.labels, pagekin.cluster(crawl, **options).labels)


def test_losing_every_worker(client, team, monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_WITHOUT_WORKERS", 0.1)
    with workers.connected(client) as crew:
        for process in team[1]:
            process.kill()
            process.wait()
        with pytest.raises(PagekinError, match="lost all its workers"):
            list(crew.run([int]))


def test_no_workers(crawl, monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_TO_CONNECT", 0.2)
    with scheduler() as client, pytest.raises(PagekinError, match="has no workers; start one"):
        pagekin.cluster(crawl, scheduler=client)


def test_no_scheduler(crawl, monkeypatch, capsys):
    monkeypatch.setattr(workers, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert main(["encode", crawl, "-o", "store", "--scheduler", address]) == 1
    assert f"cannot reach a Dask scheduler at {address}" in capsys.readouterr().err
    assert not os.path.exists("store")


def test_no_dask(crawl, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"pip install .*\[dask\]"):
        pagekin.cluster(crawl, scheduler="never used")


@pytest.mark.parametrize("address", ["nonsense://x", "tcp://127.0.0.1:port", "", 8786])
def test_what_is_no_address(crawl, address):
    with pytest.raises(UsageError, match="an address"):
        pagekin.cluster(crawl, scheduler=address)
