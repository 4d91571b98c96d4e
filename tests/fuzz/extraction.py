"""Fuzzes extraction's trees against lxml, and its learners and writers: `python -m tests.fuzz.extraction`.

The kernels run as plain Python, so that their branches guide the fuzzer and every index is checked.
"""

import os
import sys
import tempfile
from pathlib import Path

LONGEST_NAME_IN_LXML = 96


def check(data: bytes) -> None:
    from pagekin.engine.document.tree import Document
    from pagekin.engine.extraction.fields.applying import FieldReader
    from pagekin.engine.extraction.fields.automatic.learning import learn_slots
    from pagekin.engine.extraction.text.applying import TextRules, written
    from pagekin.engine.extraction.text.learning import learn_text
    from pagekin.engine.extraction.trees.forest import Forest
    from tests.extraction import oracle

    page = b"<p>" + data.decode(errors="ignore").replace("\0", "").encode()
    forest = Forest.of([page])
    shape = [(forest.name(node), row[-1]) for node, row in enumerate(forest.nodes.tolist()) if row[-2]]
    if all(len(name.encode()) <= LONGEST_NAME_IN_LXML for name, _ in shape):
        # lxml adds an empty root for a tag that never ends after `</html>`.
        assert oracle.shape(page) in (shape, [*shape, ("html", 0)])
    assert "<script" not in written(data, "html", "https://a.example/")
    written(data, "markdown", None)
    pages = [page.replace(b"x", b"%d May 2020 word%d " % (number, number) * number) for number in (1, 9, 20)]
    if rule := learn_text(forest := Forest.of(pages)):
        assert any(found.text for found in TextRules({0: rule}, "text").apply(forest, [0] * 3, [None] * 3))
    documents = list(map(Document, pages))
    rules = learn_slots(documents)
    assert not rules or any(map(FieldReader(rules).read, documents))


if __name__ == "__main__":
    import atheris

    os.environ["NUMBA_DISABLE_JIT"] = "1"
    with atheris.instrument_imports(include=["pagekin.engine.extraction"]):
        check(b"x")
    from tests.extraction.oracle import soup

    with tempfile.TemporaryDirectory(prefix="pagekin-fuzz-") as seeds:
        for number, page in enumerate(soup(0, 150)):
            Path(seeds, str(number)).write_bytes(page)
        atheris.Setup([sys.argv[0], "-max_len=400", *sys.argv[1:], seeds], check)
        atheris.Fuzz()
