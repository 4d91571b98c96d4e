"""`pagekin duplicates`: its groups beside brute force, its time beside MinHash, and how both grow."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import pagekin
from bench.harness import DATA, PAGEKIN, RESULTS, Process, Report, in_turns, parser, run_process
from bench.made_texts import KINDS, numbered_texts, write_texts
from pagekin.kernels.arrays import Array, offsets_of
from tests.duplicates.oracle import runs_of_page

FOLDER = RESULTS / "texts"
PEERS = ("rensa", "datasketch")
REAL_SETS = ("blogs", "recipes", "stackoverflow", "zh-statsgov", "ru-kinopoisk")


def texts_file(kind: str, count: int) -> Path:
    if not (path := FOLDER / f"{kind}-{count}.jsonl").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        write_texts(unfinished := path.with_suffix(".partial"), kind, count)
        unfinished.rename(path)
    return path


def ours(path: Path) -> Process:
    flags = "--text-field", "text", "--backend", "cpu", "-o", path.with_suffix(".csv")
    return run_process([*PAGEKIN, "duplicates", path, *flags])


def theirs(peer: str, path: Path) -> Process:
    return run_process(
        [sys.executable, "-m", "bench.minhash_peers", peer, path, path.with_suffix(f".{peer}")]
    )


def true_pairs(runs: Array, offsets: Array) -> Array:
    """[pairs, 2], from the overlap of every two texts. `runs` are numbers that stand for the runs."""
    sets = sparse.csr_array((np.ones(len(runs), np.int32), runs, offsets))
    sets.sum_duplicates()
    sets.data[:] = 1
    sizes, overlaps = np.diff(sets.indptr), sparse.triu(sets @ sets.T, 1).tocoo()
    is_near = 5 * overlaps.data >= 4 * (sizes[overlaps.row] + sizes[overlaps.col] - overlaps.data)
    return np.column_stack([overlaps.row, overlaps.col])[is_near]


def made_pairs(count: int) -> Array:
    texts = np.concatenate(list(numbered_texts("mixed", count)))
    fours = sum(texts[:, at : at - 4].astype(np.uint64) << np.uint64(16 * at) for at in range(4))
    fives = pd.factorize(np.ravel(fours))[0] << 16 | texts[:, 4:].ravel()
    return true_pairs(pd.factorize(fives)[0], np.arange(count + 1) * (texts.shape[1] - 4))


def misplaced(groups: Array, pairs: Array) -> int:
    """The pages whose group does not start at the same page as their connected component does."""
    graph = sparse.coo_array((np.ones(len(pairs)), pairs.T), (len(groups), len(groups)))
    labels = np.where(groups < 0, -1 - np.arange(len(groups)), groups), connected_components(graph, False)[1]
    found, expected = (pd.Series(np.arange(len(groups))).groupby(each).transform("min") for each in labels)
    return int((found != expected).sum())


def real_pages(report: Report, count: int) -> None:
    paths = [DATA / f"{name}.jsonl.zst" for name in REAL_SETS[: 1 if count < 100_000 else None]]
    table, numbers = pagekin.extract(paths), {}
    sets = list(map(runs_of_page, table["text"], table["title"]))
    runs = np.array([numbers.setdefault(run, len(numbers)) for own in sets for run in own])
    pairs = true_pairs(runs, offsets_of(np.array(list(map(len, sets)))))
    wrong = misplaced(pagekin.duplicates(paths)["group"].to_numpy(), pairs)
    report.figure(
        "real pages not grouped as by brute force", wrong, at_most=0, pages=len(sets), pairs=len(pairs)
    )


def speed(report: Report, count: int, peers: tuple[str, ...] = ("rensa", "shingling")) -> None:
    path = texts_file("mixed", count)
    runs = [partial(ours, path), *(partial(theirs, peer, path) for peer in peers)]
    own, *others = map(min, in_turns(runs, 2))
    for peer, other in zip(peers, others, strict=True):
        target = None if peer == "shingling" else 2
        details = {"texts": count, "seconds": own.seconds, "peer": other.seconds}
        report.figure(f"speed over {peer}", other.seconds / own.seconds, "x", at_least=target, **details)


def slow_peer(report: Report, count: int) -> None:
    speed(report, count // 10, ("datasketch",))


def pairs_found(report: Report, count: int) -> None:
    """Of the runs that were timed."""
    for peer, size in zip(PEERS, (count, count // 10), strict=True):
        path, pairs = texts_file("mixed", size), made_pairs(size)
        wrong = misplaced(pd.read_csv(path.with_suffix(".csv"))["group"].to_numpy(), pairs)
        report.figure("texts not grouped as by brute force", wrong, at_most=0, texts=size)
        found, true = (
            set(map(tuple, each.tolist())) for each in (np.load(path.with_suffix(f".{peer}.npy")), pairs)
        )
        report.figure(f"pairs that {peer} misses", len(true - found), of=len(true), invents=len(found - true))


def growth(report: Report, count: int) -> None:
    for kind in KINDS:
        few, many = texts_file(kind, count), texts_file(kind, 10 * count)
        small, large = min(ours(few), ours(few)), ours(many)
        details = {"texts": 10 * count, "seconds": large.seconds, "before": small.seconds}
        report.figure(
            f"{kind}: time for ten times the texts", large.seconds / small.seconds, "x", at_most=15, **details
        )
        report.figure(f"{kind}: peak memory", large.peak_bytes / 1e9, " GB", at_most=8, texts=10 * count)


def main() -> None:
    parts = {each.__name__: each for each in (real_pages, speed, slow_peer, pairs_found, growth)}
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=parts, default=parts, help="the parts to run")
    given, report = options.parse_args(), Report("duplicates")
    for name in given.only:
        parts[name](report, 10_000 if given.quick else 100_000)


if __name__ == "__main__":
    main()
