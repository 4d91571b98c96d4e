import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style, write

FORMS = ("text", "markdown", "html")


def whole(document):
    return np.array([[0, len(document.nodes)]], np.int32)


def written(page, form="text", url=None, **options):
    document = Document(page if isinstance(page, bytes) else page.encode(), url)
    return write(document, whole(document), Style(form, **options))


def blocks_with(document, *words):
    """The spans of the blocks that hold any of the words."""
    starts, stops = document.nodes["start"], document.nodes["stop"]
    spans = [
        (first, stop)
        for first, stop in document.blocks[["first", "stop"]].tolist()
        if any(word.encode() in document.markup[starts[first] : stops[stop - 1]] for word in words)
    ]
    return np.array(spans, np.int32).reshape(-1, 2)
