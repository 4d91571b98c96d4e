"""`pagekin.cluster`."""

from typing import Any

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.encoding.run import load_corpus
from pagekin.engine.measures.distinct import distinct_pages, features_of
from pagekin.engine.options import CLUSTERING, READING, SCORING, Options
from pagekin.engine.progress import stage, timed_stages
from pagekin.engine.result import DESCRIBING_FEATURES, Clustering

OPTIONS = (*READING, *SCORING, *CLUSTERING, "scheduler")


def cluster(inputs: Any, *, describe: bool = True, **options: Any) -> Clustering:
    """Group pages by template.

    `inputs` is a path, a string of markup, a record, a DataFrame, a corpus, or a list of those. The options
    are the command line's, such as `measure`, `threshold`, `min_samples`, `group_by`, `keep` and `backend`.

    The result's `pages` has a row for each input page, and its `templates` one for each cluster. With
    `describe=False` only what the measure reads is encoded, which saves time and memory on a large crawl
    but leaves `templates` and `report` without the classes and tags that they describe.
    """
    settings = Options.of(options, OPTIONS)
    with timed_stages() as seconds:
        backend = choose_backend(settings)
        features = (*features_of(settings), *(DESCRIBING_FEATURES if describe else ()))
        corpus = load_corpus(inputs, features, settings)
        with stage("index"):
            distinct = distinct_pages(corpus, settings, backend)
        if settings.threshold == "auto":
            from pagekin.engine.templates.thresholds import suggest_threshold

            settings = settings.replace(threshold=suggest_threshold(distinct, settings, backend))
        with stage("cluster"):
            labels, solver = label_pages(distinct, settings, backend)
    return Clustering(corpus, distinct, labels, settings, backend, solver, seconds)
