import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pagekin
from pagekin import PagekinError, UsageError
from pagekin.engine.api.assign import assign
from pagekin.engine.templates.saved.folder import open_templates
from tests.templates.crawls import CRAWL, EXAMPLES, cluster, with_classes, write_crawl
from tests.templates.weeks import PAGES, edited


@pytest.fixture(scope="module")
def result():
    return cluster(CRAWL)


@pytest.fixture
def saved(tmp_path, result):
    result.save(tmp_path / "saved")
    return tmp_path / "saved"


def edit_manifest(folder, **changes):
    path = folder / "templates.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("measure", "clusters", "scores"),
    [
        ("layout", [1, 0, 0], [1.0, 1.0, 0.9583]),
        ("blend", [1, 0, 0], [0.8949, 0.9222, 0.9110]),
        ("tree", [1, 0, 0], [0.9655, 0.9688, 0.9833]),
        ("vector", [0, 0, 0], [0.7705, 0.8667, 0.7586]),
        ("ncd", [-1, 0, 0], [0.3192, 0.7757, 0.7799]),
    ],
)
def test_version_1_still_opens(measure, clusters, scores):
    """If this fails, the format or a feature has changed, and so must its version."""
    folder = Path(__file__).parent / "version_1" / measure
    table = assign(folder, EXAMPLES / "pages", backend="cpu")
    assert table.cluster.tolist() == clusters
    slack = 0.02 if measure == "ncd" else 1e-4  # Sizes shift between versions of a compressor.
    assert table.score.tolist() == pytest.approx(scores, abs=slack)


def test_a_huge_template_stays_small(tmp_path):
    crawl = write_crawl(
        tmp_path / "c.jsonl", [with_classes(*range(20), f"own{page}") for page in range(5000)]
    )
    cluster(crawl, measure="style").save(tmp_path / "saved")
    assert len(open_templates(tmp_path / "saved").exemplars.corpus) == 1
    assert sum(path.stat().st_size for path in (tmp_path / "saved").iterdir()) < 4000


def test_it_replaces_only_saved_templates(saved, result, tmp_path):
    cluster(CRAWL, threshold=0.75).save(saved)
    assert open_templates(saved).options["threshold"] == 0.75
    (tmp_path / "empty").mkdir()
    result.save(tmp_path / "empty")
    (saved / "notes.txt").write_text("mine")
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "templates.json").write_text("[]")
    refusals = {
        saved: "would be lost",
        tmp_path / "other": "not saved templates",
        saved / "notes.txt": "a file",
    }
    for path, reason in (refusals | {tmp_path / "no" / "parent": "no folder"}).items():
        with pytest.raises(UsageError, match=reason):
            result.save(path)
    assert (saved / "notes.txt").read_text() == "mine"


def test_a_number_of_clusters_gives_no_threshold_to_save(tmp_path):
    with pytest.raises(UsageError, match="need a threshold"):
        cluster(CRAWL, algorithm="hierarchical", clusters=3).save(tmp_path / "saved")


def test_what_is_not_templates(tmp_path):
    for path in tmp_path, tmp_path / "missing", CRAWL:
        with pytest.raises(UsageError, match="is not saved templates"):
            open_templates(path)


def test_a_later_definition_of_the_measure(saved):
    edit_manifest(saved, features={"layout": 99})
    with pytest.raises(PagekinError, match="later version of layout; upgrade"):
        open_templates(saved)


def test_a_newer_version(saved):
    edit_manifest(saved, version=99)
    with pytest.raises(PagekinError, match="upgrade pagekin"):
        open_templates(saved)


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "exemplars.npz").unlink(),
        lambda folder: (folder / "exemplars.npz").write_bytes((folder / "exemplars.npz").read_bytes()[:-9]),
        lambda folder: (folder / "templates.json").write_text('{"format": "pagekin temp'),
        lambda folder: edit_manifest(folder, templates=[]),
        lambda folder: edit_manifest(folder, version="one"),
        lambda folder: edit_manifest(folder, options={}),
        lambda folder: edit_manifest(folder, options=open_templates(folder).options | {"threshold": None}),
    ],
)
def test_damage(saved, damage):
    damage(saved)
    with pytest.raises(PagekinError, match="damaged"):
        open_templates(saved)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("layout.values", lambda array: array + 10**6),
        ("layout.offsets", lambda array: array[::-1]),
        ("layout.offsets", lambda array: array.astype(np.float64)),
        ("layout.hashes", lambda array: array.astype(np.int8)),
        ("layout.name_bytes", lambda array: array.astype("U1")),
        ("layout.hashes", lambda array: array.astype(object)),  # Which only a pickle can hold.
    ],
)
def test_bad_arrays_under_a_right_checksum(saved, name, change):
    path = saved / "exemplars.npz"
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {name: change(arrays[name])})
    edit_manifest(saved, exemplars_sha256=hashlib.sha256(path.read_bytes()).hexdigest())
    with pytest.raises(PagekinError, match="damaged"):
        open_templates(saved)


def test_version_2_still_opens(tmp_path):
    """It was saved by host, and then named, merged, taught and updated. Never rebuild it."""
    folder = shutil.copytree(Path(__file__).parent / "version_2", tmp_path / "saved")
    table = assign(folder, CRAWL, keep="label", backend="cpu").query("cluster >= 0")
    assert set(zip(table.label, table.cluster, table.name.fillna(""), strict=True)) == {
        ("shop-product", 0, "product"),
        ("blog-article", 1, ""),
        ("blog-archive", 1, ""),
        ("shop-category", 4, ""),
        ("forum-thread", 2, ""),
        ("forum-board", 5, "forum-board"),
        ("forum-profile", 6, ""),
    }
    rows = pagekin.update(folder, edited(PAGES, "shop-product", '"price"', '"cost"')).rows
    assert [(row.cluster, row.lost[0]) for row in rows if row.change != "same"] == [(0, ".price")]
