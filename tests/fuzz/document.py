"""Fuzzes the parser and all that reads its `Document`, with bounds checks: `python -m tests.fuzz.document`.

Compiled code shows a fuzzer no branches, so an input's bytes choose among the words that the code knows. The
tree must be sound, keep every word that html5lib finds, and give main text in each format.
"""

import ast
import json
import re
from functools import cache
from pathlib import Path

from tests.fuzz.edits import VALUES, Choices
from tests.fuzz.running import check_bounds, fuzz

SLIPS = (
    *("</", "/>", "<!--", "-->", "<![CDATA[", "]]>", "<?", "&#", "&#13;", "&#x110000;", "&amp", "&nbsp;"),
    *("\\(", *"<>&\"'=\0\r\n\t\x0cé天\ufeff\U0001f600$2#"),
)
ATTRIBUTES = [
    "class",
    "class",
    "class",
    "style",
    "id",
    "href",
    "src",
    "role",
    "itemprop",
    "itemscope",
    "itemtype",
    "property",
    "content",
    "type",
]
NUMBERS = ("0", "-1", "2", "1000", "99999999999999999999", "1e9", "٣")
PROSE = "The tide came in slowly that evening, and the boats rose with it, one after another. "


@cache
def known_words() -> list[str]:
    """Those in the strings of the modules that read a page, which name its classes, styles and properties."""
    import pagekin.engine as engine

    folders = (Path(engine.__path__[0], name) for name in ("document", "extraction/metadata"))
    nodes = (
        node
        for top in folders
        for path in top.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
    )
    strings = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return sorted({word for text in strings if not text.rstrip().endswith(".") for word in text.split()})


def word(choices: Choices) -> str:
    return choices.pick(known_words() if choices.below(4) else NUMBERS)


def thing(choices: Choices, depth: int = 2):
    if not depth or not (kind := choices.below(4)):
        return choices.pick(VALUES) if choices.below(2) else word(choices)
    if kind == 1:
        return [thing(choices, depth - 1) for _ in range(choices.below(3))]
    keys = ("@type", "@graph", "@id", "author", "name", "headline", "datePublished", "articleBody", "text")
    return {"@type": "Article"} | {choices.pick(keys): thing(choices, depth - 1) for _ in range(3)}


def page_of(choices: Choices) -> str:
    from pagekin.engine.document.tags import NAMES

    names, opened, parts = (
        [*filter(str.isalnum, NAMES), "x-y", "mjx-container", "mfrac", "msup", "mi"],
        [],
        [],
    )
    while choices:
        kind = choices.below(16)
        if kind < 6:
            opened.append(choices.pick(names if kind % 2 else ("div", "p", "span", "a", "li", "td", "pre")))
            given = [
                choices.pick(ATTRIBUTES) if choices.below(3) else word(choices) for _ in range(kind // 2)
            ]
            values = [word(choices) + f":{word(choices)}" * (name == "style") for name in given]
            parts.append(f"<{opened[-1]}{''.join(map(' {}={!r}'.format, given, values))}>")
        elif kind < 9:
            parts.append(f"</{opened.pop() if opened and kind > 6 else choices.pick(names)}>")
        elif kind < 13:
            parts.append(f" w{len(parts)}w " + PROSE * choices.below(3))
        elif kind < 15:
            parts.append(choices.pick(SLIPS))
        else:
            parts.append(f"<script type=application/ld+json>{json.dumps(thing(choices, 3))}</script>")
    return "".join(parts)


def check_tree(markup: bytes) -> str:
    """Gives all its text."""
    from pagekin.engine.document.tags import TEXT
    from pagekin.engine.document.tree import Document

    document, around, texts = Document(markup), [], []
    for node, (start, stop, parent, end, first, last, tag, _) in enumerate(document.nodes.tolist()):
        around = [(each, limit) for each, limit in around if limit > node]
        assert (parent, True) == ((around[-1][0], end <= around[-1][1]) if node else (-1, True))
        assert (
            node < end
            and 0 <= start <= stop <= len(markup)
            and 0 <= first <= last <= len(document.attributes)
        )
        if tag == TEXT:
            assert end == node + 1
            texts.append(document.decoded(start, stop))
        else:
            assert document.name(node) and len(document.attributes_of(node)) <= last - first
        around.append((node, end))
    return "".join(texts)


def check(data: bytes) -> None:
    import html5lib

    import pagekin
    from pagekin.engine.document.declared import microdata
    from pagekin.engine.document.tree import Document
    from tests.fuzz import writers

    check_tree(data)
    page = page_of(Choices(data))
    text = check_tree(markup := page.encode())
    # Within these, and after a tag that closes itself, a browser and lxml tell text from markup differently.
    if not re.search(r"<(svg|math|select|frameset|noscript|template)|/>", page):
        found = "".join(html5lib.serialize(html5lib.parse(page), quote_attr_values="always"))
        theirs = re.sub(r"<!--.*?-->|<[^>]*>", "", found, flags=re.DOTALL)
        assert {*re.findall(r" w\d+w ", theirs)} <= {*re.findall(r" w\d+w ", text)}
    microdata(Document(markup, "https://a.example/"))
    writers.check(markup)
    for form in ("text", "markdown", "html"):
        row = pagekin.extract_page(page, "https://a.example/", form)
        assert json.dumps(row, ensure_ascii=False).encode() and bool(row["text"]) == (row["status"] == "ok")


if __name__ == "__main__":
    import random

    check_bounds()
    guides = [f"document.writing.{name}" for name in ("writer", "inserts", "formulas", "layouts", "images")]
    seeds = [random.Random(seed).randbytes(200) for seed in range(300)]
    fuzz(check, [*guides, "document.declared", "document.links"], seeds, 400)
