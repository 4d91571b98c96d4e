"""Fuzzes the PageToVec walk: `python -m tests.fuzz.pagetovec`. No page may crash it or mark the next one.

The kernels run as plain Python, so that their branches guide the fuzzer and every index is checked.
"""

import os
import random
import sys
import tempfile
from importlib import import_module
from pathlib import Path

WITNESS = b"<h1>A title</h1><a href=x>more</a>"


def encoded(pages: list[bytes]) -> dict:
    from pagekin.engine.encoding.pagetovec.encode import encode
    from pagekin.engine.settings.options import Options
    from tests.encoding.scanner.batches import batch_of

    return encode(batch_of(pages), ("vector", "hub_counts"), Options())


def check(data: bytes) -> None:
    alone = encoded([data])  # Working memory is then no larger than this page asks for.
    assert set(alone["vector"].flat) <= {-1, 0, 1}
    assert (alone["hub_counts"] >= 0).all()
    if len(data) % 4 == 0:  # A share of the inputs, as this costs more than the rest.
        for name, rows in encoded([WITNESS, data, WITNESS]).items():
            assert (rows[1] == alone[name][0]).all() and (rows[0] == rows[2]).all()


if __name__ == "__main__":
    import atheris

    os.environ["NUMBA_DISABLE_JIT"] = "1"
    import_module("pagekin.kernels.compiling")  # What is imported first is not instrumented.
    with atheris.instrument_imports(
        include=["pagekin.engine.encoding.pagetovec", "pagekin.engine.encoding.scanner"]
    ):
        from tests.encoding.pagetovec.test_encode import LEAVES, block
        from tests.encoding.scanner import soup

        check(b"")
    head = (
        "<title>a b</title><meta property=og:type content=blog><link rel=next><h2>a b</h2><a href=?p=2>2</a>"
    )
    pages = [head, *LEAVES, *soup.pages(0, 30), *(block(random.Random(seed), 2) for seed in range(40))]
    with tempfile.TemporaryDirectory(prefix="pagekin-fuzz-") as seeds:
        for number, page in enumerate(pages):
            Path(seeds, str(number)).write_bytes(page.encode()[:300])
        atheris.Setup([sys.argv[0], "-max_len=300", *sys.argv[1:], seeds], check)
        atheris.Fuzz()
