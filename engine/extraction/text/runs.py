"""The runs of visible text in a forest, each with what the learner needs to weigh it."""

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.keys import key_of, text_key
from pagekin.engine.encoding.scanner.references import AMPERSAND, is_digit, read_reference
from pagekin.engine.encoding.scanner.tokenizer import SPACE
from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.matching import attribute_of
from pagekin.engine.extraction.trees.parsing import NO_PARENT
from pagekin.engine.extraction.trees.tags import BREAKS, LINK, TAG, TEXT, TRAITS, UNSEEN
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.casts import wide

RUN = np.dtype(
    [
        ("key", np.int64),  # Of its bytes.
        ("node", np.int32),
        ("block", np.int32),  # Runs with no break between them share a number.
        ("size", np.int32),  # Its characters other than spaces. One of CJK, being a word or so, counts as 3.
        ("digits", np.int32),
        ("traits", np.int32),  # Of all the elements that it is in.
    ]
)
NO_BREAK_SPACE, FIRST_CJK = 0xA0, 0x2E80
_CJK_LEAD, _CJK_SIZE = 0xE3, 3
_A, _HREF = TAG["a"], key_of("href")


def runs_of(forest: Forest) -> Array:
    runs, traits = np.empty(len(forest.nodes), RUN), np.empty(len(forest.nodes), np.int64)
    return runs[: find_runs(forest.data, forest.nodes, traits, runs)]


@kernel
def find_runs(data: Bytes, nodes: Array, traits: Int64s, runs: Array) -> int:
    """Fills `runs`, and gives their number. `traits` has room for a number for each node."""
    count = node = block = ORIGIN
    while node < len(nodes):
        this, parent = nodes[node], nodes[node]["parent"]
        closed = node - 1
        while closed > parent:
            block += TRAITS[nodes[closed]["tag"]] & BREAKS != 0
            closed = nodes[closed]["parent"]
        own = TRAITS[this["tag"]]
        if this["tag"] == _A and attribute_of(data, this, _HREF + ORIGIN)[0]:
            own |= LINK
        traits[node] = own if parent == NO_PARENT else own | traits[parent]
        block += own & BREAKS != 0
        if this["tag"] == TEXT:
            size = digits = ORIGIN
            at = first = last = this["start"]
            while at < this["stop"]:
                byte = byte_at(data, at)
                at += 1
                if byte <= SPACE:
                    continue
                if not size:
                    first = at - 1
                if byte == AMPERSAND:
                    at, code, _ = read_reference(data, at - 1, False)
                    size += _CJK_SIZE if code >= FIRST_CJK else int(code > SPACE and code != NO_BREAK_SPACE)
                else:
                    size += _CJK_SIZE if byte >= _CJK_LEAD else int(byte >> 6 != 2)
                    digits += is_digit(byte)
                last = at
            if size:
                run = runs[count]
                run["key"], run["node"], run["block"] = text_key(data, first, last), node, block
                run["size"], run["digits"], run["traits"] = size, digits, traits[node]
                count += 1
        node = wide(this["end"]) if own & UNSEEN else node + 1
    return count
