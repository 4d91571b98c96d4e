"""The texts that stand for nodes, but are not in the page as they are: addresses, languages and formulas."""

import re
from typing import NamedTuple

import numpy as np

from pagekin.engine.document.links import absolute, base_of, image_address
from pagekin.engine.document.nodes import FORMULA
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing import addresses
from pagekin.engine.document.writing.formulas import read_formula
from pagekin.engine.document.writing.images import are_within
from pagekin.engine.document.writing.marks import IS_DISPLAYED, IS_TEX
from pagekin.kernels.arrays import Array, Bytes

# A long base would else make a page of short links many times its size. Links past this room are only text.
ROOM_FOR_A_BYTE, LEAST_ROOM = 4, 1 << 16
_SAFE = re.compile(r"(?:https?|ftp|mailto):|[^:/?#]*(?:[/?#]|$)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_TOO_SMALL = ("0", "1", "0px", "1px")  # Such an image only counts visits.
_A_FORMULA = 0x40  # Makes the byte of its kind a printable one.


class Inserts(NamedTuple):
    lines: Bytes
    places: Array  # By node, where its line starts, or 0. It is empty if there are no lines.


NO_INSERTS = Inserts(np.frombuffer(b"", np.uint8), np.zeros(0, np.int32))


def formulas_in(document: Document, first: int, stop: int) -> Array:
    return np.flatnonzero(document.nodes["flags"][first:stop] & FORMULA) + first


def find_inserts(
    document: Document, spans: Array, is_marked: bool, with_links: bool, images: list[int]
) -> Inserts:
    added: dict[int, str] = {}
    if document.formula_count:
        formulas = formulas_in(document, spans.item(0), spans.item(-1))
        for node in formulas[are_within(spans, formulas)].tolist():
            text, is_tex, is_displayed = read_formula(document, node)
            if text:
                added[node] = chr(_A_FORMULA | IS_TEX * is_tex | IS_DISPLAYED * is_displayed) + text
    for node in images:
        given = document.attributes_of(node)
        if given.get("width") not in _TOO_SMALL and (address := _safe(image_address(document, node))):
            added[node] = f"{address}\n{tidy(given.get('alt', ''))}"
    if not is_marked and not added:
        return NO_INSERTS
    places, lines = np.zeros(len(document.nodes), np.int32), np.zeros(1, np.uint8)
    if is_marked:
        lines = _addresses(document, spans, with_links, places, added)
    if added:
        encoded = [f"{line}\n".encode(errors="replace") for line in added.values()]
        places[list(added)] = np.cumsum([len(lines), *map(len, encoded[:-1])])
        lines = np.concatenate([lines, np.frombuffer(b"".join(encoded), np.uint8)])
    lines.setflags(write=False)  # As a page is, or the steps that read both would compile twice.
    return Inserts(lines, places)


def tidy(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def _addresses(
    document: Document, spans: Array, with_links: bool, places: Array, added: dict[int, str]
) -> Bytes:
    base = base_of(document).encode() if with_links else b""
    room = ROOM_FOR_A_BYTE * len(document.markup) + len(base) + LEAST_ROOM
    lines = np.empty(min(room, 1 << 30), np.uint8)
    pens = addresses.new_pen(base, lines)
    arrays = document.page, document.nodes, document.attributes
    if addresses.find_addresses(*arrays, spans, with_links, pens, lines, places):
        for node in (places == addresses.UNRESOLVED).nonzero()[0].tolist():
            places[node] = 0
            given = document.attributes_of(node)["href"]
            if room > 0 and given.strip() and (address := _safe(absolute(document, given))):
                added[node], room = address, room - len(address)
    return lines[: pens.item(0)[0]]


def _safe(address: str) -> str:
    address = _CONTROL.sub("", address).strip()
    return address if _SAFE.match(address) else ""
