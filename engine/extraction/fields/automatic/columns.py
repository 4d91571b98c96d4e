"""What slots give on the sample, joined into fields that each have a name of their own."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from pagekin.engine.extraction.fields.automatic.naming import declared_as, field_name
from pagekin.engine.extraction.fields.automatic.slots import IMAGE, LINK, VALUE, Slot
from pagekin.engine.extraction.fields.automatic.tree import SlotTree
from pagekin.engine.extraction.fields.table import LIST, RECORD
from pagekin.engine.extraction.tables import OWN_COLUMNS

Cells = dict[tuple[int, int], str]  # By page and record.


@dataclass
class Column:
    slot: Slot
    cells: Cells = field(default_factory=dict)
    others: list[Slot] = field(default_factory=list)  # More ways to it, for where its own gives nothing.
    name: str = ""


def named(tree: SlotTree, columns: list[Column], declared: list[dict[str, str]]) -> list[Column]:
    """Columns that are never both filled are one field, if they have one name or one place."""
    fields: list[Column] = []
    by_kind: dict[object, list[Column]] = defaultdict(list)
    for column in columns:
        slot = column.slot
        first_pages = (
            [(page, value) for (page, _), value in column.cells.items() if page < len(declared)]
            if any(declared)
            else []
        )
        column.name = field_name(tree, slot, list(column.cells.values()), declared_as(declared, first_pages))
        label, entry = tree.label(slot.number), tree.entry(slot.number)
        keys: list[object] = [column.name.rstrip("s")] * (bool(label) or column.name not in (VALUE, "number"))
        keys += [(slot.kind, entry.up, tree.tag(slot.number))] * (not label and bool(slot.number))
        for other in (other for key in keys for other in by_kind[key]):
            if all(other.cells.get(place, value) == value for place, value in column.cells.items()):
                other.others.append(slot)
                other.cells |= column.cells
                break
        else:
            fields.append(column)
            for key in keys:
                by_kind[key].append(column)
    taken, values = (
        Counter([*OWN_COLUMNS, LIST, RECORD]),
        [each for each in fields if each.slot.kind == VALUE],
    )
    # A label, and then the longest text, has the first claim to a name.
    for column in sorted(
        values,
        key=lambda each: (
            not tree.label(each.slot.number),
            each.name == VALUE and -tree.entry(each.slot.number).letters,
        ),
    ):
        column.name = unique_name(column.name, taken)
    texts = {each.slot.number: each for each in values}
    links = _links(tree, [each for each in fields if each.slot.kind == LINK], texts, taken)
    for column in (each for each in fields if each.slot.kind == IMAGE):
        column.name = unique_name(IMAGE, taken)
    return [each for each in fields if each.slot.kind != LINK or any(each is link for link in links)]


def _links(
    tree: SlotTree, links: list[Column], texts: dict[int, Column], taken: Counter[str]
) -> list[Column]:
    """Names them for their texts. One whose text never varies stays only if it is a record's own."""

    def text_of(link: Column) -> Column | None:
        slot = link.slot.number
        around = (texts.get(each) for each in (slot, tree.entry(slot).up, *tree.children(slot)))
        return next(filter(None, around), None)

    main = None
    if links and links[0].slot.records:
        main = max(
            links,
            key=lambda each: (
                len(set(each.cells.values())) // 4,
                tree.entry(each.slot.number).changes > 0,
                tree.entry(each.slot.number).letters,
            ),
        )
        main.name = unique_name(LINK, taken)
    kept = [main] if main else []
    for link in links:
        if link is not main and (text := text_of(link)):
            link.name = unique_name(f"{text.name}_{LINK}", taken)
            kept.append(link)
    return kept


def unique_name(name: str, taken: Counter[str]) -> str:
    unique = name
    while taken[unique]:
        taken[name] += 1
        unique = f"{name}_{taken[name]}"
    taken[unique] = 1
    return unique
