"""64-bit keys for names. Stored corpora hold hashes made from them, so they must never change."""

from collections.abc import Sequence

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import WORD, lower_word, mix, word_at, word_of
from pagekin.kernels.arrays import Bytes, Int64s, UInt64s
from pagekin.kernels.compiling import inline

# Digits of pi and of the golden ratio: any odd numbers with evenly spread bits would do.
SEED = 0x243F6A8885A308D3
OTHER_SEED = 0x13198A2E03707345
MULTIPLIER = 0x9E3779B97F4A7C15 - 2**64
SLOT_MASK = 4095


@inline
def name_key(page: Bytes, start: int, stop: int) -> int:
    """The key of a tag's or an attribute's name, whatever its case."""
    key = SEED + stop - start
    while True:
        key = mix(mix(key, MULTIPLIER) ^ lower_word(word_at(page, start, stop)), MULTIPLIER)
        start += WORD
        if start >= stop:
            return key


def key_of(name: str) -> int:
    """What `name_key` gives for a name in small letters, for constants."""
    text = name.encode()
    key = SEED + len(text)
    for at in range(0, len(text), WORD):
        key = mix(mix(key, MULTIPLIER) ^ word_of(text[at : at + WORD]), MULTIPLIER)
    return key


@inline
def text_key(page: Bytes, start: int, stop: int) -> int:
    """The key of any bytes. It takes two words a turn, so most class names need one."""
    key = mix(SEED + stop - start, MULTIPLIER)
    while True:
        key = mix(word_at(page, start, stop) ^ OTHER_SEED, word_at(page, start + WORD, stop) ^ key)
        start += 2 * WORD
        if start >= stop:
            return key


def one_probe_table(names: Sequence[str]) -> tuple[Int64s, Bytes, int]:
    """`keys`, `slots` and `shift`, where name `i` has `slots[keys[i] >> shift & SLOT_MASK] == i`."""
    keys = np.array([key_of(name) for name in names], np.int64)
    shift = next(shift for shift in range(52) if len(set((keys >> shift & SLOT_MASK).tolist())) == len(keys))
    slots = np.zeros(SLOT_MASK + 1, np.uint8)
    slots[keys >> shift & SLOT_MASK] = np.arange(len(keys))
    return keys, slots, shift


@inline
def pair_key(first: int, second: int) -> int:
    return mix(mix(first ^ OTHER_SEED, MULTIPLIER) ^ second, MULTIPLIER)


def hashes_of(keys: Int64s) -> UInt64s:
    """Spreads each bit of a key over the whole hash, one to one, by SplitMix64's last step."""
    hashes = keys.astype(np.uint64)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(multiplier)
    return hashes ^ (hashes >> np.uint64(31))
