"""What a run read and did not use, counted for whoever will summarise it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Tally(NamedTuple):
    statuses: Counter[str]  # Of pages.
    skipped: Counter[str]  # Records that are not pages, by reason.


_tally: ContextVar[Tally | None] = ContextVar("tally", default=None)


def count_rows(statuses: Iterable[str], skipped: Mapping[str, int]) -> None:
    """To be called once for each part of the input, from the thread that started the run."""
    if (tally := _tally.get()) is not None:
        tally.statuses.update(statuses)
        tally.skipped.update(skipped)


@contextmanager
def tallied() -> Iterator[Tally]:
    token = _tally.set(tally := Tally(Counter(), Counter()))
    try:
        yield tally
    finally:
        _tally.reset(token)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
