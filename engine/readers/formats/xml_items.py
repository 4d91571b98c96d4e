"""XML with an element for each record: Burp Suite's saved items, and Scrapy's XML feeds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from lxml import etree

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, Opened, Task
from pagekin.engine.readers.decoding.streams import AsFile, Fault
from pagekin.engine.readers.records.reader import RecordReader, requiring_markup
from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED


def read(file: Opened) -> Iterator[Task]:
    return requiring_markup(file, _tasks(file))


def _tasks(file: Opened) -> Iterator[Task]:
    group: list[dict[str, Any]] = []
    size, first, fault = 0, 1, None
    try:
        for _, item in etree.iterparse(
            AsFile(file.stream), tag="item", huge_tree=True, resolve_entities=False
        ):
            group.append({field.tag: "".join(field.itertext()) or None for field in item.iterchildren("*")})
            size += sum(len(text or "") for text in group[-1].values())
            item.clear()
            if size >= BATCH_BYTES or len(group) >= BATCH_PAGES:
                yield partial(_parse, file, group, first)
                group, size, first = [], 0, first + len(group)
    except etree.XMLSyntaxError as error:
        is_cut_off = any(
            words in str(error) for words in ("Premature end", "not finished", "Couldn't find end")
        )
        fault = Fault(TRUNCATED if is_cut_off else DAMAGED, f"the rest of the XML is lost: {error.msg}")
    yield partial(_parse, file, group, first)
    if fault := file.stream.fault or fault:
        yield file.failure(fault, "record", first + len(group))


def _parse(file: Opened, records: list[dict[str, Any]], first: int) -> Iterator[Batch]:
    reader = RecordReader(file.builder("record"), file.prefix)
    for position, record in enumerate(records, first):
        reader.add(record, position)
    yield from reader.flush()
