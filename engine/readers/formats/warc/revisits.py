"""Finding the page that a revisit record repeats, which may be anywhere in the input.

Remembering every page would cost all crawls memory. So nothing is done until a revisit needs its original,
and then the archives are read twice more: for what all their revisits want, and for those pages.
"""

import threading
from collections.abc import Callable, Iterable, Sequence

from isal import isal_zlib

from pagekin.engine.pages.batch import OK
from pagekin.engine.readers.batching import Batch, Request
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.statuses import NO_BODY
from pagekin.engine.settings.options import Options

_FIELDS = ("WARC-Record-ID", "WARC-Payload-Digest", "date")
_OUT_OF_REACH = Fault(
    NO_BODY, "it repeats another record, which cannot be looked up in a pipe or in another Dask task's files"
)


class Originals:
    def __init__(
        self, options: Options, read_archives: Callable[[Request], Iterable[Batch]], is_whole: bool
    ) -> None:
        """`is_whole` says that the input has no archives but these, and any in pipes."""
        self._options, self._read_archives = options.replace(url_field=None, id_field=None), read_archives
        self._lock, self._is_whole, self._sought = threading.Lock(), is_whole, set[str]()
        self._pages: dict[str, tuple[str | None, bytes]] | None = None

    def find(self, keys: Sequence[str]) -> tuple[str | None, bytes] | Fault | None:
        """The URL and markup of the first page with this record id, else digest, else URL and date."""
        with self._lock:
            if self._pages is None:
                self._pages = self._gather()
        if page := next((self._pages[key] for key in keys if key in self._pages), None):
            return page[0], isal_zlib.decompress(page[1])
        # The keys of a revisit in a pipe were never sought.
        return None if self._is_whole and self._sought.issuperset(keys) else _OUT_OF_REACH

    def _gather(self) -> dict[str, tuple[str | None, bytes]]:
        for _ in self._read_archives(Request(self._options, find_original=self._sought.update)):
            pass
        wanted = set(self._sought)
        pages: dict[str, tuple[str | None, bytes]] = {}
        for batch in self._read_archives(Request(self._options, _FIELDS)):
            rows = batch.rows
            for page, (record_id, digest, date) in enumerate(zip(*rows.fields.values(), strict=True)):
                keys = wanted.intersection((record_id, digest, f"{rows.urls[page]} {date}")) - {""}
                if keys and rows.statuses[page] == OK:
                    pages |= dict.fromkeys(keys, (rows.urls[page], isal_zlib.compress(batch.markup(page), 1)))
                    wanted -= keys
        return pages
