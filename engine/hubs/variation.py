"""Random changes to training pages, which stand for the ways in which the next site will differ."""

import numpy as np

from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.kernels.arrays import Array, Bools

LONGEST_SHIFT = 8
NOISE = 0.4  # In standard deviations.
VERDICT_NOISE = 1.0  # The vector's verdict is much surer on the pages that trained it than on others.
DROPOUT = 0.2
OMITTED, MADE_PLAIN = 0.2, 0.2  # Shares of pages.

_OFTEN_ABSENT = (
    [Count.CALLS_ITSELF_AN_ITEM, Count.HAS_PUBLISHED_TIME, Count.HAS_NEXT_PAGE],
    [Count.TITLE_LENGTH, Count.TITLE_REPEATED],
    [Count.HAS_PAGER, Count.COMMENT_TEXT, Count.TEASERS],
)
# Content with nothing but its prose is still content, and a hub with nothing but its links is still a hub.
_ESSENTIAL = np.zeros((2, len(Count)), bool)
_ESSENTIAL[:, Count.H1S] = True
_ESSENTIAL[0, [Count.TEXT, Count.LONG_PARAGRAPHS, Count.LARGEST_BODY, Count.LONGEST_STRETCH]] = True
_ESSENTIAL[0, [Count.TEXT_BEFORE_LIST, Count.UNLISTED_PROSE, Count.OPENING_PROSE]] = True
_ESSENTIAL[1, [Count.LINKS, Count.LINK_TEXT, Count.LONG_LINKS, Count.LEADS_AFTER_STRETCH]] = True
_ESSENTIAL[1, [Count.LIST_ITEMS, Count.LIST_TEXT, Count.LIST_LINK_TEXT]] = True
_ESSENTIAL[1, [Count.OPENING_LINK_TEXT, Count.OPENING_LEADS]] = True


def varied_counts(counts: Array, is_hub: Bools, random: np.random.Generator) -> Array:
    """Some pages lose a kind of hint that sites often leave out, and some lose all but their essence."""
    counts, each_page = counts.copy(), (*is_hub.shape, 1)
    for columns in _OFTEN_ABSENT:
        counts[..., columns] *= random.random(each_page) >= OMITTED
    fading = (random.random(each_page) < MADE_PLAIN) & ~_ESSENTIAL[is_hub.astype(int)]
    return np.where(fading, np.floor(counts * random.random(each_page) ** 3), counts)


def shifted(batches: Array, random: np.random.Generator) -> Array:
    """Each batch of vectors moved by a few cells, or strided filters would learn where a site's menu ends."""
    padded = np.pad(batches, ((0, 0), (0, 0), (LONGEST_SHIFT, LONGEST_SHIFT)))
    starts = random.integers(2 * LONGEST_SHIFT + 1, size=len(batches))
    return np.stack([batch[:, at : at + batches.shape[2]] for batch, at in zip(padded, starts, strict=True)])


def disturbances(shape: tuple[int, ...], random: np.random.Generator) -> tuple[Array, Array]:
    """Noise for the evidence, whose last column is the vector's verdict, and gains that drop some of it."""
    noise = random.standard_normal(shape, np.float32) * NOISE
    noise[..., -1] *= VERDICT_NOISE / NOISE
    return noise, (random.random(shape, np.float32) >= DROPOUT) / (1 - DROPOUT)
