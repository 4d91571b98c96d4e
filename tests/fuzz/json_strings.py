"""Fuzzes the string-lifting kernel against Python's json: `python -m tests.fuzz.json_strings`."""

import os
import sys

PADDINGS = (b"", b"x" * 60, b"x" * 250)


def check(data: bytes) -> None:
    from tests.readers.json_oracle import check_lifting

    check_lifting(data)
    for padding in PADDINGS:  # Moves the bytes across block edges and the length at which strings are lifted.
        check_lifting(b'{"html": "<%s%s%s"}\n' % (padding, data, padding * 3))


if __name__ == "__main__":
    import atheris

    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    check(b"")  # Compiles the kernel before the clock starts.
    atheris.Setup(sys.argv, atheris.instrument_func(check))
    atheris.Fuzz()
