"""A crawler's seed list."""

import logging
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple
from urllib.parse import quote

from pagekin.engine.files.output import PathLike, write_text
from pagekin.engine.pages.series import series_of

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_BARE_NUMBER = re.compile(r"(.*)/([1-9]\d{0,2})")
_log = logging.getLogger("pagekin")


class Hub(NamedTuple):
    url: str | None
    id: str
    score: float
    site: str
    template: int  # -1 for none.

    @property
    def name(self) -> str:
        return (self.url or "").strip() or self.id


def write_seeds(hubs: list[Hub], path: PathLike, per_host: int | None) -> None:
    """One hub a line, each once: its URL, or its id if it has none."""
    if nameless := sum(not (hub.url or "").strip() for hub in hubs):
        _log.warning("%s hubs have no URL, so the seed list gives their ids", f"{nameless:,}")
    write_text("".join(_UNSAFE.sub(_escaped, hub.name) + "\n" for hub in ranked(hubs, per_host)), path)


def ranked(hubs: list[Hub], per_host: int | None = None) -> list[Hub]:
    """First pages of series, then second pages, and so on. Sites take turns, and so do a site's templates."""
    best: dict[str, Hub] = {}
    for hub in sorted(hubs, key=lambda hub: -hub.score):
        best.setdefault(hub.name, hub)
    place = _places(list(best.values()))
    hubs = list(best.values())
    for group in (lambda hub: (hub.site, hub.template), lambda hub: hub.site):
        turns = _turns((place[hub], group(hub)) for hub in hubs)
        rank = {hub: (place[hub], turn) for hub, turn in zip(hubs, turns, strict=True)}
        hubs.sort(key=lambda hub: (*rank[hub], -hub.score))
    turns = _turns(hub.site for hub in hubs)
    return [hub for hub, turn in zip(hubs, turns, strict=True) if per_host is None or turn < per_host]


def _places(hubs: list[Hub]) -> dict[Hub, int]:
    """Among hubs of one template, `/news/2` follows `/news` too."""
    series = {hub: series_of(hub.name) for hub in hubs}
    firsts = {(base, hub.template) for hub, (base, place) in series.items() if place == 1}
    places = {}
    for hub, (base, place) in series.items():
        bare = _BARE_NUMBER.fullmatch(base) if place == 1 else None
        places[hub] = int(bare[2]) if bare and (bare[1], hub.template) in firsts else place
    return places


def _turns(groups: Iterable[Hashable]) -> list[int]:
    """How many of each one's group come before it."""
    seen, turns = Counter[Hashable](), []
    for group in groups:
        turns.append(seen[group])
        seen[group] += 1
    return turns


def _escaped(match: re.Match[str]) -> str:
    return quote(match[0], errors="surrogatepass")
