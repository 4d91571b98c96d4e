"""Fuzzes the scorer of main text and the learners: `python -m tests.fuzz.extraction`."""

from tests.fuzz.running import check_bounds, fuzz

GUIDES = (
    *("text.page", "text.scoring", "text.learning", "scorer.evidence"),
    *("metadata.reading", "metadata.notes", "threads.splitting", "threads.bylines"),
    "fields.automatic.learning",
)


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
    check_bounds()
    from tests.extraction.oracle import soup

    fuzz(check, [f"extraction.{name}" for name in GUIDES], soup(0, 150), 1200)
