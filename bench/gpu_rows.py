"""Whole commands with each back end, on the same pages. Their rows must be equal."""

import random
import tempfile
import time
from functools import partial

import pagekin
from bench.harness import DATA, page_sets, read_pages
from pagekin.engine.benchmark import crawls


def sample_pages(count):
    """Real ones, where the page sets are at hand."""
    if not any(DATA.glob("*.jsonl.zst")):
        return list(crawls.pages("zipf", count, range(count)))
    pages = [page["html"] for path in page_sets() for page in read_pages(path) if page.get("html")]
    chosen = random.Random(0).sample(pages, min(count, len(pages)))
    return [{"id": str(number), "html": html} for number, html in enumerate(chosen)]


def jobs(pages, aligned, folder):
    """By name, the main job first. Those that align most of their pairs get only `aligned` pages."""
    some, queries = pages[:aligned], pages[-max(2, aligned // 4) :]

    yield "cluster", partial(pagekin.cluster, pages)
    yield "cluster by blend", partial(pagekin.cluster, pages, measure="blend")
    for measure, inputs, query in (("layout", pages, None), ("blend", some, queries)):
        yield f"snn by {measure}", partial(pagekin.cluster, inputs, measure=measure, algorithm="snn")
        yield f"neighbors by {measure}", partial(pagekin.neighbors, inputs, measure=measure)
        yield f"top 3 by {measure}", partial(pagekin.neighbors, inputs, measure=measure, top=3, query=query)
        yield f"matrix by {measure}", partial(pagekin.matrix, query or inputs, measure=measure)
        pagekin.cluster(inputs[::2], measure=measure, backend="cpu").save(saved := f"{folder}/{measure}")
        yield f"assign by {measure}", partial(pagekin.assign, saved, query or inputs)


def compare_rows(pages, aligned, devices=None, only=None):
    """For each job: its name, whether the tables differ, their rows, and each back end's seconds."""
    with tempfile.TemporaryDirectory() as folder:
        for name, job in jobs(pages, aligned, folder):
            if only and name not in only:
                continue
            tables, seconds = [], {}
            for backend, options in (("cpu", {}), ("cuda", {"devices": devices})):
                started = time.perf_counter()
                result = job(backend=backend, **options)
                seconds[f"{backend}_seconds"] = time.perf_counter() - started
                tables.append(getattr(result, "pages", result))
            yield name, not tables[0].equals(tables[1]), len(tables[0]), seconds
