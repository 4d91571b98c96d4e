"""The fuzz targets still run, without Atheris; and the kinds of fault that they found stay mended."""

import io
import json
import random
import shutil
import zipfile
import zlib

import numpy as np
import pytest

import pagekin
from pagekin.engine.document.selectors.queries import lxml_root, selected
from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.forms import check_trees
from pagekin.engine.files.container import DamageError, unpack_arrays
from pagekin.engine.pages.features import Ragged
from pagekin.engine.templates.saved.census import Census
from pagekin.engine.templates.saved.contents import Template
from tests.fuzz import (
    crawl_files,
    document,
    examples,
    file_kernels,
    lists,
    models,
    rules,
    saved_templates,
    selectors,
    site_files,
    stored_corpus,
    writers,
)


@pytest.mark.parametrize(
    ("target", "start"),
    [
        (crawl_files, b"\x08"),
        (document, random.Random(1).randbytes(90)),
        (examples, b"id,title\n1,Lamp 1\n"),
        (examples, b"<p>By: #</p>"),
        (file_kernels, b"\0"),
        (lists, b"a.org\n"),
        (models, b"\2"),
        (rules, b"\0\0"),
        (saved_templates, b"\0\1"),
        (selectors, random.Random(1).randbytes(90)),
        (site_files, site_files.SEEDS[0]),
        (site_files, site_files.SEEDS[3]),
        (stored_corpus, b"\1\2"),
        (writers, writers.KINDS),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_target_takes_its_valid_input_and_some_edits(target, start):
    chance = random.Random(0)
    for size in (0, *[8] * 12):
        target.check(start + chance.randbytes(size))


def test_an_array_that_claims_terabytes_is_damage():
    header = {"descr": "|u1", "fortran_order": False, "shape": (1 << 50,)}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive, archive.open("a.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(DamageError, match="shorter than it says"):
        unpack_arrays(packed.getvalue())


@pytest.mark.parametrize("start", [[0, {}], [2, {"classes 1": {".a": 3}}], [2, {"classes 1": {".a": "1"}}]])
def test_a_census_must_add_up(start):
    with pytest.raises(ValueError, match="do not fit"):
        Census.unpacked(zlib.compress(json.dumps([*start, [], False]).encode()))


@pytest.mark.parametrize("sizes", [[5, 1, 1, 1], [3, 1, 1, 1], [4, 0, 1, 1], [4, 2, 2, 1]])
def test_subtrees_must_nest(sizes):
    trees = Ragged(np.array([0, 4]), np.array(sizes))
    with pytest.raises(DamageError, match="outside its tree"):
        check_trees(trees, trees)


@pytest.mark.parametrize(
    ("block", "change"),
    [
        ("layout.values", lambda array: array + 10**6),
        ("layout.offsets", lambda array: array[::-1]),
        ("layout.hashes", lambda array: array.astype(np.float64)),
        ("url", lambda array: np.frombuffer(b"[]", np.uint8)),
        ("id", lambda array: array[:-1]),
    ],
)
def test_bad_blocks_under_right_checksums(tmp_path, monkeypatch, block, change):
    def edited(blocks, choices):
        choices.take(1)
        return blocks | {block: change(blocks[block])}

    monkeypatch.setattr(stored_corpus, "edited_arrays", edited)
    pagekin.encode(stored_corpus.PAGES, folder := tmp_path / "corpus")
    stored_corpus.edit(folder, stored_corpus.Choices(b"\7\0"))
    with pytest.raises(pagekin.PagekinError, match="is damaged"):
        pagekin.cluster(folder)


@pytest.mark.parametrize("key", ["inputs", "places", "origins"])
@pytest.mark.parametrize("value", ["\ud800", "a\0"])
def test_a_manifest_with_an_impossible_path_is_damaged(tmp_path, monkeypatch, key, value):
    monkeypatch.setattr(stored_corpus, "edited_json", lambda manifest, _: manifest | {key: [value]})
    folder = shutil.copytree(stored_corpus.valid(1), tmp_path / "corpus")
    stored_corpus.edit(folder, stored_corpus.Choices(b"\3"))
    with pytest.raises(pagekin.PagekinError, match="is damaged"):
        stored_corpus.grow(folder)


@pytest.mark.parametrize("field", sorted({*Template._fields} - {"census"}))
def test_each_fact_of_a_template_has_its_type(tmp_path, monkeypatch, field):
    def edited(manifest, *_):
        manifest["templates"][0][field] = {"x": 1}
        return manifest

    monkeypatch.setattr(saved_templates, "edited_json", edited)
    folder = shutil.copytree(saved_templates.valid(0), tmp_path / "saved")
    saved_templates.edit(folder, saved_templates.Choices(b"\0\0"))
    with pytest.raises(pagekin.PagekinError, match="damaged"):
        pagekin.load(folder)


@pytest.mark.parametrize("option", ["min_samples", "jobs", "memory", "max_page_size"])
def test_a_count_may_pass_64_bits(option):
    labels = pagekin.cluster(["<p>", "<p>", "<b>"], **{option: 10**30}).labels
    assert labels.tolist() == ([-1] * 3 if option == "min_samples" else [0, 0, -1])


@pytest.mark.parametrize("selector", ["p.b", "p[class]:not(#a1)"])
def test_css_looks_past_the_end_of_the_document_however_it_is_run(selector):
    rules.check_selector(selector)
    assert len(selected(selector, lxml_root(Document(rules.PAGE)))) == 2
