"""One page's main text and metadata."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.document.declared import declared_body
from pagekin.engine.document.links import base_of
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style, write
from pagekin.engine.extraction.metadata.notes import note_of
from pagekin.engine.extraction.metadata.reading import read_metadata
from pagekin.engine.extraction.rules import TextRule
from pagekin.engine.extraction.tables import NO_TEXT
from pagekin.engine.extraction.text.knowledge import NOTHING_KNOWN, Knowledge
from pagekin.engine.extraction.text.posts import find_posts
from pagekin.engine.extraction.text.remembering import recalled
from pagekin.engine.extraction.text.scoring import Choice, main_blocks, spans_of
from pagekin.engine.extraction.threads.preloaded import MOST_SHOWN, preloaded_posts
from pagekin.engine.pages.batch import OK

BY_TEMPLATE, BY_PAGE, DECLARED = "template", "page", "declared"  # The methods.
# A declared body has lost its structure, so it is taken only if it is this many times as long.
DECLARED_GAIN = 1.5


class PageText(NamedTuple):
    """The columns of main text, in order."""

    title: str = ""
    text: str = ""
    method: str = ""
    status: str = OK
    author: str = ""
    date: str = ""
    language: str = ""
    canonical_url: str = ""
    note: str = ""


def read_page(
    document: Document,
    style: Style,
    rule: TextRule | None = None,
    known: Knowledge = NOTHING_KNOWN,
    http_status: int | None = None,
) -> PageText:
    """`rule` is one to obey. Where it gives no text, the scorer does."""
    is_obeyed = rule is not None and rule.is_obeyed
    choice = recalled(document, known.choices) or main_blocks(document, None if is_obeyed else known.evidence)
    facts = read_metadata(document, choice.kept, known.slots)
    title = facts.title
    note, text, method = note_of(document, choice.kept, http_status), "", BY_TEMPLATE
    if rule:
        from pagekin.engine.extraction.text.obeying import obeyed_text, obeyed_title

        title = obeyed_title(document, rule) or title
        text = obeyed_text(document, rule, style) if is_obeyed else ""
    if not text and (text := _declared_text(document, choice, style)):
        method = DECLARED
    elif not text and choice.letters and note != "shell":
        text, method = _chosen_text(document, choice, style), BY_TEMPLATE if choice.is_weighed else BY_PAGE
    return PageText(title, text, method if text else "", OK if text else NO_TEXT, *facts[1:], note)


def _chosen_text(document: Document, choice: Choice, style: Style) -> str:
    spans = spans_of(document, choice.kept)
    if style.format == "text":
        return write(document, spans, style)
    if style.images:
        from pagekin.engine.extraction.text.figures import with_figures

        spans = with_figures(document, choice.kept, spans)
    return write(document, spans, style, find_posts(document, choice.kept))


def _declared_text(document: Document, choice: Choice, style: Style) -> str:
    """The body in the page's JSON-LD, or its preloaded posts, if the markup has little or none of it."""
    if (markup := declared_body(document, int(DECLARED_GAIN * choice.letters))) is not None:
        body, posts = Document(markup, base_of(document) or None), list[tuple[int, str, str]]()
    elif choice.letters < MOST_SHOWN and (thread := preloaded_posts(document)):
        body, posts = thread
    else:
        return ""
    if body.blocks["letters"].sum() <= DECLARED_GAIN * choice.letters:
        return ""
    return write(body, np.array([[body.body, len(body.nodes)]], np.int32), style, posts * (len(posts) > 1))
