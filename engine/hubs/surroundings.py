"""What is around a page: its site, its template, and what is its own."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.files.cells import cell_text, id_text
from pagekin.engine.hubs.own_parts import own_parts
from pagekin.engine.measures.distinct import distinct_pages, features_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.hosts import site_name
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.store.loading import load_corpus, open_inputs
from pagekin.engine.templates.grouping import group_pages, method_features
from pagekin.kernels.arrays import Array, Bools, Floats

FEATURES = ("vector", "hub_counts")


class Surroundings(NamedTuple):
    """Each has an entry for each row."""

    own: Floats  # A column for each of `Own`.
    varying: Floats  # The same, without what its template's pages share or the page repeats.
    has_frame: Bools  # Its site has enough pages to tell its frame.
    sites: Array  # Numbers; -1 for none.
    templates: Array  # Likewise. Each lies within one site.

    def take(self, chosen: Array) -> "Surroundings":
        return Surroundings._make(column[chosen] for column in self)


def load_pages(
    inputs: Any, options: Options, fields: Sequence[str] = (), alone: bool = False
) -> tuple[Corpus, Surroundings | None]:
    """Pages have no surroundings if judged `alone`, or if their corpus was stored without pieces."""
    inputs, options = open_inputs(inputs, options)
    held = (
        [inputs.features] if isinstance(inputs, Corpus) else [each.recipe.features for each in inputs.stores]
    )
    if alone or not all("pieces" in features for features in held):
        return load_corpus(inputs, FEATURES, options, [*fields, "host"]), None
    # Few pairs are scored within a site, so starting a GPU would cost more than it saves.
    options = options.replace(group_by=options.group_by or "host", page_types=True, backend="cpu")
    corpus = load_corpus(
        inputs, (*FEATURES, "pieces", *features_of(options), *method_features(options)), options, fields
    )
    backend = choose_backend(options)
    grouping, _ = group_pages(corpus, distinct_pages(corpus, options, backend), options, backend)
    # Pages of no known site are taken to share one if they share a frame.
    families = np.append(grouping.families, -1)[grouping.labels].tolist()
    numbers: dict[str | int, int] = {-1: -1}
    names = site_names(corpus, options.group_by)
    sites = np.array(
        [
            numbers.setdefault(name or family, len(numbers))
            for name, family in zip(names, families, strict=True)
        ]
    )
    sites[np.setdiff1d(np.arange(len(corpus)), corpus.usable)] = -1
    sites[corpus.error_pages] = -1
    templates = np.where(sites >= 0, grouping.labels, -1)
    with stage("find frames"):
        found = own_parts(corpus.ragged("pieces"), sites, templates, options.threads)
    return corpus, Surroundings(*found, sites, templates)


def site_names(corpus: Corpus, field: str | None) -> list[str]:
    names = [id_text(cell_text(value).strip()) for value in corpus.field(field or "host")]
    return list(map(site_name, names)) if field in (None, "host") else names
