import numpy as np
import pytest

from pagekin.engine.backends.cuda.backend import CudaBackend
from pagekin.engine.settings.options import Options
from pagekin.kernels.pages import RULED_OUT
from tests import oracles
from tests.backends.cuda.cases import backend_on, every, family_case, scorer_on, vector_case
from tests.made_pages import mutated


@pytest.mark.parametrize("weight", [0.0, 0.3, 1.0])
def test_blocks_equal_the_oracle_to_the_last_bit(device, weight):
    pages, scores = family_case(1, 70, weight)
    scorer, rows = scorer_on(backend_on(device), *pages), every(70)[::-3]
    assert np.array_equal(scorer.block(rows, every(70)), scores[rows])
    bounds = scorer.bounds(rows, every(70))
    assert np.all(bounds >= scores[rows]) and bounds.mean() < 0.8


@pytest.mark.parametrize("weight", [0.0, 0.5, 1.0])
def test_a_cutoff_rules_out_only_pairs_below_it(device, weight):
    pages, scores = family_case(1, 70, weight)
    left, right = np.random.default_rng(0).integers(70, size=(2, 400), dtype=np.int32)
    found, true = scorer_on(backend_on(device), *pages).pairs(left, right, 0.7), scores[left, right]
    ruled_out = found == RULED_OUT
    assert np.array_equal(found[~ruled_out], true[~ruled_out])
    assert ruled_out.sum() > 50 and np.all(true[ruled_out] < 0.7 - 1e-9)


@pytest.mark.parametrize("symbols", [2, 95, 96, 700])
@pytest.mark.parametrize("texts", [3, 20], ids=["a warp each", "a thread each"])
def test_lcs_on_both_sides_of_every_word_and_strip(device, symbols, texts):
    rng = np.random.default_rng(symbols)
    lengths = [0, 1, 31, 33, 256, 257, 512, 513, 769, 1024, 1025, 2100]
    source = rng.permutation(np.arange(2100) % symbols).tolist()
    sequences = [source[:length] for length in lengths]
    sequences += [source[:: 2 + 3 * text][: 400 - 7 * text] for text in range(texts)]
    scorer, pages = scorer_on(backend_on(device), sequences, None, 1.0), every(len(sequences))
    rows, columns = pages[: len(lengths)], pages[len(lengths) :]
    expected = [[oracles.structure(sequences[a], sequences[b]) for b in columns] for a in rows]
    assert scorer.block(rows, columns).tolist() == expected


def test_a_carry_runs_through_every_word_and_strip(device):
    sequences = [[0] + [1] * 2100 + [2], *([2, 0, 1, 2][: 2 + text % 3] + [3] * text for text in range(20))]
    scores = scorer_on(backend_on(device), sequences, None, 1.0).block(every(1), every(21))
    assert scores[0].tolist() == [oracles.structure(sequences[0], other) for other in sequences]


def test_long_pages_among_short_ones(device):
    rng = np.random.default_rng(0)
    long = rng.integers(12, size=8300).tolist()
    sequences = [long[:150], long, mutated(rng, long[:2500], 0.3, 12), *(long[i : 90 + i] for i in range(22))]
    scorer = scorer_on(backend_on(device), sequences, None, 1.0)
    expected = [[oracles.structure(a, b) for b in sequences] for a in sequences[:2]]
    assert scorer.block(every(2), every(25)).tolist() == expected


@pytest.mark.parametrize("symbols", [3, 95, 700])
def test_long_pairs_on_both_sides_of_every_lane_and_strip(racing, symbols):
    source = np.random.default_rng(symbols).permutation(np.arange(16_500) % symbols).tolist()
    sequences = [source[:length] for length in (3072, 3073, 3329, 8192, 8193, 16_500)]
    sequences += [source[::9][:length] for length in (1, 300)] + [
        source[400:3900],
        [*source[:2], *[-1] * 8300, 2],
    ]
    left, right = np.array([(0, 7), (1, 6), (1, 8), (2, 7), (3, 8), (4, 7), (5, 7), (5, 9)], np.int32).T
    found = scorer_on(backend_on(racing), sequences, None, 1.0).pairs(left, right)
    assert found.tolist() == [
        oracles.structure(sequences[a], sequences[b]) for a, b in zip(left, right, strict=True)
    ]


def test_more_symbols_than_sixteen_bits_hold(device):
    """The two pages' symbols agree in their low half, and so differ only in their high digits."""
    scorer = scorer_on(backend_on(device), [range(66_000), range(300), range(300)], None, 1.0)
    pages = scorer.pages
    pages.tags[66_000:66_300], pages.tags[66_300:] = np.arange(100, 400), np.arange(100, 400)
    pages.tags[66_300::2] += 1 << 16
    scorer = backend_on(device).blend_scorer(pages, 1.0)
    assert pages.tags.dtype == np.uint32 and scorer.pairs([1], [2]).tolist() == [0.5]


def test_sets_larger_than_the_hash_table(device):
    sets = [range(3000), range(1000, 5000, 2), range(2040, 2050), [], [9000], range(3000)]
    scores = scorer_on(backend_on(device), None, sets, 0.0).block(every(6), every(6))
    assert scores.tolist() == [[oracles.jaccard(a, b) for b in sets] for a in sets]


def test_one_tag_in_301_changed(device):
    scorer = scorer_on(backend_on(device), [["h1", *["p"] * 300], ["h2", *["p"] * 300]], None, 1.0)
    assert scorer.pairs(every(2), every(2)[::-1]).tolist() == [300 / 301] * 2
    assert (scorer.work["pairs aligned"], scorer.work["cells aligned"]) == (2, 2 * 301 * 301)


def test_vectors(device):
    planes, scores = vector_case(70)
    scorer = backend_on(device).vector_scorer(planes)
    assert np.array_equal(scorer.block(every(70)[::2], every(70)), scores[::2])
    assert np.array_equal(scorer.pairs(every(70), every(70)[::-1]), np.fliplr(scores).diagonal())


def test_nothing_to_score(emulated):
    scorer, none = scorer_on(backend_on(emulated()), [[1], [2]], [[], []], 0.5), every(0)
    assert scorer.pairs(none, none).shape == (0,)
    assert scorer.block(none, every(2)).shape == (0, 2) and scorer.block(every(2), none).shape == (2, 0)


@pytest.mark.parametrize("page", [-1, 2])
def test_a_page_out_of_range_never_reaches_a_kernel(emulated, page):
    with pytest.raises(IndexError):
        scorer_on(backend_on(emulated()), [[1], [2]], None, 1.0).pairs([0], [page])


@pytest.mark.parametrize("device", ["gpu"], indirect=True)
def test_a_real_gpu_passes_every_self_check(device):
    CudaBackend([device], Options(), checks=True).check_every_job()
