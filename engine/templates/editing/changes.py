"""Comparing two censuses: the parts that were gained and lost, and whether the URLs are alike."""

from math import comb
from typing import NamedTuple

import numpy as np

from pagekin.engine.files.container import reporting_damage
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.saved.census import RARE, Address, Census, CensusTaker
from pagekin.engine.templates.saved.contents import Saved
from pagekin.engine.templates.url_patterns import pattern_of_each

USUAL = 1 - RARE
# Among few pages, an optional part may be in all of one crawl's and none of the next's. A difference counts
# if chance would give it less often than this. A part with another in its place needs less proof.
CHANCE, CHANCE_IF_REPLACED = 0.002, 0.02
PAGES_AGAINST_EXEMPLARS = 5
SETTLED = 30  # Pages, from which a census no longer takes in later crawls.


class Difference(NamedTuple):
    gained: list[str]
    lost: list[str]
    unproven: bool  # Some part is lost, but the pages are too few to say so.


def census_of(saved: Saved, cluster: int) -> Census:
    """Where none is saved, as in format 1, that of the template's exemplars."""
    if packed := saved.templates[cluster].census:
        with reporting_damage(lambda reason: f"saved template {cluster} is damaged ({reason})"):
            return Census.unpacked(packed)
    own = saved.exemplars.take(np.flatnonzero(saved.exemplar_clusters == cluster)).corpus
    return CensusTaker(own, Options(**saved.options)).of(np.arange(len(own)))._replace(of_exemplars=True)


def difference(old: Census, new: Census) -> Difference:
    gained: list[str] = []
    lost: list[str] = []
    unproven = False
    # Where the pages are the same ones, chance has no part.
    recrawled = set(new.addresses) <= set(old.addresses) and len(new.addresses) >= max(2, old.pages)
    for kind in sorted(old.parts.keys() & new.parts.keys()):
        before, after = old.parts[kind], new.parts[kind]
        went = _fallen(before, old.pages, after, new.pages, RARE)
        came = _fallen(after, new.pages, before, old.pages, RARE)
        vacated, filled = set(map(_place, went)), set(map(_place, came))
        for found, proven, others in ((went, lost, filled), (came, gained, vacated)):
            for part, chance in sorted(found.items()):
                is_replaced = _place(part) in others
                if old.of_exemplars:
                    counts = is_replaced and new.pages >= PAGES_AGAINST_EXEMPLARS
                else:
                    counts = recrawled or chance <= (CHANCE_IF_REPLACED if is_replaced else CHANCE)
                proven += [part] * counts
                unproven |= found is went and not counts
    return Difference(gained, lost, unproven)


def _fallen(
    before: dict[str, int], pages: int, after: dict[str, int], later: int, most: float
) -> dict[str, float]:
    """The parts that went from nearly all pages to the share `most`, with their chances by Fisher's test."""
    found = {}
    for part, had in before.items():
        if had >= USUAL * pages and (has := after.get(part, 0)) <= most * later:
            ways = sum(comb(later, count) * comb(pages, had + has - count) for count in range(has + 1))
            found[part] = ways / comb(pages + later, had + has)
    return found


def _place(part: str) -> str:
    """What a renamed part has in common with its successor: `div.box > p` for `div.box > p.price`."""
    parent, arrow, child = part.rpartition(" > ")
    return parent + arrow + child.partition(".")[0]


def next_census(old: Census, new: Census, found: Difference) -> Census:
    """What the next crawl is compared with. A part that fades slowly stays usual until it is lost."""
    if old.parts.keys() != new.parts.keys():
        return new
    if found.lost or old.of_exemplars:
        return new if new.pages >= min(old.pages, SETTLED) else _amended(old, new, found)
    if found.unproven:
        return new if new.pages > old.pages else old
    fading = (_fallen(old.parts[kind], old.pages, new.parts[kind], new.pages, USUAL) for kind in old.parts)
    is_steady = not found.gained and all(
        chance > CHANCE_IF_REPLACED for each in fading for chance in each.values()
    )
    if old.pages >= SETTLED or not is_steady:
        return _amended(old, new, found)
    # A page that is counted twice would pass for evidence, so only pages at other URLs add up.
    if old.addresses and new.addresses and set(old.addresses).isdisjoint(new.addresses):
        return old.plus(new)
    return new if new.pages > old.pages else _amended(old, new, found)


def _amended(old: Census, new: Census, found: Difference) -> Census:
    parts = {}
    for kind, holders in old.parts.items():
        now = new.parts.get(kind, {})
        risen = [part for part, count in now.items() if count >= USUAL * new.pages and new.pages >= SETTLED]
        parts[kind] = {part: count for part, count in holders.items() if part not in found.lost}
        parts[kind] |= {part: old.pages for part in (*risen, *found.gained) if part in now}
    return old._replace(parts=parts, addresses=old.plus(new).addresses)


def address_overlap(old: Census, new: Census) -> float | None:
    """The lesser of each one's shares of URLs with a site and a pattern of the other. None with no URLs."""
    if not old.addresses or not new.addresses:
        return None
    sites = {site for site, _ in old.addresses} & {site for site, _ in new.addresses}
    patterns: dict[Address, Address] = {}
    for site in sites:
        paths = sorted({path for other, path in old.addresses + new.addresses if other == site})
        patterns |= {
            (site, path): (site, each) for path, each in zip(paths, pattern_of_each(paths), strict=True)
        }
    mine, theirs = ([patterns.get(address) for address in census.addresses] for census in (old, new))
    shared = set(mine) & set(theirs) - {None}
    return min(sum(pattern in shared for pattern in each) / len(each) for each in (mine, theirs))
