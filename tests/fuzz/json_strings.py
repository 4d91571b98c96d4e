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
    with atheris.instrument_imports(include=["tests.readers.json_oracle"]):
        import tests.readers.json_oracle  # noqa: F401
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
