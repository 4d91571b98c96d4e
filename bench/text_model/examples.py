"""Labelled pages, and the variations of them that the network is shown."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bench.text_model.answers import SOURCES, Answered, answered, unanswered, words_of
from bench.text_model.labels import UNKNOWN, label_blocks
from pagekin.engine.document.nodes import HEAD
from pagekin.engine.document.tags import OTHER, TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style, write
from pagekin.engine.extraction.scorer.layout import Layout, layout_of
from pagekin.engine.extraction.scorer.menus import joined_blocks
from pagekin.engine.extraction.scorer.outline import NAME, WORD

TEMPLATE_STRIDE = 4
_OLD_TAGS = np.arange(len(TAG), dtype=np.int16)
_OLD_TAGS[[TAG[name] for name in ("article", "aside", "footer", "header", "main", "nav", "section")]] = TAG[
    "div"
]


class Example(NamedTuple):
    source: str
    kind: str
    site: str
    document: Document
    blocks: np.ndarray  # As they are scored.
    layout: Layout
    labels: np.ndarray
    wanted_words: int  # In the answer.


class Chances(NamedTuple):
    """Of each change to a page, so that the network leans on nothing that another site may lack."""

    shorter: float = 0.25
    barer: float = 0.25
    emptied: float = 0.02
    older: float = 0.15
    headless: float = 0.1
    nameless: float = 0.15
    wordless: float = 0.3
    token_lost: float = 0.2


def block_words(document: Document, blocks: np.ndarray) -> list[list[str]]:
    spans = np.column_stack([blocks["first"], blocks["stop"]])
    return [words_of(write(document, spans[at : at + 1], Style())) for at in range(len(spans))]


def examples_of(pages: Iterable[Answered]) -> Iterator[Example]:
    for page in pages:
        document = Document(page.html.encode(errors="replace"), page.url)
        if len(document.blocks):
            blocks, _ = joined_blocks(document)
            layout, labels = layout_of(document, blocks), np.full(len(blocks), UNKNOWN)
            if page.source in SOURCES:
                labels = label_blocks(page, block_words(document, blocks), layout)
            yield Example(*page[:3], document, blocks, layout, labels, len(words_of(page.text)))


def labelled_examples() -> list[Example]:
    return [example for name in SOURCES for example in examples_of(answered(name))]


def unlabelled_examples() -> list[Example]:
    return list(examples_of(unanswered()))


def thinned(examples: list[Example]) -> list[Example]:
    """Without most of each template's pages, which are much alike."""
    seen, left = Counter[tuple[str, str]](), []
    for each in examples:
        seen[each.site, each.kind] += 1
        if each.source not in ("templates", "made") or seen[each.site, each.kind] % TEMPLATE_STRIDE == 1:
            left.append(each)
    return left


def _blocks_left(example: Example, chances: Chances, random: Any) -> np.ndarray:
    labels, left = example.labels, np.ones(len(example.labels), bool)
    content = np.flatnonzero(labels > 0.5)
    if not len(content) or example.source == "trafilatura-eval":  # Its content is known only in part.
        return left
    if random.random() < chances.emptied:
        left[max(0, content[0] - 4) : content[-1] + 1] = False
        left[content[-1] :] &= example.blocks["words"][content[-1] :] < 20
    elif random.random() < chances.shorter:
        words = np.cumsum(example.blocks["words"][content])
        last = content[np.searchsorted(words, min(words[-1], 30 * (words[-1] / 30) ** random.random()))]
        left[last + 1 : content[-1] + 1] = False
    if random.random() < chances.barer:
        units, sums = example.layout.units, np.append(0, np.cumsum(labels > 0.5))
        holds = sums[units["stop"]] > sums[units["first"]]
        lost = ~holds & holds[units["parent"]] & (random.random(len(units)) < 1.2 * random.random())
        for first, stop in units[["first", "stop"]][lost].tolist():
            left[first:stop] = False
    return left if left.any() else ~left


def varied(example: Example, chances: Chances, random: Any) -> tuple[Layout, np.ndarray, np.ndarray]:
    """A layout, and the words and the label of each of its blocks."""
    document, left = example.document, _blocks_left(example, chances, random)
    tags = document.nodes["tag"]
    own_tags, blocks = tags.copy(), example.blocks[left]
    if random.random() < chances.older:
        tags[:] = _OLD_TAGS[tags]
    if random.random() < chances.headless:
        tags[HEAD : document.body] = OTHER
    layout = layout_of(document, blocks)
    tags[:] = own_tags
    is_shown = np.ones(3, bool)
    is_shown[[NAME, WORD]] = random.random(2) > (chances.nameless, chances.wordless)
    tokens = layout.tokens[:, 1]
    is_lost = (random.random(4096) < chances.token_lost)[tokens >> 2 & 4095]
    return (
        layout._replace(tokens=layout.tokens[is_shown[tokens & 3] & ~is_lost]),
        blocks["words"],
        example.labels[left],
    )
