"""The tokens of the `layout` measure: `parent > child`, with labels such as `div.post`."""

import numpy as np

from pagekin.engine.scanner.interning import Table, add_to_set, extend_name, find
from pagekin.engine.scanner.intrinsics import byte_at, mix
from pagekin.engine.scanner.keys import MULTIPLIER
from pagekin.engine.scanner.references import is_digit
from pagekin.engine.scanner.tokenizer import is_space
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import loop

_TEXT = np.frombuffer(b"body > .0", np.uint8)


@loop
def label_of(
    labels: Table, page: Bytes, name: int, name_stop: int, key: int, text: Bytes, at: int, stop: int
) -> int:
    while at < stop and is_space(byte_at(text, at)):
        at += 1
    end, digits = at, False
    while end < stop and not is_space(byte_at(text, end)):
        byte = byte_at(text, end)
        if not (digits and is_digit(byte)):
            key = mix(key ^ (48 if is_digit(byte) else byte), MULTIPLIER)
        digits = is_digit(byte) != 0
        end += 1
    label, new = find(labels, key)
    if new:
        extend_name(labels, page, name, min(name_stop, name + 40), True)
        if end > at:
            extend_name(labels, _TEXT, 7, 8, False)
        for i in range(at, min(end, at + 60)):
            if not is_digit(byte_at(text, i)):
                extend_name(labels, text, i, i + 1, False)
            elif i == at or not is_digit(byte_at(text, i - 1)):
                extend_name(labels, _TEXT, 8, 9, False)
    return label


@loop
def add_edge(layout: Table, labels: Table, parent: int, child: int, number: int) -> None:
    entries = labels.entries
    entry, new = find(
        layout, mix(mix(entries[parent]["key"], MULTIPLIER) ^ entries[child]["key"], MULTIPLIER)
    )
    if new and child:
        if parent:
            extend_name(
                layout, labels.names, entries[parent - 1]["name_end"], entries[parent]["name_end"], False
            )
        extend_name(layout, _TEXT, 4 if parent else 0, 7, False)
        extend_name(layout, labels.names, entries[child - 1]["name_end"], entries[child]["name_end"], False)
    add_to_set(layout, entry, number)
