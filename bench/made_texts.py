"""Generated texts of 500 words, for finding copies."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pagekin.kernels.arrays import Array

WORDS, VOCABULARY, AT_ONCE = 500, 50_000, 5000
KINDS = ("mixed", "passage", "equal")


def numbered_texts(kind: str, count: int) -> Iterator[Array]:
    """Arrays of [texts, WORDS] word numbers, drawn by Zipf's law.

    In `mixed`, a fifth are an earlier text with up to 4% of its words changed, which puts their Jaccard on
    both sides of 0.8. In `passage`, half hold one passage of 430 words, so any two of them score just under
    0.8. In `equal`, half are one text.
    """
    random = np.random.default_rng(0)
    weights = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    by_chance = np.searchsorted(weights, np.linspace(0, weights[-1], 1 << 22, endpoint=False)).astype(
        np.uint16
    )

    def drawn(*shape: int) -> Array:
        return by_chance[random.integers(len(by_chance), size=shape, dtype=np.uint32)]

    common = drawn(WORDS)[: {"mixed": 0, "passage": 430, "equal": WORDS}[kind]]
    for first in range(0, count, AT_ONCE):
        texts = drawn(min(AT_ONCE, count - first), WORDS)
        texts[random.random(len(texts)) < 0.5, : len(common)] = common
        for row in np.flatnonzero(random.random(len(texts)) < 0.2 * (kind == "mixed")).tolist():
            changed = random.random(WORDS) < 0.04 * random.random()
            texts[row] = np.where(changed, texts[row], texts[random.integers(max(1, row))])
        yield texts


def write_texts(path: Path, kind: str, count: int) -> None:
    """As JSON Lines, with `id` and `text`. Common words are short, as in English."""
    random, spelled = np.random.default_rng(1), {}
    while len(spelled) < VOCABULARY:
        length = random.integers(2, 4 + int(np.log2(len(spelled) + 1) * 0.6))
        spelled[bytes(random.integers(97, 123, length, np.uint8)) + b" "] = None
    padded, first = np.array(list(spelled), "S16"), 0
    with path.open("wb") as file:
        for texts in numbered_texts(kind, count):
            for number, words in enumerate(padded[texts], first):
                file.write(b'{"id":"%d","text":"%s"}\n' % (number, words.tobytes().translate(None, b"\0")))
            first += len(texts)
