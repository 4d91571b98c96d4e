"""Which of a page's blocks are its main text."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.scorer.choosing import choose, find_spans
from pagekin.engine.extraction.scorer.evidence import LEAST_OWN_BLOCKS, LEAST_TEXT, Evidence, Scored
from pagekin.engine.extraction.scorer.measures import HOLDS_TITLE
from pagekin.engine.extraction.scorer.model import shipped_model
from pagekin.kernels.arrays import Array, Bools, Int32s

# Other pages cannot take nearly all of what a page plainly shows: it may be unlike them, or a copy of one.
PLAIN_LOGIT, LEAST_PLAIN_SHARE, LEAST_PLAIN_LETTERS = 3.0, 0.25, 200
MOST_IN_A_NOTICE = 3  # Blocks. A page of so few, with no link, has no frame to leave out.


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
        if letters < LEAST_TEXT or page.logits.max() < 0:
            kept = _with_own_blocks(page, evidence, kept)
            letters = int(page.blocks["letters"] @ kept)
        plain = page.blocks["letters"] * (page.logits > PLAIN_LOGIT)
        at_stake = plain.sum()
        if letters and (at_stake < LEAST_PLAIN_LETTERS or plain @ kept >= LEAST_PLAIN_SHARE * at_stake):
            return Choice(kept, letters, True)
    kept, letters = _chosen(document, page, page.logits)
    if not letters and len(kept) <= MOST_IN_A_NOTICE and not page.blocks["linked"].any():
        return Choice(~kept, int(page.blocks["letters"].sum()))
    return Choice(kept, letters)


def _chosen(document: Document, page: Scored, logits: Array) -> tuple[Bools, int]:
    kept = np.empty(len(logits), np.bool_)
    return kept, choose(document.nodes, page.blocks, page.layout.units, logits, np.empty_like(logits), kept)


def _with_own_blocks(page: Scored, evidence: Evidence, kept: Bools) -> Bools:
    """An index may have only links, and a line that all its pages have. What is its own is its text."""
    is_title = page.layout.inputs[: len(page.blocks), HOLDS_TITLE] > 0
    frame = evidence.texts[evidence.repeats > evidence.pages // 2]  # A few indexes may list the same item.
    is_own: Bools = ~np.isin(page.blocks["key"] >> 32, frame) & ~is_title
    has_text = (is_own & kept & (page.logits > 0)).any()
    return kept if has_text or np.count_nonzero(is_own) < LEAST_OWN_BLOCKS else kept | is_own


def spans_of(document: Document, kept: Bools) -> Int32s:
    """The ranges of nodes that the writers take."""
    spans = np.empty((len(kept) // 2 + 1, 2), np.int32)
    return spans[: find_spans(document.nodes, document.blocks, kept, spans)]
