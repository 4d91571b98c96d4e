"""Fuzzes saved extraction rules, which people edit: `python -m tests.fuzz.rules`.

An input edits a valid `extractors.json`, or spells a selector or a pattern in it. The file gives rows or one
of our errors, and a selector finds in our trees, and by our index, what it finds in lxml.
"""

import json
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

import pagekin
from tests.extraction.sites import article, listing, product, records
from tests.fuzz.edits import Choices, edited_bytes, edited_json
from tests.fuzz.running import check_bounds, fuzz, scratch

PAGES = records([kind(number) for kind in (article, product, listing) for number in range(4)])
KINDS = ({}, {"fields": "auto"}, {"examples": [{"id": "product-0", "price": "$10.00"}]})
PAGE = (
    b"<div id=a class='b c'><!-- c --><p class=b>Label<b x='b c'>1</b>tail</p><p id=a1 x=b>Label</p></div>"
    b"<div class=c><p x=''>2</p><div class='B b\t'><p><a href=x>3</a></div></div></html><p class=b>"
)
PIECES = (
    *("div", "p", "b", "*", "html", " ", " > ", ",", "+", "~", ".b", ".c", ".B", "#a", "[x]", "[x='b']"),
    *(
        "[x~='b']",
        "[id^='a']",
        ":nth-of-type(2)",
        ":not(",
        ":has(",
        ":contains('1')",
        "::text",
        ":scope",
        "|",
    ),
    *(
        "//",
        "/",
        "./",
        "..",
        "(",
        ")",
        "[",
        "]",
        "@x",
        "[@id='a']",
        "[1]",
        "text()",
        "comment()",
        "namespace::*",
    ),
    *("following-sibling::", "[normalize-space(text())='Label']", "count(", "$v", "f()", "x:y", "=", " or "),
    *(" div ", "-", "0", "'", "\\", "?", "{99999999999}", "(?P<", "(?i)", "\\1", "\0", "\ud800"),
)


@cache
def valid(kind: int) -> Path:
    pagekin.extract(PAGES, save=(folder := scratch() / "saved"), jobs=1, **KINDS[kind])
    return folder


def check_selector(selector: str) -> None:
    from pagekin.engine.extraction.fields.document import Document
    from pagekin.engine.extraction.trees.forest import Forest
    from pagekin.engine.extraction.trees.queries import compiled
    from pagekin.engine.extraction.trees.selecting import Selection
    from pagekin.engine.extraction.trees.tags import TEXT

    try:
        compiled(selector)
    except ValueError:
        return
    forest, indexed, plain = Forest.of([PAGE]), Document(PAGE), Document(PAGE)
    plain.root = root = indexed.root
    with suppress(pagekin.PagekinError):
        assert repr(indexed.find(selector)) == repr(plain.find(selector, indexed=False))
        elements = [element for top in (root, *root.itersiblings("*")) for element in top.iter("*")]
        found = Selection([selector]).find(forest, np.zeros(1, np.int64), np.zeros(1, np.int64)).nodes
        places = np.searchsorted(np.flatnonzero(forest.nodes["tag"] != TEXT), found)
        expected = plain.elements(selector, indexed=False)
        assert [elements[place] for place in places] == [each for each in expected if each in elements]


def edited(content: bytes, choices: Choices) -> bytes:
    book, kind = json.loads(content), choices.below(8)
    if kind == 1:
        return edited_bytes(content, choices)
    if kind in (2, 3):
        return json.dumps(edited_json(book, choices)).encode()
    entry = next(iter(book["templates"].values()))
    fields = entry.get("fields") or entry.get("auto_fields")
    rule = fields[0] if fields else entry
    key = choices.pick(("selector", "records", "pattern") if fields else ("content", "drop", "title"))
    if choices:
        rule[key] = "".join(PIECES[byte % len(PIECES)] for byte in choices.take(99))
        check_selector(rule[key])
    return json.dumps(book).encode()


def check(data: bytes) -> None:
    choices = Choices(data)
    with tempfile.TemporaryDirectory() as parent:
        folder = shutil.copytree(valid(choices.below(len(KINDS))), Path(parent, "saved"))
        rules, is_updated = folder / "extractors.json", choices.below(8) == 1
        rules.write_bytes(edited(rules.read_bytes(), choices))
        with suppress(*[pagekin.PagekinError] * (len(data) > 2)):
            templates = pagekin.load(folder)
            for page in PAGES[::4]:
                templates.extract(page["html"])
            if is_updated:
                pagekin.update(folder, PAGES[::2], jobs=1).report(Path(parent, "report.html"))
                pagekin.extract(PAGES[::2], templates=folder, save=folder, jobs=1)


if __name__ == "__main__":
    check_bounds()
    names = (
        "saving",
        "trees.selectors",
        "trees.selecting",
        "trees.queries",
        "fields.document",
        "fields.table",
    )
    seeds = [bytes([kind, updated]) for kind in range(len(KINDS)) for updated in range(2)]
    fuzz(check, [f"extraction.{name}" for name in names], seeds, 14)
