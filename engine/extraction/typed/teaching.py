"""Rules for a template's pages that do not give their values, learned from those that do."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pagekin.engine.document.declared import NODE_KEY
from pagekin.engine.document.selectors.steps import Selector, attribute_step
from pagekin.engine.document.tags import TEXT
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.crawl import Crawl
from pagekin.engine.extraction.fields.candidates import places_of
from pagekin.engine.extraction.fields.examples import Example, FieldSearch
from pagekin.engine.extraction.fields.portable import made_portable
from pagekin.engine.extraction.fields.scopes import Page, Scope
from pagekin.engine.extraction.fields.taught_records import records_selector
from pagekin.engine.extraction.rules import RECORDS, FieldRule
from pagekin.engine.extraction.tables import POST, PRODUCT, type_of
from pagekin.engine.extraction.typed import posts
from pagekin.engine.extraction.typed.offers import availability_shown
from pagekin.engine.extraction.typed.shop import Shop
from pagekin.engine.extraction.typed.things import Type, read_things
from pagekin.kernels.arrays import Int64s

PAGES_SAMPLED, TEACHERS, LEAST_THREADS, WAYS_TRIED = 6, 3, 2, 12
MOST_FIELDS, MOST_ITEMS, MOST_PLACES, LONGEST_VALUE = 24, 2, 3, 2000
_TAUGHT = ("name", "sku", "brand", "image", "description")

Values = dict[str, Any]


def learn_typed(crawl: Crawl, rows: Int64s, kind: str, will_save: bool) -> tuple[FieldRule, ...]:
    """Unless they are to be saved, rules for declared values are learned only if some page lacks them."""
    name = type_of(kind)
    if name == POST:
        if len(rows) <= LEAST_THREADS and not will_save:  # No page would be left to learn from them.
            return ()
        return _post_rules(crawl.documents(crawl.sample(rows, PAGES_SAMPLED)[::-1]), will_save)
    wanted = Type("Product" if name == PRODUCT else name)
    declares = np.array([wanted.is_declared_in(page) for row in rows for page in crawl.pages(row[None])])
    if not declares.any() or (declares.all() and not will_save):
        return ()
    read: Callable[[Document], Values] = (
        _product_values if name == PRODUCT else lambda page: _one(page, wanted)
    )
    teachers: list[tuple[Scope, Values]] = []
    for document in crawl.documents(crawl.sample(rows[declares], PAGES_SAMPLED)):
        if len(teachers) < TEACHERS and (values := read(document)):
            teachers.append((Scope(Page(document)), values))
    if not teachers:
        return ()
    others = crawl.documents(crawl.sample(rows if declares.all() else rows[~declares], PAGES_SAMPLED))
    sample = [Scope(Page(document)) for document in others]
    names = list(dict.fromkeys(name for _, values in teachers for name in values))[:MOST_FIELDS]
    rules = [rule for name in names for rule in _rules(name, teachers, sample)]
    return _finished(rules, others, will_save)


def _finished(rules: list[FieldRule], sample: list[Document], will_save: bool) -> tuple[FieldRule, ...]:
    """Only saved rules can reach other tools, so only those are checked in lxml."""
    return made_portable(rules, sample) if rules and will_save else tuple(rule.as_learned() for rule in rules)


def _one(document: Document, kind: Type) -> Values:
    things = read_things(document, kind)
    return things[0] if len(things) == 1 else {}


def _product_values(document: Document) -> Values:
    """A price and an availability are taught in the words that the page shows."""
    shop = Shop(document)
    own, lines = shop.own_declared(), shop.lines
    values = {name: own[name] for name in _TAUGHT if name in own}
    for offer in shop.offers:
        if offer.amount == own.get("price") and not offer.is_struck:
            price = next(each for each in lines.prices[offer.block] if each.amount == offer.amount)
            values.setdefault("price", lines.texts[offer.block][price.start : price.stop])
    for text in map(lines.text, shop.near_blocks) if "availability" in own else ():
        if availability_shown([text]) == own["availability"]:
            values.setdefault("availability", text)
    return values


def _rules(name: str, teachers: Sequence[tuple[Scope, Values]], sample: Sequence[Scope]) -> list[FieldRule]:
    """Only what a reader sees teaches, as the other pages lack the rest. Every teacher must agree."""
    examples, many = [], any(isinstance(values.get(name), list) for _, values in teachers)
    for scope, values in teachers:
        if value := values.get(name):
            items = tuple(value) if isinstance(value, list) else (value,)
            found = [each for item in items[:MOST_ITEMS] for each in places_of(scope, item[:LONGEST_VALUE])]
            found = [each for each in found if _is_for_readers(scope, each.node)]
            found = [each for each in found if name != "name" or not _is_listed(scope, each.node)]
            examples.append(Example(scope, items, found[: MOST_PLACES * min(len(items), MOST_ITEMS)]))
    if 2 * sum(bool(each.places) for each in examples) <= len(examples):
        return []
    examples = [each for each in examples if each.places]
    rules, given = FieldSearch(examples, sample, [], many).rules(name)
    is_alone = len({each.values for each in examples}) < 2 and name != "price"
    if is_alone and any(rule.pattern for rule in rules):  # One value does not show the shape of the others.
        return []
    return rules if all(map(Example.is_given, examples, given)) else []


def _is_for_readers(scope: Scope, node: int) -> bool:
    return scope.page.is_shown(node) and scope.page.document.name(node) != "meta"


def _is_listed(scope: Scope, node: int) -> bool:
    """A name is in the breadcrumbs too, where a deeper category would take its place."""
    return any(scope.page.tag(each) == "li" for each in scope.page.document.lineage(node))


def _post_rules(documents: list[Document], will_save: bool) -> tuple[FieldRule, ...]:
    """Threads of several posts teach those of one. The nodes of their values are known, so none is sought."""
    found: list[list[Values]] = []
    for document in documents:
        found.append(posts.shown_posts(document))
        if len(found) == 2 and not any(found):  # The largest pages come first.
            return ()
    if sum(len(each) > 1 for each in found) < max(len(found) / 2, LEAST_THREADS):
        return ()
    pages = [(Page(document), rows) for document, rows in zip(documents, found, strict=True) if len(rows) > 1]
    taken = [(Scope(page, row[NODE_KEY]), row) for page, rows in pages[-TEACHERS:] for row in rows[:2]]
    if not (records := records_selector([scope for scope, _ in taken], [])):
        return ()
    rules = [
        FieldRule(name, str(selector), records=str(records), list=RECORDS)
        for name, key in (("author", posts.AUTHOR), ("date", posts.DATE), ("text", posts.BODY))
        if (selector := _selector_of([(scope, row[key]) for scope, row in taken if row[key]], name == "date"))
    ]
    return _finished(rules, documents, will_save)


def _selector_of(nodes: list[tuple[Scope, int]], is_date: bool) -> Selector | None:
    """The simplest whose first match in most of the records is the element of the record's node."""
    if not nodes:
        return None
    elements = [
        (scope, scope.page.parent(node) if scope.page.document.nodes["tag"][node] == TEXT else node)
        for scope, node in nodes
    ]
    scope, element = elements[0]
    ways = sorted(scope.page.ways(element, scope.root), key=lambda way: way.cost)[:WAYS_TRIED]
    right = [
        sum([match.node for match in each.find(way.selector)[:1]] == [node] for each, node in elements)
        for way in ways
    ]
    if 2 * max(right, default=0) <= len(elements):
        return None
    selector, given = ways[right.index(max(right))].selector, scope.page.document.attributes_of(element)
    stamps = [name for name in ("datetime", "title") if is_date and element == nodes[0][1] and name in given]
    return selector.then(attribute_step(stamps[0])) if stamps else selector
