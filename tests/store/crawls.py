"""Small crawls, and a corpus as plain values that do not depend on how it was divided."""

import json

import numpy as np

from pagekin.engine.pages.features import Tokens
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from tests.made_pages import as_html, families

USUAL = ("tags", "classes", "layout")


def records(seed, count):
    return [
        {
            "id": f"{seed}-{i}",
            "url": f"https://site{i % 3}.test/{seed}/{i}",
            "kind": i % 4,
            "html": as_html(*page).replace("</body>", f"text {i}</body>"),
        }
        for i, page in enumerate(zip(*families(seed, count), strict=True))
    ]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_crawl(folder):
    """Records, loose pages, an asset and a bad line."""
    folder.mkdir()
    for seed in range(3):
        write_lines(folder / f"part-{seed}.jsonl", records(seed, 30))
    for row in records(9, 12):
        (folder / f"page-{row['id']}.html").write_text(row["html"])
    (folder / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    with open(folder / "part-1.jsonl", "a") as file:
        file.write("{not json\n")
    return folder


def values_of(corpus):
    def plain(feature):
        if isinstance(feature, np.ndarray):
            return feature.tolist()
        if isinstance(feature, Tokens):
            return [(feature.names(i), feature.hashes[feature.row(i)].tolist()) for i in range(len(corpus))]
        return [feature.row(i).tolist() for i in range(len(corpus))]

    rows = {name: getattr(corpus.rows, name) for name in ("ids", "urls", "statuses", "fields", "skipped")}
    return {**rows, **{name: plain(feature) for name, feature in corpus.features.items()}}


def loaded(inputs, features=USUAL, **options):
    return values_of(load_corpus(inputs, features, Options(**options)))
