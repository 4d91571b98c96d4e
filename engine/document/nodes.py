"""The arrays of a parsed page, and the steps that read them. Offsets are into the page's UTF-8."""

from typing import Any, TypeAlias

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.kernels.arrays import Array
from pagekin.kernels.compiling import inline

Record: TypeAlias = Any  # One item of an array of records.

# Nodes are in document order, so a node's descendants are those from it up to its `end`.
NODE = np.dtype(
    [
        # For text, its bytes, with references undecoded. For an element, from its name to its tag's `>`,
        # which is empty if the element is only implied.
        ("start", np.int32),
        ("stop", np.int32),
        ("parent", np.int32),
        ("end", np.int32),
        ("attributes", np.int32),  # Its first, in the array of attributes.
        ("attributes_stop", np.int32),
        ("tag", np.int16),
        ("flags", np.int16),
    ]
)
ATTRIBUTE = np.dtype(
    [
        ("key", np.int64),  # The `name_key` of its name.
        ("start", np.int32),  # Its value, with references undecoded.
        ("stop", np.int32),
        ("name", np.int32),
        ("name_stop", np.int32),
    ]
)
NO_PARENT = -1
ROOT, HEAD = 0, 1  # Every page has `html`, then `head`; `body` is the head's `end`.

# The flags of a node.
BLANK = 1 << 0  # Text that is all white space.
RAW = 1 << 1  # Text in which `&` is no reference, as in a script.
UNSEEN = 1 << 2  # A reader does not see it. All that is inside such a node has the flag too.
FORMULA = 1 << 3  # It is written as a whole, so all that is inside it is unseen.
CODE_BLOCK = 1 << 4  # A listing, whatever its tag.
OWN_LINE = 1 << 5  # Its style or class makes it a line.
KEEPS_LINES = 1 << 6  # Its style shows the line ends of the source.
RAISED, LOWERED, STRUCK = 1 << 7, 1 << 8, 1 << 9  # By its tag, style or class.


@inline
def attribute_of(node: Record, attributes: Array, key: int) -> tuple[int, int]:
    """Where the value is of an element's first attribute with this key. Both are 0 if it has none."""
    for place in range(node["attributes"], node["attributes_stop"]):
        if attributes[place]["key"] == key:
            return attributes[place]["start"] + ORIGIN, attributes[place]["stop"] + ORIGIN
    return ORIGIN, ORIGIN
