"""The report's size and speed for a large crawl. `--picture` redraws docs/report.png instead."""

import tempfile
import time
from pathlib import Path

import pagekin
from bench.harness import ROOT, Report, parser
from bench.made_clustering import made_clustering
from tests.report.browser import CHROMIUM, DRIVER, running_browser

TIMED_SEARCH = """(() => {
  const [started, box] = [performance.now(), document.getElementById("search")];
  box.value = "site12";
  box.dispatchEvent(new Event("input"));
  document.body.getBoundingClientRect();
  return performance.now() - started;
})()"""


def draw_picture(path):
    pagekin.cluster(ROOT / "examples" / "crawl.jsonl").report(path)
    with running_browser() as browser:
        browser.open(path)
        bottom = browser.value("document.querySelector('.card').getBoundingClientRect().bottom")
        browser.open(path, height=round(bottom) + 15)
        browser.screenshot(ROOT / "docs" / "report.png")


def measure(path, pages):
    report = Report("report")
    made_clustering(1000, 100)().report(path)
    result = made_clustering(pages, pages // 10)()
    started = time.perf_counter()
    result.report(path)
    report.figure(
        f"writing it for {pages:,} pages in {pages // 10:,} templates", time.perf_counter() - started, " s"
    )
    report.figure("its size", path.stat().st_size / 1e6, " MB", at_most=5)
    if not (CHROMIUM and DRIVER):
        return print("Chromium and chromedriver are not on PATH, so opening the report was not timed.")
    with running_browser() as browser:
        browser.open(path)
        loading = browser.value("performance.getEntriesByType('navigation')[0].duration")
        report.figure("opening it in Chromium", loading / 1000, " s")
        report.figure("its first search", browser.value(TIMED_SEARCH) / 1000, " s")


def main():
    options = parser(__doc__)
    options.add_argument("--picture", action="store_true", help="draw the example crawl's report")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        draw_picture(path) if arguments.picture else measure(path, 20_000 if arguments.quick else 500_000)


if __name__ == "__main__":
    main()
