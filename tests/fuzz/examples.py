"""Fuzzes the tables that `extract --examples` reads, and what it learns: `python -m tests.fuzz.examples`.

A table gives rows or an error that we worded. An input that starts with `<` is instead markup, which is put
in each page, and a part of its text is the example. The rules that are saved must then give the same rows.
"""

import tempfile
from pathlib import Path

import pagekin
from tests.extraction.sites import framed
from tests.fuzz.running import check_bounds, fuzz

SEEDS = (
    "id,title,price\n0,Lamp 0,0.50\n1,Lamp 1,\n",
    'My examples\r\n\r\nID;Price;Link\r\n2.0;"2.50";/lamp/2\r\n',
    "id\tcluster\tstatus\ttitle\n1\t0\tok\tlamp 1\n",
    '[{"id": 1, "price": 1.5, "title": null}]',
    '{"id": "3", "title": "Lamp 3"}\n',
    'id,words\n1,"[""Lamp 1""]"\n',
    "<dl><dt>Weight:</dt><dd class='a b'>about # kg (net)</dd></dl>",
    '<table id=t#><tr><th>It\'s "so"<td>#,5 | <b>x</b> #<!-- -->y</table>',
    "<p>By: # <br>On: #/1/2020<x:y itemprop=a>#</x:y>",
)


def pages_with(markup: str) -> list[dict]:
    body = f"<h1>Lamp #</h1><p class=price>Price: $#.50</p><a href=/lamp/#>More</a>{markup}"
    return [{"id": number, "html": framed("Lamp", body.replace("#", number))} for number in "0123"]


def check_learning(markup: str, folder: Path) -> None:
    from lxml import html

    pages = pages_with(markup)
    texts = [text for text in html.fromstring(pages[1]["html"]).itertext() if "1" in text]
    words = texts[-1].split()
    examples = [{"id": "1", "value": " ".join(words[len(markup) % len(words) :][: 1 + len(markup) % 3])}]
    try:
        learned = pagekin.extract(pages, examples=examples, save=folder / "saved", jobs=1)
    except pagekin.UsageError:
        return
    applied = pagekin.extract(pages, templates=folder / "saved", jobs=1)
    assert applied.drop(columns="template_name").equals(learned)


def check(data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if data.startswith(b"<"):
            return check_learning(data.decode(errors="ignore"), Path(folder))
        (path := Path(folder, "examples.csv")).write_bytes(data)
        try:
            assert len(pagekin.extract(pages_with(""), examples=path, jobs=1)) == 4
        except pagekin.PagekinError as error:
            # The reader words any error of a library, which must not hide a slip of its own.
            assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError), error


if __name__ == "__main__":
    check_bounds()
    names = ("teaching", "examples", "candidates", "patterns", "given", "taught_records", "applying")
    guides = [f"extraction.fields.{name}" for name in names]
    guides += [f"readers.lists.{name}" for name in ("rows", "files", "header")]
    fuzz(check, guides, [seed.encode() for seed in SEEDS], 120)
