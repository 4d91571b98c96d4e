import io
import os
import shutil
import sys
from itertools import count

import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.store import writing
from pagekin.engine.store.folder import LocalFolder, folder_at
from tests.store.crawls import loaded, records, write_lines


class Killed(BaseException):
    pass


def dying_at(step, monkeypatch):
    """The `step`th change to a folder is half made, and no later one is."""
    steps, write = count(), LocalFolder.write

    def guarded(real):
        def change(folder, file, *content):
            if (now := next(steps)) < step:
                return real(folder, file, *content)
            if now == step and content:
                write(folder, file if real is write else "0" * 32 + ".partial", [b"half"])
            raise Killed

        return change

    for name in ("write", "replace", "remove"):
        monkeypatch.setattr(LocalFolder, name, guarded(getattr(LocalFolder, name)))


@pytest.fixture
def encoded(monkeypatch):
    """The ids of the pages that have been encoded."""
    ids, real = [], writing.encode_batch
    monkeypatch.setattr(
        writing, "encode_batch", lambda batch, *rest: ids.extend(batch.rows.ids) or real(batch, *rest)
    )
    return ids


@pytest.mark.parametrize("updating", [False, True])
def test_a_kill_at_any_step_resumes(tmp_path, small_shards, monkeypatch, updating):
    files = [write_lines(tmp_path / f"{seed}.jsonl", records(seed, 12)) for seed in range(3)]
    before, after, reused = loaded(files[:1]), loaded(files), set()
    for step in count():
        store = tmp_path / f"store-{step}"
        if updating:
            pagekin.encode(files[:1], store, keep="kind")
        with monkeypatch.context() as patch:
            dying_at(step, patch)
            try:
                pagekin.encode(files, store, replace=True)
                break
            except Killed:
                pass
        if updating:
            assert loaded(store) in (before, after)
        reused.add(pagekin.encode(files, store, replace=True).reused)
        assert loaded(store) == after
        assert sorted(file.suffix for file in store.iterdir()) == [".json", *[".shard"] * 3]
    assert reused == {0, 12, 24, 36}


@pytest.mark.parametrize("same_batches", [True, False])
def test_a_kill_within_one_large_file_resumes_there(
    tmp_path, small_shards, monkeypatch, encoded, same_batches
):
    rows = [row | {"html": row["html"] + "word " * 250_000} for row in records(0, 30)]
    large, store = write_lines(tmp_path / "large.jsonl", rows), tmp_path / "store"
    with monkeypatch.context() as patch, pytest.raises(Killed):
        dying_at(6, patch)
        pagekin.encode(large, store)
    with pytest.raises(PagekinError, match="unfinished"):
        loaded(store)
    if not same_batches:
        monkeypatch.setattr(writing, "ascii", lambda place: f"other {place}", raising=False)
    encoded.clear()
    assert (pagekin.encode(large, store).reused > 0) == same_batches
    assert ("0-0" not in encoded) == same_batches and "0-29" in encoded
    assert loaded(store) == loaded(large)


def test_only_new_and_changed_files_are_encoded(crawl, tmp_path, small_shards, encoded):
    store = pagekin.encode(crawl, tmp_path / "store")
    encoded.clear()
    assert pagekin.encode(crawl, store).reused == 103 and not encoded
    write_lines(crawl / "part-05.jsonl", records(5, 20))
    changed = crawl / "part-2.jsonl"
    changed.write_text(changed.read_text().replace("t1>", "t2>"))
    os.utime(changed, ns=(0, changed.stat().st_mtime_ns + 1))
    assert pagekin.encode(crawl, store).replaced == 30
    assert sorted(encoded) == sorted(row["id"] for row in records(5, 20) + records(2, 30))
    assert loaded(store) == loaded(crawl)


def test_a_store_keeps_what_it_has_unless_replaced(crawl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b, c = (f"crawl/part-{seed}.jsonl" for seed in range(3))
    pagekin.encode(a, "store", features="html", keep="kind", id_field="url")
    assert pagekin.encode(c, "store").reused == 30
    assert pagekin.encode([a], "store").reused == 60
    assert loaded("store", ["html"], keep="kind") == loaded([a, c], ["html"], keep="kind", id_field="url")
    assert pagekin.encode(crawl, "store").pages == 103
    assert pagekin.encode(b, "store").pages == 103
    stored = pagekin.encode(b, "store", replace=True)
    assert (stored.features, stored.fields) == (("tags", "classes", "layout"), ("host",))
    assert loaded("store") == loaded(b)


def test_pages_that_cannot_be_read_again_are_not_dropped(crawl, tmp_path, monkeypatch):
    store, gone = tmp_path / "store", crawl / "part-0.jsonl"
    pagekin.encode(gone, store)
    expected, lines = loaded(gone), gone.read_bytes()
    gone.unlink()
    with pytest.raises(UsageError, match="--replace"):
        pagekin.encode(["<p>new</p>"], store)
    assert loaded(store) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    assert main(["encode", "-", "-o", str(store), "--replace"]) == 0
    with pytest.raises(UsageError, match="--replace"):
        pagekin.encode(crawl, store)
    assert loaded(store) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "knid"}, "no record has a field 'knid'; the fields are .*kind"),
        ({"max_page_size": 10}, r"no usable pages in the input \(\d+ too_large"),
        ({"features": "colour"}, "features must be among"),
        ({"boilerplate": "nav"}, "add --features vectors"),
    ],
)
def test_a_failed_run_leaves_the_store_as_it_was(crawl, tmp_path, options, message):
    stored = pagekin.encode(crawl, tmp_path / "store")
    with pytest.raises(PagekinError, match=message):
        pagekin.encode(crawl, stored, **options)
    assert loaded(stored) == loaded(crawl)
    assert pagekin.encode(crawl, stored).reused == 103


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("mine", "not empty"),
        ("mine/notes.txt", "it is a file"),
        ("no/where", "does not exist"),
        ("crawl/store", "inside the input"),
    ],
)
def test_other_folders_are_left_alone(crawl, tmp_path, output, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(UsageError, match=message):
        pagekin.encode(crawl, tmp_path / output, replace=True)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_moved_store_opens_and_keeps_files_put_in_it(crawl, tmp_path):
    moved = shutil.move(pagekin.encode(crawl, tmp_path / "store").path, tmp_path / "moved")
    (moved / "notes.txt").write_text("mine")
    assert loaded(moved) == loaded(crawl)
    pagekin.encode(crawl, moved, features="html")
    assert (moved / "notes.txt").read_text() == "mine"


def test_a_second_encoder_is_turned_away(crawl, tmp_path):
    stored = pagekin.encode(crawl, tmp_path / "store")
    with folder_at(stored.path).locked() as _, pytest.raises(PagekinError, match="another pagekin encode"):
        pagekin.encode(crawl, stored, features="html")
    assert pagekin.encode(crawl, stored).reused == 103


def test_without_locks_the_later_encoder_wins(crawl, bucket):
    def overtaken():
        yield "<p>first</p>"
        pagekin.encode(crawl, f"{bucket}/store")

    with pytest.raises(PagekinError, match="taken over"):
        pagekin.encode(overtaken(), f"{bucket}/store", jobs=1)
    assert loaded(f"{bucket}/store") == loaded(crawl)


def test_the_command_says_what_it_did(crawl, tmp_path, capsys):
    words = ["encode", str(crawl), "-o", str(tmp_path / "store"), "--features", "html,text", "--keep", "kind"]
    for work in ("103 encoded, 0 unchanged", "0 encoded, 103 unchanged"):
        assert main(words) == 0
        out, err = capsys.readouterr()
        assert not out and work in err and "1 bad_record" in err and "layout, html, text" in err
