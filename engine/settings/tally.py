"""What a run read and did not use, counted for whoever will summarise it."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Tally:
    statuses: Counter[str] = field(default_factory=Counter)  # Of pages.
    skipped: Counter[str] = field(default_factory=Counter)  # Records that are not pages, by reason.
    errors: Counter[int | None] = field(default_factory=Counter)  # Usable error pages, by HTTP status.
    fields_used: Counter[tuple[str, str]] = field(default_factory=Counter)
    # Hashes, so that a command that streams its rows holds only 16 bytes of each.
    ids: "array[int]" = field(default_factory=lambda: array("q"))
    urls: "array[int]" = field(default_factory=lambda: array("q"))


_tally: ContextVar[Tally | None] = ContextVar("tally", default=None)


def count_rows(statuses: Iterable[str], skipped: Mapping[str, int]) -> None:
    """To be called once for each part of the input, from the thread that started the run."""
    if (tally := _tally.get()) is not None:
        tally.statuses.update(statuses)
        tally.skipped.update(skipped)


def count_details(
    errors: Iterable[int | None],
    fields_used: Mapping[tuple[str, str], int],
    ids: Iterable[str],
    urls: Iterable[str | None],
) -> None:
    if (tally := _tally.get()) is not None:
        tally.errors.update(errors)
        tally.fields_used.update(fields_used)
        tally.ids.extend(map(hash, ids))
        tally.urls.extend(map(hash, filter(None, urls)))


def count_elsewhere(other: Tally) -> None:
    """Adds what another process has counted."""
    if (tally := _tally.get()) is not None:
        for name, counts in vars(other).items():
            total = getattr(tally, name)
            total += counts  # In place.


@contextmanager
def tallied() -> Iterator[Tally]:
    token = _tally.set(tally := Tally())
    try:
        yield tally
    finally:
        _tally.reset(token)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
