"""How well sites' themes, copies and foreign pages are found, and whether memory stays flat."""

import csv
import itertools
import json
import logging
import math
import random
import re
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from bench.harness import DATA, PAGEKIN, Report, parser, read_pages, run_process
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


def planted(pages: list[dict[str, str]], missing: float) -> list[dict[str, str]]:
    """A copy of each blog, with a new host and name, and with some pages missing."""
    chance, copies = random.Random(0), []
    for site, own in itertools.groupby(pages, lambda page: page["site"]):
        own = list(own)
        titles = (re.findall("<title>(.*?)</title>", page["html"], re.DOTALL) for page in own)
        parts = Counter(part.strip() for found in titles for part in re.split(" [-|–] ", "".join(found[:1])))
        name, host = parts.most_common(1)[0][0] or site, site.partition("/")[0]
        for page in chance.sample(own, round(len(own) * (1 - missing))):
            html = page["html"].replace(host, "copy.example").replace(name, "Another Name")
            copies.append(
                {"site": f"copy of {site}", "url": page["url"].replace(host, "copy.example"), "html": html}
            )
    return copies


def clones(report: Report, pages: list[dict[str, str]]) -> None:
    theme = {page["site"]: page["theme"] for page in pages}
    twins = {
        pair
        for pair in itertools.combinations(sorted(theme), 2)
        if theme[pair[0]] and theme[pair[0]] == theme[pair[1]]
    }
    table = sites.clones(pages, group_by="site")
    found = set(zip(table["site"], table["other_site"], strict=True))
    report.figure(
        "pairs with one theme that are found",
        len(found & twins) / len(twins),
        at_least=1,
        other_pairs=len(found - twins),
        called_copies=int((table["verdict"] == "copy").sum()),
        most_shared_text=table["shared_text"].max(),
    )
    for missing in (0.3, 0.8):
        table = sites.clones(pages + planted(pages, missing), group_by="site").query("verdict == 'copy'")
        true = table["site"].str.removeprefix("copy of ") == table["other_site"].str.removeprefix("copy of ")
        report.figure(
            f"planted copies found, {missing:.0%} of pages missing",
            true.sum() / len(theme),
            at_least=1,
            false_copies=int((~true).sum()),
            least_shared_text=table["shared_text"][true].min(),
        )


def many_sites(report: Report, count: int) -> None:
    """Made sites of three pages, ten on each theme. One in a hundred copies the one before it."""

    def page(site: int, number: int) -> dict[str, str]:
        blocks = (f"t{site // 10}-{part if part < 12 else number * part}" for part in range(20))
        names = (block.translate(str.maketrans("0123456789", "bcdfghjklm")) for block in blocks)
        text = random.Random((site - (site % 100 == 1)) * 3 + number).randbytes(400).hex()
        html = "".join(
            f"<div class=a{name}><p>{text[at * 40 : at * 40 + 40]}</p></div>" for at, name in enumerate(names)
        )
        return {"url": f"https://s{site}.example/{number}", "html": html}

    crawl, start = [page(site, number) for site in range(count) for number in range(3)], time.perf_counter()
    table = sites.clones(crawl)
    report.figure(
        f"pairs compared among {count:,} sites, as a share of all",
        table.attrs["compared"] / math.comb(count, 2),
        at_most=0.01,
        copies=f"{(table['verdict'] == 'copy').sum()}/{count // 100}",
        seconds=time.perf_counter() - start,
    )


def memory(report: Report, pages: list[dict[str, str]], copies: int) -> None:
    """Each copy is a file of its own, whose pages have URLs and markup of their own."""
    with tempfile.TemporaryDirectory() as folder:
        crawls = [Path(folder, f"{copy}.jsonl") for copy in range(copies)]
        for copy, crawl in enumerate(crawls):
            records = ({"url": f"{p['url']}?{copy}", "html": f"{p['html']}<p>{copy}"} for p in pages)
            crawl.write_text("".join(json.dumps(record) + "\n" for record in records))
        command = [*PAGEKIN, "sites", "matrix", "-o", Path(folder, "matrix.csv")]
        run_process([*command, crawls[0]])  # Compiling would be the peak.
        once, often = (run_process([*command, *crawls[:count]]).peak_bytes for count in (1, copies))
        report.figure(
            f"peak memory on {copies} times the pages, against once",
            often / once,
            "x",
            at_most=1.25,
            input_mb=sum(crawl.stat().st_size for crawl in crawls) >> 20,
            peak_mb=often >> 20,
            once_mb=once >> 20,
        )


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    logging.getLogger("pagekin").setLevel(logging.ERROR)
    report, pages = Report("sites"), read_pages(DATA / "blogs.jsonl.zst")
    themes(report, pages)
    clones(report, pages)
    if not quick:
        many_sites(report, 10_000)
        spikes(report, pages, trials=3)
        memory(report, pages, copies=10)


if __name__ == "__main__":
    main()
