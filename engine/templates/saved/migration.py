"""Earlier formats of saved templates, in the terms of the present one. The caller checks the result."""

from dataclasses import replace
from typing import Any

import numpy as np

from pagekin.engine.clustering.profiles import TypeIndex, page_parts
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.saved.contents import CLUSTERING_OPTIONS, Saved
from pagekin.kernels.arrays import Array

Files = tuple[dict[str, Any], dict[str, Array]]  # The manifest and the arrays.
_VARIANT_FACTS = ("family", "representative", "representative_url")


def from_version_1(manifest: dict[str, Any], arrays: dict[str, Array]) -> Files:
    """Each template is a family of its own, and has no census."""
    templates = [
        {"family": each["cluster"], "latest": each["size"], **each} for each in manifest["templates"]
    ]
    options = {name: getattr(Options, name) for name in CLUSTERING_OPTIONS} | manifest["options"]
    census: dict[str, Any] = {
        "census.offsets": np.zeros(len(templates) + 1, np.int64),
        "census.values": np.zeros(0, np.uint8),
    }
    return (
        manifest | {"options": options, "templates": templates, "next_id": len(templates), "edits": 0},
        arrays | census | {"families": arrays["clusters"]},
    )


def from_version_2(manifest: dict[str, Any], arrays: dict[str, Array]) -> Files:
    """A merged template listed its `origins`, which become its variants. Rules were under their ids too."""
    prefixes = ["", "types."] if "types.keys" in arrays else [""]
    arrays = arrays | {f"{prefix}variants": arrays[f"{prefix}clusters"].copy() for prefix in prefixes}
    templates = []
    for template in manifest["templates"]:
        origins = _labelled_origins(template, arrays) if template.get("origins") else []
        first = next((each for each in origins if each["cluster"] == template["cluster"]), template)
        variants = {template["cluster"]: _variant(template, first.get("name") if origins else None)}
        for origin in origins:
            variants.setdefault(origin["cluster"], _variant(origin, origin["name"]))
        facts = {name: value for name, value in template.items() if name not in (*_VARIANT_FACTS, "origins")}
        templates.append(facts | {"variants": list(variants.values())})
    return manifest | {"templates": templates}, arrays


def _variant(facts: dict[str, Any], name: str | None) -> dict[str, Any]:
    return {"id": facts["cluster"], "name": name} | {key: facts.get(key) for key in _VARIANT_FACTS}


def _labelled_origins(template: dict[str, Any], arrays: dict[str, Array]) -> list[dict[str, Any]]:
    """Those that have a profile or, without profiles, an exemplar. Writes their ids into the arrays.

    There was an origin for each profile at the merge, in their order. A later one went with the first
    origin of its family.
    """
    waiting, labelled = list(template["origins"]), []
    firsts = {origin["family"]: origin for origin in reversed(waiting)}
    own = arrays["clusters"] == template["cluster"]
    if "types.keys" not in arrays:
        for family, origin in firsts.items():
            arrays["variants"][own & (arrays["families"] == family)] = origin["cluster"]
        return list(firsts.values())[::-1]
    for place in np.flatnonzero(arrays["types.clusters"] == template["cluster"]).tolist():
        family = arrays["types.families"][place]
        origin = next((each for each in waiting if each["family"] == family), None)
        if origin:
            waiting.remove(origin)
        if origin := origin or firsts.get(family):
            arrays["types.variants"][place] = origin["cluster"]
            labelled.append(origin)
    return labelled


def with_fitted_exemplars(saved: Saved) -> Saved:
    """Format 2 did not share out a merged template's exemplars. Each goes to the profile that it fits."""
    merged = [cluster for cluster, template in saved.templates.items() if len(template.variants) > 1]
    if not saved.types or not merged:
        return saved
    exemplars, variants = saved.exemplars, saved.exemplars.variants.copy()
    parts = page_parts(exemplars.corpus.sets("layout"))
    for cluster in merged:
        types = saved.types.take(np.flatnonzero(saved.owners[saved.types.variants] == cluster))
        rows = np.flatnonzero(
            (saved.exemplar_clusters == cluster) & np.isin(exemplars.families, types.families)
        )
        fits, _ = TypeIndex(types.profiles, types.families).fit(parts, rows, exemplars.families[rows])
        variants[rows] = types.variants[fits]
    return replace(saved, exemplars=exemplars._replace(variants=variants))
