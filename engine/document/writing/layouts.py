"""A formula that has no TeX, on one line: from MathML, MathJax's drawings, or KaTeX's placed characters."""

import re
import unicodedata
from itertools import zip_longest
from typing import NamedTuple

from pagekin.engine.document.tags import TEXT
from pagekin.engine.document.tree import Document

DEEPEST = 100  # Deeper parts give only their characters.
MOST_COLUMNS = 32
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
_GLYPH_TAGS = ("path", "use", "mjx-c", "mjx-stretchy-v", "mjx-stretchy-h")
_KATEX = (
    "mfrac",
    "msupsub",
    "sqrt",
    "root",
    "op-limits",
    "mtable",
    "col-align-c",
    "col-align-l",
    "col-align-r",
    "mop",
    "mord",
)
_ACCENTS = dict(
    zip(
        "^ˆ~˜–¯‾―→⃗˙¨", "\u0302\u0302\u0303\u0303\u0304\u0304\u0304\u0304\u20d7\u20d7\u0307\u0308", strict=True
    )
)
# Tall brackets are drawn in pieces. One piece stands for the whole, and the rest for nothing.
_PIECES = dict.fromkeys(range(0x239B, 0x23B0), "") | {
    ord(a): b for a, b in zip("⎛⎞⎡⎤⎧⎫", "()[]{}", strict=True)
}
_GLYPH = re.compile(r"(?:\bmjx-c|^|#MJ[\w-]*-)([0-9A-F]{2,5})\b")
_HEIGHT = re.compile(r"translate\([-0-9.]{1,12}[, ]{1,2}(-?)")


class _Part(NamedTuple):
    name: str
    text: str
    is_low: bool = False  # A drawing puts it under the line.


def readable(document: Document, node: int) -> str:
    text = _INVISIBLE.sub("", _row(_parts(document, node, 0)))
    text = text.replace("\0", " ")
    return " ".join(_STYLED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text).split())


def text_of(document: Document, node: int, between: str = "") -> str:
    rows = document.nodes[node : document.nodes["end"].item(node)].tolist()
    return between.join(document.decoded(row[0], row[1]) for row in rows if row[6] == TEXT)


def _parts(document: Document, node: int, depth: int) -> list[_Part]:
    """What a node gives to the layout around it. An element that is not MathML's passes on its children."""
    start, stop, _, end, _, _, tag, _ = document.nodes.item(node)
    if tag == TEXT:
        text = document.decoded(start, stop)
        return [_Part("", text)] if text.strip().strip("\u200b") else []
    if depth > DEEPEST:
        return [_Part("", text_of(document, node, " "))]
    given, tag_name = document.attributes_of(node), document.name(node)
    name = given.get("data-mml-node", tag_name).lower().removeprefix("mjx-")
    if name == "mphantom" or tag_name in _UNSHOWN:
        return []
    if tag_name in _GLYPH_TAGS and (end == node + 1 or "stretchy" in tag_name):
        glyph = _GLYPH.search(given.get("data-c") or given.get("xlink:href") or given.get("class", ""))
        code = int(glyph[1], 16) if glyph else 0
        return [_Part("", _PIECES.get(code, chr(code)))] if code and not 0xD800 <= code < 0xE000 else []
    parts, child = [], node + 1
    while child < end:
        parts += _parts(document, child, depth + 1)
        child = document.nodes["end"].item(child)
    if tag_name == "span":
        return _placed(given, parts)
    if name == "mfrac" != tag_name and not _has_bar(document, node):
        given["linethickness"] = "0"
    height = _HEIGHT.search(given.get("transform", ""))
    if name in _TOKENS:
        text = "".join(part.text for part in parts)
        text = text if name == "mtext" else text.strip().replace("\u2061", " ")  # As after `sin`.
    elif name in _LAYOUTS:
        text = _laid_out(name, _in_order(name, tag_name, parts), given)
    else:
        return parts
    return [_Part(name, text, bool(height and height[1]))]


def _has_bar(document: Document, fraction: int) -> bool:
    """A drawn fraction with none is a binomial coefficient."""
    ends, child = document.nodes["end"], fraction + 1
    while child < ends[fraction]:
        name = document.name(child)
        if name == "rect" or (name == "mjx-frac" and "atop" not in document.attributes_of(child)):
            return True
        child = ends.item(child)
    return False


def _placed(given: dict[str, str], parts: list[_Part]) -> list[_Part]:
    """KaTeX stacks levels from the lowest up. A stack that reaches below the line is a `vlist-t2`."""
    classes, texts = given.get("class", "").replace("katex-", "").split(), [part.text for part in parts]
    if not texts:
        return [_Part("", "/")] if "frac-line" in classes else []
    if given.get("style", "").startswith("top:"):
        return [_Part("level", _row(parts))]
    if "vlist-t2" in classes:
        return [part._replace(is_low=True) for part in parts]
    match next((name for name in _KATEX if name in classes), ""), texts:
        case "mfrac", [bottom, top]:
            return [_Part("mfrac", f"{top}; {bottom}")]
        case "mfrac", [bottom, _, top]:
            return [_Part("mfrac", f"{_group(top)}/{_group(bottom)}")]
        case "msupsub", _:
            return [_Part("scripts", _scripts(texts if parts[0].is_low else ["", *texts]))]
        case "op-limits", [low, base, high]:
            return [_Part("scripts", base + _scripts([low, high]))]
        case "op-limits", [low, base]:
            return [_Part("scripts", base + _scripts([low]))]
        case "root", _:
            return [_Part("index", _row(parts))]
        case "sqrt", [index, base] if parts[0].name == "index":
            return [_Part("mroot", f"{_group(base)}^(1/{_group(index)})")]
        case "sqrt", _:
            return [_Part("msqrt", f"√({_row(parts)})")]
        case "col-align-c" | "col-align-l" | "col-align-r", _:
            return [_Part("column", "\0".join(texts))]
        case "mtable", _:
            rows = zip_longest(*(text.split("\0") for text in texts[:MOST_COLUMNS]), fillvalue="")
            return [_Part("mtable", "; ".join([*map(", ".join, rows), *texts[MOST_COLUMNS:]]))]
        case "mop", _:
            return [_Part("mo", "".join(texts) + " " * texts[-1].isalpha())]
        case "mord", _ if all(part.name in ("", "glyph") for part in parts):
            return [_Part("glyph", "".join(texts))]
    return parts


def _in_order(name: str, tag_name: str, parts: list[_Part]) -> list[_Part]:
    """MathJax draws the parts of some layouts in another order than MathML's, and adds the root's sign."""
    if name == tag_name:
        return parts
    if name in ("msqrt", "mroot"):
        parts = [part for part in parts if part.text != "√"]
        return parts if tag_name == "g" or name == "msqrt" else parts[::-1]
    if name in ("msubsup", "munderover") and len(parts) == 3:
        return parts if parts[1].is_low else [parts[0], parts[2], parts[1]]
    return parts[::-1] if tag_name in ("mjx-mover", "mjx-munderover") else parts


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
        case "munderover", [lowered, high]:
            return f"{lowered}^{_group(high)}"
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
        ends_term |= last.name in ("msubsup", "munderover", "munder", "scripts")
        is_one_run = last.name == part.name == "glyph"
        if not is_one_run and (are_numbers or (ends_term and part.text[0].isalnum() and not is_simple)):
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
