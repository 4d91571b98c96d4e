import random

import parsel
import pytest

from pagekin.engine.document.selectors.matcher import Matcher
from pagekin.engine.document.selectors.matching import NODE, ORIGIN_NODE, PLACE
from pagekin.engine.document.selectors.naming import Namer
from pagekin.engine.document.selectors.queries import is_same_in_lxml
from pagekin.engine.document.selectors.steps import SAYS, TEXT, Selector, Step, attribute_step, parsed
from pagekin.engine.document.tree import Document

NAMES = ["", "", " class=a", ' class="b  a"', " class='w-1/2 é'", " id=x1", " id=x2 role=main", " itemprop=k"]
LABELS = ["Size:", " Net\n weight ", "R&amp;D&nbsp;", "It's", 'A "b"']


def page_of(seed):
    """Well nested, so that every parser builds one tree. Each element and text has a number of its own."""
    chance, numbers = random.Random(seed), iter(range(10**6))

    def parts(depth):
        made = ""
        for _ in range(chance.randint(1, 4)):
            if depth and chance.random() < 0.7:
                tag = chance.choice(["div", "div", "span", "section", "x-a", "x-b"])
                made += f"<{tag}{chance.choice(NAMES)} n={next(numbers)}>{parts(depth - 1)}</{tag}>"
            else:
                made += chance.choice([" ", f"t{next(numbers)}", chance.choice(LABELS)]) + "<br n=br>"
        return made

    return f"<html n=html><head></head><body n=body>{parts(4)}</body></html>"


def by_parsel(start, selector):
    spelling = str(selector)
    found = start.css(spelling) if selector.is_css else start.xpath(spelling)
    return [each.root if isinstance(each.root, str) else each.attrib["n"] for each in found]


def described(document, node, place):
    if place >= 0:
        return document.decoded(*document.attributes.item(place)[1:3])
    return document.attributes_of(node).get("n") or document.decoded(*document.nodes.item(node)[:2])


def candidates(namer, record):
    nodes = range(record + 1 if record else namer.document.body + 1, namer.end(record))
    texts = [node for node in nodes if namer.tag(node) == TEXT and namer.wording(node)]
    for node in nodes:
        if namer.tag(node) != TEXT:
            for way in namer.ways(node, record):
                yield way.selector, node
                yield way.selector.then(attribute_step("class")), None
                yield way.selector.then(Step(TEXT, position=2)), None
        if namer.tag(node) != TEXT or node in texts:
            for label in [text for text in texts if text < node][-2:]:
                if selector := namer.from_label(label, node, record):
                    yield selector, node


@pytest.mark.parametrize("seed", range(4))
def test_every_candidate_reaches_its_node_and_gives_what_parsel_gives(seed):
    markup = page_of(seed + 10)
    document, root = Document(markup.encode()), parsel.Selector(markup)
    namer = Namer(document)
    (records,) = Matcher([parsed("div")]).each(document)
    for record in [0, *records[:2, NODE].tolist()]:
        pairs = list(dict.fromkeys(candidates(namer, record)))[::3]
        selectors = [selector for selector, _ in pairs]
        matches = Matcher(selectors, [parsed("div") if record else None] * len(pairs)).each(document)
        for (selector, node), found in zip(pairs, matches, strict=True):
            assert str(parsed(str(selector), bool(record))) == str(selector)
            assert parsed(str(selector), bool(record)) == selector
            assert node is None or node in found[found[:, ORIGIN_NODE] == record, NODE], str(selector)
            theirs = [
                each
                for start in (root.css("div") if record else [root])
                for each in by_parsel(start, selector)
            ]
            assert [described(document, *each) for each in found[:, [NODE, PLACE]].tolist()] == theirs, str(
                selector
            )


@pytest.mark.parametrize(
    "spelling",
    [
        "p.a.b",
        "li + li",
        "ul>li",
        "h1, h2",
        "//td[@class]",
        "(//p)[1]",
        "//p[2]",
        "/p",
        "p > *:nth-of-type(2)",
    ],
)
def test_other_selectors_are_left_to_lxml(spelling):
    assert parsed(spelling) is None


@pytest.mark.parametrize(
    "spelling",
    ["p.b", "p.é", "p#é", "//p/text()[normalize-space()][1]", "//i[normalize-space(text())='Net weight']"],
)
def test_references_in_names_and_in_white_space_count_as_what_they_spell(spelling):
    document = Document(
        b'<p class="a&#13;\n&#9;b&#32;&eacute;" id="&#233;">&#13;\n<i>&#32;Net&#13;\n weight&#xD;</i>3 kg</p>'
    )
    found = Matcher([parsed(spelling)]).matches(document)
    assert len(found) == 1 and is_same_in_lxml(document, spelling, found)


def test_a_text_has_one_position_here_and_in_lxml():
    selector = Selector((Step("p").anywhere, Step(TEXT, SAYS, value="ab", position=1)))
    markup = "<p> <br>ab</p>"
    assert parsel.Selector(markup).xpath(str(selector)).getall() == ["ab"]
    assert (
        parsed(str(selector)) == selector and len(Matcher([selector]).each(Document(markup.encode()))[0]) == 1
    )


def test_lxml_notices_where_it_nests_otherwise():
    document = Document(b"<div><b><p>one</p>two</b></div><p class=a>three</p>")
    selectors = [parsed("b > p"), parsed("b"), parsed("p.a")]
    found = Matcher(selectors).each(document)
    same = [is_same_in_lxml(document, str(each), own) for each, own in zip(selectors, found, strict=True)]
    assert same == [False, False, True]
