"""Values that stand after a label, such as `Weight: 2 kg`, wherever their row is on each page."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from pagekin.engine.extraction.fields.document import Document, Element, Text, text_of
from pagekin.engine.extraction.fields.paths import (
    from_label,
    tag_of,
)
from pagekin.engine.extraction.fields.patterns import literal
from pagekin.engine.extraction.rules import FieldRule

LONGEST_LABEL = 40
_LABEL_TAGS = ("th", "dt", "td", "b", "strong", "label")
_WITH_VALUE = re.compile(rf"([^\W\d][^:：]{{0,{LONGEST_LABEL}}}?) ?(?:: |：)(?=\S)")
_ONLY_MARKS = re.compile(r"\W*")


def labelled_slots(
    sample: Sequence[Document], holders: Counter[str], least: float
) -> tuple[list[FieldRule], set[Text]]:
    """Rules named for their labels, and the texts that they take. `holders` counts each text's pages."""
    labels: set[Text] = set()
    found: dict[FieldRule, list[list[Text]]] = defaultdict(list)
    for page in sample:
        texts = page.texts
        own: dict[FieldRule, list[list[Text]]] = defaultdict(list)
        for place, text in enumerate(texts):
            if inline := _WITH_VALUE.match(text.text):
                own[_within_text(text, inline[1])].append([text])
            elif holders[text.text] >= least and _is_label(text, texts[place + 1 : place + 2]):
                value = next(
                    (each for each in texts[place + 1 : place + 3] if not _ONLY_MARKS.fullmatch(each.text)),
                    None,
                )
                if value and not _ends_as_label(value.text) and _share_a_row(text, value):
                    target = _whole_value(text, value)
                    if path := from_label(text, target):
                        labels.add(text)
                        is_all = isinstance(target, Text) or text_of(target) == value.text
                        own[FieldRule(text.text, path)].append([value] * is_all)
        for rule, occurrences in own.items():
            # A label that repeats with other values belongs to records.
            if len(occurrences) == 1 or len({text.text for taken in occurrences for text in taken}) == 1:
                found[rule].append([text for taken in occurrences for text in taken])
    rules = [rule for rule, pages in found.items() if len(pages) >= least]
    return rules, labels | {text for rule in rules for taken in found[rule] for text in taken}


def _ends_as_label(text: str) -> bool:
    return text.endswith((":", "：")) and len(text) <= LONGEST_LABEL


def _is_label(text: Text, following: list[Text]) -> bool:
    if len(text.text) > LONGEST_LABEL or not re.search(r"[^\W\d]", text.text):
        return False
    if _ends_as_label(text.text) or any(each.text.startswith((":", "：")) for each in following):
        return True
    cell = text.parent.getparent() if text.parent.tag in ("span", "font", "a") else text.parent
    is_first = cell.tag != "td" or cell.getprevious() is None
    return bool(cell.tag in _LABEL_TAGS and is_first and text_of(cell) == text.text)


def _share_a_row(label: Text, value: Text) -> bool:
    """Or else the label's own value is blank, and this text starts the next row."""
    holders = {value.parent, *value.parent.iterancestors()}
    apart = [each for each in (label.parent, *label.parent.iterancestors()) if each not in holders]
    if apart and (
        apart[-1].tag in ("tr", "li", "p") or text_of(apart[-1]).strip(":： ") != label.text.strip(":： ")
    ):
        return False
    return value.parent.tag not in ("dt", "th") and not (
        value.parent.tag == label.parent.tag in ("b", "strong", "label")
    )


def _whole_value(label: Text, value: Text) -> Element | Text:
    """The largest element that has the value's first text and not the label, such as a cell."""
    around = [label.parent, *label.parent.iterancestors()]
    inside = [each for each in (value.parent, *value.parent.iterancestors()) if each not in around]
    return inside[-1] if inside else value


def _within_text(text: Text, label: str) -> FieldRule:
    start = (
        f"starts-with(normalize-space(), '{label}')"
        if "'" not in label and label.isprintable()
        else "normalize-space()"
    )
    return FieldRule(label, f"//{tag_of(text.parent)}/text()[{start}]", rf"^{literal(label)} ?[:：]\s*(.+)")
