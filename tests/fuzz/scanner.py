"""Fuzzes the byte scanner against lxml and the layout oracle: `python -m tests.fuzz.scanner`.

The kernels run as plain Python, so that their branches guide the fuzzer and every index is checked.
With `PAGEKIN_FUZZ_COMPILED=1` the compiled kernel runs instead, guided by the oracle's branches.
"""

import os
import sys
import tempfile
from collections import Counter
from importlib import import_module
from pathlib import Path

LONGEST_NAME_IN_LXML = 96  # It cuts tag names near 100 bytes.


def check(data: bytes) -> None:
    from tests.encoding.scanner import layout_oracle, oracle
    from tests.encoding.scanner.batches import scan

    # Any bytes must scan. Only text can be compared, since lxml replaces the rest.
    text = "<p>" + data.decode(errors="ignore").replace("\0", "")
    found = scan(
        [data if text[3:].encode() != data else data[:16], text], ("tags", "classes", "layout", "marks")
    )
    tags = found["tags"].names(1)
    if all(len(tag.encode()) <= LONGEST_NAME_IN_LXML for tag in tags):
        assert tags == oracle.lxml_tags(text.encode())
    classes = found["classes"].names(1)
    assert sorted(classes) == sorted(oracle.classes(text))
    assert oracle.lxml_classes(text.encode()) <= set(classes)
    if ":" not in text and "src" not in text.lower():  # The oracle knows neither streaming nor shells.
        assert Counter(found["layout"].names(1)) == layout_oracle.layout(text)


if __name__ == "__main__":
    import atheris

    compiled = bool(os.environ.get("PAGEKIN_FUZZ_COMPILED"))
    os.environ["NUMBA_BOUNDSCHECK" if compiled else "NUMBA_DISABLE_JIT"] = "1"
    # What is imported first is not instrumented, and Numba cannot compile what is.
    import_module("pagekin.engine.encoding.scanner.encode" if compiled else "pagekin.kernels.compiling")
    with atheris.instrument_imports(include=["pagekin", "tests"]):
        from tests.encoding.scanner import batches, layout_oracle, oracle, soup  # noqa: F401
    check(b"")
    with tempfile.TemporaryDirectory(prefix="pagekin-fuzz-") as seeds:
        for number, page in enumerate(soup.pages(0, 150) + soup.scripts(0, 20)):
            Path(seeds, str(number)).write_bytes(page.encode()[3:400])
        atheris.Setup([sys.argv[0], "-max_len=400", *sys.argv[1:], seeds], check)
        atheris.Fuzz()
