"""Sets that no index can prune, beside FAISS and SimSIMD: the command, each job, and many shapes."""

import csv
import json
import math
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from unittest import mock

import faiss
import numpy as np
import simsimd

from bench.gpu_pages import arrays_for, made_pages
from bench.harness import PAGEKIN, Report, best_in_turns, best_seconds, page_sets, parser, run_process
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.benchmark.dense import held_items, pages_of, tokens_of
from pagekin.engine.search import costs
from pagekin.engine.search.page_arrays import page_arrays
from pagekin.engine.search.set_index import SetIndex
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from pagekin.kernels.threads import usable_cores

PARTS = ("command", "jobs", "sweep", "sparse")
TOP = 10
WIDTHS, DENSITIES = (256, 1024, 8192), (0.01, 0.03, 0.1, 0.3)
FAISS_ROWS = 2000  # In the sweep. It meets every column for each row, so its time is in proportion.
CPU = CpuBackend(Options())


def faiss_index(held):
    index, bits = faiss.IndexBinaryFlat(held.shape[1]), np.packbits(held, axis=1)
    index.add(bits)
    return index, bits


def true_scores(held, rows):
    overlaps = (held[rows].astype(np.float32) @ held.T.astype(np.float32)).astype(np.int64)
    unions = held[rows].sum(axis=1)[:, None] + held.sum(axis=1) - overlaps
    return np.where(unions, overlaps / np.maximum(unions, 1), 1.0)


def write_crawl(held, path):
    names = np.array(["".join(letters) for letters in product("bdfgklmn", "aeio", "prstvzjh", "aeio")])
    with path.open("w") as file:
        for number, row in enumerate(held):
            page = f'<html><body><div class="{" ".join(names[row])}">Page {number}</div></body></html>'
            file.write(json.dumps({"id": str(number), "html": page}) + "\n")


def command(report, count):
    """FAISS gets its bitsets ready made, ranks by Hamming distance, and writes nothing."""
    held = held_items(count)
    index, bits = faiss_index(held)
    with tempfile.TemporaryDirectory() as folder:
        crawl, output = Path(folder, "crawl.jsonl"), Path(folder, "neighbors.csv")
        write_crawl(held, crawl)
        words = [
            *PAGEKIN,
            "neighbors",
            crawl,
            "--measure",
            "style",
            "--top",
            TOP,
            "--backend",
            "cpu",
            "-o",
            output,
        ]
        ours, theirs = best_in_turns([partial(run_process, words), partial(index.search, bits, TOP + 1)], 2)
        with output.open() as file:
            rows = list(csv.DictReader(file))
    some = np.arange(0, count, count // 50)
    for page, scores in zip(some, true_scores(held, some), strict=True):
        best = [other for other in np.argsort(-scores, kind="stable")[: TOP + 1] if other != page]
        found = [
            (int(row["neighbor_id"]), float(row["score"])) for row in rows[TOP * page : TOP * (page + 1)]
        ]
        assert found == [(other, scores[other]) for other in best]
    what = f"the neighbors command on {count:,} pages, against FAISS's search"
    report.figure(what, theirs / ours, "x", at_least=2, seconds=ours, faiss_seconds=theirs)


def jobs(report, count):
    """From encoded pages to results in memory."""
    held, every, threshold = held_items(count), np.arange(count, dtype=np.int32), 0.14
    (index, bits), pages, few = faiss_index(held), pages_of(held, CPU.jobs), every[: count // 5]

    def scorer():
        return CPU.blend_scorer(pages, 0.0)

    def simsimd_matrix():
        return simsimd.cdist(bits[few], bits[few], metric="jaccard", dtype="bin8", threads=usable_cores())

    def mark():
        scorer().mark_near(every, threshold, np.zeros((count, 8 * -(-count // 64)), np.uint8), int)

    members, queries = tokens_of(held), tokens_of(held[::-1] ^ np.eye(1, held.shape[1], dtype=bool))

    def assign():
        return SetIndex(members).nearest(queries, np.tile([0, count], (count, 1)), 1, CPU.jobs)[0]

    assert np.array_equal(assign()[::-1, 0], every)
    assert np.allclose(scorer().matrix(few)[:200], 1 - np.asarray(simsimd_matrix())[:200], atol=1e-6)
    near = sum(len(part[0]) for part in scorer().pairs_above(every, every, threshold))
    # The Hamming radius that finds about as many pairs.
    distances = np.sort(index.search(bits[:500], 2 * near // count + 50)[0], axis=None)
    in_range = partial(index.range_search, bits, int(distances[500 * near // count]))
    for what, ours, peer, theirs, pairs in (
        (
            "top 10",
            lambda: scorer().nearest(every, every, TOP),
            "FAISS",
            partial(index.search, bits, TOP),
            count**2,
        ),
        (
            "pairs above a threshold",
            lambda: list(scorer().pairs_above(every, every, threshold)),
            "FAISS",
            in_range,
            count**2,
        ),
        ("the neighbourhoods of snn", mark, "FAISS", in_range, count**2),
        ("the search of assign", assign, "FAISS", partial(index.search, bits, 1), count**2),
        ("matrix", lambda: scorer().matrix(few), "SimSIMD", simsimd_matrix, len(few) ** 2),
    ):
        seconds, peer_seconds = best_in_turns([ours, theirs], 2)
        details = {"pages": math.isqrt(pairs), "G_pairs_a_second": pairs / seconds / 1e9}
        report.figure(f"{what} against {peer}", peer_seconds / seconds, "x", at_least=1, **details)


def choice(report, what, pages, top=TOP, **details):
    """The nearest as pagekin chooses, and with each method forced. Times include building the tables."""
    every = np.arange(len(pages.set_sizes), dtype=np.int32)

    def search(**forced):
        with mock.patch.dict(vars(costs), forced):
            return CPU.blend_scorer(pages, 0.0).nearest(every, every, top)

    ways = search, partial(search, INDEXED_ENTRY=math.inf), partial(search, INDEXED_ENTRY=0, WALKED_ENTRY=0)
    chosen, dense, indexed = best_in_turns(ways, 2)
    details = {name: seconds / chosen for name, seconds in details.items()}
    details |= {"seconds": chosen, "dense": dense, "index": indexed}
    what = f"{len(every):,} {what}: time over the better method's"
    report.figure(what, chosen / min(dense, indexed), "x", at_most=1.5, **details)


def sweep(report, count):
    for width, density in product(WIDTHS, DENSITIES):
        held = held_items(count, width, density)
        index, bits = faiss_index(held)
        peer = best_seconds(partial(index.search, bits[:FAISS_ROWS], TOP), 1) * count / FAISS_ROWS
        choice(
            report, f"sets of {density:.0%} of {width:,} items", pages_of(held, CPU.jobs), times_faiss=peer
        )


def sparse(report, count):
    """Where an index can prune, it must still be chosen."""
    corpus = load_corpus(page_sets(), ("layout", "classes"), Options())
    for name in ("layout", "classes"):
        choice(report, f"real pages by {name}", page_arrays(None, corpus.sets(name), corpus.usable, CPU.jobs))
    for shape, size in product(("sites", "zipf"), (count // 5, count)):
        choice(report, f"generated pages of the shape {shape}", arrays_for(0.0, *made_pages(shape, size, 1)))
    sites = arrays_for(0.0, *made_pages("sites", 2 * count, 1))
    choice(report, "generated pages of the shape sites, top 2", sites, top=2)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=PARTS)
    given, report = arguments.parse_args(), Report("dense")
    for part, count in ((command, 80_000), (jobs, 40_000), (sweep, 20_000), (sparse, 100_000)):
        if given.only in (None, part.__name__):
            part(report, count // 5 if given.quick else count)


if __name__ == "__main__":
    main()
