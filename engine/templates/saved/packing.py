"""Saved templates as the bytes of their two files: a JSON manifest, and plain arrays with no pickle."""

import hashlib
import io
import zipfile
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.encoding.forms import are_runs, check_feature, check_trees
from pagekin.engine.encoding.versions import VERSIONS, versions_of
from pagekin.engine.files.container import Format, unpack_arrays
from pagekin.engine.measures.distinct import features_of
from pagekin.engine.pages.addresses import group_name
from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options, check_share
from pagekin.engine.templates.naming import as_name
from pagekin.engine.templates.saved.contents import (
    CLUSTERING_OPTIONS,
    SCORING_OPTIONS,
    Exemplars,
    Saved,
    Template,
    Types,
    Variant,
    nameless,
)
from pagekin.engine.templates.saved.migration import from_version_1, from_version_2, with_fitted_exemplars
from pagekin.kernels.arrays import Array, Int32s, Int64s, offsets_of
from pagekin.kernels.cpu.profiles import Profiles

FORMAT = Format("templates", 3)
MANIFEST, ARRAYS = "templates.json", "exemplars.npz"
MOST_IDS = 1 << 24


class Packed(NamedTuple):
    manifest: bytes
    arrays: bytes


def pack(saved: Saved) -> Packed:
    exemplars, censuses = saved.exemplars, [template.census for template in saved.templates.values()]
    arrays: dict[str, Any] = {"variants": exemplars.variants, "families": exemplars.families}
    for name, feature in exemplars.corpus.features.items():
        parts = {"": feature} if isinstance(feature, np.ndarray) else feature._asdict()
        arrays |= {f"{name}.{part}": array for part, array in parts.items()}
    if types := saved.types:
        parts = {**types.profiles._asdict(), "families": types.families, "variants": types.variants}
        arrays |= {f"types.{part}": array for part, array in parts.items()}
    arrays["census.offsets"] = offsets_of(np.array(list(map(len, censuses)), np.int64))
    arrays["census.values"] = np.frombuffer(b"".join(censuses), np.uint8)
    packed = _zipped(arrays)
    manifest = {
        "options": {name: saved.options[name] for name in (*SCORING_OPTIONS, *CLUSTERING_OPTIONS)},
        "features": versions_of(exemplars.corpus.features, Options(**saved.options)),
        "exemplars_sha256": hashlib.sha256(packed).hexdigest(),
        "next_id": saved.next_id,
        "edits": saved.edits,
        "templates": list(map(_facts, saved.templates.values())),
    }
    return Packed(FORMAT.write_header(manifest), packed)


def _zipped(arrays: dict[str, Array]) -> bytes:
    """As `savez_compressed` writes them, at the quickest level: the usual one would be half of a save."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compresslevel=1) as archive:
        for name, array in arrays.items():
            is_dense = name.endswith((".hashes", "census.values"))
            archive.compression = zipfile.ZIP_STORED if is_dense else zipfile.ZIP_DEFLATED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return packed.getvalue()


def _facts(template: Template) -> dict[str, Any]:
    facts = {name: value for name, value in template._asdict().items() if name not in ("variants", "census")}
    return facts | {"variants": [each._asdict() for each in template.variants]}


def belong_together(manifest: dict[str, Any], arrays: bytes) -> bool:
    return bool(hashlib.sha256(arrays).hexdigest() == manifest["exemplars_sha256"])


def unpack(manifest: dict[str, Any], packed: bytes, place: str) -> Saved:
    """Checked, because kernels trust their indices. Any error but a `PagekinError` means damage."""
    arrays = unpack_arrays(packed)
    if manifest["version"] == 1:
        manifest, arrays = from_version_1(manifest, arrays)
    if manifest["version"] <= 2:
        manifest, arrays = from_version_2(manifest, arrays)
    try:
        options = _options(manifest, place)
        templates = _templates(manifest, arrays)
    except UsageError as error:
        raise ValueError(str(error)) from error
    variants, next_id = _numbers(arrays["variants"]), manifest["next_id"]
    ids = [variant.id for template in templates.values() for variant in template.variants]
    _require(max(ids, default=-1) < next_id <= MOST_IDS, "its next id is in use")
    _require(len(set(ids)) == len(ids) and np.isin(variants, ids).all(), "its templates have changed")
    names = (*features_of(Options(**options)), *["salience"] * ("types.keys" in arrays))
    features = {name: _feature(arrays, name, len(variants)) for name in names}
    exemplars = Exemplars(nameless(features, len(variants)), variants, _numbers(arrays["families"]))
    if "tree" in features:
        check_trees(exemplars.corpus.tokens("tree"), exemplars.corpus.ragged("tree_sizes"))
    _require(exemplars.families.shape == variants.shape, "its families have changed")
    types = _types(arrays, exemplars, ids) if "types.keys" in arrays else None
    saved = Saved(options, templates, exemplars, types, int(next_id), int(manifest["edits"]))
    _require(list(templates) == np.unique(saved.exemplar_clusters).tolist(), "its templates have changed")
    _require(
        sum(stop - start for start, stop in saved.spans.values()) == len(variants), "its groups have changed"
    )
    return with_fitted_exemplars(saved) if manifest["version"] == 2 else saved


def _options(manifest: dict[str, Any], place: str) -> dict[str, Any]:
    options = {name: manifest["options"][name] for name in (*SCORING_OPTIONS, *CLUSTERING_OPTIONS)}
    _require(isinstance(options["threshold"], int | float), "its threshold is not a number")
    for name in features_of(Options(**options)):
        _require(manifest["features"][name] >= 1, f"there is no such version of {name}")
        if manifest["features"][name] > VERSIONS[name]:
            raise PagekinError(f"the templates in {place} hold a later version of {name}; upgrade pagekin")
    return options | {"layout_version": manifest["features"].get("layout")}


def _templates(manifest: dict[str, Any], arrays: dict[str, Array]) -> dict[int, Template]:
    censuses = _runs(arrays["census.offsets"], arrays["census.values"], len(manifest["templates"]), "u1")
    census, bounds = censuses.values.tobytes(), pairwise(censuses.offsets.tolist())
    templates = [
        _template(fields, census[start:stop])
        for fields, (start, stop) in zip(manifest["templates"], bounds, strict=True)
    ]
    # A field at a time, as there may be tens of thousands of templates.
    variants = [variant for template in templates for variant in template.variants]
    _require_counts(_values(templates, "cluster", "size", "latest") + _values(variants, "id", "family"))
    _require_counts([each for each in _values(templates, "previous") if each is not None])
    urls = [each for each in _values(variants, "representative_url") if each is not None]
    texts = _values(templates, "group", "note") + _values(variants, "representative") + urls
    _require(set(map(type, texts)) <= {str}, "a label is not text")
    _require(all(each.variants[0].id == each.cluster for each in templates), "a first variant has another id")
    for threshold in set(_values(templates, "threshold")):
        check_share("a template's threshold", threshold)
    return {template.cluster: template for template in templates}


def _template(fields: dict[str, Any], census: bytes) -> Template:
    variants = tuple([Variant(**_with_name(each)) for each in fields["variants"]])
    facts: dict[str, Any] = _with_name(fields) | {"variants": variants}
    if isinstance(facts["group"], str):  # Releases up to 2.0.0 stored a URL whole.
        facts["group"] = group_name(facts["group"])
    return Template(**facts, census=census)


def _with_name(fields: dict[str, Any]) -> dict[str, Any]:
    name = fields.get("name")
    return fields if name is None else fields | {"name": as_name(name) if name else None}


def _values(rows: list[Any], *fields: str) -> list[Any]:
    return [value for field in fields for value in map(attrgetter(field), rows)]


def _types(arrays: dict[str, Array], exemplars: Exemplars, ids: list[int]) -> Types:
    profiles = Profiles(
        *(np.ascontiguousarray(arrays[f"types.{part}"], np.int64) for part in Profiles._fields)
    )
    types = Types(profiles, _numbers(arrays["types.families"]), _numbers(arrays["types.variants"]))
    for column in (profiles.keys, profiles.holders, profiles.salience):
        _runs(profiles.offsets, column, len(types.families), "i8")
    _require(profiles.weights.shape == types.variants.shape == types.families.shape, "its types have changed")
    known = np.isin(types.variants, [*ids, -1])
    _require((profiles.weights > 0).all() and known.all(), "its types have changed")
    in_order = (np.diff(types.families, prepend=0, append=MOST_IDS) >= 0).all()
    _require(in_order and np.isin(exemplars.families, types.families).all(), "its families have changed")
    return types


def _feature(arrays: dict[str, Array], name: str, rows: int) -> Feature:
    feature: Feature
    if f"{name}." in arrays:
        feature = np.ascontiguousarray(arrays[f"{name}."])
    else:
        shape = Tokens if f"{name}.hashes" in arrays else Ragged
        feature = shape(*(arrays[f"{name}.{part}"] for part in shape._fields))
    check_feature(name, feature, rows)
    return feature


def _numbers(array: Array) -> Int32s:
    _require(array.ndim == 1 and array.dtype.kind == "i", "an array has the wrong form")
    return array.astype(np.int32)


def _runs(offsets: Int64s, values: Array, count: int, kind: str) -> Ragged:
    _require(are_runs(offsets, values, count, kind), "offsets are out of order")
    return Ragged(offsets, values)


def _require_counts(counts: list[Any]) -> None:
    is_whole = set(map(type, counts)) <= {int}
    _require(
        is_whole and 0 <= min(counts, default=0) <= max(counts, default=0) < 1 << 62,
        "a count is not a number",
    )


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
