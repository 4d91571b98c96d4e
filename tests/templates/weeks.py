"""The example crawl as two weeks, and ways to alter the second."""

import re

import pagekin
from tests.templates.crawls import example_pages

PAGES = [page for page in example_pages() if page["label"] not in ("shop-checkout", "blog-not_found")]
BY_LABEL = sorted(PAGES, key=lambda page: page["label"])
FIRST, SECOND = BY_LABEL[::2], BY_LABEL[1::2]


def of(label, pages=PAGES):
    return [page for page in pages if page["label"] == label]


def without(label, pages):
    return [page for page in pages if page["label"] != label]


def edited(pages, label, pattern, replacement):
    return [
        p | {"html": re.sub(pattern, replacement, p["html"])} if p["label"] == label else p for p in pages
    ]


def save(folder, pages, **options):
    """The id of each label's template."""
    result = pagekin.cluster(pages, backend="cpu", **options)
    result.save(folder)
    return {page["label"]: int(cluster) for page, cluster in zip(pages, result.labels, strict=True)}


def clusters(folder, pages):
    return pagekin.assign(folder, pages, backend="cpu").cluster.tolist()


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
