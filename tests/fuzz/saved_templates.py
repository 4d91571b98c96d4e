"""Fuzzes saved templates: `python -m tests.fuzz.saved_templates`.

An input edits the manifest, the arrays or a census of a valid folder, and the checksum is made right again.
Each use of the folder gives a result or one of our errors, and what is saved back opens.
"""

import hashlib
import json
import pickle
import shutil
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

import pagekin
from tests.extraction.sites import article, listing, product, records
from tests.fuzz.edits import VALUES, Choices, edited_arrays, edited_json, zipped_arrays
from tests.fuzz.running import check_bounds, fuzz, scratch

METHODS = (
    *({}, {"group_by": "host"}, {"measure": "style"}, {"measure": "blend"}),
    *({"measure": "tree"}, {"measure": "vector"}, {"measure": "ncd"}),
)
WORDS = ("layout", "style", "blend", "tree", "vector", "ncd", "snn", "hierarchical", "site", "error")
PAGES = records([kind(number) for kind in (article, product, listing) for number in range(4)])
CHANGED = [page | {"html": page["html"].replace('"p4"', '"p9"')} for page in map(product, (8, 9))]
NEW_PAGES = records([article(7), *CHANGED, {"html": "<p>"}])


@cache
def valid(number: int) -> Path:
    folder = scratch() / "saved"
    pagekin.extract(PAGES, save=folder, jobs=1, **METHODS[number])
    pagekin.templates.name(folder, 0, "first")
    if len(pagekin.load(folder)) > 2:
        pagekin.templates.merge(folder, 0, 2)
    return folder


def with_edited_census(arrays: dict, choices: Choices) -> dict:
    offsets, values = arrays["census.offsets"], arrays["census.values"].tobytes()
    census = edited_json(json.loads(zlib.decompress(values[: offsets[1]])), choices)
    first = zlib.compress(json.dumps(census).encode())
    return arrays | {
        "census.offsets": np.append(0, offsets[1:] - offsets[1] + len(first)),
        "census.values": np.frombuffer(first + values[offsets[1] :], np.uint8),
    }


def edit(folder: Path, choices: Choices) -> None:
    manifest = json.loads((folder / "templates.json").read_bytes())
    with np.load(folder / "exemplars.npz") as file:
        arrays = dict(file)
    if (first := choices.below(16)) in (1, 2):
        arrays = with_edited_census(arrays, choices)
    while choices and first != 3:
        if choices.below(2):
            arrays = edited_arrays(arrays, choices)
        else:
            manifest = edited_json(manifest, choices, (*VALUES, *WORDS))
    packed = zipped_arrays(arrays, choices if first == 3 else None)
    if isinstance(manifest, dict):
        manifest["exemplars_sha256"] = hashlib.sha256(packed).hexdigest()
    (folder / "exemplars.npz").write_bytes(packed)
    (folder / "templates.json").write_text(json.dumps(manifest))


def use_loaded(folder: Path) -> None:
    templates = pickle.loads(pickle.dumps(pagekin.load(folder)))
    for page in NEW_PAGES:
        assert templates.match(page["html"], page["url"]).cluster in (-1, *templates.names)
    templates.extract(PAGES[0]["html"], PAGES[0]["url"])


USES = (
    use_loaded,
    lambda folder: pagekin.assign(folder, NEW_PAGES, jobs=1).to_csv(),
    lambda folder: pagekin.templates.list(folder).to_csv(),
    lambda folder: pagekin.extract(PAGES[::4], templates=folder, jobs=1),
    lambda folder: pagekin.update(folder, PAGES[:4] + NEW_PAGES, jobs=1).changes.to_csv(),
    lambda folder: pagekin.update(folder, NEW_PAGES, jobs=1, dry_run=True).report(folder.parent / "a.html"),
    lambda folder: pagekin.templates.split(folder, 0),
    lambda folder: pagekin.templates.split(folder, 0, PAGES, jobs=1),
    lambda folder: pagekin.templates.merge(folder, 0, 1),
    lambda folder: pagekin.templates.teach(folder, NEW_PAGES, label_field="url", jobs=1),
)


def check(data: bytes) -> None:
    choices = Choices(data)
    with tempfile.TemporaryDirectory() as parent:
        folder = shutil.copytree(valid(choices.below(len(METHODS))), Path(parent, "saved"))
        use = choices.pick(USES)
        edit(folder, choices)
        try:
            pagekin.load(folder)
        except pagekin.PagekinError:
            assert len(data) > 2
            return
        with suppress(pagekin.PagekinError):
            use(folder)
        pagekin.load(folder)


if __name__ == "__main__":
    check_bounds()
    guides = [f"templates.saved.{name}" for name in ("packing", "folder", "contents", "census")]
    guides += [f"templates.editing.{name}" for name in ("changes", "updating", "splitting", "corrections")]
    seeds = [bytes([method, use]) for method in range(len(METHODS)) for use in range(len(USES))]
    fuzz(check, [*guides, "templates.finding", "files.container", "settings.options"], seeds, 14)
