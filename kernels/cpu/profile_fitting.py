"""Gives each page the type of its family that it fits best. It reads the page's set of tokens alone."""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.profiles import SEEN, PageParts, Profiles, scrambled, seen_level, usual_salience
from pagekin.kernels.cpu.spans import start_of, stop_of

# What one type knows of one part. `key` mixes the part's key with the family; `next` chains a bucket, from 1.
KNOWN = np.dtype([("key", np.int64), *((name, np.int32) for name in ("next", "type", "seen", "usual"))])


class TypeTable(NamedTuple):
    families: Int64s  # [families + 1]: family `f` has the types `families[f]:families[f + 1]`.
    buckets: Int32s  # A power of two of them, zeroed.
    known: Array  # KNOWN, one for each part of each profile.
    usual: Int64s  # [types]: the usual salience of all its tokens, zeroed.


@kernel
def fill_table(profiles: Profiles, table: TypeTable) -> None:
    for family in range(len(table.families) - 1):
        for kind in range(table.families[family], table.families[family + 1]):
            for at in range(profiles.offsets[kind], profiles.offsets[kind + 1]):
                entry, holders, weight = table.known[at], profiles.holders[at], profiles.weights[kind]
                entry["key"], entry["type"] = (
                    profiles.keys[at] ^ scrambled(family),
                    kind - table.families[family],
                )
                entry["seen"] = seen_level(holders, weight)
                is_token = not profiles.keys[at] & 1
                entry["usual"] = usual_salience(holders, profiles.salience[at], weight) if is_token else 0
                table.usual[kind] += entry["usual"]
                bucket = entry["key"] >> 8 & len(table.buckets) - 1
                entry["next"], table.buckets[bucket] = table.buckets[bucket], at + 1


@kernel
def fit_pages(
    parts: PageParts, rows: Int32s, families: Int32s, table: TypeTable, types: Int32s, misfits: Floats
) -> None:
    """For each row, the first type with the least sum of two shares, and the product of those two.

    They are the share of the page's parts that the type has not seen, and the share of the type's usual
    salience that the page lacks.
    """
    (offsets, spans, pool), most = parts.sets, 0
    for family in families:
        most = max(most, table.families[family + 1] - table.families[family])
    seen, held = np.zeros(most, np.int64), np.zeros(most, np.int64)
    for place in range(len(rows)):
        row, family, named = rows[place], families[place], 0
        salt, first = scrambled(family), table.families[family]
        for span in spans[offsets[row] : offsets[row + 1]]:
            for token in pool[start_of(span) : stop_of(span)]:
                if not parts.label_keys[token]:
                    continue
                named += 1
                for key in ((parts.hashes[token] & ~1) ^ salt, parts.label_keys[token] ^ salt):
                    link = table.buckets[key >> 8 & len(table.buckets) - 1]
                    while link:
                        entry = table.known[link - 1]
                        if entry["key"] == key and entry["type"] < most:
                            seen[entry["type"]] += entry["seen"]
                            held[entry["type"]] += entry["usual"]
                        link = entry["next"]
        least = np.inf
        for kind in range(table.families[family + 1] - first):
            new = (2 * SEEN * named - seen[kind]) / max(2 * SEEN * named, 1)
            lacking = (table.usual[first + kind] - held[kind]) / max(table.usual[first + kind], 1)
            if new + lacking < least:
                least, types[place], misfits[place] = new + lacking, first + kind, new * lacking
            seen[kind] = held[kind] = 0
