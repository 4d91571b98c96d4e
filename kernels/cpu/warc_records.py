"""Finds the records of a tidy WARC, and the few fields that a plain page needs, without the GIL."""

import numpy as np

from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.compiling import loop, loop_kernel

OTHER, REQUEST, PLAIN = range(3)
# A row for each record. The last three are where a value starts; it ends where the next column says.
KIND, OFFSET, CONTENT, BODY, END, ID, URL, MEDIA = 0, 1, 2, 3, 4, 5, 7, 9
COLUMNS = 11
LONGEST_HEADER = 1 << 16

_FIELDS = b"""content-length warc-type warc-record-id warc-target-uri content-type warc-truncated
    warc-segment-number content-encoding transfer-encoding""".split()
_LENGTH, _TYPE, _ID, _URL, _MEDIA, _TRUNCATED, _SEGMENT, _CODING, _TRANSFER = range(FIELDS := len(_FIELDS))
_WORDS = *_FIELDS, b" request", b" response", b"warc/1.", b"http/1.1 200 ", b"http/1.0 200 ", b"\r\n\r\n"
_REQUEST, _RESPONSE, _WARC, _OK, _OLD_OK, _GAP = range(FIELDS, len(_WORDS))
_TEXT = np.frombuffer(b"".join(_WORDS), np.uint8)
_STARTS = np.cumsum([0, *map(len, _WORDS)])
_CR, _LF, _COLON, _SPACE, _LESS, _ZERO, _A, _Z, _W, _MARK = b"\r\n: <0AZW\xef"


@loop_kernel
def find_records(data: Bytes, limit: int, rows: Int64s, values: Int64s) -> int:
    """Fills `rows` and gives their number; or -1, unless `data` is whole tidy records that all fit.

    A `PLAIN` record is a complete, uncoded response with status 200, which starts like text. The caller reads
    any `OTHER` in full. No content may be longer than `limit`. `values` is [FIELDS, 2], for scratch.
    """
    at = count = 0
    while at < len(data):
        if count == len(rows) or data[at] != _W or not _has(data, at, len(data), _WARC):
            return -1
        row, content = rows[count], _read_header(data, at, len(data), values)
        size = _number(data, values[_LENGTH, 0], values[_LENGTH, 1])
        if content < 0 or not 0 <= size <= limit or not _has(data, content + size, len(data), _GAP):
            return -1
        end, kind, kind_end = content + size, values[_TYPE, 0], values[_TYPE, 1]
        row[KIND], row[OFFSET], row[CONTENT], row[END] = OTHER, at, content, end
        row[ID], row[ID + 1] = values[_ID, 0], values[_ID, 1]
        row[URL], row[URL + 1] = values[_URL, 0], values[_URL, 1]
        is_whole = not values[_TRUNCATED, 0] and not values[_SEGMENT, 0]
        if _has(data, kind, kind_end, _REQUEST) == kind_end > 0:
            row[KIND] = REQUEST
        elif is_whole and _has(data, kind, kind_end, _RESPONSE) == kind_end > 0:
            body = row[BODY] = _plain_body(data, content, end, values)
            row[KIND] = PLAIN if body > 0 else OTHER
            row[MEDIA], row[MEDIA + 1] = values[_MEDIA, 0], values[_MEDIA, 1]
        at, count = end + 4, count + 1
    return count


@loop_kernel
def copy_values(data: Bytes, rows: Int64s, lines: Bytes) -> int:
    """Writes three lines a record: its id, URL and media type if it is `PLAIN`. Gives their length."""
    end = 0
    for row in range(len(rows)):
        for column in (ID, URL, MEDIA):
            for at in range(rows[row, column], rows[row, column + 1] if rows[row, KIND] == PLAIN else 0):
                lines[end] = data[at]
                end += 1
            lines[end] = _LF
            end += 1
    return end


@loop
def _plain_body(data: Bytes, start: int, end: int, values: Int64s) -> int:
    """Where the body starts, or -1."""
    if not (_has(data, start, end, _OK) or _has(data, start, end, _OLD_OK)):
        return -1
    body = _read_header(data, start, end, values)
    if not 0 < body < end or values[_CODING, 0] or values[_TRANSFER, 0]:
        return -1
    if values[_LENGTH, 0] and _number(data, values[_LENGTH, 0], values[_LENGTH, 1]) != end - body:
        return -1
    return (
        body
        if data[body] <= _CR or data[body] == _SPACE or data[body] == _LESS or data[body] == _MARK
        else -1
    )


@loop
def _read_header(data: Bytes, at: int, end: int, values: Int64s) -> int:
    """Notes the span of each field's first value, and gives the header's end; -1 if a line is odd."""
    for field in range(FIELDS):
        values[field, 0] = values[field, 1] = 0
    end = min(end, at + LONGEST_HEADER)
    while True:
        line, colon = at, -1
        while at < end and data[np.uint64(at)] != _LF:
            colon = at if colon < 0 and data[np.uint64(at)] == _COLON else colon
            at += 1
        if not line < at < end or data[at - 1] != _CR:
            return -1
        if at == line + 1:
            return at + 1
        if data[line] <= _SPACE:  # It goes on with the value before.
            return -1
        for field in range(FIELDS):
            is_like = colon - line == _STARTS[field + 1] - _STARTS[field]
            if is_like and not values[field, 0] and _has(data, line, colon, field):
                values[field, 0], values[field, 1] = colon + 1, at - 1
        at += 1


@loop
def _has(data: Bytes, at: int, end: int, word: int) -> int:
    """The end of one of `_WORDS`, in any case, if it is at `at`; else 0."""
    if at + _STARTS[word + 1] - _STARTS[word] > end:
        return 0
    for place in range(_STARTS[word], _STARTS[word + 1]):
        if data[at] + 32 * (_A <= data[at] <= _Z) != _TEXT[place]:
            return 0
        at += 1
    return at


@loop
def _number(data: Bytes, at: int, end: int) -> int:
    """A space and then only digits, or else -1."""
    if not 2 <= end - at <= 18 or data[at] != _SPACE:
        return -1
    number = 0
    for place in range(at + 1, end):
        digit = int(data[place]) - _ZERO
        if not 0 <= digit <= 9:
            return -1
        number = 10 * number + digit
    return number
