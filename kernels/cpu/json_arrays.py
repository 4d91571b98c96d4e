"""Puts the records of JSON arrays on lines of their own, by following the nesting and parsing nothing.

A streaming parser would hold the GIL, give no offsets, and stop at the first fault.
"""

import numpy as np

from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.compiling import inline, kernel, loop_kernel

QUOTE, BACKSLASH, NEWLINE, SPACE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT = b'"\\\n ,[]{}'
DEPTH, IN_STRING, ESCAPED, ARRAYS, ENDED, LAST = range(6)  # LAST is the last byte that was not a space.
STATE_SIZE = 6


@kernel
def break_records(data: Bytes, state: Int64s, one_array: bool) -> int:
    """Rewrites `data` in place, a piece at a time, so that each record is one line.

    The records are the top-level objects, and the elements of top-level arrays, however those
    are nested or left open. What lies between them
    becomes spaces, with one newline after each, so no byte moves. `state` starts as zeros. Returns the
    bytes to keep: all of them, unless `one_array` and that array has closed.
    """
    depth, in_string, escaped, last = state[DEPTH], state[IN_STRING], state[ESCAPED], state[LAST]
    for at in range(len(data)):
        byte = data[at]
        if byte == NEWLINE:
            data[at] = SPACE
            if in_string and last == OPEN_ARRAY and _opens_record(data, at):
                # A run was stopped within a string, and the next one appended its array.
                data[at], depth, in_string, escaped, state[ENDED] = NEWLINE, 0, 0, 0, 0
                continue
        if in_string:
            in_string = escaped | (byte != QUOTE)
            escaped = (byte == BACKSLASH) & (escaped ^ 1)
        elif depth == 0 and (
            byte <= SPACE
            or byte in (COMMA, CLOSE_ARRAY)
            or (byte == OPEN_ARRAY and (state[ARRAYS] == 0 or _opens_record(data, at)))
        ):
            data[at] = NEWLINE if state[ENDED] else SPACE
            state[ENDED] = 0
            state[ARRAYS] += (byte == OPEN_ARRAY) - (byte == CLOSE_ARRAY and state[ARRAYS] > 0)
            if one_array and byte == CLOSE_ARRAY and state[ARRAYS] == 0:
                state[DEPTH], state[LAST] = 0, byte
                return at + 1
        else:
            state[ENDED], in_string = 1, byte == QUOTE
            depth += byte in (OPEN_ARRAY, OPEN_OBJECT)
            depth -= depth > 0 and byte in (CLOSE_ARRAY, CLOSE_OBJECT)
        last = byte if byte > SPACE else last
    state[DEPTH], state[IN_STRING], state[ESCAPED], state[LAST] = depth, in_string, escaped, last
    return len(data)


@loop_kernel
def find_top_keys(data: Bytes, keys: Int64s) -> int:
    """Fills `keys` with the spans of one object's own keys, and gives their number.

    That is -1 unless they fit and `data` is one whole object.
    """
    depth = count = at = last = 0
    while at < len(data):
        byte = data[np.uint64(at)]
        if byte > SPACE and depth == 0 and (last or byte != OPEN_OBJECT):
            return -1
        if byte == QUOTE:
            start = at = at + 1
            while at < len(data) and data[np.uint64(at)] != QUOTE:
                at += 1 + (data[np.uint64(at)] == BACKSLASH)
            if depth == 1 and last in (OPEN_OBJECT, COMMA):
                if count == len(keys):
                    return -1
                keys[count, 0], keys[count, 1] = start, at
                count += 1
        depth += (byte | 32 == OPEN_OBJECT) - (byte | 32 == CLOSE_OBJECT)  # Or the square bracket.
        last = byte if byte > SPACE else last
        at += 1
    return count if depth == 0 and last == CLOSE_OBJECT else -1


@inline
def _opens_record(data: Bytes, at: int) -> bool:
    """Whether an object or an array comes next after `at`. At the end of a piece, that is assumed."""
    at += 1
    while at < len(data) and data[at] <= SPACE:
        at += 1
    return at == len(data) or data[at] == OPEN_OBJECT or data[at] == OPEN_ARRAY
