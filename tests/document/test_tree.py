import random
import re

import html5lib
import pytest

from pagekin.engine.document import blocks
from pagekin.engine.document.nodes import RAW
from pagekin.engine.document.tags import TEXT
from pagekin.engine.document.tree import Document


def shape(document, node=0):
    start, stop, _, end, _, _, tag, flags = document.nodes.item(node)
    if tag == TEXT:
        return document.markup[start:stop].decode() if flags & RAW else document.decoded(start, stop)
    children, child = [], node + 1
    while child < end:
        assert document.nodes["parent"][child] == node
        children.append(shape(document, child))
        child = document.nodes["end"][child]
    return document.name(node), document.attributes_of(node), joined(children)


def joined(children):
    merged = []
    for child in filter(None, children):
        if isinstance(child, str) and merged and isinstance(merged[-1], str):
            merged[-1] += child
        else:
            merged.append(child)
    return merged


def browsers_shape(element):
    children = [element.text]
    for child in element:
        children += [browsers_shape(child) if isinstance(child.tag, str) else "", child.tail]
    return element.tag.rpartition("}")[2].lower(), dict(element.attrib), joined(children)


def assert_as_a_browser(markup):
    assert shape(Document(markup.encode())) == browsers_shape(html5lib.parse(f"<!doctype html>{markup}"))


@pytest.mark.parametrize(
    "markup",
    [
        "",
        "text",
        "<head>&#13;\n<title>a</title>&#32;<meta a=1></head><body>&#32;b",
        "<title>a &amp; b</title><meta a=1 A=2><p>x<p>y</p></p></br>",
        "<html lang=en><script>a &amp;<b></script>x<body class='late'>y</body></html><i>z</i>",
        "<a href='?a=1&copy=2&amp;b'>x<a>y",
        "<svg><g><path/><p>left the drawing",
        "<svg><foreignObject><div><b>within</b></div></foreignObject></svg>after",
        "<math><mtext><b>x</b></mtext></math>a < b<!-- c -->d<b",
        "<table><tbody><tr><td>a<td><p>b<tr><th>c</table>d",
    ],
)
def test_the_tree_is_a_browsers(markup):
    assert_as_a_browser(markup)


def test_soup_nests_as_in_a_browser():
    chance = random.Random(1)
    names = ["div", "p", "li", "ul", "dd", "dt", "dl", "h1", "h2", "span", "x-y", "br", "section", "button"]
    for _ in range(300):
        pieces = ["<{}>", "<{} id=a>", "</{}>", "</{}>", "text", "&lt;"]
        assert_as_a_browser(
            "x" + "".join(chance.choice(pieces).format(chance.choice(names)) for _ in range(25))
        )


def test_depth_and_attributes_have_no_limit():
    document = Document(b"<b a b c d>" * 20_000 + b"end")
    assert len(document.lineage(len(document.nodes) - 1)) == 20_003
    assert len(document.attributes) == 80_000


def block_texts(document):
    def text(first, stop):
        nodes = document.nodes[first:stop]
        return "".join(
            document.decoded(*each) for each in nodes[nodes["tag"] == TEXT][["start", "stop"]].tolist()
        )

    return [text(*each) for each in document.blocks[["first", "stop"]].tolist()]


def test_blocks_part_where_lines_do_and_count_their_text():
    document = Document(
        "<div>One <a href=x>tw<b>o</b></a>, 3.<p>天気です。</p>tail<br>&nbsp;<br>line</div>"
        "<pre>a<div>b</div>c</pre><script>x</script>end<button>Buy</button>".encode()
    )
    assert block_texts(document) == ["One two, 3.", "天気です。", "tail", "line", "abc", "end", "Buy"]
    first, second = document.blocks[:2]
    counts = (
        "letters",
        "words",
        "linked",
        "emphasised",
        "links",
        "capitals",
        "digits",
        "commas",
        "full_stops",
    )
    assert [first[name] for name in counts] == [9, 3, 3, 1, 1, 1, 1, 1, 1]
    assert (second["words"], second["full_stops"]) == (4, 1)
    assert [document.name(each) for each in document.blocks["element"][:2]] == ["div", "p"]


def test_equal_words_have_one_key():
    first, same, other = Document(b"<p>caf&eacute; <i>noir</i><p>caf\xc3\xa9  noir!<p>cafe noir").blocks[
        "key"
    ]
    assert first == same != other


def test_a_huge_page_has_a_bounded_number_of_blocks_and_loses_no_word():
    markup = b"<p>a b" * (blocks.MOST_BLOCKS + 9)
    found = Document(markup).blocks
    assert len(found) <= blocks.MOST_BLOCKS
    assert found["words"].sum() == len(re.findall(b"[ab]", markup))
