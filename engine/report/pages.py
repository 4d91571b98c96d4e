"""The pages that the report lists."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.report.subject import Subject
from pagekin.engine.report.text import clipped
from pagekin.engine.templates.notes import note_of_page, title_of
from pagekin.kernels.arrays import Int32s

PAGES_AT_ONCE = 20_000  # The nearest templates are found for no more pages than may be listed.
TITLE_LENGTH = 100


def page_entry(corpus: Corpus, row: int) -> list[Any]:
    """Its URL and its id, which is empty where it is the URL."""
    url, name = corpus.rows.urls[row] or "", corpus.rows.ids[row]
    return [clipped(url), clipped(name) * (name != url)]


def unclustered_entries(subject: Subject, rows: Int32s) -> Iterator[list[Any]]:
    """Each page with its title and note, then its nearest template and score, unless that is 0."""
    corpus = subject.grouping.corpus
    for piece in np.split(rows, range(PAGES_AT_ONCE, len(rows), PAGES_AT_ONCE)):
        found, scores = subject.description.nearest_to(piece, 1)
        for row, nearest, score in zip(piece.tolist(), found.tolist(), scores.tolist(), strict=True):
            entry = [
                *page_entry(corpus, row),
                clipped(title_of(corpus, row), TITLE_LENGTH),
                note_of_page(corpus, row),
            ]
            yield [*entry, subject.ids[nearest[0]], round(score[0], 3)] if any(score) else entry
