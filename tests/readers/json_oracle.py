"""The string-lifting kernel against Python's json, for the property test and the fuzzer."""

import json

import numpy as np

from pagekin.kernels.cpu.json_strings import LONG, lift_strings

GUARD = 128


def _parse(line):
    try:
        return json.loads(line.decode(errors="surrogateescape"), strict=False, parse_constant=str)
    except (ValueError, RecursionError):
        return ...


def check_lifting(data):
    """Asserts that each line it accepts means what it meant, or is as invalid. Returns the strings lifted."""
    text, rest = (np.full(len(data) + GUARD, 0xAA, np.uint8) for _ in range(2))
    spans, lines = np.empty(len(data) // LONG + 1, np.int64), np.empty((data.count(b"\n") + 2, 2), np.int64)
    count, lifted = lift_strings(np.frombuffer(data, np.uint8), text[:-GUARD], rest[:-GUARD], spans, lines)
    assert (text[-GUARD:] == 0xAA).all() and (rest[-GUARD:] == 0xAA).all()

    def restore(value):
        if isinstance(value, str) and value.startswith("\0"):
            number = int(value[1:])
            return text[spans[number] : spans[number + 1]].tobytes().decode(errors="surrogateescape")
        if isinstance(value, dict):
            return {key: restore(item) for key, item in value.items()}
        return list(map(restore, value)) if isinstance(value, list) else value

    originals = data.removesuffix(b"\n").split(b"\n") if data else []
    assert count == len(originals)
    for index, line in enumerate(originals):
        assert data[lines[index, 0] : lines[index + 1, 0]].removesuffix(b"\n") == line
        if short := rest[lines[index, 1] : lines[index + 1, 1]].tobytes():
            assert restore(_parse(short)) == _parse(line)
    return lifted
