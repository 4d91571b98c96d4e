"""The main text with its structure, as a small tree that holds nothing that could run; and that as HTML."""

import html
import re
from dataclasses import dataclass, field
from urllib.parse import urljoin

from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.tags import BREAKS, NAMES, TEXT, TRAITS, UNSEEN
from pagekin.kernels.arrays import Bools, Int64s

DEEPEST = 60  # Deeper elements give only their text.
_SAME = """a b blockquote br caption code dd del dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i li ol p pre
    strong sub sup table tbody td tfoot th thead tr ul"""
_KEPT = {name: name for name in _SAME.split()} | {
    **dict.fromkeys(("kbd", "samp", "tt"), "code"),
    **dict.fromkeys(("listing", "plaintext", "xmp"), "pre"),
    **dict.fromkeys(("dir", "menu"), "ul"),
    **dict.fromkeys(("s", "strike"), "del"),
}
# By tag. Any other element that starts a line becomes a `div`, and the rest give only what they hold.
_NAMES = [
    _KEPT.get(name, "div" if traits & BREAKS else "") for name, traits in zip(NAMES, TRAITS, strict=True)
]
_IS_UNSEEN = (TRAITS & UNSEEN != 0).tolist()
_NUMBERS = {"td": ("colspan", "rowspan"), "th": ("colspan", "rowspan"), "ol": ("start",)}
_MAY_BE_EMPTY = ("br", "hr", "td", "th")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_SAFE_ADDRESS = re.compile(r"(?:https?|ftp|mailto):|[^:/?#]*(?:[/?#]|$)", re.IGNORECASE)
_LANGUAGE = re.compile(r"\blang(?:uage)?-([\w+#-]+)", re.ASCII)
SPACES = re.compile(r"[ \t\r\n]+")


@dataclass(slots=True)
class Element:
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: "list[Element | str]" = field(default_factory=list)


def outline(forest: Forest, elements: Int64s, dropped: Bools, url: str | None) -> Element:
    """The elements, without the nodes that are `dropped`, as the children of one that has no name."""
    top = Element("")
    for root in elements.tolist():
        stop = forest.nodes["end"].item(root)
        rows, left_out = forest.nodes[root:stop].tolist(), dropped[root:stop].tolist()
        whole = Element("div")
        opened, node = [(whole, stop)], root
        while node < stop:
            _, start, last, _, end, tag, _ = rows[node - root]
            while opened[-1][1] <= node:
                opened.pop()
            if node > root and (left_out[node - root] or _IS_UNSEEN[tag]):
                node = end
                continue
            children, name = opened[-1][0].children, _NAMES[tag]
            if tag == TEXT:
                text = html.unescape(forest.markup[start:last].decode(errors="replace"))
                children.append(_CONTROLS.sub(" ", text.replace("\r\n", "\n")))
            elif name and len(opened) > DEEPEST:
                children.append(" ")
            elif name and (node > root or name not in ("td", "th", "li", "dd", "dt", "caption")):
                element = Element(name, _attributes(forest, node, name, url))
                if name != "a" or element.attributes:
                    children.append(element)
                    opened.append((element, end))
            node += 1
        if _prune(whole):
            top.children.append(_unwrapped(whole))
    return top


def _attributes(forest: Forest, node: int, name: str, url: str | None) -> dict[str, str]:
    if name == "a":
        address = re.sub(r"[\x00-\x1f\x7f]", "", forest.attributes(node).get("href", "")).strip()
        try:
            address = urljoin(url, address) if url and address else address
        except ValueError:
            return {}
        return {"href": address} if address and _SAFE_ADDRESS.match(address) else {}
    if name in ("pre", "code") and b"lang" in forest.source(node):
        language = _LANGUAGE.search(forest.attributes(node).get("class", ""))
        return {"class": f"language-{language[1]}"} if language else {}
    given = forest.attributes(node) if name in _NUMBERS else {}
    return {
        key: given[key] for key in _NUMBERS.get(name, ()) if re.fullmatch("[0-9]{1,3}", given.get(key, ""))
    }


def _prune(element: Element) -> bool:
    """Removes the elements that hold no text. False if that leaves this one with none."""
    kept: list[Element | str] = []
    has_text = False
    for child in element.children:
        filled = bool(child.strip()) if isinstance(child, str) else _prune(child)
        has_text |= filled
        if isinstance(child, str) or filled or child.name in _MAY_BE_EMPTY:
            kept.append(child if isinstance(child, str) else _unwrapped(child))
        elif child.children:
            kept += child.children if child.name in ("div", "code") else [" "]
    element.children = kept
    return has_text


def _unwrapped(element: Element) -> Element:
    inner = [child for child in element.children if not isinstance(child, str) or child.strip()]
    only = inner[0] if len(inner) == 1 else None
    is_wrapper = (
        element.name == "div" and isinstance(only, Element) and only.name in ("div", "pre", "table", "p")
    )
    return only if is_wrapper and isinstance(only, Element) else element


def as_html(element: Element | str, verbatim: bool = False) -> str:
    if isinstance(element, str):
        return html.escape(element if verbatim else SPACES.sub(" ", element), quote=False)
    inner = "".join([as_html(child, verbatim or element.name == "pre") for child in element.children])
    if not element.name:
        return inner
    attributes = "".join(f' {key}="{html.escape(value)}"' for key, value in element.attributes.items())
    ending = "" if element.name in ("br", "hr") else f"{inner}</{element.name}>"
    return f"<{element.name}{attributes}>{ending}"
