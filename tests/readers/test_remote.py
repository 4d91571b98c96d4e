"""Folders on a file system whose names lack the host, as FTP's, SFTP's and HDFS's do."""

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from fsspec.utils import infer_storage_options

from tests.readers.crawls import json_lines, read, save, zipped

PAGE, ROOT = "<p>One</p>", "hosted://me:SECRET@crawl:21"


class Hosted(MemoryFileSystem):
    protocol, store, pseudo_dirs = "hosted", {}, [""]

    def __init__(self, host, port, username, password):
        super().__init__()
        assert (host, port, username, password) == ("crawl", 21, "me", "SECRET")

    @classmethod
    def _strip_protocol(cls, path):
        return infer_storage_options(path)["path"].rstrip("/")

    @staticmethod
    def _get_kwargs_from_urls(path):
        return {
            key: value
            for key, value in infer_storage_options(path).items()
            if key not in ("path", "protocol")
        }


@pytest.fixture(autouse=True)
def files():
    fsspec.register_implementation("hosted", Hosted, clobber=True)
    system = fsspec.core.url_to_fs(ROOT)[0]
    for name in ("crawl/a.jsonl", "crawl/x/b.jsonl", "other/a.jsonl"):
        system.pipe(f"/{name}", json_lines([{"html": PAGE}]))


@pytest.mark.parametrize(
    ("paths", "ids"),
    [
        (["/crawl"], ["a.jsonl", "x/b.jsonl"]),
        (["/crawl/"], ["a.jsonl", "x/b.jsonl"]),
        (["/"], ["crawl/a.jsonl", "crawl/x/b.jsonl", "other/a.jsonl"]),
        (["/crawl/a.jsonl"], ["hosted://crawl:21/crawl/a.jsonl"]),
        (["/c*/*/*.jsonl"], ["hosted://crawl:21/crawl/x/b.jsonl"]),
        (["/crawl/x", "/other"], ["hosted://crawl:21/crawl/x/b.jsonl", "hosted://crawl:21/other/a.jsonl"]),
    ],
)
def test_files_keep_their_host_and_ids_lose_its_password(paths, ids):
    rows = read([ROOT + path for path in paths], ["file"])
    assert [(row.id, row.html) for row in rows] == [(f"{name}:1", PAGE) for name in ids]
    assert "SECRET" not in repr(rows.column("file"))


@pytest.mark.parametrize("inside", ["", "s", "s/*/response_body"])
def test_a_chain_of_file_systems_finds_the_files_beside_one(tmp_path, inside):
    cache = {
        "meta": "{'url': 'https://a.test/'}",
        "response_headers": "Content-Type: text/html",
        "response_body": PAGE,
    }
    path = save(tmp_path, "a.zip", zipped({f"s/ab/{name}": content for name, content in cache.items()}))
    assert [(row.url, row.html) for row in read(f"zip://{inside}::{path.as_uri()}")] == [
        ("https://a.test/", PAGE)
    ]
