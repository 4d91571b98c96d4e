"""`pagekin.cluster`."""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from pagekin.engine.api.frames import input_index
from pagekin.engine.api.result import DESCRIBING_FEATURES, Clustering
from pagekin.engine.api.warming import warm_up
from pagekin.engine.backends.base import Backend
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.distributed.workers import Workers, connected
from pagekin.engine.measures.distinct import distinct_pages, features_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import ClusterOptions, names_of
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage, timed_stages
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.store.inputs import listed
from pagekin.engine.store.loading import Inputs, load_corpus, open_inputs
from pagekin.engine.templates.grouping import Grouping, group_pages, method_features

OPTIONS = names_of(ClusterOptions)


@with_options
def cluster(inputs: Any, *, describe: bool = True, **options: Unpack[ClusterOptions]) -> Clustering:
    """Group pages by template.

    With no `measure`, `threshold` or `algorithm`, the clusters are page types. With any of them, they are
    exactly the clusters of that method. The result's `pages` has a row for each input page, and its
    `templates` a row for each cluster.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        describe: False encodes only what the measure reads. That saves time and memory on a large crawl, but
            leaves `templates` and `report` without the classes and tags that they describe.
    """
    settings = Options.of(options, OPTIONS)
    with timed_stages() as seconds, connected(settings.scheduler) as workers:
        named = listed(inputs)
        pages, settings = open_inputs(_on(workers, named) if workers else named, settings)
        settings = settings.replace(scheduler=None)
        features = (
            *features_of(settings),
            *method_features(settings),
            *(DESCRIBING_FEATURES if describe else ()),
        )
        if not workers:
            warm_up(named, settings, describe)
        grouping, backend, solver = (
            _cluster_on(workers, pages, features, settings)
            if workers
            else cluster_here(pages, features, settings)
        )
        return Clustering(
            grouping, backend, solver, seconds, input_index(inputs, len(grouping.corpus), settings)
        )


def cluster_here(inputs: Any, features: tuple[str, ...], settings: Options) -> tuple[Grouping, Backend, str]:
    backend = choose_backend(settings)
    corpus = load_corpus(inputs, features, settings)
    with stage("index"):
        distinct = distinct_pages(corpus, settings, backend)
    grouping, solver = group_pages(corpus, distinct, settings, backend)
    return grouping, backend, solver


def _on(workers: Workers, inputs: Any) -> Corpus | Inputs:
    from pagekin.engine.distributed.encoding import encode_on_workers

    return inputs if isinstance(inputs, Corpus) else Inputs(inputs, partial(encode_on_workers, workers))


def _cluster_on(
    workers: Workers, inputs: Any, features: tuple[str, ...], settings: Options
) -> tuple[Grouping, Backend, str]:
    """The workers encode and search. Describing the result takes few pairs, which this machine scores."""
    from pagekin.engine.distributed.search import choose_crew, spread

    if settings.algorithm != "dbscan" or settings.solver == "matrix":
        method = "the matrix solver" if settings.solver == "matrix" else settings.algorithm
        raise UsageError(
            f"{method} needs all its pairs on one machine, so it does not go with --scheduler; "
            "run 'pagekin encode --scheduler' and cluster the stored corpus, or use dbscan's stream solver"
        )
    crew = choose_crew(workers, settings)
    backend = CpuBackend(settings, crew.description)
    corpus = load_corpus(inputs, features, settings)
    with stage("index"):
        distinct = distinct_pages(corpus, settings, backend)
    with spread(workers, crew, corpus, distinct) as searched:
        grouping, solver = group_pages(corpus, searched, settings, backend)
    return replace(grouping, distinct=distinct), backend, solver
