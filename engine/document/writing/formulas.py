"""A formula as text: its TeX if the page has it, and else a readable form of its MathML or its drawing."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from pagekin.engine.document.tags import TAG, TEXT
from pagekin.engine.document.tree import Document

DEEPEST = 100  # Deeper parts give only their characters.
_TOKENS = ("mi", "mn", "mo", "ms", "mtext")
_LAYOUTS = (
    *(
        "math",
        "mrow",
        "texatom",
        "mstyle",
        "mpadded",
        "menclose",
        "merror",
        "maction",
        "semantics",
        "mfenced",
    ),
    *("mfrac", "msqrt", "mroot", "msup", "msub", "msubsup", "mover", "munder", "munderover", "mmultiscripts"),
    *("mtable", "mtr", "mlabeledtr", "mtd", "mspace", "none", "mprescripts"),
)
_UNSHOWN = (
    "annotation",
    "annotation-xml",
    "defs",
    "title",
    "style",
    "script",
    "mjx-assistive-mml",
)
_SIMPLE = re.compile(r"[-−]?(?:[\d.]+|[^\W\d]+)|[^\w\s]|\([^()]*\)")
_STYLED = re.compile("[\U0001d400-\U0001d7ff\u210e]+")  # Italic and bold letters, which read as plain ones.
_INVISIBLE = re.compile("[\u2061-\u2064\u200b\ue000-\uf8ff]")
_SPACED = frozenset("=<>≤≥≠≈≡→←⇒⇔∈∉⊂⊆")
_LARGE = frozenset("∑∏∫⋃⋂")
_ACCENTS = dict(
    zip("^ˆ~˜¯‾―→⃗˙¨", "\u0302\u0302\u0303\u0303\u0304\u0304\u0304\u20d7\u20d7\u0307\u0308", strict=True)
)
# Tall brackets are drawn in pieces. One piece stands for the whole, and the rest for nothing.
_PIECES = dict.fromkeys(range(0x239B, 0x23B0), "") | {
    ord(a): b for a, b in zip("⎛⎞⎡⎤⎧⎫", "()[]{}", strict=True)
}
_GLYPH = re.compile(r"(?:\bmjx-c|^|#MJ[\w-]*-)([0-9A-F]{2,5})\b")
_HEIGHT = re.compile(r"translate\([-0-9.]{1,12}[, ]{1,2}(-?)")
_WRAPPED = re.compile(
    r"\{\\(?:display|text)style (.*)\}|\$\$(.*)\$\$|\$(.*)\$|\\\((.*)\\\)|\\\[(.*)\\\]", re.S
)
_COMMENT = re.compile(r"(?<!\\)%.*")
_IN_QUERY = re.compile(r"[?&](?:latex|tex|math|chl)=([^&]*)|\?(.*)", re.S)
_DISPLAYED = re.compile(rb"""display=["']?(?:block|true)|mode=display|-display|eeimg=["']?2""")


class Formula(NamedTuple):
    text: str
    is_tex: bool
    is_displayed: bool


class _Part(NamedTuple):
    name: str
    text: str
    is_low: bool = False  # A drawing puts it under the line.


def read_formula(document: Document, node: int) -> Formula:
    nodes = document.nodes
    start, stop, _, end, _, _, _, _ = nodes.item(node)
    tags = nodes["tag"][node:end].tolist()
    math = node + tags.index(TAG["math"]) if TAG["math"] in tags else node
    is_displayed = any(_DISPLAYED.search(document.markup, *nodes.item(each)[:2]) for each in {node, math})
    if tex := _tex(document, node, math, tags):
        tex = tex.strip()
        tex = _COMMENT.sub("", tex).strip() if "\n" in tex else tex  # On one line, it would hide the rest.
        wrapped = _WRAPPED.fullmatch(tex)
        tex = " ".join((wrapped[wrapped.lastindex or 0] if wrapped else tex).split())
        tex += " " * ((len(tex) - len(tex.rstrip("\\"))) % 2)
        fence = "$" * (1 + is_displayed)
        return Formula(fence + tex + fence if tex else "", True, is_displayed)
    if math == node and b"data-mathml" in document.markup[start:stop]:
        document = Document(document.attributes_of(node).get("data-mathml", "").encode())
        math = document.body
    text = _INVISIBLE.sub("", _row(_parts(document, math, 0)))
    text = _STYLED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return Formula(" ".join(text.split()), False, is_displayed)


def _tex(document: Document, node: int, math: int, tags: list[int]) -> str:
    nodes = document.nodes
    if TAG["annotation"] in tags:
        annotation = node + tags.index(TAG["annotation"])
        start, stop = nodes.item(annotation)[:2]
        if b"tex" in document.markup[start + len("annotation") : stop].lower().replace(b"text", b""):
            return _text(document, annotation)
    if tags[0] == TAG["script"]:
        source = document.markup[slice(*nodes.item(node + 1)[:2])] if len(tags) > 1 else b""
        return re.sub(r"%\s*<!\[CDATA\[|%\s*\]\]>", "", source.decode(errors="replace"))
    given = document.attributes_of(math) | document.attributes_of(node)
    if tex := given.get("data-tex") or given.get("data-latex") or given.get("alttext"):
        return tex
    if tags[0] == TAG["img"]:
        query = _IN_QUERY.search(given.get("data-src") or given.get("src", ""))
        if query and (query[1] or not given.get("alt")):
            return unquote_plus(query[1]) if query[1] else unquote(query[2] or "").replace("&space;", " ")
        return given.get("alt", "")
    is_titled = tags[0] == TAG["svg"] and TAG["title"] in tags[:3]
    return _text(document, node + tags.index(TAG["title"])) if is_titled else ""


def _text(document: Document, node: int, between: str = "") -> str:
    rows = document.nodes[node : document.nodes["end"].item(node)].tolist()
    return between.join(document.decoded(row[0], row[1]) for row in rows if row[6] == TEXT)


def _parts(document: Document, node: int, depth: int) -> list[_Part]:
    """What a node gives to the layout around it. An element that is not MathML's passes on its children."""
    start, stop, _, end, _, _, tag, _ = document.nodes.item(node)
    if tag == TEXT:
        text = document.decoded(start, stop)
        return [_Part("", text)] if text.strip() else []
    if depth > DEEPEST:
        return [_Part("", _text(document, node, " "))]
    given, tag_name = document.attributes_of(node), document.name(node)
    name = given.get("data-mml-node", tag_name).lower().removeprefix("mjx-")
    if name == "mphantom" or tag_name in _UNSHOWN:
        return []
    if tag_name in ("path", "use", "mjx-c") and end == node + 1:
        glyph = _GLYPH.search(given.get("data-c") or given.get("xlink:href") or given.get("class", ""))
        code = int(glyph[1], 16) if glyph else 0
        return [_Part("", _PIECES.get(code, chr(code)))] if code and not 0xD800 <= code < 0xE000 else []
    parts, child = [], node + 1
    while child < end:
        parts += _parts(document, child, depth + 1)
        child = document.nodes["end"].item(child)
    height = _HEIGHT.search(given.get("transform", ""))
    if name in _TOKENS:
        text = "".join(part.text for part in parts)
        text = text if name == "mtext" else text.strip()
    elif name in _LAYOUTS:
        text = _laid_out(name, _in_order(name, tag_name, parts), given)
    else:
        return parts
    return [_Part(name, text, bool(height and height[1]))]


def _in_order(name: str, tag_name: str, parts: list[_Part]) -> list[_Part]:
    """MathJax draws the parts of some layouts in another order than MathML's, and adds the root's sign."""
    if name == tag_name:
        return parts
    if name in ("msqrt", "mroot"):
        parts = [part for part in parts if part.text != "√"]
        return parts if tag_name == "g" or name == "msqrt" else parts[::-1]
    if name in ("msubsup", "munderover") and len(parts) == 3:
        if tag_name == "mjx-munderover" and parts[0].text not in _LARGE:
            return [parts[1], parts[2], parts[0]]
        return parts if parts[1].is_low else [parts[0], parts[2], parts[1]]
    return parts[::-1] if tag_name == "mjx-mover" else parts


def _laid_out(name: str, parts: list[_Part], given: dict[str, str]) -> str:
    texts = [part.text.strip() for part in parts]
    match name, texts:
        case "mfrac", [top, bottom] if re.fullmatch(r"0[a-z]*", given.get("linethickness", "")):
            return f"{top}; {bottom}"
        case "mfrac", [top, bottom]:
            return f"{_group(top)}/{_group(bottom)}"
        case "msqrt", _:
            return f"√({_row(parts)})"
        case "mroot", [base, index]:
            return f"{_group(base)}^(1/{_group(index)})"
        case "mover", [base, accent] if accent in _ACCENTS:
            return _group(base) + _ACCENTS[accent]
        case "msup" | "mover", [base, high]:
            return base + high if high in ("′", "″", "'") else f"{_base(base)}^{_group(high)}"
        case "msub" | "munder", [base, low]:
            return f"{_base(base)}_{_group(low)}"
        case "msubsup" | "munderover", [base, low, high]:
            return f"{_base(base)}_{_group(low)}^{_group(high)}"
        case "mmultiscripts", [base, *_]:
            names = [part.name for part in parts]
            middle = names.index("mprescripts") if "mprescripts" in names else len(parts)
            return f"{_scripts(texts[middle + 1 :])} {base}{_scripts(texts[1:middle])}"
        case "mfenced", _:
            return given.get("open", "(") + ", ".join(texts) + given.get("close", ")")
        case "mtable", _:
            return "; ".join(filter(None, texts))
        case "mtr" | "mlabeledtr", _:
            cells = [text for text in texts if text]
            return "".join(
                (" " if text[0] in _SPACED else ", ") * (at > 0) + text for at, text in enumerate(cells)
            )
        case "semantics" | "maction", [first, *_]:
            return first
        case "mspace", _:
            return " "
    return _row(parts)


def _scripts(texts: list[str]) -> str:
    return "".join("_^"[place % 2] + _group(text) for place, text in enumerate(texts) if text)


def _row(parts: list[_Part]) -> str:
    """Two terms are kept apart unless they are a simple product, such as `2x`."""
    pieces, last = [], _Part("", "")
    for part in parts:
        if not part.text:
            continue
        is_simple = len(last.text) == len(part.text) == 1 or (last.name == "mn" and part.name == "mi")
        are_numbers = last.text[-1:].isdigit() and part.text[0].isdigit()
        ends_term = last.text[-1:].isalnum() or (last.name == "mfrac" and part.name != "mo")
        if are_numbers or (ends_term and part.text[0].isalnum() and not is_simple):
            pieces.append(" ")
        is_ambiguous = part.name == "mfrac" and last.text == "/"
        pieces.append(
            f" {part.text} " if part.text in _SPACED else f"({part.text})" if is_ambiguous else part.text
        )
        last = part
    return "".join(pieces)


def _group(text: str) -> str:
    return text if not text or _SIMPLE.fullmatch(text) else f"({text})"


def _base(text: str) -> str:
    return text if len(text) < 3 or text[-1] in ")]|}" else _group(text)
