"""Safari's web archives: a property list of a page and its assets."""

import plistlib
from collections.abc import Iterator

from pagekin.engine.readers.batching import Opened, Task
from pagekin.engine.readers.decoding.streams import Fault, fault_of
from pagekin.engine.readers.statuses import DAMAGED


def read(file: Opened) -> Iterator[Task]:
    builder, content = file.builder(), file.request.whole(file.stream)
    if isinstance(content, Fault):
        yield file.failure(content)
        return
    try:
        page = plistlib.loads(content)["WebMainResource"]
        url, markup = str(page["WebResourceURL"]), bytes(memoryview(page["WebResourceData"]))
    except Exception as error:  # A damaged list fails in many ways.
        yield file.failure(Fault(DAMAGED, f"it is not a whole web archive: {fault_of(error).detail}"))
        return
    builder.add("", file.prefix, url, markup, f"text/html; charset={page.get('WebResourceTextEncodingName')}")
    yield builder.flush
