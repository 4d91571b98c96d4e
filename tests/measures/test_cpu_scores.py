import numpy as np
import pytest

from pagekin.engine.backends.cpu.blend import CpuBlendScorer
from tests import oracles
from tests.made_pages import families, mutated
from tests.page_arrays import page_arrays


def scorer_for(sequences, sets, weight, jobs=2, memory=1 << 30):
    pages = page_arrays(sequences if weight else None, sets if weight < 1 else None)
    return CpuBlendScorer(pages, weight, jobs, memory)


def every(scorer):
    return np.arange(scorer.size, dtype=np.int32)


def assert_right_from(scores, expected, cutoff):
    reached = expected >= cutoff - 1e-9
    assert np.array_equal(scores >= cutoff - 1e-9, reached)
    assert np.array_equal(scores[reached], expected[reached])


@pytest.mark.parametrize("weight", [0.0, 0.3, 0.5, 1.0])
@pytest.mark.parametrize("cutoff", [0.0, 0.4, 0.8, 1.0])
def test_every_way_of_scoring_equals_the_oracle(weight, cutoff):
    sequences, sets = families(1, 70)
    expected = oracles.blend_matrix(sequences, sets, weight)
    scorer = scorer_for(sequences, sets, weight)
    pages = every(scorer)
    assert_right_from(scorer.matrix(pages, cutoff), expected, cutoff)
    assert_right_from(scorer.block(pages[5:30], pages[::-2], cutoff), expected[5:30, ::-2], cutoff)
    assert_right_from(scorer.pairs(pages.repeat(70), np.tile(pages, 70), cutoff), expected.ravel(), cutoff)
    assert (scorer.bounds(pages, pages) >= expected).all()


def test_lengths_around_every_word_and_strip_boundary():
    rng = np.random.default_rng(2)
    lengths = [0, 1, 62, 63, 64, 65, 126, 127, 255, 256, 257, 377, 378, 379, 512, 513, 756, 757]
    sequences = [rng.integers(symbols, size=n).tolist() for n in lengths for symbols in (1, 3)]
    lcs = np.array([[oracles.textbook_lcs(a, b) for b in sequences[-4:]] for a in sequences])
    scorer = scorer_for(sequences, None, 1.0)
    pages = every(scorer)
    assert np.array_equal(
        scorer.pair_parts(pages.repeat(4), np.tile(pages[-4:], len(pages)), 0)[1], lcs.ravel()
    )
    assert np.array_equal(scorer.matrix(pages), oracles.blend_matrix(sequences, [[]] * len(pages), 1.0))


@pytest.mark.parametrize("seed", range(6))
def test_a_cutoff_at_the_score_keeps_the_pair_and_one_above_drops_it(seed):
    rng = np.random.default_rng(seed)
    base = rng.integers(12, size=rng.integers(300, 5000)).tolist()
    turned = base[len(base) // 8 :] + base[: len(base) // 8]
    others = [*(mutated(rng, base, rate, 12) for rate in (0.01, 0.06, 0.3, 0.9)), turned, base[40:-300]]
    scorer = scorer_for([base, *others], None, 1.0)
    for page, other in enumerate(others, 1):
        expected = oracles.structure(base, other)
        for cutoff in (0, expected / 2, expected):
            assert scorer.pairs([0, page], [page, 0], cutoff).tolist() == [expected] * 2
        assert scorer.pairs([0], [page], expected + 1e-6)[0] < expected + 1e-7


def test_pages_past_the_width_of_the_symbols_and_of_the_counts():
    rng = np.random.default_rng(3)
    many, repeated = list(range(70_000)), [0] * 70_000
    sequences = [
        many,
        [-1, *np.delete(many, rng.choice(70_000, 50, replace=False)), -2],
        repeated,
        repeated[:66_000],
    ]
    scorer = scorer_for(sequences, None, 1.0)
    assert scorer.pair_parts([0, 2], [1, 3], 0.9)[1].tolist() == [69_950, 66_000]


def test_sets_wider_than_the_bitsets():
    rng = np.random.default_rng(4)
    sets = [rng.choice(4000, rng.integers(2000, 3900), replace=False).tolist() for _ in range(12)]
    expected = oracles.blend_matrix([[]] * 12, sets, 0.0)
    scorer = scorer_for(None, sets, 0.0)
    pages = every(scorer)
    assert np.array_equal(scorer.matrix(pages), expected)
    assert_right_from(scorer.pairs(pages.repeat(12), np.tile(pages, 12), 0.6), expected.ravel(), 0.6)
