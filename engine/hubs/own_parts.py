"""What is a page's own, once the frame of its site is set aside; and what varies within its template."""

from enum import IntEnum
from typing import NamedTuple, cast

import numpy as np

from pagekin.engine.encoding.pagetovec import piece_bits as bits
from pagekin.engine.encoding.pagetovec.counts import LONG_LINK, SENTENCE
from pagekin.engine.pages.features import Ragged
from pagekin.engine.pages.subset import take_feature
from pagekin.engine.search.joined_sets import places_by_value
from pagekin.kernels.arrays import Array, Bools, Floats, Int64s
from pagekin.kernels.threads import run_each

FEWEST_PAGES = 4  # Of a site, to tell its frame from chance.
SAMPLE = 1000  # Pages of a site, from which its frame is learnt.
MOSTLY = 0.9
LEAST_VARYING = 0.1  # Of a page's own text. With less, its template's pages are copies of one page.
_PAGES_AT_ONCE = 1000


class Own(IntEnum):
    """Sums over a page's own pieces. Lengths are in the units of `text.length_of`."""

    TEXT = 0  # Outside links.
    PROSE = 1  # In long runs.
    CODE = 2
    HEADINGS = 3
    LINK_TEXT = 4
    LINKS = 5
    HEADLINES = 6  # Links that are long, in a heading, or another page's name.
    LINKED_HEADINGS = 7
    LINKED_IMAGES = 8
    LONGEST_LIST = 9  # The most headlines in one place.
    LONGEST_STRETCH = 10  # The most text between two headlines.
    OPENING_TEXT = 11  # Before the first headline.
    LINKS_TO_TITLES = 12  # Links whose text names another page of the site.
    BORROWED_TEXT = 13  # Another page has it too, as an excerpt does.
    NAMED_IN_LINKS = 14  # Other pages' links that have this page's name.
    NAME_LENGTH = 15
    FIELDS = 16
    PASSWORDS = 17
    TEXT_BOXES = 18
    EDITED_TEXT = 19
    CART_TEXT = 20


class _Pieces(NamedTuple):
    pages: Int64s  # Counted from 0.
    keys: Int64s  # The text in its place.
    texts: Int64s
    lengths: Int64s
    flags: Int64s

    @classmethod
    def of(cls, pieces: Ragged, rows: Array) -> "_Pieces":
        offsets, values = cast(Ragged, take_feature(pieces, rows))
        return cls(
            np.repeat(np.arange(len(rows)), np.diff(offsets)),
            values & (1 << bits.LENGTH_SHIFT) - 1,
            values & (1 << bits.TEXT_BITS) - 1,
            values >> bits.LENGTH_SHIFT & (1 << bits.LENGTH_BITS) - 1,
            values >> bits.FLAGS_SHIFT,
        )

    def only(self, chosen: Array) -> "_Pieces":
        return _Pieces(*(column[chosen] for column in self))

    def of_pages(self, chosen: Bools) -> "_Pieces":
        """With the pages counted from 0 again."""
        some = self.only(chosen[self.pages])
        return some._replace(pages=(np.cumsum(chosen) - 1)[some.pages])

    def without(self, keys: Int64s) -> "_Pieces":
        return self.only(~_is_among(self.keys, keys))

    def keys_in(self, templates: Array) -> Int64s:
        """Keys that tell the pages' templates apart too."""
        return np.asarray((templates[self.pages] + 1).astype(np.int64) << bits.LENGTH_SHIFT | self.keys)

    def have(self, flags: int) -> Bools:
        return np.asarray(self.flags & flags != 0)


def _is_among(values: Int64s, ascending: Int64s) -> Bools:
    return np.asarray(np.append(ascending, -1)[np.searchsorted(ascending, values)] == values)


class _Spread(NamedTuple):
    """On how many pages each value is."""

    values: Int64s
    pages: Int64s

    @classmethod
    def of(cls, values: Int64s, pages: Int64s) -> "_Spread":
        pairs = np.sort(values * SAMPLE + pages)
        return cls(*np.unique(pairs[np.diff(pairs, prepend=-1) != 0] // SAMPLE, return_counts=True))

    def pages_with(self, values: Int64s) -> Int64s:
        if not len(self.values):
            return np.zeros(len(values), np.int64)
        places = np.searchsorted(self.values, values).clip(max=len(self.values) - 1)
        return np.where(self.values[places] == values, self.pages[places], 0)


class _Site(NamedTuple):
    frame: Int64s
    template_frames: Int64s  # As `keys_in` gives them.
    names: _Spread
    link_texts: _Spread
    prose: _Spread

    @classmethod
    def of(cls, sample: _Pieces, frame: Int64s, templates: Array) -> "_Site":
        own, frames = sample.without(frame), [frame[:0]]
        for template in np.flatnonzero(np.bincount(templates[templates >= 0]) >= FEWEST_PAGES).tolist():
            if (keys := _frame(own.of_pages(templates == template))) is not None:
                frames.append(template + 1 << bits.LENGTH_SHIFT | keys)
        linked = own.have(bits.IN_LINK)
        kinds = own.have(bits.NAMES_PAGE) & ~linked, linked, ~linked & (own.lengths >= SENTENCE)
        spreads = (_Spread.of(own.texts[kind], own.pages[kind]) for kind in kinds)
        return cls(frame, np.concatenate(frames), *spreads)


def own_parts(pieces: Ragged, sites: Array, templates: Array, jobs: int) -> tuple[Array, Array, Bools]:
    """The columns of `Own` for each row's own pieces and for those that vary, and whether its frame is known.

    Site -1 is none, and so is template -1.
    """
    sums, varying = np.zeros((2, len(sites), len(Own)), np.float32)
    has_frame = np.zeros(len(sites), bool)
    members = [
        rows for site, rows in places_by_value(sites).items() if site >= 0 and len(rows) >= FEWEST_PAGES
    ]

    def measure(rows: Array, site: _Site) -> None:
        def measure_some(number: int) -> None:
            some = rows[number * _PAGES_AT_ONCE : (number + 1) * _PAGES_AT_ONCE]
            own = _Pieces.of(pieces, some).without(site.frame)
            sums[some] = _sums(own, len(some), site)
            varying[some] = _sums(_varying(own, templates[some], site), len(some), site)

        run_each(measure_some, -(-len(rows) // _PAGES_AT_ONCE), jobs if len(rows) > SAMPLE else 1)

    def measure_site(rows: Array) -> None:
        sampled = rows[:: -(-len(rows) // SAMPLE)]
        sample = _Pieces.of(pieces, sampled)
        if (frame := _frame(sample)) is not None:
            measure(rows, _Site.of(sample, frame, templates[sampled]))
            has_frame[rows] = True

    # Small sites take a thread each, and a large one takes them all.
    small = [rows for rows in members if len(rows) <= SAMPLE]
    run_each(lambda number: measure_site(small[number]), len(small), jobs)
    for rows in members:
        if len(rows) > SAMPLE:
            measure_site(rows)
    none = np.arange(0)
    measure(np.flatnonzero(~has_frame), _Site.of(_Pieces.of(pieces, none), none, none))
    return sums, varying, has_frame


def _varying(own: _Pieces, templates: Array, site: _Site) -> _Pieces:
    """Without what most of the template's pages have, such as related items, and with each text once.

    A thread repeats its subject, its users' boxes and its buttons in every post.
    """
    varies = ~_is_among(own.keys_in(templates), site.template_frames)
    left, whole = (np.bincount(own.pages, own.lengths * part, len(templates)) for part in (varies, 1))
    own = own.only(varies | (left < LEAST_VARYING * whole)[own.pages])
    texts = (own.pages << bits.TEXT_BITS | own.texts) << 1 | own.have(bits.IN_LINK)
    return own.only(np.sort(np.unique(texts, return_index=True)[1]))


def _frame(sample: _Pieces) -> Int64s | None:
    """The pieces that most pages have. Copies count once, or a page captured often would be all frame."""
    digests = np.zeros(sample.pages.max(initial=-1) + 1, np.int64)
    np.add.at(digests, sample.pages, sample.keys)
    distinct = np.unique(digests, return_index=True)[1]
    if len(distinct) < FEWEST_PAGES:
        return None
    once = sample if len(distinct) == len(digests) else sample.only(np.isin(sample.pages, distinct))
    spread = _Spread.of(once.keys, once.pages)
    return spread.values[2 * spread.pages > len(distinct)]


def _sums(every: _Pieces, count: int, site: _Site) -> Floats:
    sums = np.zeros((count, len(Own)))

    def add(column: Own, pieces: _Pieces, values: Array) -> None:
        sums[:, column] = np.bincount(pieces.pages, values, count)

    # A login form's class is often `login`, which marks it as a margin.
    fields = every.only(every.have(bits.IS_FIELD))
    add(Own.FIELDS, fields, ~fields.have(bits.IN_MARGIN))
    add(Own.PASSWORDS, fields, fields.have(bits.IS_PASSWORD))
    add(Own.TEXT_BOXES, fields, fields.have(bits.IS_TEXT_BOX))
    add(Own.EDITED_TEXT, fields, fields.lengths)

    # Page builders call every block a widget. Margins that hold most of what is the page's own are the page.
    shown = every.only(~every.have(bits.IS_FIELD))
    in_margin = shown.have(bits.IN_MARGIN)
    margins, whole = (np.bincount(shown.pages, shown.lengths * part, count) for part in (in_margin, 1))
    own = shown.only(~in_margin | (margins > MOSTLY * whole)[shown.pages])
    linked, heading = own.have(bits.IN_LINK), own.have(bits.IN_HEADING)
    text, names_page = own.lengths * ~linked, own.have(bits.NAMES_PAGE) & ~linked
    to_title = linked & (site.names.pages_with(own.texts) > 0)
    headline = linked & (heading | to_title | (own.lengths >= LONG_LINK)) & ~own.have(bits.IN_CODE)
    add(Own.TEXT, own, text)
    add(Own.PROSE, own, text * (text >= SENTENCE))
    add(Own.CODE, own, own.lengths * own.have(bits.IN_CODE))
    add(Own.HEADINGS, own, heading & ~linked)
    add(Own.LINK_TEXT, own, own.lengths * linked)
    add(Own.LINKS, own, linked)
    add(Own.HEADLINES, own, headline)
    add(Own.LINKED_HEADINGS, own, heading & linked)
    add(Own.LINKED_IMAGES, own, own.have(bits.IS_IMAGE))
    add(Own.LINKS_TO_TITLES, own, to_title)
    add(Own.BORROWED_TEXT, own, text * (site.prose.pages_with(own.texts) > 1))
    add(Own.CART_TEXT, own, own.lengths * own.have(bits.IN_CART))
    np.maximum.at(sums[:, Own.NAME_LENGTH], own.pages[names_page], text[names_page])
    np.maximum.at(
        sums[:, Own.NAMED_IN_LINKS], own.pages[names_page], site.link_texts.pages_with(own.texts[names_page])
    )

    places = own.pages << bits.PLACE_BITS | own.keys >> bits.TEXT_BITS
    lists, items = np.unique(places[headline], return_counts=True)
    np.maximum.at(sums[:, Own.LONGEST_LIST], lists >> bits.PLACE_BITS, items)
    opens_page = np.diff(own.pages, prepend=-1) != 0
    starts = np.flatnonzero(opens_page | headline)
    stretches = np.add.reduceat(text, starts) if len(starts) else text
    np.maximum.at(sums[:, Own.LONGEST_STRETCH], own.pages[starts], stretches)
    sums[own.pages[opens_page], Own.OPENING_TEXT] = (stretches * ~headline[starts])[opens_page[starts]]
    return sums
