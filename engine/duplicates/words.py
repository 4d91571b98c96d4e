"""A text's words, and its runs of five, as 64-bit hashes."""

from functools import cache

import numpy as np

from pagekin.engine.document.characters import read_utf8
from pagekin.kernels.arrays import Bools, Bytes, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import inline, loop_kernel

RUN = 5
ALONE = 1 << 24  # Marks a character that is a word by itself.
RESPELLABLE = 1 << 23  # Marks one that Unicode's normal form may join to another, or replace.
_PLANES = 0x34000  # No later code point is a letter, a digit or a mark, but for selectors of a glyph's form.
_IN_WORDS = r"[\p{L}\p{M}\p{N}--\p{Variation_Selector}]+"
_CHINESE_OR_JAPANESE = r"[[\p{L}\p{N}]&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]--[\0-\u2e7f]]+"
_RESPELLABLE = r"[[\p{M}--\p{Variation_Selector}][\p{L}&&[\u1160-\u11ff\u1f71-\u1ffc\uf900-\ufaff]]]+"
_ODD = np.uint64(0x9E3779B97F4A7C15)


@cache
def character_table() -> UInt32s:
    """For each code point: 0 if it parts words, and else its lower case, perhaps with those marks."""
    import regex

    codes, table = np.arange(_PLANES, dtype="<u4"), np.zeros(_PLANES + 1, np.uint32)
    characters = codes.tobytes().decode("utf-32-le", "surrogatepass")
    for pattern, flag in ((_IN_WORDS, 0), (_CHINESE_OR_JAPANESE, ALONE)):
        for match in regex.finditer(pattern, characters, regex.V1):
            table[match.start() : match.end()] = codes[match.start() : match.end()] | flag
    for capital in regex.findall(r"[\p{Lu}\p{Lt}\p{Nl}]", characters):
        table[ord(capital)] = table[ord(capital.lower()[0])]
    table[ord("ς")] = ord("σ")  # A capital sigma has both for its lower case.
    for match in regex.finditer(_RESPELLABLE, characters, regex.V1):
        table[match.start() : match.end()] |= RESPELLABLE
    return table


@inline
def _mixed(value: np.uint64) -> np.uint64:
    value = (value ^ value >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return value ^ value >> np.uint64(32)


@inline
def _hash_words(text: Bytes, table: UInt32s, words: UInt64s) -> tuple[int, bool]:
    """Returns their number, and whether any is respellable. No branch depends on where a word ends."""
    word, count, at, seen = np.uint64(0), 0, 0, 0
    while at < len(text):
        code, at = int(text[np.uint64(at)]), at + 1
        if code >= 0x80:
            code, at = read_utf8(text, at - 1)
            code = min(code, len(table) - 1)
            seen |= table[code]
            if table[code] >= ALONE:
                words[count] = word
                count += word != 0
                words[count] = np.uint64(table[code]) * _ODD
                word, count = np.uint64(0), count + 1
                continue
        letter = np.uint64(table[np.uint64(code)])
        words[np.uint64(count)] = word
        count += (letter == 0) & (word != 0)
        word = (word ^ letter) * (_ODD * np.uint64(letter != 0))
    words[count] = word
    return count + int(word != 0), seen & RESPELLABLE != 0


@loop_kernel
def hash_runs(
    data: Bytes,
    starts: Int64s,
    ends: Int64s,
    table: UInt32s,
    runs: UInt64s,
    counts: Int64s,
    respellable: Bools,
) -> None:
    """Lays each text's runs end to end, repeats included. A text of under five words is one run.

    `runs` has room for half of the texts' bytes, and `RUN` + 1 more for each text.
    """
    for page in range(len(starts)):
        words, respellable[page] = _hash_words(data[starts[page] : ends[page]], table, runs)
        for at in range(words):
            runs[at] = _mixed(runs[at])
        for at in range(words, RUN):
            runs[at] = 0
        counts[page] = count = max(words - RUN + 1, min(words, 1))
        for at in range(count):
            run = np.uint64(0)
            for word in range(RUN):
                run = run * _ODD + runs[at + word]
            runs[at] = _mixed(run)
        runs = runs[count:]
