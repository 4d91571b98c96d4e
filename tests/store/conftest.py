import pytest

from pagekin.engine.store import planning, writing
from tests.store.crawls import write_crawl


@pytest.fixture
def crawl(tmp_path):
    return write_crawl(tmp_path / "crawl")


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(planning, "PART_BYTES", 12_000)
    monkeypatch.setattr(writing, "SHARD_BYTES", 1)


@pytest.fixture
def bucket(tmp_path):
    """A file system that is not the disk."""
    system = pytest.importorskip("fsspec").filesystem("memory")
    system.makedirs(f"/{tmp_path.name}")
    yield f"memory://{tmp_path.name}"
    system.rm(f"/{tmp_path.name}", recursive=True)
