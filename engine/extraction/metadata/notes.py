"""Telling that one page is an error, a redirect, a challenge, a shell, a login or a cart."""

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata.reading import page_title
from pagekin.engine.templates.notes import LITTLE_TEXT, note_by_signs, purpose_by_title
from pagekin.kernels.arrays import Bools


def note_of(document: Document, kept: Bools, http_status: int | None = None) -> str:
    title = page_title(document)
    note = note_by_signs(0, title, "", (http_status or 0) >= 400)
    if note or document.blocks["letters"][kept].sum() >= LITTLE_TEXT:
        return note
    return purpose_by_title(title).replace("editor", "")
