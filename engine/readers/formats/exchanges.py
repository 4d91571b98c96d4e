"""HTTP exchanges in files, as curl, wget, katana, httpx, ffuf and ZAP save them."""

import re
from collections.abc import Iterator
from functools import partial

from pagekin.engine.readers.batching import Batch, Opened, Task
from pagekin.engine.readers.decoding.charsets import marked_codec
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.format_table import ZAP_RULE
from pagekin.engine.readers.formats.pages import host_folder
from pagekin.engine.readers.records.responses import read_exchange

_RULE = re.compile(ZAP_RULE)


def read(file: Opened) -> Iterator[Task]:
    content = file.request.whole(file.stream)
    yield file.failure(content) if isinstance(content, Fault) else partial(_parse, file, content)


def _parse(file: Opened, content: bytes) -> Iterator[Batch]:
    if codec := marked_codec(content):  # As PowerShell's redirection writes it.
        content = content.decode(codec, "replace").encode()
    messages = _RULE.split(content)[1:] if _RULE.match(content) else None
    builder = file.builder("message" if messages else "")
    for number, message in enumerate(messages or [content], 1):
        body, content_type, status, url = read_exchange(message, file.request, bool(codec))
        position, page_id = (number, f"{file.prefix}:{number}") if messages else ("", file.prefix)
        values = {"host": None if url else host_folder(file.name, file.prefix[file.root :])}
        builder.add(position, page_id, url, body, content_type, values, status)
    yield from builder.flush()
