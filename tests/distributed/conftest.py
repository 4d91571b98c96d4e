"""A real scheduler on loopback, and two worker processes."""

from contextlib import contextmanager

import pytest

from tests.distributed.worker import start_worker
from tests.store.crawls import records, write_crawl, write_lines


@contextmanager
def scheduler():
    distributed = pytest.importorskip("distributed")
    settings = {
        "host": "127.0.0.1",
        "scheduler_port": 0,
        "dashboard_address": "127.0.0.1:0",
        "protocol": "tcp",
    }
    with (
        distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """The client, and a way to start a worker. Workers have a current folder of their own."""
    processes, home = [], tmp_path_factory.mktemp("workers")
    with scheduler() as client:

        def start():
            processes.append(start_worker(client.scheduler.address, home))

        try:
            yield client, processes, start
        finally:
            for process in processes:
                process.kill()
                process.wait()


@pytest.fixture
def client(team):
    client, processes, start = team
    for _ in range(2 - sum(process.poll() is None for process in processes)):
        start()
    client.wait_for_workers(2, timeout=120)
    return client


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(write_crawl(tmp_path / "crawl") / "part-3.jsonl", records(3, 300))
    return "crawl"
