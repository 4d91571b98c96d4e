"""Folders on a file system whose names lack the host, as FTP's, SFTP's and HDFS's do."""

import json

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from fsspec.utils import infer_storage_options

import pagekin
from pagekin.engine.store import origins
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


def all_that_is_stored(folder):
    """With the names of the files, which the manifest holds compressed."""
    manifest = json.loads((folder / "pagekin-corpus.json").read_text())
    names = [origins.unpack_origins(packed) for packed in manifest["origins"]]
    return repr(names) + "".join(path.read_text("latin-1") for path in folder.iterdir())


@pytest.mark.parametrize("is_from_2_0_0", [False, True])
def test_a_stored_corpus_keeps_no_password(tmp_path, monkeypatch, is_from_2_0_0):
    corpus, crawl = tmp_path / "corpus", f"{ROOT}/crawl"
    with monkeypatch.context() as patch:
        if is_from_2_0_0:
            patch.setattr(origins, "_masked", lambda login: login[0])
        pagekin.encode(crawl, corpus, keep="file")
    assert ("SECRET" in all_that_is_stored(corpus)) == is_from_2_0_0
    digest = json.loads((corpus / "pagekin-corpus.json").read_text())["parts"][0]["digest"]
    ids = pagekin.cluster(corpus).pages.id.tolist()

    (local := tmp_path / "page.html").write_text(PAGE)
    assert pagekin.encode(local, corpus).reused == 2
    assert "SECRET" not in (stored := all_that_is_stored(corpus))
    assert (digest in stored) != is_from_2_0_0
    with pytest.raises(pagekin.UsageError, match="named again with its password"):
        pagekin.encode(local, corpus, features="html")
    with pytest.raises(pagekin.UsageError, match=r"'hosted://crawl:21/crawl' .*user name and password"):
        pagekin.extract(corpus)

    pagekin.encode(crawl, corpus, features="html")
    assert pagekin.encode(crawl, corpus).reused == 3
    assert pagekin.extract(corpus).id.tolist() == [*ids, str(local)]
    assert "SECRET" not in all_that_is_stored(corpus)


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("sftp://me:a/b#c@host:22/x@y", "sftp://me:***@host:22/x@y"),
        ("zip://a.html::ftp://me:p@ss@host/a.zip", "zip://a.html::ftp://me:***@host/a.zip"),
        ("abfs://container@account.example/x", "abfs://container@account.example/x"),
        ("github://owner:repository@main/x", "github://owner:repository@main/x"),
        ("me:local@file", "me:local@file"),
    ],
)
def test_only_the_password_is_left_out_of_a_stored_name(name, stored):
    assert origins.as_stored(name) == origins.as_stored(stored) == stored
