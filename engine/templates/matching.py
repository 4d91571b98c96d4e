"""Giving one page its saved template."""

import threading
from contextlib import nullcontext
from typing import NamedTuple

from pagekin.engine.encoding.run import encode_batch
from pagekin.engine.encoding.scanner.single import PageScanner
from pagekin.engine.measures.distinct import features_of, group_names
from pagekin.engine.pages.batch import OK, PageBatch, Rows
from pagekin.engine.pages.corpus import DERIVED_FIELDS, Corpus
from pagekin.engine.pages.features import Tokens
from pagekin.engine.readers.batching import DECODED, BatchBuilder, Request
from pagekin.engine.readers.decoding.charsets import encode_text
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.statuses import NO_BODY
from pagekin.engine.search.set_index import SET_OF_MEASURE
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.assigning import options_for
from pagekin.engine.templates.finding import Finder
from pagekin.engine.templates.saved.contents import Saved

NO_URL, NO_GROUP = "no_url", "no_group"


class Match(NamedTuple):
    cluster: int  #: The template's id, or -1.
    name: str | None
    score: float | None  #: Against the nearest exemplar, even under the threshold; None if there is none.
    status: str  #: `ok`, or why the page could not be matched.


class Matcher:
    def __init__(self, saved: Saved) -> None:
        self._options = options_for(saved, Options(backend="cpu", jobs=1))
        self._saved, self._finder = saved, Finder(saved, self._options)
        self._lock = nullcontext() if self._finder.indexed else threading.Lock()
        self._scanners: list[PageScanner] = []  # Those that no thread is using.

    def match(self, html: object, url: object, given_group: object) -> tuple[Match, int]:
        """Also gives the id of the page's variant, or -1."""
        if not isinstance(html, str | bytes | bytearray | memoryview | None):
            raise UsageError(f"match takes a page's markup, as str or bytes, not {type(html).__name__}")
        field, group = self._options.group_by, ""
        if field:
            rows = Rows([""], [url if url is None else str(url)], [OK], {field: [given_group]})
            (group,) = group_names(Corpus(rows, {}), field)
        elif given_group is not None:
            raise UsageError(
                "these templates were not saved with group_by, so a page needs no group; leave it out"
            )
        markup = html if html is None else encode_text(html) if isinstance(html, str) else bytes(html)
        if markup and self._finder.indexed and (tokens := self._scanned(markup)):
            variant, score = self._finder.find_one(tokens, group)
        else:
            page = self._encoded(markup, isinstance(html, str))
            if (status := page.rows.statuses[0]) != OK:
                return Match(-1, None, None, status), -1
            with self._lock:
                found = self._finder.find(page, [group])
            variant, score = found.variants.item(), None if found.nearest.item() < 0 else found.scores.item()
        if field and not group and score is None:
            return Match(-1, None, None, NO_URL if field in (*DERIVED_FIELDS, "url") else NO_GROUP), -1
        cluster = self._saved.owners.item(variant)
        return Match(cluster, self._saved.names.get(cluster), score, OK), variant

    def _scanned(self, markup: bytes) -> Tokens | None:
        try:
            scanner = self._scanners.pop()
        except IndexError:
            scanner = PageScanner(SET_OF_MEASURE[self._options.measure], self._options)
        tokens = scanner.tokens(markup)
        self._scanners.append(scanner)
        return tokens

    def _encoded(self, markup: bytes | None, is_text: bool) -> Corpus:
        """As the readers and encoders would."""
        return encode_batch(self._read(markup, is_text), features_of(self._options), self._options)

    def utf8(self, html: str | bytes) -> bytes:
        """A usable page, as the readers would decode it."""
        return encode_text(html) if isinstance(html, str) else self._read(bytes(html), False).markup(0)

    def _read(self, markup: bytes | None, is_text: bool) -> PageBatch:
        builder = BatchBuilder(Request(self._options), "")
        builder.add(0, "", None, Fault(NO_BODY, "") if markup is None else markup, DECODED if is_text else "")
        return next(builder.flush())
