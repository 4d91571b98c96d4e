"""Small crawls for the tests of templates and of the report."""

import json
import re
import tempfile
from pathlib import Path

import pagekin
from tests.made_pages import as_html, families

EXAMPLES = Path(__file__).parents[2] / "examples"
_scratch = tempfile.TemporaryDirectory(prefix="pagekin-tests-")
# The example crawl without the forum's heavy frame, so that every measure finds its seven templates.
CRAWL = Path(_scratch.name, "crawl.jsonl")
CRAWL.write_text(re.sub(r'<div class=\\"directory\\">.*?\\n', "", (EXAMPLES / "crawl.jsonl").read_text()))


def example_pages():
    return [json.loads(line) for line in CRAWL.read_text().splitlines()]


def write_crawl(path, pages):
    """Each page is a record, or just its markup."""
    records = ({"html": page} if isinstance(page, str) else page for page in pages)
    path.write_text(
        "".join(json.dumps({"id": f"p{row}", **record}) + "\n" for row, record in enumerate(records))
    )
    return path


def with_classes(*names):
    return as_html([1], names)


def cluster(inputs, **options):
    return pagekin.cluster(inputs, backend="cpu", **options)


def cluster_families(folder, seed, count=150, **options):
    """The result, and each page's sequence and set."""
    sequences, sets = families(seed, count)
    return (
        cluster(write_crawl(folder / "old.jsonl", map(as_html, sequences, sets)), **options),
        sequences,
        sets,
    )
