"""What every reader yields."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from pagekin.kernels.arrays import Bytes, Int64s

OK = "ok"


@dataclass
class Rows:
    """What is known of pages besides their markup: one entry a page in each list, in input order."""

    ids: list[str] = field(default_factory=list)
    urls: list[str | None] = field(default_factory=list)
    statuses: list[str] = field(default_factory=list)  # OK, or why the page is unusable.
    fields: dict[str, list[Any]] = field(default_factory=dict)  # Those asked for; None where absent.
    skipped: Counter[str] = field(default_factory=Counter)  # Records that are not pages, by reason.

    def __len__(self) -> int:
        return len(self.ids)

    def extend(self, other: "Rows") -> None:
        for name in other.fields:
            self.fields.setdefault(name, [None] * len(self))
        for name, values in self.fields.items():
            values += other.fields.get(name) or [None] * len(other)
        self.ids += other.ids
        self.urls += other.urls
        self.statuses += other.statuses
        self.skipped += other.skipped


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
