"""Finding the page that a revisit record repeats, which may be anywhere in the input.

Remembering every page would cost all crawls memory. So nothing is done until a revisit needs its original,
and then the archives are read twice more: for what all their revisits want, and for those pages.
"""

import threading
from collections.abc import Callable, Iterable, Sequence

from isal import isal_zlib

from pagekin.engine.pages.batch import OK
from pagekin.engine.readers.batching import Batch, Request
from pagekin.engine.settings.options import Options

_FIELDS = ("WARC-Record-ID", "WARC-Payload-Digest", "date")


class Originals:
    def __init__(self, options: Options, read_archives: Callable[[Request], Iterable[Batch]]) -> None:
        self._options, self._read_archives = options.replace(url_field=None, id_field=None), read_archives
        self._lock = threading.Lock()
        self._pages: dict[str, tuple[str | None, bytes]] | None = None

    def find(self, keys: Sequence[str]) -> tuple[str | None, bytes] | None:
        """The URL and markup of the first page with this record id, else digest, else URL and date."""
        with self._lock:
            if self._pages is None:
                self._pages = self._gather()
        page = next((self._pages[key] for key in keys if key in self._pages), None)
        return page and (page[0], isal_zlib.decompress(page[1]))

    def _gather(self) -> dict[str, tuple[str | None, bytes]]:
        wanted: set[str] = set()
        for _ in self._read_archives(Request(self._options, find_original=wanted.update)):
            pass
        pages: dict[str, tuple[str | None, bytes]] = {}
        for batch in self._read_archives(Request(self._options, _FIELDS)):
            rows = batch.rows
            for page, (record_id, digest, date) in enumerate(zip(*rows.fields.values(), strict=True)):
                keys = wanted.intersection((record_id, digest, f"{rows.urls[page]} {date}")) - {""}
                if keys and rows.statuses[page] == OK:
                    pages |= dict.fromkeys(keys, (rows.urls[page], isal_zlib.compress(batch.markup(page), 1)))
                    wanted -= keys
        return pages
