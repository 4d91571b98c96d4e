"""Seeded sequences and sets that fall into families, with scores spread around any threshold."""

import numpy as np


def mutated(rng, sequence, rate, symbols):
    kept = [symbol for symbol in sequence if rng.random() > rate / 2]
    for _ in range(rng.binomial(len(sequence), rate / 2)):
        kept.insert(rng.integers(len(kept) + 1), int(rng.integers(symbols)))
    return kept


def families(seed, count, kinds=6, length=60, items=24, noise=0.3):
    """Some pages drift from another rather than from their family's first, which makes chains."""
    rng = np.random.default_rng(seed)
    pages = []
    for _ in range(kinds):
        sequence = rng.integers(8, size=rng.integers(length // 2, length + 1)).tolist()
        pages.append((sequence, rng.integers(3 * items, size=rng.integers(items // 2, items + 1)).tolist()))
    while len(pages) < count:
        sequence, classes = pages[rng.integers(kinds if rng.random() < 0.6 else len(pages))]
        rate = noise * rng.random()
        sequence, classes = mutated(rng, sequence, rate, 10), mutated(rng, classes, rate, 12 * items)
        pages.append(([] if rng.random() < 0.02 else sequence, [] if rng.random() < 0.04 else classes))
    pages = [pages[i] for i in rng.permutation(count)]
    return [sequence for sequence, _ in pages], [sorted(set(classes)) for _, classes in pages]


def as_html(sequence, classes):
    names = " ".join(f"c{item}" for item in classes)
    return (
        f'<html><body class="{names}">' + "".join(f"<t{tag}></t{tag}>" for tag in sequence) + "</body></html>"
    )


def in_blocks(sets):
    """Each item becomes 1 to 11 items that always occur together."""
    return [[(int(item), unit) for item in items for unit in range(1 + item * 7 % 11)] for items in sets]
