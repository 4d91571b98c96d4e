"""The CUDA back end on the emulator: its rows beside the CPU's on real pages, and its counts of work.

None of this is a timing.
"""

import random
import tempfile
from unittest import mock

import numpy as np

import pagekin
from bench import crawls
from bench.harness import Report, page_sets, parser, read_pages
from pagekin.engine.backends.cuda.backend import CudaBackend
from tests.backends.cuda.emulator import EmulatedDevice

PARTS = ("rows", "growth")


def same_rows(report, count):
    pages = [page for path in page_sets() for page in read_pages(path)]
    pages = [
        {"id": str(i), "html": page["html"]} for i, page in enumerate(random.Random(0).sample(pages, count))
    ]
    some, others = pages[: count // 4], pages[-count // 16 :]  # Aligning is slow on the emulator.

    def compare(what, function, *inputs, **options):
        cpu, cuda = (function(*inputs, backend=backend, **options) for backend in ("cpu", "cuda"))
        cpu, cuda = (getattr(result, "pages", result) for result in (cpu, cuda))
        report.figure(f"{what}: tables that differ", int(not cpu.equals(cuda)), at_most=0, rows=len(cpu))

    compare("cluster", pagekin.cluster, pages)
    compare("cluster by blend", pagekin.cluster, pages, measure="blend")
    for measure, inputs in (("layout", pages), ("blend", some)):
        compare(f"snn by {measure}", pagekin.cluster, inputs, measure=measure, algorithm="snn")
        compare(f"neighbors by {measure}", pagekin.neighbors, inputs, measure=measure)
        asked = {"query": others} if measure == "blend" else {}
        compare(f"top 3 by {measure}", pagekin.neighbors, inputs, measure=measure, top=3, **asked)
        with tempfile.TemporaryDirectory() as folder:
            pagekin.cluster(inputs[::2], measure=measure, backend="cpu").save(f"{folder}/saved")
            compare(f"assign by {measure}", pagekin.assign, f"{folder}/saved", asked.get("query", pages))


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
    given, report = arguments.parse_args(), Report("gpu_work")
    with mock.patch(
        "pagekin.engine.backends.choose.open_gpu", lambda options: CudaBackend([EmulatedDevice()], options)
    ):
        if given.only != "growth":
            same_rows(report, 200 if given.quick else 2400)
        if given.only != "rows":
            growth(report, 200 if given.quick else 2000)
    if any(figure["value"] for figure in report.figures if figure["what"].endswith("differ")):
        raise SystemExit("the emulated GPU's rows differ from the CPU's")


if __name__ == "__main__":
    main()
