"""A page's title, author, date, language and canonical URL."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.document.declared import meta
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.affixes import shared_end
from pagekin.kernels.arrays import Bools


class Metadata(NamedTuple):
    title: str
    author: str
    date: str
    language: str
    canonical_url: str


def page_title(document: Document) -> str:
    for node in np.flatnonzero(document.nodes["tag"][:-1] == TAG["title"])[:1].tolist():
        if document.nodes["end"].item(node) > node + 1:
            return " ".join(document.decoded(*document.nodes.item(node + 1)[:2]).split())
    return ""


def read_metadata(document: Document, kept: Bools, slots: dict[str, Any] | None = None) -> Metadata:
    given = meta(document)
    title = given.get("og:title") or page_title(document).removesuffix((slots or {}).get("ending", ""))
    date, language = given.get("article:published_time", "")[:10], document.attributes_of(0).get("lang", "")
    return Metadata(title, given.get("author", ""), date, language, "")


def learn_slots(documents: Sequence[Document], kepts: Sequence[Bools]) -> dict[str, Any]:
    titles = sorted({page_title(document) for document in documents})
    ending = shared_end(titles) if len(titles) > 1 else ""
    return {"ending": ending} if ending.startswith((" - ", " | ")) else {}
