"""The features of URLs as 64-bit keys with values, and their weighted sums.

URL `i` is three runs of code points in `text`: its host, path and query start at `bounds[3 * i]`,
`bounds[3 * i + 1]` and `bounds[3 * i + 2]`. A path starts with a slash. Its features go to
`keys[offsets[i]:offsets[i + 1]]`, and likewise `values`.

Saved models hold these keys, so a change to any of them needs a new version of the model format.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import inline, kernel, loop

# Room for the features of one URL, by either method.
MOST_A_CHARACTER, MOST_BESIDES = 12, 48

# A key's top bits hold its kind.
KIND_SHIFT = 60
HOST, PLACE, PATH, NAME, FORM, QUERY, GRAM, PREFIX = range(8)
# The Euclidean length of each kind's values, so that a long path does not drown the host.
_HOST_LENGTH, _PLACE_LENGTH, _PATH_LENGTH, _NAME_LENGTH, _FORM_LENGTH, _QUERY_LENGTH = (
    1,
    0.7,
    1,
    0.5,
    0.7,
    0.7,
)

_SLASH, _DOT, _ZERO, _NINE, _A, _Z, _AMPERSAND, _EQUALS = map(ord, "/.09az&=")
_EDGE = 0x110000  # Stands before and after a run, and is no character.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


@inline
def _mix(state: np.uint64, value: int | np.uint64) -> np.uint64:
    state = (state ^ np.uint64(value)) * _MULTIPLIER
    return state ^ (state >> np.uint64(29))


@inline
def _seed(number: int) -> np.uint64:
    return _mix(_MULTIPLIER, number)


@inline
def _put(keys: UInt64s, count: int, kind: int, state: np.uint64) -> int:
    keys[count] = (np.uint64(kind) << np.uint64(KIND_SHIFT)) | (state >> np.uint64(64 - KIND_SHIFT))
    return count + 1


@inline
def _digits_alike(char: int) -> int:
    return _ZERO if _ZERO <= char <= _NINE else char


@loop
def _hash(text: UInt32s, start: int, stop: int, state: np.uint64, exact: bool) -> np.uint64:
    for position in range(start, stop):
        char = _signed(text[position])
        state = _mix(state, char if exact else _digits_alike(char))
    return state


@loop
def _outline(text: UInt32s, start: int, stop: int) -> np.uint64:
    """Of the punctuation, with each run of letters or digits as one mark: `/a/0/a-a.a`."""
    state, last = _seed(0), -1
    for position in range(start, stop):
        char = _digits_alike(_signed(text[position]))
        mark = _A if _A <= char <= _Z or char > 127 else char
        if mark != last or (mark != _A and mark != _ZERO):
            state = _mix(state, mark)
        last = mark
    return state


@inline
def _find(text: UInt32s, start: int, stop: int, char: int) -> int:
    while start < stop and text[start] != char:
        start += 1
    return start


@inline
def _grams(
    text: UInt32s, start: int, stop: int, least: int, most: int, kind: int, keys: UInt64s, count: int
) -> int:
    """The n-grams of a run with its two edges. Only in a host do digits keep their values."""
    for first in range(start - 1, stop + 1):
        state = _seed(0)
        for position in range(first, min(first + most, stop + 1)):
            char = _signed(text[position]) if start <= position < stop else _EDGE
            state = _mix(state, char if kind == HOST else _digits_alike(char))
            if position - first + 1 >= least:
                count = _put(keys, count, kind, state)
    return count


@loop
def _share(values: Floats, start: int, stop: int, length: float) -> int:
    value = length / np.sqrt(max(stop - start, 1))
    for position in range(start, stop):
        values[position] = value
    return stop


@loop
def _path_features(
    text: UInt32s, host: int, path: int, end: int, keys: UInt64s, values: Floats, done: int
) -> int:
    """The last segment's n-grams; the path's form on any host; and its place on this one."""
    is_folder = text[end - 1] == _SLASH
    stop = end - 1 if is_folder else end
    depth, name, parent = 0, stop, stop
    for position in range(path, stop):
        if text[position] == _SLASH:
            depth, parent, name = depth + 1, name, position + 1
    dot = _find(text, name, stop, _DOT)
    stem = _hash(text, name, dot, _seed(0), False)
    named_for_folder = depth > 1 and stem == _hash(text, parent, name - 1, _seed(0), False)
    ending, outline = _hash(text, dot, end, _seed(0), False), _outline(text, path, end)
    done = _share(values, done, _grams(text, name, stop, 1, 4, NAME, keys, done), _NAME_LENGTH)

    count = _put(keys, done, FORM, _mix(_seed(1), depth))
    count = _put(keys, count, FORM, _mix(_seed(2), ending))
    count = _put(keys, count, FORM, _mix(_seed(3), named_for_folder))
    count = _put(keys, count, FORM, _mix(_mix(_mix(_seed(4), depth), ending), named_for_folder))
    count = _put(keys, count, FORM, _mix(_seed(5), outline))
    count = _put(keys, count, FORM, _mix(_seed(6), _outline(text, name, stop)))
    count = _put(keys, count, FORM, _mix(_seed(7), stem))
    count = _put(keys, count, FORM, _mix(_seed(8), dot - name))
    start = path + 1
    for below in range(depth - 1, -1, -1):
        slash = _find(text, start, stop, _SLASH)
        count = _put(keys, count, FORM, _hash(text, start, slash, _mix(_seed(9), below), False))
        start = slash + 1
    done = _share(values, done, count, _FORM_LENGTH)

    folder = _hash(text, host, path, _seed(0), True)
    count = _put(keys, done, PLACE, folder)
    count = _put(
        keys, count, PLACE, _mix(_mix(_mix(_mix(folder, _EDGE), depth), named_for_folder), dot < stop)
    )
    count = _put(keys, count, PLACE, _mix(folder, outline))
    start = path
    for below in range(depth - 1, -1, -1):
        slash = _find(text, start + 1, stop, _SLASH)
        folder = _hash(text, start, slash, folder, True)
        count = _put(keys, count, PLACE, folder)
        if below:
            count = _put(keys, count, PLACE, _mix(folder, _EDGE + below))
        start = slash
    return _share(values, done, count, _PLACE_LENGTH)


@loop
def _parameters(text: UInt32s, start: int, stop: int, keys: UInt64s, count: int) -> int:
    """Each parameter by its name, and with its exact value, as in `category=12`."""
    while start < stop:
        end = _find(text, start, stop, _AMPERSAND)
        count = _put(keys, count, QUERY, _hash(text, start, _find(text, start, end, _EQUALS), _seed(1), True))
        count = _put(keys, count, QUERY, _hash(text, start, end, _seed(2), True))
        start = end + 1
    return count


@kernel
def linear_features(text: UInt32s, bounds: Int64s, keys: UInt64s, values: Floats, offsets: Int64s) -> None:
    done = 0
    for url in range(len(offsets) - 1):
        host, path, query, end = (
            bounds[3 * url],
            bounds[3 * url + 1],
            bounds[3 * url + 2],
            bounds[3 * url + 3],
        )
        done = _share(values, done, _grams(text, host, path, 2, 5, HOST, keys, done), _HOST_LENGTH)
        done = _share(values, done, _grams(text, path, query, 1, 5, PATH, keys, done), _PATH_LENGTH)
        done = _path_features(text, host, path, query, keys, values, done)
        if end > query:
            done = _share(values, done, _grams(text, query, end, 2, 5, QUERY, keys, done), _QUERY_LENGTH)
            done = _share(values, done, _parameters(text, query, end, keys, done), _QUERY_LENGTH)
        offsets[url + 1] = done


@kernel
def ngram_features(
    text: UInt32s,
    bounds: Int64s,
    keys: UInt64s,
    values: Floats,
    offsets: Int64s,
    n: int,
    path_weight: float,
    counting: bool,
) -> None:
    """Each n-gram of the host and path, and its prefix. The last (n-1)-gram is no prefix, but is counted."""
    count = 0
    for url in range(len(offsets) - 1):
        for field in range(3 * url, 3 * url + 2):
            stop, first = bounds[field + 1], count
            for start in range(bounds[field], stop - n + (2 if counting else 1)):
                prefix = _hash(text, start, start + n - 1, _seed(0), True)
                count = _put(keys, count, PREFIX, prefix)
                if start + n <= stop:
                    count = _put(keys, count, GRAM, _mix(prefix, text[start + n - 1]))
            for position in range(first, count):
                values[position] = path_weight if field % 3 else 1.0
        offsets[url + 1] = count


@inline
def _slot(key: np.uint64, known: UInt64s, slots: Int32s) -> int:
    """Where the key is, or would go. `slots` has a power of two of rows of `known`, and -1 where free."""
    last = len(slots) - 1
    slot = _signed(key) & last
    while slots[slot] >= 0 and known[slots[slot]] != key:
        slot = (slot + 1) & last
    return slot


@kernel
def index_keys(known: UInt64s, slots: Int32s) -> None:
    for row in range(len(known)):
        slots[_slot(known[row], known, slots)] = row


@kernel
def add_weights(
    keys: UInt64s,
    values: Floats,
    offsets: Int64s,
    known: UInt64s,
    slots: Int32s,
    weights: Array,
    sums: Floats,
) -> None:
    """Adds to `sums[url, class]` the value of each known feature times `weights[row, class]`."""
    for url in range(len(offsets) - 1):
        for feature in range(offsets[url], offsets[url + 1]):
            row = slots[_slot(keys[feature], known, slots)]
            if row >= 0:
                for label in range(weights.shape[1]):
                    sums[url, label] += values[feature] * weights[row, label]
