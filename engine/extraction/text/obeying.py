"""Following the selectors of a text rule that a person wrote, or that release 2.0.0 saved.

They select what they do in lxml. Those elements are then parsed on their own, for the one writer.
"""

import numpy as np

from pagekin.engine.document.links import base_of
from pagekin.engine.document.selectors.queries import Element, elements, lxml_root, markup_of
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style, one_line, write
from pagekin.engine.extraction.rules import TextRule


def obeyed_text(document: Document, rule: TextRule, style: Style) -> str:
    """All the elements of the first of `content` that gives text, less `drop`. Empty if none does."""
    root = lxml_root(document)
    dropped = _dropped(root, rule)
    for selector in rule.content:
        if found := elements(selector, root):
            chosen = set(found)
            outermost = [each for each in found if chosen.isdisjoint(each.iterancestors())]
            part = _parsed_alone(document, outermost, dropped)
            if (text := write(part, np.array([[part.body, len(part.nodes)]], np.int32), style)).strip():
                return text
    return ""


def obeyed_title(document: Document, rule: TextRule) -> str:
    """The first match of `title`; failing that, `<title>` less the affixes. Empty if the rule has neither."""
    if rule.title and (found := elements(rule.title, root := lxml_root(document))):
        part = _parsed_alone(document, found[:1], _dropped(root, rule) if len(found[0]) else set())
        if title := one_line(part, part.body):
            return title
    titles = np.flatnonzero(document.nodes["tag"] == TAG["title"]).tolist()
    if not titles or not (rule.title_prefix or rule.title_suffix):
        return ""
    texts = document.nodes[titles[0] + 1 : document.nodes["end"].item(titles[0])].tolist()
    declared = " ".join("".join(document.decoded(start, stop) for start, stop, *_ in texts).split())
    return declared.removeprefix(rule.title_prefix).removesuffix(rule.title_suffix)


def _dropped(root: Element, rule: TextRule) -> set[Element]:
    return {each for selector in rule.drop for each in elements(selector, root)}


def _parsed_alone(document: Document, found: list[Element], dropped: set[Element]) -> Document:
    """Each is a paragraph at least, and a row keeps its cells."""
    parts, holders = [], {holder for each in dropped for holder in each.iterancestors()}
    for each in found:
        wrapper = b"table" if each.tag in ("tr", "tbody", "thead", "tfoot") else b"section"
        parts.append(
            b"<%s>%s</%s>" % (wrapper, markup_of(each, dropped if each in holders else set()), wrapper)
        )
    return Document(b"<body>" + b"".join(parts), base_of(document) or None)
