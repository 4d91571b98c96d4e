"""Scanning one page at a time, in tables that are made once: making them costs more than the scan."""

import numpy as np

from pagekin.engine.encoding.scanner.encode import FEATURES, new_scan
from pagekin.engine.encoding.scanner.interning import clear_table, tokens_of
from pagekin.engine.encoding.scanner.rules import RULES_OF_VERSION
from pagekin.engine.encoding.scanner.scan import FINDING, scan
from pagekin.engine.encoding.scanner.sniffing import PAGE
from pagekin.engine.encoding.versions import layout_version
from pagekin.engine.pages.features import Tokens
from pagekin.engine.settings.options import Options
from pagekin.kernels.cpu.utf8 import ASCII, UTF8, classify_text

MOST_BYTES, ENTRIES = 4 << 20, 1 << 15  # Memory is touched only as it is used.


class PageScanner:
    """For one thread at a time."""

    def __init__(self, feature: str, options: Options) -> None:
        rooms = [ENTRIES * (name == feature) for name in (*FEATURES, "layout")]
        self._out, self._work = new_scan(
            rooms, ENTRIES, MOST_BYTES, RULES_OF_VERSION[layout_version(options)]
        )
        self._feature, self._table = feature, getattr(self._out, feature)
        self._starts, self._ends = np.zeros((2, 1), np.int64)
        self._kinds, self._findings = np.zeros(1, np.uint8), np.zeros(1, FINDING)

    def tokens(self, markup: bytes) -> Tokens | None:
        """What `encode` gives for an ordinary page in UTF-8. None for anything else, which is left to it."""
        if len(markup) > MOST_BYTES:
            return None
        data, out, work = np.frombuffer(markup, np.uint8), self._out, self._work
        self._ends[0] = len(markup)
        classify_text(data, self._starts, self._ends, self._kinds)
        if self._kinds[0] not in (ASCII, UTF8):
            return None
        clear_table(self._table)
        clear_table(work.layout.known)
        work.layout.recent.view(np.uint8).fill(0)
        work.innermost.fill(0)
        out.saliences.used[0] = 0
        if not scan(data, self._starts, self._ends, out, work, self._findings):
            return None
        found = self._findings[0]
        return (
            tokens_of(self._table, np.array([0, found[self._feature]])) if found["status"] == PAGE else None
        )
