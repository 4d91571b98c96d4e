"""The CUDA back end on the emulator: its rows beside the CPU's on real pages, and its counts of work.

None of this is a timing.
"""

from unittest import mock

import numpy as np

import pagekin
from bench import crawls
from bench.gpu_rows import compare_rows, sample_pages
from bench.harness import Report, parser
from pagekin.engine.backends.cuda.backend import CudaBackend
from tests.backends.cuda.emulator import EmulatedDevice

PARTS = ("rows", "growth")


def same_rows(report, count, only):
    for name, differ, rows, _ in compare_rows(
        sample_pages(count), count // 4, only=only
    ):  # Aligning is slow here.
        report.figure(f"{name}: tables that differ", int(differ), at_most=0, rows=rows)


def growth(report, count):
    for shape in ("sites", "zipf"):
        rates = []
        for size in (count, 10 * count):
            pages = crawls.pages(shape, size, range(size))
            work = pagekin.cluster(pages, measure="layout", backend="cuda", describe=False).work
            names = "pairs sifted", "pairs multiplied", "groups compared on the host", "bytes copied back"
            rates.append(np.array([work[name] for name in names]) / size)
        details = {name: f"{few:.1f} to {many:.1f}" for name, few, many in zip(names, *rates, strict=True)}
        what = f"{shape}, {count:,} to {10 * count:,} pages: growth of pairs sifted or multiplied a page"
        report.figure(what, rates[1][:2].sum() / rates[0][:2].sum(), "x", at_most=1.5, **details)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=PARTS)
    arguments.add_argument("--jobs", nargs="+", help='of the rows, such as "snn by blend"')
    given, report = arguments.parse_args(), Report("gpu_work")
    with mock.patch(
        "pagekin.engine.backends.choose.open_gpu", lambda options: CudaBackend([EmulatedDevice()], options)
    ):
        if given.only != "growth":
            same_rows(report, 200 if given.quick else 2400, given.jobs)
        if given.only != "rows":
            growth(report, 200 if given.quick else 2000)
    if any(figure["value"] for figure in report.figures if figure["what"].endswith("differ")):
        raise SystemExit("the emulated GPU's rows differ from the CPU's")


if __name__ == "__main__":
    main()
