"""Passes over JSON that follow its nesting and parse nothing."""

from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.compiling import kernel

QUOTE, BACKSLASH, NEWLINE, SPACE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT = b'"\\\n ,[]{}'
COLON = ord(":")
DEPTH, IN_STRING, ESCAPED, IN_ARRAY, ENDED, ARRAYS_CLOSED = range(6)
STATE_SIZE = 6


@kernel
def break_records(data: Bytes, state: Int64s, one_array: bool) -> int:
    """Rewrites `data` in place, a piece at a time, so that each record is one line.

    The records are the top-level objects, and the elements of top-level arrays. What lies between them
    becomes spaces, with one newline after each, so no byte moves. `state` starts as zeros. Returns the
    bytes to keep: all of them, unless `one_array` and that array has closed.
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


@kernel
def outer_keys(data: Bytes, spans: Int64s) -> int:
    """Fills `spans` with where the keys of top-level objects lie, quotes included, and counts them.

    Gives -1 if they do not fit, or if `data` is anything but whole objects.
    """
    at = depth = count = start = stop = 0
    while at < len(data):
        byte = data[at]
        if depth == 0 and byte > SPACE and byte != OPEN_OBJECT:
            return -1
        if byte == QUOTE:
            start, at = at, at + 1
            while at < len(data) and data[at] != QUOTE:
                at += 1 + (data[at] == BACKSLASH)
            stop = at + 1
        elif byte == COLON and depth == 1:
            if count == len(spans):
                return -1
            spans[count, 0], spans[count, 1] = start, stop
            count += 1
        else:
            depth += (byte == OPEN_ARRAY) | (byte == OPEN_OBJECT)
            depth -= (byte == CLOSE_ARRAY) | (byte == CLOSE_OBJECT)
        at += 1
    return count if depth == 0 else -1
