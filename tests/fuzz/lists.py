"""Fuzzes the list reader and the URL cleaner: `python -m tests.fuzz.lists`.

A file gives rows or an error that we worded, and a cleaned URL is ASCII that cleaning leaves alone.
"""

import gzip
import logging
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

SEEDS = (
    "example.com\nHTTP://Bücher.example:80/a b?c=%7e#d\n<https://[::1]:8/>\nｈｔｔｐ://a.org\n",
    'Title\n\nurl,label\nhttps://a.org/x,y,"two\nlines"\n"b.org" ,news\n',
    "sep=;\r\nSite;Homepage;label\r\nA;a.org;x\r\n",
    "a.org\tx\nhttp%3A%2F%2Fb.org\ty\nftp://u:p@10.0.0.1\\c\tz\n",
    '{"url": "a.org", "label": 1.0}\n["b.org", null]\n',
    '["a.org",\n{"url": "b.org"}]',
)


def check_url(text: str) -> None:
    from pagekin.engine.pages.addresses import clean_url, parse_address

    if (url := clean_url(text)) is not None:
        assert url.isascii() and url.isprintable() and " " not in url
        assert clean_url(url) is not None and clean_url(clean_url(url)) == clean_url(url)
        assert (
            urlsplit(url).hostname
            == parse_address(text).host.strip("[]")
            == parse_address(url).host.strip("[]")
        )


def check(data: bytes) -> None:
    from pagekin.engine.readers.lists.reading import URLS, Column, read_list
    from pagekin.engine.settings.errors import PagekinError

    for line in data.decode(errors="surrogateescape").split("\n"):
        check_url(line)
    columns = (URLS, Column("label", ("label",), required=len(data) % 3 == 0))[: 1 + len(data) % 2]
    with tempfile.NamedTemporaryFile(suffix=".csv" if len(data) % 5 else ".txt") as file:
        file.write(data)
        file.flush()
        try:
            rows = read_list(file.name, columns)
        except PagekinError as error:
            # The reader words any error of a library, which must not hide a slip of its own.
            assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError), error
            assert type(error.__cause__) is not ValueError, error
            return
    assert all(len(cells) == len(rows) for cells in rows.columns.values())
    assert rows.lines == sorted(rows.lines)


if __name__ == "__main__":
    import atheris

    logging.disable()
    with atheris.instrument_imports(include=["pagekin"]):
        check(b"")
    files = [seed.encode(charset, "ignore") for seed in SEEDS for charset in ("utf-8", "utf-16", "cp1252")]
    with tempfile.TemporaryDirectory(prefix="pagekin-fuzz-") as seeds:
        for number, content in enumerate([*files, gzip.compress(files[0])]):
            Path(seeds, str(number)).write_bytes(content)
        atheris.Setup([sys.argv[0], "-max_len=300", *sys.argv[1:], seeds], check)
        atheris.Fuzz()
