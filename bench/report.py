"""The report's size and speed for a large crawl.

`python -m bench.report --picture` retakes docs/report.png from the example crawl instead.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import pagekin
from bench.harness import ROOT, Report, parser
from bench.made_clustering import made_clustering
from tests.report.browser import CHROMIUM, DRIVER, running_browser

SEARCHES = 50
PICTURE_COLOURS = 128


def draw_picture(path):
    from PIL import Image

    picture = ROOT / "docs" / "report.png"
    pagekin.cluster(ROOT / "examples" / "crawl.jsonl").report(path)
    with running_browser() as browser:
        browser.open(path)
        bottom = browser.value("document.querySelector('.card').getBoundingClientRect().bottom")
        browser.open(path, height=round(bottom) + 11)
        browser.screenshot(picture)
    few = Image.open(picture).convert("RGB").quantize(PICTURE_COLOURS, Image.Quantize.MAXCOVERAGE, 2)
    few.save(picture, optimize=True)


def measure(path, pages):
    report = Report("report")
    made_clustering(1000, 100, 50)().report(path)
    result = made_clustering(pages, pages // 10, pages // 20)()
    started = time.perf_counter()
    result.report(path)
    report.figure(f"writing it for {result!r}", time.perf_counter() - started, " s")
    report.figure("its size", path.stat().st_size / 1e6, " MB", at_most=15)
    if not (CHROMIUM and DRIVER):
        return print("Chromium and chromedriver are not on PATH, so opening the report was not timed.")
    rows = np.random.default_rng(0).choice(np.flatnonzero(result.labels >= 0), SEARCHES)
    urls = result.columns()["url"]
    with running_browser() as browser:
        browser.open(path)
        loading = browser.value("performance.getEntriesByType('navigation')[0].duration")
        report.figure("opening it in Chromium", loading / 1000, " s", at_most=2)
        started = time.perf_counter()
        found = browser.search_each([urls[row] for row in rows])
        report.figure("a search for a URL", (time.perf_counter() - started) / SEARCHES, " s")
        right = np.mean([cards == [result.labels[row]] for cards, row in zip(found, rows, strict=True)])
        report.figure("URLs that find their template", 100 * right, "%", at_least=100)
        started = time.perf_counter()
        browser.search_each(["site12"])
        report.figure("the first search for a word", time.perf_counter() - started, " s")


def main():
    options = parser(__doc__)
    options.add_argument("--picture", action="store_true", help="retake docs/report.png")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        draw_picture(path) if arguments.picture else measure(path, 20_000 if arguments.quick else 500_000)


if __name__ == "__main__":
    main()
