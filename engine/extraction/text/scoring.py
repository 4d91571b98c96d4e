"""Which of a page's blocks are its main text."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.scorer.choosing import choose, find_spans
from pagekin.engine.extraction.scorer.evidence import LEAST_OWN_BLOCKS, LEAST_TEXT, Evidence, Scored, clues_of
from pagekin.engine.extraction.scorer.measures import HOLDS_TITLE
from pagekin.engine.extraction.scorer.model import shipped_model
from pagekin.engine.extraction.scorer.weighing import FAMILIARITY, REPEATS
from pagekin.kernels.arrays import Array, Bools, Int32s
from pagekin.kernels.compiling import brief_kernel

LEAST_FAMILIARITY = 0.3  # With less, a page is laid out unlike its template's sample.
# Other pages cannot take nearly all of what a page plainly shows: it may be unlike them, or a copy of one.
PLAIN_LOGIT, LEAST_PLAIN_SHARE, LEAST_PLAIN_LETTERS = 3.0, 0.25, 200
MOST_IN_A_NOTICE = 3  # Blocks. A page of so few, with no link, has no frame to leave out.
OVERRULED = -1


class Choice(NamedTuple):
    kept: Bools  # For each of the document's blocks.
    letters: int  # Of those that are kept.
    is_weighed: bool = False  # Whether the template's other pages had a say.


def main_blocks(document: Document, evidence: Evidence | None = None) -> Choice:
    return choice_of(document, shipped_model().score(document), evidence)


def choice_of(document: Document, page: Scored | None, evidence: Evidence | None) -> Choice:
    if page is None:
        return Choice(np.zeros(0, np.bool_), 0)
    if evidence and (clues := clues_of(page, evidence)).item(0, FAMILIARITY) >= LEAST_FAMILIARITY:
        kept, letters = _chosen(document, page, shipped_model().weighed(page, clues))
        letters = _review(page.blocks, page.sizes, page.layout.inputs, page.logits, clues, letters, kept)
        if letters != OVERRULED:
            return Choice(kept.repeat(page.sizes), letters, True)
    kept, letters = _chosen(document, page, page.logits)
    if not letters and len(document.blocks) <= MOST_IN_A_NOTICE and not page.blocks["linked"].any():
        kept, letters = ~kept, int(page.blocks["letters"].sum())
    return Choice(kept.repeat(page.sizes), letters)


def _chosen(document: Document, page: Scored, logits: Array) -> tuple[Bools, int]:
    kept = np.empty(len(logits), np.bool_)
    return kept, choose(document.nodes, page.blocks, page.layout.units, logits, np.empty_like(logits), kept)


@brief_kernel
def _review(
    blocks: Array, sizes: Int32s, inputs: Array, logits: Array, clues: Array, letters: int, kept: Bools
) -> int:
    """Mends a choice that a template's pages led to, and gives its letters, or else `OVERRULED`.

    `logits` are those of the page alone. An index may have only links, and a line that all its pages have.
    Its text is what most other pages lack, since a few indexes may list the same item.
    """
    own, has_text, has_any = 0, False, False
    for number in range(len(blocks)):
        is_own = (clues[number, REPEATS] < 0.5) & (inputs[number, HOLDS_TITLE] == 0)
        own += sizes[number] * is_own
        has_text |= is_own & kept[number] & (logits[number] > 0)
        has_any |= logits[number] >= 0
    is_index = (letters < LEAST_TEXT or not has_any) and not has_text and own >= LEAST_OWN_BLOCKS
    letters = plain = plain_kept = 0
    for number in range(len(blocks)):
        kept[number] |= is_index & (clues[number, REPEATS] < 0.5) & (inputs[number, HOLDS_TITLE] == 0)
        size, is_plain = blocks[number]["letters"], logits[number] > PLAIN_LOGIT
        letters, plain = letters + size * kept[number], plain + size * is_plain
        plain_kept += size * (is_plain & kept[number])
    is_fair = plain < LEAST_PLAIN_LETTERS or plain_kept >= LEAST_PLAIN_SHARE * plain
    return letters if letters and is_fair else OVERRULED


def spans_of(document: Document, kept: Bools) -> Int32s:
    """The ranges of nodes that the writers take."""
    spans = np.empty((len(kept) // 2 + 1, 2), np.int32)
    return spans[: find_spans(document.nodes, document.blocks, kept, spans)]
