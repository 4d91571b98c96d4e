import random
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import pagekin
from pagekin.engine.encoding import packing
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.pages.batch import Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.packed import PackedSets
from pagekin.engine.search.page_arrays import page_arrays
from pagekin.kernels.pages import HEAVIEST
from tests.page_arrays import tokens

EXAMPLE = Path(__file__).parents[2] / "examples" / "crawl.jsonl"


@pytest.fixture
def packing_early(monkeypatch):
    monkeypatch.setattr(packing, "PACKED_FROM", 100)
    monkeypatch.setattr(packing, "BLOCK_BYTES", 500)


def made_sets(seed, count=150):
    """Pages of blocks that recur, with some tokens of their own. Some are empty."""
    rng = random.Random(seed)
    blocks = [[f"{b}.{i}" for i in range(rng.choice([1, 3, 9, 30, 69, 70, 200]))] for b in range(12)]
    return [
        [
            name
            for number in sorted(rng.sample(range(12), rng.randrange(7)))
            for name in [*blocks[number], f"own {page} {number}"][: rng.choice([5, -1, -1, None])]
        ]
        for page in range(count)
    ]


def merged(sets, jobs=1):
    pieces = (sets[start : start + 7] for start in range(0, len(sets), 7))
    shards = (Corpus(Rows([""] * len(each)), {"layout": tokens(each)}) for each in pieces)
    return merge_corpora(shards, packed=True, jobs=jobs)


@pytest.mark.parametrize("seed", range(4))
def test_packed_sets_give_back_each_page_in_order(packing_early, seed):
    sets = made_sets(seed)
    corpus = merged(sets, 1 + seed % 2)
    packed = corpus.sets("layout")
    assert len(packed.spans.pool) < sum(map(len, sets)) / 4 and len(packed.blocks) > 2
    rows = np.array(random.Random(seed).sample(range(len(sets)), 20))
    assert [packed.take(rows).names(i) for i in range(20)] == [sets[row] for row in rows]
    assert len(packed.take(rows[:0]).hashes) == 0
    assert [corpus.tokens("layout").names(row) for row in range(len(sets))] == sets


@pytest.mark.parametrize("seed", range(4))
def test_weighted_items_give_each_overlap_and_bits_bound_it(packing_early, seed):
    sets = made_sets(seed)
    rows = np.arange(0, len(sets), 3, dtype=np.int32)
    for held in (merged(sets).sets("layout"), PackedSets.of(tokens(sets))):
        pages = page_arrays(None, held, rows, 2)
        items = [set(each.tolist()) for each in np.split(pages.set_items, pages.set_offsets[1:-1])]
        assert pages.item_weights.max() <= HEAVIEST and len(pages.set_items) < pages.set_sizes.sum() / 5
        lone = pages.set_sizes - pages.set_listed
        for i, j in combinations(range(len(rows)), 2):
            a, b = set(sets[rows[i]]), set(sets[rows[j]])
            assert pages.item_weights[list(items[i] & items[j])].sum() == len(a & b)
            differing = np.bitwise_count(pages.set_bits[i] ^ pages.set_bits[j]).sum()
            assert differing + lone[i] + lone[j] <= len(a ^ b)


@pytest.mark.parametrize("options", [{}, {"measure": "blend"}])
@pytest.mark.usefixtures("real_search")
def test_packing_changes_no_result_and_clustering_unpacks_nothing(request, options):
    thin = [f"<body><div class='{name}'></div>" for name in ("g-recaptcha", "plain")] * 3
    inputs = [EXAMPLE, EXAMPLE, *thin]
    plain = pagekin.cluster(inputs, describe=False, **options)
    request.getfixturevalue("packing_early")
    request.getfixturevalue("monkeypatch").setattr(PackedSets, "unpacked", None)
    packed = pagekin.cluster(inputs, describe=False, **options)
    assert packed.pages.equals(plain.pages)
    assert packed._grouping.notes == plain._grouping.notes
    assert packed._grouping.corpus.features.held
