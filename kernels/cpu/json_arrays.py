"""Rewrites JSON in place, a piece at a time, so that each record is one line."""

from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.compiling import kernel

QUOTE, BACKSLASH, NEWLINE, SPACE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT = b'"\\\n ,[]{}'
DEPTH, IN_STRING, ESCAPED, IN_ARRAY, ENDED, ARRAYS_CLOSED = range(6)
STATE_SIZE = 6


@kernel
def break_records(data: Bytes, state: Int64s, one_array: bool) -> int:
    """The records are the top-level objects, and the elements of top-level arrays.

    What lies between them becomes spaces, with one newline after each, so no byte moves. `state` starts as
    zeros. Returns the bytes to keep: all of them, unless `one_array` and that array has closed.
    """
    depth, in_string, escaped = state[DEPTH], state[IN_STRING], state[ESCAPED]
    for at in range(len(data)):
        byte = data[at]
        if byte == NEWLINE:
            data[at] = SPACE
        if in_string:
            in_string = escaped | (byte != QUOTE)
            escaped = (byte == BACKSLASH) & (escaped ^ 1)
        elif depth == 0 and (byte <= SPACE or byte in (COMMA, CLOSE_ARRAY)):
            data[at] = NEWLINE if state[ENDED] else SPACE
            state[ENDED] = 0
            if byte == CLOSE_ARRAY:
                state[IN_ARRAY] = 0
                state[ARRAYS_CLOSED] += 1
                if one_array:
                    return at + 1
        elif depth == 0 and byte == OPEN_ARRAY and not state[IN_ARRAY]:
            data[at], state[IN_ARRAY] = SPACE, 1
        else:
            state[ENDED], in_string = 1, byte == QUOTE
            depth += byte in (OPEN_ARRAY, OPEN_OBJECT)
            depth -= depth > 0 and byte in (CLOSE_ARRAY, CLOSE_OBJECT)
    state[DEPTH], state[IN_STRING], state[ESCAPED] = depth, in_string, escaped
    return len(data)
