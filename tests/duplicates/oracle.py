"""Copies by brute force, on Python's own sets of words."""

import unicodedata
from itertools import combinations

ALONE = (
    "CJK UNIFIED",
    "CJK COMPATIBILITY IDEOGRAPH",
    "HIRAGANA",
    "KATAKANA",
    "IDEOGRAPHIC",
    "HALFWIDTH KATA",
)


def words_of(text):
    spaced = []
    for character in unicodedata.normalize("NFC", text):
        kind, name = unicodedata.category(character)[0], unicodedata.name(character, "")
        if kind not in "LMN" or "VARIATION SELECTOR" in name:
            spaced.append(" ")
        elif kind != "M" and name.startswith(ALONE):
            spaced.append(f" {character} ")
        else:
            spaced.append(character.lower()[0].replace("ς", "σ"))
    return "".join(spaced).split()


def runs_of(text):
    words = words_of(text)
    return {tuple(words[at : at + 5]) for at in range(max(len(words) - 4, min(len(words), 1)))}


def runs_of_page(text, title):
    return {(title.casefold(), run) for run in runs_of(text)} if len(words_of(text)) < 50 else runs_of(text)


def jaccard(a, b):
    common = len(a & b)
    return common / (len(a) + len(b) - common)


def copies(texts, threshold=0.8):
    """For each text: its group, the number of the text that is kept in its place, and their score."""
    sets = list(map(runs_of, texts))
    members = [frozenset([row]) for row in range(len(sets))]
    for a, b in combinations([row for row, runs in enumerate(sets) if runs], 2):
        if b not in members[a] and jaccard(sets[a], sets[b]) >= threshold - 1e-9:
            for row in (joined := members[a] | members[b]):
                members[row] = joined
    rows = [(-1, None, None)] * len(sets)
    groups = sorted({each for each in members if len(each) > 1}, key=lambda each: (-len(each), min(each)))
    for number, group in enumerate(groups):
        kept = min(group, key=lambda row: (-len(sets[row]), row))
        for row in group:
            rows[row] = (
                (number, None, None) if row == kept else (number, kept, jaccard(sets[row], sets[kept]))
            )
    return rows
