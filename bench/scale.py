"""The whole `cluster` command on generated crawls of growing size, and on a large real site."""

import json
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from bench import crawls, peers
from bench.harness import PAGEKIN, RESULTS, Report, in_turns, parser, run_process

MEASURES = ("layout", "blend")
PARTS = ("site", *crawls.SHAPES, "cores", "both")
PEER_SAMPLE = 3000  # Pages, from which lxml's rate on a generated crawl is taken.


def run_cluster(inputs: list[Path], *options: object, cores: int | None = None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        stats = Path(folder, "stats.json")
        outputs = "-o", Path(folder, "clusters.csv"), "--stats", stats
        done = run_process([*PAGEKIN, "cluster", *inputs, "--backend", "cpu", *outputs, *options], cores)
        return json.loads(stats.read_text()) | {"wall": done.seconds, "peak": done.peak_bytes}


def fastest(runs: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return min(runs, key=lambda run: run["wall"])


def describe(report: Report, name: str, run: dict[str, Any], lxml_seconds: float, judged: bool) -> None:
    pages, work, searching = run["pages"], run["work"], run["seconds"]["cluster"]
    pairs, scored = pages * (pages - 1) // 2, work.get("pairs scored", 0)
    print(f"\n{name}: {pages:,} pages, {run['distinct']:,} distinct, {run['clusters']:,} clusters")
    report.figure(
        f"{name}: time", run["wall"], " s", pages_a_second=round(pages / run["wall"]), **run["seconds"]
    )
    allowed = 500e6 + 8192 * pages
    report.figure(f"{name}: peak memory", run["peak"] / 1e6, " MB", at_most=round(allowed / 1e6))
    speed = lxml_seconds / run["wall"]
    report.figure(
        f"{name}: against lxml parsing alone", speed, "x", at_least=3 if judged else None, lxml=lxml_seconds
    )
    report.figure(
        f"{name}: pairs really scored",
        scored / pages,
        " a page",
        scored_a_second=scored / searching,
        cells_a_second=work.get("cells aligned", 0) / searching,
        all_pairs_settled_a_second=pairs / searching,
    )
    shares = {bound: count / pairs for bound, count in work.items() if bound.startswith("ruled out")}
    shares["never needed, as equal or already joined"] = max(0.0, 1 - sum(shares.values()) - scored / pairs)
    print("  of all pairs: " + "; ".join(f"{bound} {share:.4%}" for bound, share in shares.items()))
    report.figures[-1]["shares"] = shares


def generated(report: Report, root: Path, shape: str, measure: str, sizes: list[int]) -> list[float]:
    changed, name = 0, f"{shape}, {measure}"
    if shape == "near-miss":
        changed, best = crawls.sections_to_just_miss(measure)
        report.figure(f"{name}: best score across templates, in a sample", best)
    times = []
    for size in sizes:
        paths = crawls.write_crawl(root, shape, size, changed=changed)
        sample = peer_sample(shape, size, changed)
        before = lxml_estimate(sample, size)
        run = run_cluster(paths, "--measure", measure)
        lxml_seconds = min(before, lxml_estimate(sample, size))
        describe(report, f"{name}, {size:,}", run, lxml_seconds, judged=size >= 500_000)
        times.append(run["wall"])
        if size == sizes[0]:
            denser(report, name, run, [*paths, "--measure", measure])
    growth = sizes[1] / sizes[0]
    limit = 1.5 * growth * (3 if shape == "near-miss" else 1)
    report.figure(f"{name}: time for {growth:g} times the pages", times[1] / times[0], "x", at_most=limit)
    return times


def peer_sample(shape: str, size: int, changed: int = 0) -> list[bytes]:
    return [record["html"].encode() for record in crawls.pages(shape, size, range(PEER_SAMPLE), 0, changed)]


def lxml_estimate(sample: list[bytes], size: int) -> float:
    return peers.lxml_seconds(sample) * size / len(sample)


def denser(report: Report, name: str, usual: dict[str, Any], words: list[Any]) -> None:
    dense = run_cluster(words, "--min-samples", 20)
    stage = dense["seconds"]["cluster"] / usual["seconds"]["cluster"]
    report.figure(
        f"{name}: min_samples 20 over 2", dense["wall"] / usual["wall"], "x", at_most=3, cluster_stage=stage
    )


def two_cores(report: Report, root: Path, size: int, rounds: int) -> None:
    """lxml's processes share nothing, so their gain is all that the machine gives."""
    paths = crawls.write_crawl(root, "zipf", size)
    sample = peer_sample("zipf", size)
    for measure in MEASURES:
        ours = [partial(run_cluster, paths, "--measure", measure, cores=cores) for cores in (1, 2)]
        theirs = [partial(peers.lxml_seconds, sample, cores) for cores in (1, 2)]
        *runs, parse_one, parse_two = in_turns([*ours, *theirs], rounds)
        one, two = map(fastest, runs)
        gains = {stage: seconds / two["seconds"][stage] for stage, seconds in one["seconds"].items()}
        gains["lxml"] = min(parse_one) / min(parse_two)
        gain = one["wall"] / two["wall"]
        target = 1.7 if size >= 50_000 else None  # A quick run is mostly start-up.
        report.figure(f"zipf, {measure}, {size:,}: two cores over one", gain, "x", at_least=target, **gains)


def both_broad_crawls(report: Report, root: Path, size: int) -> None:
    """The two shapes with the most names, which take the most memory, as one crawl."""
    paths = [path for shape in ("sites", "zipf") for path in crawls.write_crawl(root, shape, size)]
    for measure in MEASURES:
        run = run_cluster(paths, "--measure", measure)
        lxml_seconds = lxml_estimate(peer_sample("sites", size), 2 * size)
        describe(report, f"sites and zipf, {measure}, {2 * size:,}", run, lxml_seconds, judged=False)


def real_site(report: Report, folder: Path) -> None:
    if not folder.is_dir():
        print(f"\nNo real site at {folder}: install Debian's rust-doc, or give --site.")
        return
    pages = [path.read_bytes() for path in sorted(folder.rglob("*.html"))]
    ours = [partial(run_cluster, [folder], "--measure", measure) for measure in MEASURES]
    lxml_seconds, *runs = in_turns([partial(peers.lxml_seconds, pages), *ours], 5)
    for measure, tries in zip(MEASURES, runs, strict=True):
        describe(report, f"{folder.parent.name}, {measure}", fastest(tries), min(lxml_seconds), judged=True)


def plot(curves: dict[tuple[str, str], list[float]], sizes: list[int]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for (shape, measure), times in curves.items():
        style = {
            "color": f"C{crawls.SHAPES.index(shape)}",
            "linestyle": "-" if measure == MEASURES[0] else "--",
        }
        axes.loglog(sizes, times, marker="o", label=f"{shape}, {measure}", **style)
    axes.set(xlabel="pages", ylabel="seconds, whole command")
    axes.legend(fontsize="small", ncols=2)
    figure.savefig(RESULTS / "scale.png", dpi=130)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:-1])
    options.add_argument("--sizes", type=int, nargs=2, default=[5000, 50_000], help="of generated crawls")
    options.add_argument(
        "--site", type=Path, default=Path("/usr/share/doc/rust-doc/html"), help="a folder of pages"
    )
    options.add_argument(
        "--crawls", type=Path, default=RESULTS / "crawls", help="where generated crawls are kept"
    )
    given = options.parse_args()
    sizes = [2000, 20_000] if given.quick else given.sizes
    report = Report("scale")
    for measure in MEASURES:  # Compiles whatever is not cached yet.
        run_cluster(crawls.write_crawl(given.crawls, "zipf", 2000), "--measure", measure, "--min-samples", 3)
    if "site" in given.parts:
        real_site(report, given.site)
    curves = {
        (shape, measure): generated(report, given.crawls, shape, measure, sizes)
        for shape in crawls.SHAPES
        if shape in given.parts
        for measure in MEASURES
    }
    if curves:
        plot(curves, sizes)
    if "cores" in given.parts:
        two_cores(report, given.crawls, sizes[1], rounds=2)
    if "both" in given.parts:
        both_broad_crawls(report, given.crawls, sizes[1])


if __name__ == "__main__":
    main()
