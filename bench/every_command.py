"""Times every command, by the command line and in Python, on 100 and on 50,000 real pages.

The large crawl repeats the short pages of two sets under other hosts. Short pages show a command's cost
for each page, which reading would hide. Left out are `fetch`, which waits for its hosts, and
`bench`, which runs for a set time.
"""

import csv
import json
import random
import resource
import shutil
import sys
import tempfile
from contextlib import chdir
from itertools import count, islice
from pathlib import Path
from urllib.parse import urlsplit

import zstandard

import pagekin
from bench.harness import DATA, PAGEKIN, Report, parser, read_pages, run_process

SETS, SIZES = ("page-types", "blogs"), (100, 50_000)
SHORT_PAGE = 32_000  # Characters.
# Those of a small crawl, so that its pages form templates. Three have labelled hubs, and two breadcrumbs.
FEW_SITES = ("infobloom.site", "veganyumyum.com", "luhao.site", "hotchills", "plone-com")
# The first three are quadratic, and the others read no crawl.
SMALL_ONLY = ("matrix", "sites-matrix", "sites-cluster", "compare", "doctor")
# The command line's words, and the same call. `edited` is a fresh copy of `saved`.
JOBS = {
    "cluster": ("cluster {crawl} -o {out}.csv", "cluster(crawl).pages"),
    "cluster-described": (
        "cluster {crawl} -o {out}.csv --templates {out}2.csv --report {out}.html --save {out}",
        "(r := cluster(crawl)).pages, r.templates, r.report(out + '.html'), r.save(out)",
    ),
    "sweep": ("sweep {crawl} -o {out}.csv", "sweep(crawl)"),
    "assign": ("assign {saved} {crawl} -o {out}.csv", "assign(saved, crawl)"),
    "update": ("update {edited} {crawl} -o {out}.csv", "update(edited, crawl).pages"),
    "filter": (
        "filter {crawl} -o {out}.warc.gz --max-per-template 5",
        "filter(crawl, out + '.warc.gz', max_per_template=5)",
    ),
    "encode": ("encode {crawl} -o {out}", "encode(crawl, out)"),
    "extract": ("extract {crawl} -o {out}.parquet", "extract(crawl)"),
    "extract-auto": ("extract {crawl} -o {out}.parquet --fields auto", "extract(crawl, fields='auto')"),
    "extract-type": ("extract {crawl} -o {out}.parquet --type product", "extract(crawl, type='product')"),
    "duplicates": ("duplicates {crawl} -o {out}.csv", "duplicates(crawl)"),
    "neighbors": ("neighbors {crawl} -o {out}.csv --top 10", "neighbors(crawl, top=10)"),
    "matrix": ("matrix {crawl} -o {out}.npy", "matrix(crawl)"),
    "compare": ("compare {a} {b}", "compare(a, b)"),
    "doctor": ("doctor", "doctor()"),
    "templates-list": ("templates list {saved}", "templates.list(saved)"),
    "templates-name": ("templates name {edited} 0 first", "templates.name(edited, 0, 'first')"),
    "templates-merge": ("templates merge {edited} 0 1", "templates.merge(edited, 0, 1)"),
    "templates-split": ("templates split {edited} 0 {crawl}", "templates.split(edited, 0, crawl)"),
    "templates-teach": (
        "templates teach {out} {crawl} --label-field label",
        "templates.teach(out, crawl, label_field='label')",
    ),
    "hubs-detect": ("hubs detect {crawl} -o {out}.csv", "hubs.detect(crawl)"),
    "hubs-evaluate": ("hubs evaluate {crawl}", "hubs.evaluate(crawl)"),
    "hubs-train": ("hubs train {crawl} -o {out}.npz", "hubs.train(crawl)"),
    "urls-train": ("urls train {listed} -o {out}.model", "urls.train(listed)"),
    "urls-evaluate": ("urls evaluate {listed}", "urls.evaluate(listed)"),
    "urls-classify": ("urls classify {model} {listed} -o {out}.csv", "urls.classify(model, listed)"),
    "urls-taxonomy": ("urls taxonomy {crawl} -o {out}.csv", "urls.taxonomy(crawl=crawl)"),
    "sites-matrix": ("sites matrix {crawl} -o {out}.csv", "sites.matrix(crawl)"),
    "sites-cluster": ("sites cluster {crawl} -o {out}.csv", "sites.cluster(crawl)"),
    "sites-clones": ("sites clones {crawl} -o {out}.csv", "sites.clones(crawl)"),
    "sites-screen": (
        "sites screen {crawl} --target {target} --unlike {unlike} -o {out}.csv",
        "sites.screen(crawl, target=target, unlike=unlike)",
    ),
    "sites-depth": ("sites depth {crawl} -o {out}.csv", "sites.depth(crawl)"),
}
FILES = {
    "crawl": "crawl.jsonl.zst",
    "listed": "urls.csv",
    "model": "urls.model",
    "a": "a.html",
    "b": "b.html",
}


def repeated(pages: list[dict], size: int) -> list[dict]:
    if size < len(pages):
        return random.Random(0).sample([page for page in pages if page["site"] in FEW_SITES], size)

    pages = [page for page in pages if len(page["html"]) < SHORT_PAGE]

    def moved(page: dict, copy: int) -> dict:
        return page | {"id": f"{copy}-{page['id']}", "url": page["url"].replace("://", f"://copy{copy}.", 1)}

    return list(islice((moved(page, copy) for copy in count() for page in pages), size))


def prepare(size: int) -> None:
    """Writes the inputs in the current folder."""
    pages = repeated([page for name in SETS for page in read_pages(DATA / f"{name}.jsonl.zst")], size)
    with zstandard.open(FILES["crawl"], "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(page, ensure_ascii=False) + "\n" for page in pages)
    with open(FILES["listed"], "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [("url", "label"), *((page["url"], page.get("kind") or "other") for page in pages)]
        )
    for name, page in zip("ab", pages, strict=False):
        Path(FILES[name]).write_text(page["html"], encoding="utf-8")
    pagekin.urls.train(FILES["listed"], output=FILES["model"])
    pagekin.cluster(FILES["crawl"]).save("saved")
    hosts = list(dict.fromkeys(urlsplit(page["url"]).hostname for page in pages))
    Path("sites.json").write_text(json.dumps({"target": hosts[0], "unlike": hosts[1]}))


def timed(name: str, in_python: bool, folder: Path) -> tuple[float, float, float]:
    """The whole process's seconds, CPU seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        names = {key: str(folder / file) for key, file in (FILES | {"saved": "saved"}).items()}
        names |= json.loads((folder / "sites.json").read_text())
        names |= {"out": f"{scratch}/out", "edited": shutil.copytree(folder / "saved", f"{scratch}/saved")}
        words, call = JOBS[name]
        used = [each for each in pagekin.__all__ if f"{each}(" in call or call.startswith(f"{each}.")]
        program = f"from pagekin import {', '.join(used)}; globals().update({names!r}); {call}"
        command = [*PAGEKIN, *(word.format(**names) for word in words.split())]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        process = run_process([sys.executable, "-c", program] if in_python else command)
        return (
            process.seconds,
            sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before,
            process.peak_bytes / 1e6,
        )


def main() -> None:
    asked = parser(__doc__)
    asked.add_argument("--only", nargs="*", choices=JOBS, default=list(JOBS), help="the commands to time")
    asked.add_argument("--pages", nargs="+", type=int, help="the sizes of the crawls")
    asked.add_argument("--inputs", type=Path, help="a folder in which the crawls are kept for another run")
    arguments, report = asked.parse_args(), Report("every_command")
    with tempfile.TemporaryDirectory() as scratch:
        for size in arguments.pages or SIZES[: 1 if arguments.quick else None]:
            folder = Path(arguments.inputs or scratch, str(size)).absolute()
            if not (folder / "sites.json").exists():
                folder.mkdir(parents=True, exist_ok=True)
                with chdir(folder):
                    prepare(size)
            for name in arguments.only:
                if size <= SIZES[0]:
                    timed(name, False, folder)  # Any compiling is done now.
                elif name in SMALL_ONLY:
                    continue
                (seconds, cpu, peak), (python, _, python_peak) = (
                    timed(name, each, folder) for each in (False, True)
                )
                details = {"cpu": cpu, "MB": round(peak), "python": python, "python_MB": round(python_peak)}
                report.figure(f"{name}, {size:,} pages", seconds, " s", **details)


if __name__ == "__main__":
    main()
