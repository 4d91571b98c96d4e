"""Telling that one page is an error, a redirect, a challenge, a shell, a login or a cart."""

import re

from pagekin.engine.document.nodes import UNSEEN, attribute_of
from pagekin.engine.document.tags import TAG, keys_of
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import one_line
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, lower_word, word_at, word_of
from pagekin.engine.encoding.scanner.thin_pages import THIN_LETTERS, signs_of_thin
from pagekin.engine.extraction.metadata.reading import page_title
from pagekin.engine.pages.batch import is_error
from pagekin.engine.pages.signs import THIN
from pagekin.engine.templates.notes import LITTLE_TEXT, note_by_signs, purpose_by_title
from pagekin.kernels.arrays import Array, Bools, Bytes
from pagekin.kernels.compiling import brief_kernel

AMPLE_TEXT = 2 * LITTLE_TEXT  # Letters. A page with so much main text has content, whatever its title says.
FEW_NODES, FEW_WORDS = 200, 40  # The second is in letters: "Loading, please wait".
AROUND_FORM, LINES_READ = 150, 3
_INPUT, _FORM, _H1 = TAG["input"], TAG["form"], TAG["h1"]
(_TYPE,) = keys_of("type")
_PASSWORD = word_of(b"password")
_NAMES = re.compile(rb"""\s(?:class|id)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
_APPLICATION = (  # Apart, as a search is quick only for a pattern that starts with a fixed text.
    re.compile(rb"""id=["']?(?:__next|__nuxt|___gatsby|root|app|react-root)["'\s>]"""),
    re.compile(rb"<app-root"),
    re.compile(rb"ng-(?<=\sng-)(?:app|view)"),
)
_WAITING = re.compile(r"\W*(?:loading|please wait|laden|lädt|chargement|cargando|загрузка|加载中)\b", re.I)
_EMPTY_CART = re.compile(
    r"""(?:cart|basket|bag)\ is\ (?:currently\ )?empty|no\ (?:items|products)\ in\ \w+\ (?:\w+\ )?cart
    |warenkorb\ ist\ (?:\w+\ )?leer|panier\ est\ (?:\w+\ )?vide|(?:carrito|cesta)\ está\ vací
    |корзина\ пуста""",
    re.IGNORECASE | re.VERBOSE,
)


def note_of(document: Document, kept: Bools, http_status: int | None = None) -> str:
    """`error`, `redirect`, `challenge`, `shell`, `login`, `cart` or nothing. `kept` marks the main text."""
    own, linked, shown, password, heading = _measure(
        document.page, document.nodes, document.attributes, document.blocks, kept
    )
    failed = is_error(http_status)
    if own + linked // 2 >= AMPLE_TEXT and not failed:
        return ""
    signs, parts, title = 0, "", page_title(document)
    if shown <= THIN_LETTERS and len(document.nodes) <= FEW_NODES and (signs := _signs(document.page)) & THIN:
        parts = b" ".join(_NAMES.findall(document.markup)).decode(errors="replace")
    if (note := note_by_signs(signs, title, parts, failed)) or own >= LITTLE_TEXT:
        return note
    headings = [one_line(document, heading)] if heading and linked < LITTLE_TEXT else []
    if any(note_by_signs(0, each, "", False) == "error" for each in headings):
        return "error"
    purpose = purpose_by_title(title)
    if purpose in ("login", "cart"):
        return purpose
    # A box that opens over any page may have a heading too.
    purposes = set(map(purpose_by_title, headings)) if linked < AROUND_FORM and own else set()
    if "cart" in purposes or ("login" in purposes and password):
        return "cart" if "cart" in purposes else "login"
    if password and linked < AROUND_FORM and _is_main(document, kept, password):
        return "login"
    if linked >= AROUND_FORM or own >= AROUND_FORM:
        return ""
    text = " ".join(
        one_line(document, node) for node in document.blocks["element"][kept][:LINES_READ].tolist()
    )
    if _EMPTY_CART.search(text[:LITTLE_TEXT]):
        return "cart"
    return "shell" if own <= FEW_WORDS and _is_shell(document, text, shown) else ""


def _is_main(document: Document, kept: Bools, password: int) -> bool:
    """Whether the form of a password field is what the page is for, and not a box that all pages have."""
    tags, blocks = document.nodes["tag"], document.blocks
    form = next((node for node in document.lineage(password) if tags.item(node) == _FORM), password)
    inside = (blocks["first"] > form) & (blocks["first"] < document.nodes["end"].item(form))
    others = kept & ~inside
    if blocks["letters"][inside].sum() > AMPLE_TEXT:  # Some sites put a whole page in one form.
        return False
    if (kept & inside).any():
        return bool(blocks["letters"][others].sum() <= max(AROUND_FORM, blocks["letters"][inside].sum()))
    return bool(blocks["letters"][~inside].sum() < AROUND_FORM)


def _is_shell(document: Document, text: str, shown: int) -> bool:
    """An application's frame may have a menu, around nothing but a word of waiting."""
    if shown > LITTLE_TEXT or not any(sign.search(document.markup) for sign in _APPLICATION):
        return False
    elements = document.blocks["element"][document.blocks["letters"] <= FEW_WORDS].tolist()
    is_waiting = any(_WAITING.match(one_line(document, node)) for node in elements)
    return is_waiting or not (text or (document.nodes["tag"] == _H1).any())


@brief_kernel
def _measure(
    page: Bytes, nodes: Array, attributes: Array, blocks: Array, kept: Bools
) -> tuple[int, int, int, int, int]:
    """The main text's letters outside links and in them, and all letters.

    Then, if it has little, the last password field and the last `h1` up to its end, or 0.
    """
    own = linked = shown = password = heading = end = ORIGIN
    for number in range(len(blocks)):
        shown += blocks[number]["letters"]
        if kept[number]:
            own += blocks[number]["letters"] - blocks[number]["linked"]
            linked += blocks[number]["linked"]
            end = blocks[number]["stop"] + ORIGIN
    for node in range(len(nodes) if own < LITTLE_TEXT else 0):
        if nodes[node]["flags"] & UNSEEN:
            continue
        if nodes[node]["tag"] == _H1 and (node < end or not heading):
            heading = node
        elif nodes[node]["tag"] == _INPUT:
            start, stop = attribute_of(nodes[node], attributes, _TYPE)
            password = node if lower_word(word_at(page, start, stop)) == _PASSWORD else password
    return own, linked, shown, password, heading


@brief_kernel
def _signs(page: Bytes) -> int:
    return signs_of_thin(page)
