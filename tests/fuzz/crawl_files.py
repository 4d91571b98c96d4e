"""Fuzzes every reader: `python -m tests.fuzz.crawl_files`. A file gives rows or one of our errors.

An input is a valid file of some format, chosen by its first byte, with edits that the other bytes describe.
"""

import logging
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path


@cache
def samples() -> list[tuple[str, bytes]]:
    from tests.readers.crawls import WRITERS, make_pages

    pages = [page for page in make_pages() if len(page["html"]) < 200][:3]
    made = {name: write(pages) for name, write in WRITERS.items()}
    return [(name, data.encode() if isinstance(data, str) else data) for name, data in made.items()]


def check(data: bytes) -> None:
    from pagekin.engine.settings.errors import PagekinError
    from tests.readers.crawls import read

    name, valid = samples()[data[0] % len(samples()) if data else 0]
    content = bytearray(valid)
    for at in range(1, len(data) - 5, 6):
        place, removed, added = int.from_bytes(data[at : at + 2]) % (len(content) + 1), *data[at + 2 : at + 4]
        size = len(content) if removed > 245 else removed % 3
        content[place : place + size] = data[at + 4 : at + 4 + (size if added & 1 else added % 3) % 3]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content)
        try:
            rows = read(path, ["file"], jobs=1, max_page_size="1M")
        except PagekinError:
            return
    assert all(row.status == "ok" or not row.html for row in rows)


if __name__ == "__main__":
    import atheris

    logging.disable()
    import_module("pagekin.engine.readers.file_reads")
    for kernels in ("json_arrays", "json_strings", "utf8"):
        import_module(f"pagekin.kernels.cpu.{kernels}")  # Numba cannot compile instrumented code.
    with atheris.instrument_imports(include=["pagekin"]):
        for number in range(len(samples())):
            check(bytes([number]))
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
