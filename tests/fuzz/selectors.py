"""Fuzzes the selectors that we match ourselves, with bounds checks: `python -m tests.fuzz.selectors`.

An input spells some selectors and a well-nested page, on which they must give what lxml gives.
"""

from itertools import count

from tests.fuzz.edits import Choices
from tests.fuzz.running import check_bounds, fuzz

TAGS = ("div", "span", "x-a", "x-b", "section")
WORDS = ("a", "b", "A", "ab", "é", "a-1", "1", "a:b", "Size:", "a b", "It's", 'a"b', "R&D", "\xa0a", "天")
SPELLINGS = (
    *WORDS,
    "",
    " ",
    " a\tb\n",
    "&#13;\na&#9; b",
    "&#97;",
    "&eacute;",
    "R&amp;D",
    "&nbsp;a",
    "a  b",
    "&#32;",
)


def page_of(choices: Choices, numbers, depth: int = 3) -> str:
    made = ""
    for _ in range(1 + choices.below(4)):
        if depth and choices.below(3):
            tag, names = choices.pick(TAGS), [choices.pick(("class", "id", "x", "CLASS")) for _ in range(2)]
            given = "".join(
                f' {name}="{choices.pick(SPELLINGS).replace(chr(34), "&quot;")}"' for name in names
            )
            made += f"<{tag}{given} n={next(numbers)}>{page_of(choices, numbers, depth - 1)}</{tag}>"
        else:
            made += choices.pick(SPELLINGS) + f"<br n={next(numbers)}>" * choices.below(2)
    return made


def selector_of(choices: Choices, is_relative: bool):
    """Of the kinds of step that are learned."""
    from pagekin.engine.document.selectors import steps as s

    made = []
    for left in range(choices.below(3), -1, -1):
        axis = (
            choices.pick((s.CHILD, s.DESCENDANT, s.PARENT, s.NEXT)) if made or is_relative else s.DESCENDANT
        )
        tag, test = choices.pick((*TAGS, s.ANY, s.ANY, s.TEXT)), choices.below(2) * choices.below(6)
        test = test if tag != s.TEXT or (test >= s.SAYS and axis != s.NEXT) else 0
        name = choices.pick(("class", "id", "x")) if 0 < test < s.SAYS else ""
        value = choices.pick(filter(s.is_quotable, WORDS) if name else WORDS) if test else ""
        position = choices.below(3) * (axis == s.CHILD) + (axis == s.NEXT and tag != s.TEXT)
        made.append(s.UP if axis == s.PARENT else s.Step(tag, test, name, value, position, axis))
        if not left and tag != s.TEXT and not choices.below(4):
            made.append(s.attribute_step("x"))
    if not is_relative and made[0].tag == s.ANY and s.UP in made:
        return None  # It would go above `html`, where only XPath has a node.
    return s.parsed(str(s.Selector(tuple(made), is_relative)), is_relative)


def check(data: bytes) -> None:
    from pagekin.engine.document.selectors import queries
    from pagekin.engine.document.selectors.matcher import Matcher
    from pagekin.engine.document.selectors.matching import NODE, PLACE
    from pagekin.engine.document.selectors.steps import parsed
    from pagekin.engine.document.tree import Document
    from tests.document.test_selectors import described

    choices = Choices(data)
    records = choices.pick((None, "div", "span"))
    selectors = [each for _ in range(4) if (each := selector_of(choices, bool(records)))]
    page = f"<html n=html><head n=head></head><body n=body><main n=main>{page_of(choices, count())}"
    matcher, document = (
        Matcher(selectors, [records and parsed(records)] * len(selectors)),
        Document(page.encode()),
    )
    root = queries.lxml_root(document)
    for selector, found in zip(selectors, matcher.each(document), strict=True):
        starts = queries.elements(records, root) if records else [root]
        theirs = [each for start in starts for each in queries.selected(str(selector), start)]
        ours = [described(document, *each) for each in found[:, [NODE, PLACE]].tolist()]
        assert ours == [each if isinstance(each, str) else each.get("n") for each in theirs], (
            str(selector),
            page,
        )
    matcher.matches(Document(data))
    if spelled := parsed(data.decode(errors="replace")):
        Matcher([spelled]).matches(document)


if __name__ == "__main__":
    import random

    check_bounds()
    seeds = [random.Random(seed).randbytes(200) for seed in range(300)]
    seeds += [b"div.a > span:nth-of-type(2)", b"//span[normalize-space(text())='a']/../@x"]
    fuzz(check, ["document.selectors.steps", "document.selectors.matcher"], seeds, 300)
