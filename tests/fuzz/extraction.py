"""Fuzzes the scorer of main text and the learners: `python -m tests.fuzz.extraction`.

The kernels run as plain Python, so that their branches guide the fuzzer and every index is checked.
"""

import os
import sys
import tempfile
from pathlib import Path


def check(data: bytes) -> None:
    from pagekin.engine.document.tree import Document
    from pagekin.engine.document.writing.writer import Style
    from pagekin.engine.extraction.fields.applying import FieldReader
    from pagekin.engine.extraction.fields.automatic.learning import learn_slots
    from pagekin.engine.extraction.text.knowledge import unpacked
    from pagekin.engine.extraction.text.learning import learn_text, summarised
    from pagekin.engine.extraction.text.page import read_page

    page = b"<p>" + data.decode(errors="ignore").replace("\0", "").encode()
    assert "<script" not in read_page(Document(data, "https://a.example/"), Style("html", images=True)).text
    pages = [page.replace(b"x", b"%d May 2020 word%d " % (number, number) * number) for number in (1, 9, 20)]
    documents = list(map(Document, pages))
    if rule := learn_text(documents).text:
        known = unpacked(summarised(rule, documents).evidence)
        for document in documents:  # Other pages never leave a page with no text.
            assert read_page(document, Style(), None, known).text or not read_page(document, Style()).text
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
