"""What every reader yields."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from pagekin.engine.pages.addresses import without_credentials
from pagekin.engine.settings.tally import count_details, count_rows
from pagekin.kernels.arrays import Bytes, Int64s

OK = "ok"
# Ask a reader for this field to get each page's whole record: a dict of its fields, a WARC or ARC record's
# header and content as two `bytes`, or None where the format has no such thing.
WHOLE_RECORD = "\0whole record"


def is_error(http_status: int | None) -> bool:
    """Whether a page that came with this status is an error page, such as a 404."""
    return http_status is not None and http_status >= 400


@dataclass
class Rows:
    """What is known of pages besides their markup: one entry a page in each list, in input order."""

    ids: list[str] = field(default_factory=list)
    urls: list[str | None] = field(default_factory=list)
    statuses: list[str] = field(default_factory=list)  # OK, or why the page is unusable.
    fields: dict[str, list[Any]] = field(default_factory=dict)  # Those asked for; None where absent.
    skipped: Counter[str] = field(default_factory=Counter)  # Records that are not pages, by reason.
    http_statuses: list[int | None] = field(default_factory=list)  # None where the input gives none.
    fields_used: Counter[tuple[str, str]] = field(default_factory=Counter)  # Rows, by role and field's name.

    def __post_init__(self) -> None:
        self.http_statuses = self.http_statuses or [None] * len(self)

    def __len__(self) -> int:
        return len(self.ids)

    def cited(self, row: int) -> tuple[str, str | None]:
        """A page's id and URL for any place but its own row of a table: without a user name and password."""
        url = self.urls[row]
        return without_credentials(self.ids[row]), url and without_credentials(url)

    def extend(self, other: "Rows") -> None:
        for name in other.fields:
            self.fields.setdefault(name, [None] * len(self))
        for name, values in self.fields.items():
            values += other.fields.get(name) or [None] * len(other)
        self.ids += other.ids
        self.urls += other.urls
        self.statuses += other.statuses
        self.skipped += other.skipped
        self.http_statuses += other.http_statuses
        self.fields_used += other.fields_used

    def tally(self) -> None:
        """Counts these rows for the command's summary, as `count_rows` does, and with more to say."""
        count_rows(self.statuses, self.skipped)
        usable = (
            code for code, status in zip(self.http_statuses, self.statuses, strict=True) if status == OK
        )
        count_details(filter(is_error, usable), self.fields_used, self.ids, self.urls)


@dataclass
class PageBatch:
    """A few megabytes of pages. Page `i` is the UTF-8 in `data[starts[i]:ends[i]]`, empty if unusable."""

    rows: Rows
    data: Bytes  # Contiguous and read-only, so that each kernel compiles once. It has no padding.
    starts: Int64s
    ends: Int64s
    source: str  # The file, for warnings.
    positions: list[int] | list[str]  # Where in it each page is, for warnings.

    def markup(self, page: int) -> bytes:
        return self.data[self.starts[page] : self.ends[page]].tobytes()
