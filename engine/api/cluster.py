"""`pagekin.cluster`."""

from functools import partial
from typing import Any

from pagekin.engine.api.frames import input_index
from pagekin.engine.api.result import DESCRIBING_FEATURES, Clustering
from pagekin.engine.backends.base import Backend
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.distributed.workers import Workers, connected
from pagekin.engine.measures.distinct import Distinct, distinct_pages, features_of
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import CLUSTERING, READING, SCORING, Options
from pagekin.engine.settings.progress import stage, timed_stages
from pagekin.engine.store.loading import load_corpus
from pagekin.kernels.arrays import Int32s

OPTIONS = (*READING, *SCORING, *CLUSTERING, "scheduler")


def cluster(inputs: Any, *, describe: bool = True, **options: Any) -> Clustering:
    """Group pages by template.

    `inputs` is a path, a string of markup, a record, a DataFrame, a corpus, or a list of those. The options
    are the command line's, such as `measure`, `threshold`, `min_samples`, `group_by`, `keep` and `backend`.

    The result's `pages` has a row for each input page, and its `templates` one for each cluster. With
    `describe=False` only what the measure reads is encoded, which saves time and memory on a large crawl
    but leaves `templates` and `report` without the classes and tags that they describe.

    `scheduler` is a Dask scheduler's address or a `Client`, whose workers then encode and cluster.
    """
    settings = Options.of(options, OPTIONS)
    with timed_stages() as seconds, connected(settings.scheduler) as workers:
        settings = settings.replace(scheduler=None)
        features = (*features_of(settings), *(DESCRIBING_FEATURES if describe else ()))
        if workers:
            return _cluster_on(workers, inputs, features, settings, seconds)
        backend = choose_backend(settings)
        corpus = load_corpus(inputs, features, settings)
        with stage("index"):
            distinct = distinct_pages(corpus, settings, backend)
        labels, settings, solver = _label(distinct, settings, backend)
        index = input_index(inputs, len(corpus), settings)
        return Clustering(corpus, distinct, labels, settings, backend, solver, seconds, index)


def _cluster_on(
    workers: Workers, inputs: Any, features: tuple[str, ...], settings: Options, seconds: dict[str, float]
) -> Clustering:
    """The workers encode and search. Describing the result takes few pairs, which this machine scores."""
    from pagekin.engine.distributed.encoding import encode_on_workers
    from pagekin.engine.distributed.search import choose_crew, spread

    if settings.algorithm != "dbscan" or settings.solver == "matrix":
        method = "the matrix solver" if settings.solver == "matrix" else settings.algorithm
        raise UsageError(
            f"{method} needs all its pairs on one machine, so it does not go with --scheduler; "
            "run 'pagekin encode --scheduler' and cluster the stored corpus, or use dbscan's stream solver"
        )
    crew = choose_crew(workers, settings)
    backend = CpuBackend(settings, crew.description)
    corpus = load_corpus(inputs, features, settings, encode=partial(encode_on_workers, workers))
    with stage("index"):
        distinct = distinct_pages(corpus, settings, backend)
    with spread(workers, crew, corpus, distinct) as searched:
        labels, settings, solver = _label(searched, settings, backend)
    index = input_index(inputs, len(corpus), settings)
    return Clustering(corpus, distinct, labels, settings, backend, solver, seconds, index)


def _label(distinct: Distinct, settings: Options, backend: Backend) -> tuple[Int32s, Options, str]:
    if settings.threshold == "auto":
        from pagekin.engine.clustering.thresholds import suggest_threshold

        settings = settings.replace(threshold=suggest_threshold(distinct, settings, backend))
    with stage("cluster"):
        labels, solver = label_pages(distinct, settings, backend)
    return labels, settings, solver
