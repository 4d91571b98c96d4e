"""Giving one page its saved template."""

import threading
from contextlib import nullcontext
from typing import NamedTuple

from pagekin.engine.encoding.run import encode_batch
from pagekin.engine.measures.distinct import features_of
from pagekin.engine.pages.batch import OK
from pagekin.engine.pages.corpus import DERIVED_FIELDS
from pagekin.engine.readers.batching import BatchBuilder, Request
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.statuses import NO_BODY
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.assigning import options_for
from pagekin.engine.templates.finding import Finder
from pagekin.engine.templates.saved.contents import Saved, group_names

NO_URL, NO_GROUP = "no_url", "no_group"


class Match(NamedTuple):
    cluster: int  #: The template's id, or -1.
    name: str | None
    score: float | None  #: Against the nearest exemplar, even under the threshold; None if there is none.
    status: str  #: `ok`, or why the page could not be matched.


class Matcher:
    def __init__(self, saved: Saved) -> None:
        self._options = options = options_for(saved, Options(backend="cpu", jobs=1))
        self._saved, self._finder, self._features = saved, Finder(saved, options), features_of(options)
        self._request = Request(options, (options.group_by,) if options.group_by else ())
        self._lock = nullcontext() if self._finder.indexed else threading.Lock()

    def match(self, html: object, url: object, group: object) -> Match:
        field = self._options.group_by
        if not isinstance(html, str | bytes | bytearray | memoryview | None):
            raise UsageError(f"match takes a page's markup, as str or bytes, not {type(html).__name__}")
        if group is not None and not field:
            raise UsageError("these templates were not saved with group_by, so a page needs no group")
        builder = BatchBuilder(self._request, "")
        body = Fault(NO_BODY, "") if html is None else html if isinstance(html, str) else bytes(html)
        builder.add(0, "", None if url is None else str(url), body, values={field or "": group})
        page = encode_batch(next(builder.flush()), self._features, self._options)
        if (status := page.rows.statuses[0]) != OK:
            return Match(-1, None, None, status)
        if field and group_names(page, field) == [""] and "" not in self._saved.spans:
            return Match(-1, None, None, NO_URL if field in (*DERIVED_FIELDS, "url") else NO_GROUP)
        with self._lock:
            found = self._finder.find(page)
        cluster, score = int(found.labels[0]), float(found.scores[0])
        return Match(cluster, self._saved.names.get(cluster), score if score == score else None, OK)
