"""Every change to a folder is whole or absent, and has one writer."""

import os
import shutil
import threading
from pathlib import Path

import pytest

import pagekin
from pagekin import PagekinError, UsageError
from pagekin.cli.main import main
from pagekin.engine.templates.saved import folder as folders
from tests.templates.crawls import CRAWL, cluster
from tests.templates.weeks import FIRST, SECOND, files_in, save, without

EDITS = {
    "update": lambda folder: pagekin.update(folder, SECOND),
    "name": lambda folder: pagekin.templates.name(folder, 0, "a"),
    "merge": lambda folder: pagekin.templates.merge(folder, 0, 1),
    "split": lambda folder: pagekin.templates.split(folder, 0, FIRST),
    "teach": lambda folder: pagekin.templates.teach(folder, SECOND, label_field="label"),
}


@pytest.fixture
def saved(tmp_path):
    save(tmp_path / "saved", without("forum-board", FIRST))
    return tmp_path / "saved"


@pytest.mark.parametrize("edit", EDITS)
def test_a_second_writer_is_refused_and_readers_are_not(saved, edit):
    before = files_in(saved)
    with folders.editing(saved):
        for write in (EDITS[edit], cluster(FIRST).save):
            with pytest.raises(PagekinError, match="another pagekin is changing"):
                write(saved)
        assert pagekin.update(saved, SECOND, dry_run=True).counts["new"] == 1
    assert files_in(saved) == before


@pytest.mark.parametrize("edit", EDITS)
def test_edits_keep_other_files_and_guard_the_folder(saved, edit):
    (saved / "mine.txt").write_text("mine")
    EDITS[edit](saved)
    assert sorted(files_in(saved)) == ["exemplars.npz", "mine.txt", "templates.json"]
    (saved / "mine.txt").unlink()
    before, command = files_in(saved), ["cluster", str(CRAWL), "--save", str(saved), "--backend", "cpu"]
    assert main(command) == 2
    assert files_in(saved) == before
    assert main([*command, "--replace"]) == main(command) == 0


def test_a_new_clustering_sets_extractors_aside(saved):
    for rules in ("first", "second"):
        (saved / folders.EXTRACTORS).write_text(rules)
        with pytest.raises(UsageError, match="--replace"):
            cluster(FIRST).save(saved)
        cluster(FIRST).save(saved, replace=True)
    assert not (saved / folders.EXTRACTORS).exists()
    assert {b"first", b"second"} < set(files_in(saved).values())


def test_a_writer_may_die_between_any_two_steps(saved, tmp_path, monkeypatch):
    copies, replace = [], Path.replace

    def copy_and_replace(source, target):
        copies.append(shutil.copytree(saved, tmp_path / str(len(copies))))
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_and_replace)
        pagekin.update(saved, SECOND)
    assert [len(pagekin.load(copy)) for copy in copies] == [6, 6, 7]
    for copy in copies:
        count = len(pagekin.load(copy))
        pagekin.templates.name(copy, 0, "a")
        assert (len(pagekin.load(copy)), sorted(files_in(copy))) == (
            count,
            ["exemplars.npz", "templates.json"],
        )


@pytest.mark.parametrize("failing", [1, 2])
def test_a_full_disk_leaves_the_folder(saved, monkeypatch, failing):
    before, calls = files_in(saved), []

    def fsync(descriptor):
        calls.append(descriptor)
        if len(calls) == failing:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(PagekinError, match="No space"):
        pagekin.update(saved, SECOND)
    assert files_in(saved) == before


def test_a_reader_beside_a_writer_sees_whole_folders(saved):
    results = [cluster(FIRST), cluster(without("forum-board", FIRST))]
    writer = threading.Thread(target=lambda: [result.save(saved) for result in results * 10])
    writer.start()
    while writer.is_alive():
        assert len(pagekin.load(saved)) in (6, 7)


def test_bad_input_leaves_the_folder_or_makes_none(saved, tmp_path):
    before = files_in(saved)
    for inputs, options in (("missing.jsonl", {}), ([""], {}), ([*SECOND, ""], {"strict": True})):
        with pytest.raises(PagekinError):
            pagekin.update(saved, inputs, **options)
        for folder in (saved, tmp_path / "new"):
            with pytest.raises(PagekinError):
                pagekin.templates.teach(folder, inputs, label_field="label", **options)
    assert files_in(saved) == before
    assert list(tmp_path.iterdir()) == [saved]
