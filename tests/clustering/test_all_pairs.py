import numpy as np
import pytest

import pagekin
from pagekin.engine.clustering import labels
from tests.store.crawls import records


@pytest.mark.parametrize("min_samples", [1, 2, 4, 7])
@pytest.mark.parametrize("threshold", [0.5, 0.7, 0.85])
def test_few_pages_get_the_labels_of_the_search(monkeypatch, min_samples, threshold):
    pages = records(5, 150)
    options = {"measure": "style", "threshold": threshold, "min_samples": min_samples, "group_by": "host"}
    found = pagekin.cluster(pages, describe=False, **options)
    monkeypatch.setattr(labels, "FEW_PAGES", 0)
    searched = pagekin.cluster(pages, describe=False, **options)
    assert np.array_equal(found.labels, searched.labels) and found.work != searched.work
