"""Runs the scanner on pages given as bytes or text."""

import numpy as np

from pagekin.engine.encoding.scanner.encode import FEATURES, encode
from pagekin.engine.pages.batch import OK, PageBatch, Rows
from pagekin.engine.settings.options import Options


def batch_of(pages):
    pages = [page.encode() if isinstance(page, str) else page for page in pages]
    offsets = np.cumsum([0, *map(len, pages)], dtype=np.int64)
    count = len(pages)
    rows = Rows([str(i) for i in range(count)], [None] * count, [OK] * count)
    data = np.frombuffer(b"".join(pages), np.uint8)
    return PageBatch(rows, data, offsets[:-1], offsets[1:], "test", list(range(count)))


def scan(pages, names=FEATURES, version=None):
    return encode(batch_of(pages), names, Options(layout_version=version))


def names_in(page, feature):
    return scan([page], [feature])[feature].names(0)
