"""Which of a page's blocks are its main text."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.scorer.choosing import choose, find_spans
from pagekin.engine.extraction.scorer.evidence import Evidence, Scored
from pagekin.engine.extraction.scorer.model import shipped_model
from pagekin.kernels.arrays import Array, Bools, Int32s

# Other pages cannot take nearly all of what a page plainly shows: it may be unlike them, or a copy of one.
PLAIN_LOGIT, LEAST_PLAIN_SHARE, LEAST_PLAIN_LETTERS = 3.0, 0.25, 200


class Choice(NamedTuple):
    kept: Bools  # For each block.
    letters: int  # Of those that are kept.
    is_weighed: bool = False  # Whether the template's other pages had a say.


def main_blocks(document: Document, evidence: Evidence | None = None) -> Choice:
    return choice_of(document, shipped_model().score(document), evidence)


def choice_of(document: Document, page: Scored | None, evidence: Evidence | None) -> Choice:
    if page is None:
        return Choice(np.zeros(0, np.bool_), 0)
    if evidence and (logits := shipped_model().weighed(page, evidence)) is not None:
        kept, letters = _chosen(document, page, logits)
        plain = page.blocks["letters"] * (page.logits > PLAIN_LOGIT)
        at_stake = plain.sum()
        if letters and (at_stake < LEAST_PLAIN_LETTERS or plain @ kept >= LEAST_PLAIN_SHARE * at_stake):
            return Choice(kept, letters, True)
    return Choice(*_chosen(document, page, page.logits))


def _chosen(document: Document, page: Scored, logits: Array) -> tuple[Bools, int]:
    kept = np.empty(len(logits), np.bool_)
    return kept, choose(document.nodes, page.blocks, page.layout.units, logits, np.empty_like(logits), kept)


def spans_of(document: Document, kept: Bools) -> Int32s:
    """The ranges of nodes that the writers take."""
    spans = np.empty((len(kept) // 2 + 1, 2), np.int32)
    return spans[: find_spans(document.nodes, document.blocks, kept, spans)]
