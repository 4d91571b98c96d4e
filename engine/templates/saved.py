"""Saved templates: a folder with a JSON manifest and the encoded exemplars, and no pickle."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.encoding.summaries import summarise
from pagekin.engine.encoding.table import SUMMARIES
from pagekin.engine.encoding.versions import VERSIONS, versions_of
from pagekin.engine.files.container import DamageError, Format, pack_arrays, reporting_damage, unpack_arrays
from pagekin.engine.files.output import PathLike, as_path, atomic, check_parent
from pagekin.engine.measures.distinct import features_of
from pagekin.engine.pages.batch import OK, Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.engine.pages.subset import take_feature
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.templates.grouping import Grouping
from pagekin.engine.templates.spread import exemplars
from pagekin.kernels.arrays import Array, Int32s, Int64s
from pagekin.kernels.cpu.profiles import Profiles

FORMAT = Format("templates", 2)
MANIFEST, EXEMPLARS = "templates.json", "exemplars.npz"
SAVED_OPTIONS = ("measure", "weight", "compressor", "content", "boilerplate", "group_by")


class SavedTypes(NamedTuple):
    """The page types of the default method, by ascending family."""

    profiles: Profiles
    families: Int32s
    clusters: Int32s  # -1 for a type that had too few pages to be a template.


class SavedTemplates(NamedTuple):
    options: dict[str, Any]  # How pages are scored, and the threshold.
    sizes: Int64s  # By template.
    exemplars: Corpus  # By group, then by template.
    clusters: Int32s  # By exemplar.
    spans: dict[str, tuple[int, int]]  # Each group's exemplars.
    families: Int32s  # By template.
    types: SavedTypes | None


def group_names(corpus: Corpus, field: str | None) -> list[str]:
    """As text, which is how clustering compares them."""
    return (
        ["" if value is None else str(value) for value in corpus.field(field)]
        if field
        else [""] * len(corpus)
    )


def check_save_folder(path: PathLike, options: Options) -> None:
    """Refuse, before any work, templates that could not be used or a folder that is not ours to replace."""
    if options.clusters is not None:
        raise UsageError("saved templates need a threshold to assign pages by; give threshold, not clusters")
    folder = Path(as_path(path))
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"cannot save templates in {folder}: it is a file")
    if folder.is_dir():
        names = {entry.name for entry in folder.iterdir()}
        if names and not _is_ours(folder):
            raise UsageError(
                f"cannot save templates in {folder}: it is not empty, and is not saved templates"
            )
        if others := sorted(names - {MANIFEST, EXEMPLARS}):
            raise UsageError(f"cannot replace the templates in {folder}: {others[0]} in it would be lost")
        if folder.samefile("."):
            raise UsageError("cannot save templates in the current folder; name a new one")
    check_parent(folder)


def save_templates(grouping: Grouping, path: PathLike) -> None:
    corpus, distinct, options = grouping.corpus, grouping.distinct, grouping.options
    check_save_folder(path, options)
    with stage("save"):
        pages = exemplars(distinct.scorer, grouping.pages, grouping.representatives, options.cut)
        pages = pages[np.lexsort((grouping.labels[distinct.rows[pages]], distinct.partition[pages]))]
        rows = distinct.rows[pages]
        arrays: dict[str, Any] = {"clusters": grouping.labels[rows].astype(np.int32)}
        for name in features_of(options):
            feature = take_feature(corpus.feature(name), rows)
            parts = {"": feature} if isinstance(feature, np.ndarray) else feature._asdict()
            arrays |= {f"{name}.{part}": array for part, array in parts.items()}
        if grouping.types is not None:
            profiles, arrays["types.families"], arrays["types.clusters"] = grouping.types.profiles()
            arrays |= {f"types.{part}": array for part, array in profiles._asdict().items()}
        packed = pack_arrays(arrays)
        groups = group_names(corpus, options.group_by)
        templates = [
            {
                "cluster": cluster,
                "family": int(grouping.families[cluster]),
                "size": size,
                "group": groups[row],
                "representative": corpus.rows.ids[row],
                "note": grouping.notes[cluster],
            }
            for cluster, (size, row) in enumerate(
                zip(grouping.sizes.tolist(), grouping.representative_rows.tolist(), strict=True)
            )
        ]
        manifest = {
            "options": {name: getattr(options, name) for name in SAVED_OPTIONS} | {"threshold": options.cut},
            "features": versions_of(features_of(options), options),
            "exemplars_sha256": hashlib.sha256(packed).hexdigest(),
            "templates": templates,
        }
        with atomic(path) as partial:
            partial.mkdir()
            (partial / EXEMPLARS).write_bytes(packed)
            (partial / MANIFEST).write_bytes(FORMAT.write_header(manifest))


def open_templates(path: PathLike) -> SavedTemplates:
    folder = Path(path)
    if not (folder / MANIFEST).is_file() or not _is_ours(folder):
        reason = f"it has no {MANIFEST} from pagekin" if folder.is_dir() else "there is no such folder"
        raise UsageError(f"{folder} is not saved templates: {reason}; make them with cluster --save")
    with reporting_damage(
        lambda reason: f"the templates in {folder} are damaged ({reason}); save them again"
    ):
        return _read(folder, _manifest(folder))


def _manifest(folder: Path) -> dict[str, Any]:
    return FORMAT.read_header((folder / MANIFEST).read_bytes(), MANIFEST, folder)


def _is_ours(folder: Path) -> bool:
    """Whether it holds saved templates, damaged or not. Other programs write a `templates.json` too."""
    try:
        return bool(_manifest(folder))
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, DamageError):
        return (folder / EXEMPLARS).is_file()


def _read(folder: Path, manifest: dict[str, Any]) -> SavedTemplates:
    packed = (folder / EXEMPLARS).read_bytes()
    _require(hashlib.sha256(packed).hexdigest() == manifest["exemplars_sha256"], f"{EXEMPLARS} has changed")
    arrays = unpack_arrays(packed)
    clusters, templates = arrays["clusters"], manifest["templates"]
    numbers = [template["cluster"] for template in templates]
    _require(
        numbers == list(range(len(numbers))) == np.unique(clusters).tolist(), "its templates have changed"
    )
    options = {name: manifest["options"][name] for name in (*SAVED_OPTIONS, "threshold")}
    _require(isinstance(options["threshold"], int | float), "its threshold is not a number")
    features: dict[str, Feature] = {}
    for name in features_of(Options(**options)):
        if manifest["features"][name] > VERSIONS[name]:
            raise PagekinError(f"the templates in {folder} hold a later version of {name}; upgrade pagekin")
        features[name] = feature = _feature(arrays, name, len(clusters))
        if name in SUMMARIES and isinstance(feature, Tokens):
            features |= summarise(name, feature)
    spans: dict[str, tuple[int, int]] = {}
    for exemplar, cluster in enumerate(clusters.tolist()):
        group = templates[cluster]["group"]
        start, stop = spans.get(group, (exemplar, exemplar))
        _require(stop == exemplar, "its groups have changed")
        spans[group] = start, exemplar + 1
    rows = Rows([""] * len(clusters), [None] * len(clusters), [OK] * len(clusters))
    sizes = np.array([template["size"] for template in templates], np.int64)
    families = np.array([template.get("family", template["cluster"]) for template in templates], np.int32)
    options["layout_version"] = manifest["features"].get("layout")
    types = _types(arrays, families) if "types.keys" in arrays else None
    return SavedTemplates(options, sizes, Corpus(rows, features), clusters, spans, families, types)


def _types(arrays: dict[str, Array], families: Int32s) -> SavedTypes:
    profiles = Profiles(
        *(np.ascontiguousarray(arrays[f"types.{part}"], np.int64) for part in Profiles._fields)
    )
    types = SavedTypes(profiles, arrays["types.families"], arrays["types.clusters"])
    for column in (profiles.keys, profiles.holders, profiles.salience):
        _runs(profiles.offsets, column, len(types.families))
    _require(profiles.weights.shape == types.clusters.shape == types.families.shape, "its types have changed")
    _require(
        (profiles.weights > 0).all() and (types.clusters < len(families)).all(), "its types have changed"
    )
    in_order = (np.diff(types.families, prepend=0) >= 0).all()
    _require(in_order and np.isin(families, types.families).all(), "its families have changed")
    return types


def _feature(arrays: dict[str, Array], name: str, rows: int) -> Feature:
    """Checked, because kernels trust their indices."""
    if f"{name}." in arrays:
        _require(len(arrays[f"{name}."]) == rows, f"{name} has the wrong length")
        return arrays[f"{name}."]
    runs = _runs(arrays[f"{name}.offsets"], arrays[f"{name}.values"], rows)
    if f"{name}.hashes" not in arrays:
        return runs
    hashes = arrays[f"{name}.hashes"]
    _require(runs.values.dtype.kind == "u" and (runs.values < len(hashes)).all(), f"{name} is out of range")
    names = _runs(arrays[f"{name}.name_offsets"], arrays[f"{name}.name_bytes"], len(hashes))
    return Tokens(*runs, hashes, *names)


def _runs(offsets: Int64s, values: Array, count: int) -> Ragged:
    whole = offsets.shape == (count + 1,) and offsets[0] == 0 and values.shape == (offsets[-1],)
    _require(whole and (np.diff(offsets) >= 0).all(), "offsets are out of order")
    return Ragged(offsets, values)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
