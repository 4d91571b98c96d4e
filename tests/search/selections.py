"""What a scorer selects, beside what sorting a matrix of true scores gives."""

import numpy as np


def ranked(scores, cutoff):
    return [j for j in np.argsort(-scores, kind="stable").tolist() if scores[j] >= cutoff - 1e-9]


def check_nearest(scorer, true, rows, columns, top, cutoff):
    positions, scores = scorer.nearest(rows, columns, top, cutoff)
    for row, expected in enumerate(true[np.ix_(rows, columns)]):
        best = ranked(expected, cutoff)[:top]
        assert positions[row].tolist() == best + [-1] * (top - len(best))
        assert scores[row].tolist() == expected[best].tolist() + [-1] * (top - len(best))


def check_pairs_above(scorer, true, rows, columns, cutoff, later_only=False):
    parts = scorer.pairs_above(rows, columns, cutoff, later_only)
    assert [edge for part in parts for edge in zip(*part, strict=True)] == [
        (row, column, expected[column])
        for row, expected in enumerate(true[np.ix_(rows, columns)])
        for column in ranked(expected, cutoff)
        if not later_only or rows[row] < columns[column]
    ]


def check_near_bits(scorer, true, pages, cutoff):
    bits, done = np.zeros((len(pages), 8 * -(-len(pages) // 64)), np.uint8), []
    scorer.mark_near(pages, cutoff, bits, done.append)
    found, own = np.unpackbits(bits, axis=1, bitorder="little").astype(bool), np.eye(len(pages), dtype=bool)
    assert np.array_equal(found[:, : len(pages)] | own, (true[np.ix_(pages, pages)] >= cutoff - 1e-9) | own)
    assert not found[:, len(pages) :].any() and sum(done) == len(pages)
