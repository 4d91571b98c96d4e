"""Workers of different kinds, played by this process."""

import numpy as np
import pytest

from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.distributed import search
from pagekin.engine.measures.distinct import distinct_pages
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from tests.store.crawls import records


class Workers:
    def __init__(self, *names):
        self.names = names

    def alive(self):
        return dict.fromkeys(self.names, 1)

    def hold(self, value):
        return value

    def everywhere(self, task):
        task()

    def run(self, tasks, *held, places):
        for task, self.place in zip(tasks, places, strict=False):
            yield task(*held)


@pytest.mark.parametrize(
    ("names", "chosen", "backend"),
    [
        (("cpu 1", "cuda 1", "cuda 2"), ["cuda 1", "cuda 2"], "auto"),
        (("cpu 1", "cpu 2"), ["cpu 1", "cpu 2"], "cpu"),
    ],
)
def test_gpu_workers_search_where_there_are_any(monkeypatch, names, chosen, backend):
    workers = Workers(*names)
    monkeypatch.setattr(
        search, "_offer", lambda _: search._Offer(workers.place, workers.place.split()[0], "kind")
    )
    crew = search.choose_crew(workers, Options())
    assert (crew.addresses, crew.options.backend, crew.description) == (
        chosen,
        backend,
        "Dask workers: 2 x kind",
    )


def test_shares_from_different_back_ends_are_not_merged(monkeypatch):
    options, workers, real = (
        Options(measure="blend", threshold=0.75, jobs=1),
        Workers("a", "b", "c"),
        search._search,
    )

    def unlike(options, threshold, step, share, pages, partition, arguments):
        answer = real(options, threshold, step, share, pages, partition, arguments)
        is_gpu = options.backend != "cpu" and share.part < 2
        return search._Answer(arguments[0], "cuda", answer.work) if is_gpu else answer._replace(backend="cpu")

    monkeypatch.setattr(search, "_search", unlike)
    corpus, backend = load_corpus(records(3, 300), ["tags", "classes"], options), CpuBackend(options)
    distinct = distinct_pages(corpus, options, backend)
    with search.spread(workers, search.Crew(list(workers.names), options, ""), corpus, distinct) as spread:
        labels, _ = label_pages(spread, options, backend)
    assert np.array_equal(labels, label_pages(distinct, options, backend)[0])
