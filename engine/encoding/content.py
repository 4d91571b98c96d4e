"""What the compression distance reads: a page's markup, or the text that a reader sees."""

from collections.abc import Collection

import numpy as np
from lxml import etree

from pagekin.engine.encoding.dom import CutShortError, parse
from pagekin.engine.pages.batch import OK, PageBatch
from pagekin.engine.pages.features import Feature, Ragged
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import offsets_of

_UNSEEN = ("title", "script", "style", "template", "noscript", "noframes", "noembed", "iframe", "datalist")
# These sit inside a line, so they do not part words. Every other element does.
_INLINE = (
    *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins"),
    *("kbd", "mark", "nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time"),
    *("tt", "u", "var", "wbr"),
)
_MAYBE_HIDDEN = etree.XPath("//@hidden | //@style", smart_strings=True)


def visible_text(markup: bytes) -> bytes:
    """The text of UTF-8 markup, with each run of white space as one space. Raises `CutShortError`."""
    root = parse(markup)
    for value in _MAYBE_HIDDEN(root):
        element = value.getparent()
        hidden = value.attrname == "hidden" or "display:none" in value.replace(" ", "").lower()
        if hidden and element.tag not in ("html", "body"):  # Those two are hidden only until a script runs.
            element.tag = _UNSEEN[0]
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    etree.strip_tags(root, *_INLINE)
    return " ".join(" ".join(root.itertext()).split()).encode()


def encode(batch: PageBatch, names: Collection[str], options: Options) -> dict[str, Feature]:
    statuses = batch.rows.statuses
    texts = [b""] * len(statuses)
    for page, status in enumerate(statuses):
        if status == OK and "text" in names:
            try:
                texts[page] = visible_text(batch.markup(page))
            except CutShortError as error:
                statuses[page] = str(error)
    features: dict[str, Feature] = {"text": ragged_of(texts)} if "text" in names else {}
    if "html" in names:
        features["html"] = ragged_of([batch.markup(i) if s == OK else b"" for i, s in enumerate(statuses)])
    return features


def ragged_of(contents: list[bytes]) -> Ragged:
    lengths = np.fromiter(map(len, contents), np.int64, len(contents))
    return Ragged(offsets_of(lengths), np.frombuffer(b"".join(contents), np.uint8))
