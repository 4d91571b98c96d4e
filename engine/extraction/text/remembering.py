"""The choices that were made for a template's sample, so that its pages are not scored twice."""

from collections.abc import Mapping

import numpy as np
from isal.isal_zlib import crc32

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.text.scoring import Choice


def page_key(document: Document) -> int:
    return len(document.markup) << 32 | int(crc32(document.markup))


def as_bits(choice: Choice) -> bytes:
    return bytes([choice.is_weighed]) + np.packbits(choice.kept).tobytes()


def recalled(document: Document, choices: Mapping[int, bytes]) -> Choice | None:
    if not choices or (bits := choices.get(page_key(document))) is None:
        return None
    kept = np.unpackbits(np.frombuffer(bits, np.uint8, offset=1), count=len(document.blocks)).view(np.bool_)
    return Choice(kept, int(document.blocks["letters"] @ kept), bool(bits[0]))
