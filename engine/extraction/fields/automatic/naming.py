"""Names for automatic fields and lists: from labels, declared data, classes, tags and the values."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from pagekin.engine.document.declared import json_ld, listed, text_of, things_in, types_of
from pagekin.engine.document.selectors.steps import TEXT
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.automatic.slots import VALUE, Slot
from pagekin.engine.extraction.fields.automatic.tree import SlotTree

LEVELS_NAMED, MOST_WORDS = 3, 3
NUMBER = "number"
_TAG_NAMES = {
    "h1": "title",
    "time": "date",
    "address": "address",
    "figcaption": "caption",
    "cite": "author",
    "blockquote": "quote",
}
_HEADINGS = frozenset(("h2", "h3", "h4", "h5", "h6"))
# Classes that say how a thing looks, and not what it is.
_STYLE = re.compile(
    r"(?:[mp][trblxyse]?|a|u|line|col|d|w|h|text|font|bg|flex|grid|css|sc|js|is|has|gap|items|justify|align|float|pull|"
    r"border|rounded|leading|tracking|space|min|max|fa|icon|btn|fw|fs|size|attachment|wp-image|"
    r"astro|svelte)-.*|.?.?|.*\d\D+\d.*|.*[:/\[].*|[mp][a-z]?\d.*|.*-(?:xs|sm|md|lg|xx?l)"
)
# Classes that a build tool made.
_RANDOM = re.compile(r"[a-z]\d[A-Za-z]|(?:[A-Z][a-z]?){3}[A-Z]|[b-df-hj-np-tv-xz]{6}")
_VAGUE = frozenset(
    """a absolute active block body bold box button center clear clearfix col column container content div
    element elementor even fade field first flex floatleft floatright fluid full grid group hidden holder img
    inline inner item items large last lazy lazyload left link list loop main md medium module muted normal
    odd outer relative responsive right row section slide sm small span swiper text txt value views widget
    woocommerce wp wrap wrapper xs lg""".split()  # noqa: SIM905
)
# A class that has one of these words is likely to say what its element is.
_MEANINGFUL = frozenset(
    """address answers author availability badge brand caption categories category code color comments company
    cost count date desc description discount duration excerpt genre headline label location name price rating
    ratings replies reviews salary score size sku status stock subtitle summary tag tags time title type user
    username vendor votes year""".split()  # noqa: SIM905
)
_ALWAYS_MEANINGFUL = frozenset(("author", "date", "description", "name", "price", "rating", "sku", "title"))
_KIND_OF_ITEM = re.compile(
    r"(?<![a-z])(product|post|comment|message|article|answer|review|result|job|event|topic|thread|question|"
    r"tag|author)s?(?![a-z])"
)
_CURRENCY = r"(?:[$€£¥₹₽]|Rs\.?|RM|zł|kr|руб\.?|[A-Z]{3})"
_DAY = r"\d{4}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\w{3,}\.? \d\d?,? \d{4}|\d \w{3,}\.?,? \d{4}"
_SHAPES = {
    "price": re.compile(rf"(?:{_CURRENCY} ?)+\d[\d.,]*(?: ?{_CURRENCY})?|\d[\d.,  ]* ?{_CURRENCY}"),
    "date": re.compile(rf"(?=.{{6,32}}$).*(?:{_DAY}).*"),
    NUMBER: re.compile(r"\d[\d.,]*"),
}


@lru_cache(1 << 12)
def words_of(text: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    # Marks that combine, as in Devanagari, are no word characters to `re`.
    return tuple("".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in spaced).split())


@lru_cache(1 << 12)
def _telling(value: str) -> str:
    """What a class or an id says that its element is. Of `card__price--sale`, it is the price."""
    if _STYLE.fullmatch(value) or _RANDOM.search(value):
        return ""
    value = value.partition("--")[0]
    for part in (value.rpartition("__")[2], value):
        if words := [
            word for word in words_of(re.sub(r"\d", " ", part)) if word not in _VAGUE and len(word) > 1
        ]:
            return "_".join(words[-MOST_WORDS:])
    return ""


def _meaningful(name: str) -> str:
    """Its last telling word, with the word before it: `sale_title`, of `card_sale_title_label`."""
    words = name.split("_")
    for place in reversed(range(len(words))):
        if words[place] in _MEANINGFUL and (place + 1 == len(words) or words[place] in _ALWAYS_MEANINGFUL):
            return "_".join(words[max(0, place - 1) : place + 1 + (words[place] == "price")])
    return ""


def _mostly(shape: re.Pattern[str], values: Sequence[str]) -> bool:
    return 4 * sum(bool(shape.fullmatch(value)) for value in values[:8]) >= 3 * len(values[:8])


def _lineage(tree: SlotTree, slot: int) -> Iterator[int]:
    for _ in range(LEVELS_NAMED + (tree.tag(slot) == TEXT)):
        if not tree.entry(slot).up:
            return
        yield slot
        slot = tree.entry(slot).up


def _within(tree: SlotTree, slot: int) -> list[int]:
    """The slots inside it that mostly hold all of its text, the innermost first."""
    letters = tree.entry(slot).letters
    inner = [
        each
        for each in tree.children(slot)
        if tree.tag(each) != TEXT and 2 * tree.entry(each).letters > letters
    ]
    return (
        [*_within(tree, inner[0]), inner[0]]
        if inner and tree.entry(slot).texts <= 1.5 * tree.entry(slot).seen
        else []
    )


def _class_names(tree: SlotTree, slot: int) -> list[str]:
    """Only a name that was seen on other pages too is the template's. An element's first class usually is."""
    entry = tree.entry(slot)
    shared = [step for step in map(tree.step_of, (entry.anchor, entry.name)) if step]
    steps = (*shared, *tree.names(slot)[: 2 * bool(shared)])
    return [name for step in steps if step.attribute != "role" and (name := _telling(step.value))]


def field_name(tree: SlotTree, slot: Slot, values: Sequence[str], declared_as: str) -> str:
    if not slot.number:
        return "_".join(words_of(slot.selectors[0].steps[0].value)) or "page_title"
    if slot.kind != VALUE or slot.is_trail:
        return "breadcrumbs" if slot.kind == VALUE else slot.kind
    lineage = list(_lineage(tree, slot.number))
    own = list(takewhile(lambda each: each != slot.records, lineage)) or lineage[:1]
    # What is around a value names it only if it holds little else.
    close = [each for each in own if tree.entry(each).letters <= 1.5 * tree.entry(slot.number).letters]
    close = [*_within(tree, slot.number), *close]
    properties = (step.value for each in close for step in tree.names(each) if step.attribute == "itemprop")
    if given := next(filter(None, (*map(tree.label, close), *properties, declared_as)), ""):
        return "_".join(words_of(given)[: 2 * MOST_WORDS]) or VALUE
    classes, tags = [name for each in close for name in _class_names(tree, each)], list(map(tree.tag, close))
    wider = [
        name for each in own if each not in close for name in (tree.label(each), *_class_names(tree, each))
    ]
    likely = (
        *map(_meaningful, classes),
        *(_TAG_NAMES.get(tag) for tag in tags),
        *("title" if slot.records else "heading" for tag in tags if tag in _HEADINGS),
        *(name for name, shape in _SHAPES.items() if name != NUMBER and _mostly(shape, values)),
        *(name for name in (*classes, *wider) if len(name) > 3),
        NUMBER if _mostly(_SHAPES[NUMBER], values) else "",
        "title"
        if "a" in tags and slot.records and sum(map(str.isalpha, values[0])) > len(values[0]) / 2
        else VALUE,
    )
    return "_".join(words_of(next(filter(None, likely))))


def list_name(tree: SlotTree, slot: int, fields: Sequence[str]) -> str:
    around = list(_lineage(tree, slot))
    own = (name for each in around for name in _class_names(tree, each))
    names = [*own, *filter(None, map(tree.label, around))]
    for each in around[: 1 + (len(fields) > 2 or not _class_names(tree, slot))]:
        if kinds := next(filter(None, map(_KIND_OF_ITEM.findall, tree.words(each).split())), None):
            return "related_" * any("related" in tree.words(each) for each in around) + str(kinds[-1]) + "s"
    if len(fields) > 2 and any("price" in name for name in fields):
        return "products"
    by_tag = {"tr": "rows", "article": "articles", "img": "images"}.get(tree.tag(slot), "items")
    return "_".join(words_of(next((name for name in names if len(name) > 3), by_tag))) or by_tag


def declared_names(document: Document) -> dict[str, str]:
    """The key of each value in the page's JSON-LD. The `name` of an `author` is the author."""
    found: dict[str, str] = {}
    for thing in things_in(json_ld(document)):
        if not {"BreadcrumbList", "ListItem"}.isdisjoint(types_of(thing)):
            continue
        for key, value in thing.items():
            if not key.startswith("@") and key not in ("mainEntity", "item", "itemListElement"):
                for each in listed(value)[:8]:
                    found.setdefault(text_of(each), key)
    return found


def declared_as(declared: Sequence[dict[str, str]], cells: Sequence[tuple[int, str]]) -> str:
    """The key that most of these values have on their pages, if there is one."""
    keys = Counter(
        declared[page].get(value) or declared[page].get(value.strip("$€£¥₹ ")) for page, value in cells
    )
    key, count = next(iter(keys.most_common(1)), (None, 0))
    return key if key and 2 * count > len(cells) else ""
