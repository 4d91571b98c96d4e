"""The whole `cluster` command on real pages, beside the usual libraries; and start-up."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from bench.harness import (
    PAGEKIN,
    ROOT,
    TEMPLATE_SETS,
    Report,
    best_process,
    in_turns,
    page_sets,
    parser,
    run_process,
)


def start_up(report: Report) -> None:
    bare = best_process([sys.executable, "-c", ""], 10).seconds
    asked = best_process([*PAGEKIN, "--help"], 10).seconds
    report.figure("--help over bare Python", asked / bare, "x", seconds=asked, python=bare)
    pages = sorted((ROOT / "examples" / "pages").glob("product-*.html"))
    for options in (["--measure", "blend"], []):
        seconds = best_process([*PAGEKIN, "compare", *pages, *options]).seconds
        report.figure(
            f"compare two pages, {options[-1] if options else 'every measure'}", seconds, " s", at_most=1.2
        )


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    report, names = Report("command"), ("blogs", "stackoverflow") if quick else TEMPLATE_SETS
    paths = [path for path in page_sets() if path.name.removesuffix(".jsonl.zst") in names]
    start_up(report)
    with tempfile.TemporaryDirectory() as folder:
        ours_path, theirs_path = Path(folder, "ours.csv"), Path(folder, "theirs.npy")
        command = [*PAGEKIN, "cluster", *paths, "-o", ours_path]
        runs = [partial(run_process, words) for words in (command, [*command, "--measure", "blend"])]
        default, ours = map(min, in_turns(runs, 3))
        theirs = run_process([sys.executable, "-m", "bench.peers", theirs_path, *paths])  # Once: it is slow.
        labels = [pd.read_csv(ours_path)["cluster"].to_numpy(), np.load(theirs_path)]
    apart = [np.where(each < 0, -1 - np.arange(len(each)), each) for each in labels]
    report.figure(
        "cluster by blend, against lxml + RapidFuzz + SciPy + scikit-learn",
        theirs.seconds / ours.seconds,
        "x",
        at_least=None if quick else 25,
        pages=len(labels[0]),
        seconds=ours.seconds,
        peer=theirs.seconds,
    )
    report.figure("agreement with the peer's clusters (ARI)", adjusted_rand_score(*apart), at_least=0.999)
    report.figure(
        "peak memory", ours.peak_bytes / 1e6, " MB", at_most=1000, peer=round(theirs.peak_bytes / 1e6)
    )
    report.figure("default measure's time over blend's", default.seconds / ours.seconds, "x", at_most=1)


if __name__ == "__main__":
    main()
