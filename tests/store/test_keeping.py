import json
import os
import random
import shutil
from pathlib import Path

import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.store import planning
from pagekin.engine.store.manifest import FORMAT
from tests.store.crawls import loaded


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, mark, count=3):
    """Records with no id of their own, in files that differ in neither size nor time unless `count` does."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    urls = [f"https://{mark}.test/{n}" for n in range(count)]
    Path(path).write_text("".join(json.dumps({"url": url, "html": "<p>words"}) + "\n" for url in urls))
    os.utime(path, (1e9, 1e9))
    return urls


def urls(store):
    return loaded(store)["urls"]


def as_release_1(store):
    file = Path(store, "pagekin-corpus.json")
    header = FORMAT.read_header(file.read_bytes(), "", store)
    file.write_bytes(FORMAT.write_header({key: header[key] for key in ("recipe", "inputs", "parts")}))


@pytest.mark.parametrize("name", ["crawl/a.jsonl", "crawl/*.jsonl", "crawl", "."])
def test_the_same_name_in_another_folder_adds(name, tmp_path):
    months = {month: write(f"{month}/crawl/a.jsonl", month) for month in ("may", "jun", "jul")}
    for month in (*months, *months):
        os.chdir(tmp_path / month)
        stored = pagekin.encode(name, "../c")
    assert urls("../c") == [url for month in months.values() for url in month]
    assert (stored.reused, stored.replaced, len(set(loaded("../c")["ids"]))) == (9, 0, 9)
    assert pagekin.encode(name, "../c", features="html").pages == 9
    os.chdir(tmp_path / "may")
    pagekin.encode(name, "../c", replace=True)
    os.chdir(tmp_path / "jun")
    assert urls(pagekin.encode(name, "../c", replace=True)) == months["jun"]


def test_a_link_that_is_pointed_elsewhere_adds():
    expected = write("may/a.jsonl", "may") + write("jun/a.jsonl", "jun")
    for month in ("may", "jun"):
        os.symlink(month, "latest")
        pagekin.encode("latest", "c")
        os.remove("latest")
    assert urls("c") == expected


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("own_parts", [False, True])
def test_a_deleted_file_keeps_its_pages_and_their_place(own_parts, old, monkeypatch):
    monkeypatch.setattr(planning, "PART_BYTES", 1 if own_parts else 1 << 20)
    expected = [url for mark in "abc" for url in write(f"in/{mark}.jsonl", mark)]
    pagekin.encode("in", "c")
    if old:
        as_release_1("c")
    os.remove("in/b.jsonl")
    if old and not own_parts:
        with pytest.raises(UsageError, match=r"1\.0\.0 did not record"):
            pagekin.encode("in", "c")
    else:
        expected += write("in/d.jsonl", "d")
        for _ in range(2):
            assert urls(pagekin.encode("in", "c")) == expected
    shutil.rmtree("in")
    expected += write("e.jsonl", "e")
    if not old or own_parts:
        with pytest.raises(UsageError, match=r"would be lost.*features"):
            pagekin.encode("e.jsonl", "c", features="html")
    assert urls(pagekin.encode("e.jsonl", "c")) == expected
    assert pagekin.encode("e.jsonl", "c", replace=True).pages == 3


def test_a_changed_file_replaces_only_its_own_pages(capsys):
    first, _ = write("in/a.jsonl", "a"), write("in/b.jsonl", "b", 5)
    pagekin.encode("in", "c")
    second = write("in/b.jsonl", "x", 2)
    assert main(["encode", "in", "-o", "c"]) == 0
    assert "5 replaced" in capsys.readouterr().err
    os.remove("in/a.jsonl")
    write("in/b.jsonl", "y", 4)
    with pytest.raises(UsageError, match=r"a\.jsonl would be lost.*b\.jsonl, which has changed"):
        pagekin.encode("in", "c")
    assert urls("c") == first + second


def test_options_cannot_make_stored_pages_unusable():
    Path("a.jsonl").write_text('{"html": "<p>a"}\n{"html": "<p>a longer page"}\n')
    pagekin.encode("a.jsonl", "c")
    with pytest.raises(UsageError, match="give 1 usable"):
        pagekin.encode("a.jsonl", "c", max_page_size=10)


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_project_that_has_moved_is_not_stored_twice(move, old, tmp_path):
    write("one/in/a.jsonl", "a"), write("one/b.jsonl", "b")
    os.chdir("one")
    before = loaded(pagekin.encode(["in", "b.jsonl"], "c"))
    if old:
        as_release_1("c")
    move(tmp_path / "one", tmp_path / "two")
    os.chdir(tmp_path / "two")
    for _ in range(2):
        assert pagekin.encode("in", "c").reused == 6
    assert loaded(pagekin.encode("in", "c", features="html")) == before


def test_a_file_that_has_moved_is_not_stored_twice():
    expected = write("new/a.jsonl", "a")
    pagekin.encode("new", "c")
    os.rename("new", "done")
    assert urls(pagekin.encode("done", "c")) == expected


def test_a_corpus_moved_beside_another_file_of_the_same_name_is_safe(tmp_path):
    write("may/a.jsonl", "may"), write("jun/a.jsonl", "jun", 4)
    os.chdir("may")
    pagekin.encode("a.jsonl", "c")
    shutil.move("c", "../jun/c")
    os.chdir("../jun")
    with pytest.raises(UsageError, match="has moved"):
        pagekin.encode("a.jsonl", "c")


def test_a_corpus_from_release_1_is_safe_and_can_grow():
    expected = write("may/in/a.jsonl", "a") + write("may/in/c.jsonl", "c")
    write("jun/in/a.jsonl", "jun")
    os.chdir("may")
    as_release_1(pagekin.encode("in", "../c").path)
    os.chdir("../jun")
    with pytest.raises(UsageError, match="--replace"):
        pagekin.encode("in", "../c")
    os.chdir("../may")
    expected[3:3] = write("in/b.jsonl", "b")
    os.utime("in/b.jsonl", (4e9, 4e9))
    assert urls(pagekin.encode("in", "../c")) == expected


@pytest.mark.parametrize("seed", range(6))
def test_any_history_keeps_each_file_s_last_pages_once(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    monkeypatch.setattr(planning, "PART_BYTES", draw.choice([1, 600, 1 << 20]))
    on_disk, expected, named, successes = {}, {}, set(), 0
    for step in range(14):
        month, name = draw.choice(["may", "jun"]), f"in/{draw.choice('abc')}.jsonl"
        on_disk[month, name] = write(tmp_path / month / name, f"step{step}", 1 + step)
        if draw.random() < 0.3 and (victim := draw.choice(sorted(on_disk))) != (month, name):
            (tmp_path / victim[0] / victim[1]).unlink()
            del on_disk[victim]
        os.chdir(tmp_path / month)
        given = draw.choice(["in", name])
        try:
            pagekin.encode(draw.choice([given, f"./{given}", tmp_path / month / given]), "../c")
        except UsageError as error:
            assert "would be lost" in str(error)
        else:
            successes += 1
            named.add((month, given))
            expected |= {key: pages for key, pages in on_disk.items() if {key, (key[0], "in")} & named}
        stored = urls("../c")
        assert len(stored) == len(set(stored))
        assert set(stored) == {url for pages in expected.values() for url in pages}
    assert successes > 2
