"""How well whole-site NCD finds blogs that share a theme, flags foreign pages, and keeps memory flat."""

import csv
import itertools
import json
import logging
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from bench.harness import DATA, Report, parser, read_pages, run_process
from pagekin import sites
from pagekin.engine.sites.depth import depth_series
from pagekin.engine.sites.gather import Site, gather_sites
from pagekin.engine.sites.settings import DEPTH_PAGES, SiteOptions


def themes(report: Report, pages: list[dict[str, str]]) -> None:
    with open(DATA / "blogs-sites.csv", encoding="utf-8") as file:
        about = {row["site"]: row for row in csv.DictReader(file)}
    for content, count in itertools.product(("html", "text"), (1, 10)):
        matrix = sites.matrix(pages, pages=count, content=content, group_by="site")
        apart, names = matrix.to_numpy(), list(matrix.index)
        pairs = np.triu_indices(len(names), 1)
        for trait in ("theme", "generator"):
            values = np.array([about[name][trait] for name in names])
            shared = (values[:, None] == values) & (values != "") & ~np.eye(len(names), dtype=bool)
            nearest = (apart + np.eye(len(names))).argmin(axis=1)
            found = shared[np.arange(len(names)), nearest].sum()
            report.figure(
                f"same {trait}, {content}, {count} pages: AUC",
                roc_auc_score(shared[pairs], -apart[pairs]),
                nearest_shares_it=f"{found}/{shared.any(axis=1).sum()}",
                pairs=f"{shared[pairs].sum()}/{len(pairs[0])}",
            )


def spikes(report: Report, pages: list[dict[str, str]], trials: int) -> None:
    """In each trial, one page of each blog is replaced by a page of another blog."""
    for content in ("html", "text"):
        options, chance = SiteOptions(content=content, group_by="site"), random.Random(0)
        blogs = gather_sites(pages, DEPTH_PAGES, options).usable
        own = np.concatenate([series.spikes for series in depth_series(blogs, options)])
        found = []
        for blog in blogs * trials:
            place, mixed = chance.randrange(1, len(blog.pages)), list(blog.pages)
            mixed[place] = chance.choice(chance.choice([b for b in blogs if b is not blog]).pages)
            found.append(depth_series([Site(blog.name, mixed)], options)[0].spikes[place - 1])
        report.figure(
            f"foreign pages flagged, {content}",
            float(np.mean(found)),
            flagged=f"{sum(found)}/{len(found)}",
            own_pages_flagged=f"{own.sum()}/{len(own)}",
        )


def memory(report: Report, pages: list[dict[str, str]], copies: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        crawl = Path(folder, "crawl.jsonl")
        crawl.write_text("".join(json.dumps({"url": p["url"], "html": p["html"]}) + "\n" for p in pages))
        command = [sys.executable, "-m", "pagekin", "sites", "matrix", "-o", Path(folder, "matrix.csv")]
        once, often = (run_process([*command, *[crawl] * count]).peak_bytes for count in (1, copies))
        report.figure(
            f"peak memory on {copies} times the pages, against once",
            often / once,
            "x",
            at_most=1.25,
            input_mb=copies * crawl.stat().st_size >> 20,
            peak_mb=often >> 20,
        )


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    logging.getLogger("pagekin").setLevel(logging.ERROR)
    report, pages = Report("sites"), read_pages(DATA / "blogs.jsonl.zst")
    themes(report, pages)
    if not quick:
        spikes(report, pages, trials=3)
        memory(report, pages, copies=10)


if __name__ == "__main__":
    main()
