"""Pairs of copies by a MinHash library: `python -m bench.minhash_peers PEER TEXTS PAIRS`.

Texts are shingled and sketched on all cores. Candidates from LSH are kept if their estimate reaches 0.8.
The peer `shingling` stops before the sketches, so no library that takes its shingles from Python can beat it.
"""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from multiprocessing import Pool
from typing import Any

import numpy as np
import orjson

THRESHOLD, HASHES, BANDS, BATCH = 0.8, 128, 16, 64


def shingles(line: bytes) -> list[str]:
    words = orjson.loads(line)["text"].lower().split()
    return list(map(" ".join, zip(words, words[1:], words[2:], words[3:], words[4:], strict=False)))


def sketches(peer: str, lines: list[bytes]) -> list[Any]:
    if peer == "rensa":
        from rensa import RMinHash

        return RMinHash.from_token_sets(list(map(shingles, lines)), num_perm=HASHES, seed=42)
    if peer == "datasketch":
        from datasketch import LeanMinHash, MinHash

        encoded = (list(map(str.encode, shingles(line))) for line in lines)
        return list(map(LeanMinHash, MinHash.bulk(encoded, num_perm=HASHES)))
    return [len(shingles(line)) for line in lines]


def pairs(peer: str, made: Iterator[Any]) -> Iterator[tuple[int, int]]:
    if peer == "rensa":
        from rensa import RMinHashLSH

        index = RMinHashLSH(THRESHOLD, HASHES, BANDS)
    else:
        from datasketch import MinHashLSH

        index = MinHashLSH(THRESHOLD, HASHES, params=(BANDS, HASHES // BANDS))
    seen: list[Any] = []
    for row, sketch in enumerate(made):
        yield from ((other, row) for other in index.query(sketch) if sketch.jaccard(seen[other]) >= THRESHOLD)
        index.insert(row, sketch)
        seen.append(sketch)


def main(peer: str, texts: str, output: str) -> None:
    with open(texts, "rb", buffering=1 << 20) as file, Pool() as pool:
        batches = iter(lambda: list(islice(file, BATCH)), [])
        made = chain.from_iterable(pool.imap(partial(sketches, peer), batches))
        np.save(output, list(made if peer == "shingling" else pairs(peer, made)))


if __name__ == "__main__":
    main(*sys.argv[1:])
