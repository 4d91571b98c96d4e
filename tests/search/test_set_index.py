import numpy as np
import pytest

from pagekin.engine.pages.features import Tokens
from pagekin.engine.search.set_index import SetIndex
from pagekin.kernels.arrays import offsets_of
from tests.oracles import jaccard


def tokens_of(sets):
    table = {}
    values = np.array([table.setdefault(item, len(table)) for items in sets for item in items], np.uint32)
    hashes = np.array(list(table), np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    no_names = np.zeros(len(table) + 1, np.int64), np.zeros(0, np.uint8)
    return Tokens(offsets_of(np.array([len(items) for items in sets])), values, hashes, *no_names)


@pytest.mark.parametrize("kinds", [0, 12, 300, 3000])  # None, only bits, and bits with lists.
@pytest.mark.parametrize("top", [1, 4])
@pytest.mark.parametrize("dense_from", [-1, np.inf], ids=["dense", "lists"])
def test_it_finds_what_scoring_every_pair_finds(monkeypatch, kinds, top, dense_from):
    monkeypatch.setattr("pagekin.engine.search.set_index.DENSE_FROM", dense_from)
    rng = np.random.default_rng(kinds)
    sets = [set((rng.random(rng.integers(40) if kinds else 0) ** 3 * kinds).astype(int)) for _ in range(260)]
    members, queries = sets[:200], [*sets[180:], set(), {10**6}, sets[0] | {10**6}]
    spans = np.sort(rng.integers(201, size=(len(queries), 2)))
    spans[::2], spans[1], spans[3] = (0, 200), (5, 5), (5, 7)
    found, scores = SetIndex(tokens_of(members)).nearest(tokens_of(queries), spans, top)
    for query, span, its_found, its_scores in zip(queries, spans, found, scores, strict=True):
        ranked = sorted((-jaccard(query, members[member]), member) for member in range(*span))
        expected = [(member, -score) for score, member in ranked] + [(-1, -1)] * top
        assert list(zip(its_found, its_scores, strict=True)) == expected[:top]
