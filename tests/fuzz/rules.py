"""Fuzzes saved extraction rules, which people edit: `python -m tests.fuzz.rules`.

An input edits a valid `extractors.json`, or spells a selector or a pattern in it. The file gives rows or one
of our errors, and a selector that we can match finds what it finds in lxml.
"""

import json
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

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
    from pagekin.engine.document.selectors.matcher import Matcher
    from pagekin.engine.document.selectors.queries import is_same_in_lxml
    from pagekin.engine.document.selectors.steps import parsed
    from pagekin.engine.document.tree import Document

    if tree := parsed(selector):
        document = Document(PAGE.partition(b"</html>")[0])
        assert is_same_in_lxml(document, selector, Matcher([tree]).matches(document))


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
    names = ("saving", "fields.applying", "fields.table", "text.obeying")
    seeds = [bytes([kind, updated]) for kind in range(len(KINDS)) for updated in range(2)]
    fuzz(check, [f"extraction.{name}" for name in names], seeds, 14)
