import random
from collections import Counter

import pytest

from pagekin.kernels.cpu import marks
from tests.encoding.scanner import additions, soup
from tests.encoding.scanner.batches import scan

TEXTS = ("", " ", "Price:", " A few words. ", "Many more words than any caption would have in it.")
TAGS = ("div", 'div class="box"', "section", "blockquote", "span", "label", 'a href="/x"')


def marks_of(page):
    """The kind and the amount of each, by key."""
    found = scan([page], ["marks"])["marks"].row(0).tolist()
    keys = [mark >> marks.AMOUNT_BITS for mark in found]
    return {
        key: (key & marks.KIND_MASK, mark & marks.MOST_AMOUNT) for key, mark in zip(keys, found, strict=True)
    }


def keys_of(page, kind):
    return {key for key, (own, _) in marks_of(page).items() if own == kind}


def tree(rng, path, places, captions):
    """Markup, while counting what docs/page-types.md says that it has."""
    markup = ""
    for _ in range(rng.randint(1, 3)):
        markup += (text := rng.choice(TEXTS))
        if text.strip():
            places[path] += len(text.lstrip())
            if "label" in path and 'a href="/x"' not in path and len(text.lstrip()) <= 40:
                captions.add(text)
        tag = rng.choice([tag for tag in TAGS if tag not in path])
        inner = (
            tree(rng, path + (tag,) * (tag != "span"), places, captions)
            if len(path) < 3 > rng.randrange(5)
            else ""
        )
        markup += f"<{tag}>{inner}</{tag.split()[0]}>"
    return markup


@pytest.mark.parametrize("seed", range(20))
def test_places_and_captions_are_as_defined(seed):
    places, captions = Counter(), set()
    found = marks_of("<body>" + tree(random.Random(seed), (), places, captions)).values()
    expected = [(int('a href="/x"' in path), min(size, marks.MOST_AMOUNT)) for path, size in places.items()]
    assert [each for each in found if each[0] <= marks.LINKED_PLACE] == expected
    assert sum(kind == marks.CAPTION for kind, _ in found) == len(captions)


@pytest.mark.parametrize(
    "page",
    [
        '<body class="page-template-{}"><p>Text',
        '<html data-template="{}"><p>Text',
        '<body itemtype="https://schema.org/{}"><p>Text',
        '<meta property="og:type" content="{}"><p>Text',
        '<div class="node nodeType-{}"><p>Text',
    ],
)
def test_a_stated_type(page):
    recipe, event = (keys_of(page.format(name), marks.STATED_TYPE) for name in ("recipe", "event"))
    assert len(recipe) == len(event) == 1 and recipe != event


def test_what_states_no_type():
    page = (
        '<div class="type prototype-x content-type"><nav><a class="menu-item-type-page">Text</a></nav></div>'
    )
    assert not keys_of(page, marks.STATED_TYPE)


def test_the_bodys_classes_are_known_by_their_shape():
    one, other = (
        keys_of(f'<body id=top class="single postid-{n}"><p>Text', marks.BODY_CLASS) for n in (7, 812)
    )
    assert len(one) == 3 and one == other


@pytest.mark.parametrize("name", [*additions.LEADING, *additions.TRAILING])
def test_added_markup_leaves_no_place_or_caption(name):
    page = "<head></head><body><main><h1>A story</h1><p>Words.</p></main><footer>Ours</footer></body>"
    assert marks_of(additions.added_to(page, name)) == marks_of(page)


def test_a_page_has_the_same_marks_in_any_batch_and_no_more_than_the_most():
    pages = [*soup.pages(3, 150), "".join(f"<h2>Heading {number}</h2>" for number in range(900))]
    together = scan(pages, ["marks"])["marks"]
    for number, page in enumerate(pages):
        assert together.row(number).tolist() == scan([page], ["marks"])["marks"].row(0).tolist()
    assert len(together.row(150)) == marks.MOST_MARKS
