"""XML with an element for each record: Burp Suite's saved items, and Scrapy's XML feeds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from lxml import etree

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, Opened, Task
from pagekin.engine.readers.decoding.streams import STEP, Fault, Stream
from pagekin.engine.readers.records.reader import RecordReader, requiring_markup
from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED

Item: TypeAlias = dict[str, str | None] | Fault

_ENDS = (b"</item>", b"</items>")
_END = re.compile(b"|".join(_ENDS))
_DECLARATION = re.compile(rb"<\?xml[^>]*>|")
_DOCUMENT_START = re.compile(rb"\s*(?=<\?xml|<items[\s>])")
_NODE_BYTES = 128  # What an element or an attribute takes in memory, however short it is in the file.
_LONGEST_SKIP = 1 << 30


def read(file: Opened) -> Iterator[Task]:
    return requiring_markup(file, _tasks(file))


def _tasks(file: Opened) -> Iterator[Task]:
    group: list[Item] = []
    size, first = 0, 1
    for item in _items(file):
        group.append(item)
        size += 0 if isinstance(item, Fault) else sum(len(text or "") for text in item.values())
        if size >= BATCH_BYTES or len(group) >= BATCH_PAGES:
            yield partial(_parse, file, group, first)
            group, size, first = [], 0, first + len(group)
    yield partial(_parse, file, group, first)


def _items(file: Opened) -> Iterator[Item]:
    """After an item that is too large or is not XML, a new parser starts at the next."""
    resumption = b"".join(_DECLARATION.findall(file.stream.peek(200))[:1]) + b"<items>"
    pieces, parser, held, is_complete = _pieces(file.stream), _parser(), 0, False
    before = b""
    for piece in pieces:
        if is_complete and (start := _DOCUMENT_START.match(piece)):  # Scrapy appends a document for each run.
            parser, piece, is_complete = _parser(), piece[start.end() :], False
        fault, held, piece, before = None, held + len(piece), before + piece, b""
        with suppress(etree.XMLSyntaxError):  # The log has these, and an unknown entity too.
            parser.feed(piece)
        if errors := parser.feed_error_log.filter_from_fatals():
            fault = Fault(DAMAGED, f"it is not XML: {errors[0].message.strip()}")
        for _, element in parser.read_events():
            held += _NODE_BYTES * (1 + len(element.attrib))
            is_complete = element.getparent() is None
            if element.tag == "item":
                yield {field.tag: "".join(field.itertext()) or None for field in element.iterchildren("*")}
                element.clear()
                held = 0
        if held > file.request.record_limit:
            fault = file.request.too_large("the item")
        if fault:
            if not _skip_item(piece, pieces):
                yield file.stream.fault or fault.without_end()
                return
            yield fault
            parser, held, is_complete, before = _parser(), 0, False, resumption
    try:
        parser.close()
    except etree.XMLSyntaxError:
        yield file.stream.fault or Fault(TRUNCATED, "the file ends before its XML does")
    else:
        yield from filter(None, [file.stream.fault])


def _parser() -> Any:
    return etree.XMLPullParser(huge_tree=True, resolve_entities=False, remove_comments=True, remove_pis=True)


def _pieces(stream: Stream) -> Iterator[bytes]:
    """The file, cut after each end of an item. Those ends are never split."""
    rest = b""
    while block := stream.read(STEP):
        block, start = rest + block, 0
        for end in _END.finditer(block):
            yield block[start : end.end()]
            start = end.end()
        kept = max(start, len(block) - len(_ENDS[1]))
        yield block[start:kept]
        rest = block[kept:]
    yield rest


def _skip_item(piece: bytes, pieces: Iterator[bytes]) -> bool:
    """Passes over the rest of the item that `piece` is of. False if its end is not in sight."""
    skipped = 0
    while not piece.endswith(_ENDS[0]):
        if (later := next(pieces, None)) is None or skipped > _LONGEST_SKIP:
            return False
        piece, skipped = later, skipped + len(later)
    return True


def _parse(file: Opened, items: list[Item], first: int) -> Iterator[Batch]:
    reader = RecordReader(file.builder("record"), file.prefix)
    for position, item in enumerate(items, first):
        if isinstance(item, Fault):
            reader.fail(position, item)
        else:
            reader.add(item, position)
    yield from reader.flush()
