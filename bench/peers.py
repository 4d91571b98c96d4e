"""What people use today, written to be as fast as those libraries allow.

`python -m bench.peers OUT.npy FILE...` clusters JSON Lines by `blend` at 0.8, and saves the labels.
"""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import orjson
import zstandard
from lxml import etree
from rapidfuzz import process
from rapidfuzz.distance import Indel
from scipy import sparse

THRESHOLD, WEIGHT = 0.8, 0.5
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def lxml_parser() -> Any:
    """lxml at its fastest: told the encoding, and keeping nothing that it can drop."""
    return etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )


def _parse_all(pages: Sequence[bytes]) -> tuple[float, float]:
    started = time.time()
    for page in pages:
        etree.fromstring(page, lxml_parser())
    return started, time.time()


def lxml_seconds(pages: Sequence[bytes], cores: int = CORES) -> float:
    """Parsing alone, of pages that are already in each process's memory."""
    with ProcessPoolExecutor(cores) as pool:
        spans = list(pool.map(_parse_all, [pages[core::cores] for core in range(cores)]))
    return sum(stop - start for start, stop in spans) / cores


def tags_and_classes(line: bytes) -> tuple[list[str], set[str]]:
    root = etree.fromstring(orjson.loads(line)["html"].encode(errors="replace"), lxml_parser())
    elements = [] if root is None else [e for top in (root, *root.itersiblings()) for e in top.iter()]
    tags = [sys.intern(e.tag) for e in elements if e.tag not in ("html", "head", "body")]
    return tags, {name for e in elements for name in e.get("class", "").split()}


def as_strings(sequences: Iterable[Iterable[object]]) -> list[str]:
    """A character a tag, the commonest first, which is RapidFuzz's fastest input."""
    from collections import Counter

    sequences = [list(sequence) for sequence in sequences]
    common = Counter(tag for sequence in sequences for tag in sequence).most_common()
    codes = {tag: chr(rank) for rank, (tag, _) in enumerate(common)}
    return ["".join(map(codes.__getitem__, sequence)) for sequence in sequences]


def incidence(sets: Iterable[Iterable[object]]) -> Any:
    ids: dict[object, int] = {}
    rows = [[ids.setdefault(item, len(ids)) for item in items] for items in sets]
    offsets, columns = np.cumsum([0, *map(len, rows)]), [column for row in rows for column in row]
    return sparse.csr_matrix((np.ones(len(columns), np.int32), columns, offsets), (len(rows), len(ids)))


def sparse_jaccard(matrix: Any) -> Any:
    sizes = np.diff(matrix.indptr)
    overlap = (matrix @ matrix.T).toarray()
    union = sizes[:, None] + sizes - overlap
    return np.divide(overlap, union, out=np.ones(union.shape), where=union > 0)


def cluster(paths: Sequence[str]) -> Any:
    from sklearn.cluster import DBSCAN

    def lines() -> Iterable[bytes]:
        for path in paths:
            with zstandard.open(path, "rt", encoding="utf-8", newline="\n") as file:
                yield from (line.encode() for line in file)

    with ProcessPoolExecutor(CORES) as pool:
        sequences, sets = zip(*pool.map(tags_and_classes, lines(), chunksize=32), strict=True)
    texts, cutoff = as_strings(sequences), (THRESHOLD - (1 - WEIGHT)) / WEIGHT - 1e-6
    scores = process.cdist(
        texts, texts, scorer=Indel.normalized_similarity, score_cutoff=cutoff, workers=-1, dtype=np.float64
    )
    near = WEIGHT * scores + (1 - WEIGHT) * sparse_jaccard(incidence(sets)) >= THRESHOLD - 1e-9
    return DBSCAN(eps=0.5, min_samples=2, metric="precomputed", n_jobs=-1).fit_predict(~near * np.float32(1))


if __name__ == "__main__":
    np.save(sys.argv[1], cluster(sys.argv[2:]))
