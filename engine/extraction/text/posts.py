"""Finding posts: the comments under an article, the reviews of a product, the messages of a thread.

What marks them in any language, whatever their classes are called, is a date in the same markup in each.
With no date they look like an article's sections, so they count only if their markup calls them comments.
"""

import re
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pagekin.engine.extraction.text.weights import FULL_LINE, Weights
from pagekin.engine.extraction.trees.tags import CODE, HEADING, TEXT, TOP_HEADING, VERBATIM
from pagekin.kernels.arrays import Bools, Int64s

LEVELS_COMPARED = 4  # Of the elements around a date. Replies nest, so the whole path may differ.
LEAST_POST = 15  # The mean content of a post. Under that, it is a list of dates or of dated links.
LEAST_DATED = 0.45  # Of the items of a list. An old forum gives each post two rows, one of them dated.
LEAST_TITLE = 14  # The usual size of a summary's heading. A poster's name is shorter.
_CLASS_STEM = re.compile(rb"""\sclass\s*=\s*["']?\s*([^\s"'\d]+)""", re.IGNORECASE)
_SAYS_COMMENT = re.compile(
    rb"""\s(?:class|itemprop)\s*=\s*(?:["'][^"']*?)?(?:(?<![a-z])c|C)omment(?![a-z])[^\s"'\d]*"""
)

Path = list[int]  # The nodes from a root down to the text of a date.


class Posts(NamedTuple):
    inside: Bools  # For each run, whether it is in a list of posts.
    dates: Bools  # For each run, whether it is the date of a post, or failing that its byline.
    are_summaries: bool  # Each has a title of its own, as on a blog's front page.
    undated: Int64s  # The elements of the posts that have no date.


def find_posts(weights: Weights) -> Posts:
    parents = weights.forest.nodes["parent"]
    inside, dates = np.zeros((2, len(weights.nodes)), np.bool_)
    most, are_summaries = 0.0, False
    for paths in _dates_by_markup(weights):
        if not len(posts := _posts_of(paths)):
            continue
        lists, firsts = np.unique(parents[posts], return_index=True)
        listed = weights.covered(weights.span(posts[firsts])[0], weights.span(lists)[1])
        content = weights.content[listed].sum()
        if content < LEAST_POST * len(paths) or len(posts) < LEAST_DATED * _alike(weights, posts, lists):
            continue
        inside |= listed
        dates[weights.span(np.array([path[-1] for path in paths]))[0]] = True
        if content > most:
            most, are_summaries = content, _have_titles(weights, posts, listed)
    undated = _called_comments(weights, inside)
    starts, stops = weights.span(undated)
    has_byline = weights.blocks[starts] < weights.blocks[stops - 1]
    dates[starts[has_byline & (weights.by_block(weights.sizes)[starts] <= FULL_LINE / 2)]] = True
    return Posts(inside | weights.covered(starts, stops), dates, are_summaries, undated)


def _called_comments(weights: Weights, known: Bools) -> Int64s:
    """The outermost elements that are so called, of a kind that stands in a row on some page."""
    forest, nodes, kinds = weights.forest, weights.forest.nodes, defaultdict(list)
    places = [found.start() for found in re.finditer(b"omment", forest.markup)]
    reached = np.maximum.accumulate(nodes["stop"]) if places else places
    for node in np.unique(np.searchsorted(reached, places, "right")).tolist():
        is_element = node < len(nodes) and nodes["tag"].item(node) != TEXT
        if is_element and (said := _SAYS_COMMENT.search(forest.source(node))):
            kinds[nodes["key"].item(node), said[0].split()[-1]].append(node)
    found = [np.empty(0, np.int64)]
    is_prose = ~known & (weights.traits & (VERBATIM | CODE) == 0)
    for elements in map(np.array, kinds.values()):
        elements = elements[weights.within(weights.content * is_prose, elements) >= LEAST_POST]
        (starts, stops), parents = weights.span(elements), nodes["parent"][elements]
        if ((parents[1:] == parents[:-1]) & (starts[1:] == stops[:-1])).any():
            found.append(elements)
    every = np.unique(np.concatenate(found))
    return every[every >= np.maximum.accumulate(np.append(0, nodes["end"][every]))[:-1]]


def _dates_by_markup(weights: Weights) -> list[list[Path]]:
    forest, runs = weights.forest, np.flatnonzero(weights.dates)
    runs = runs[np.diff(weights.blocks[runs], prepend=-1) > 0]
    groups, keys = defaultdict(list), forest.nodes["key"]
    for node in weights.nodes[runs].tolist():
        lineage = forest.lineage(node)
        around = lineage[1 : 1 + LEVELS_COMPARED]
        stems = [found and found[1] for found in map(_CLASS_STEM.search, map(forest.source, around))]
        groups[keys[around].tobytes(), *stems].append(lineage[::-1])
    # A paragraph of an article may have a date, but then no markup sets it apart from the others.
    return [paths for (_, *stems), paths in groups.items() if any(stems[:1]) or _height(paths) > 2]


def _pages(paths: list[Path]) -> list[list[Path]]:
    return [list(same) for _, same in groupby(paths, lambda path: path[0])]


def _parting(first: Path, last: Path) -> int:
    return next(depth for depth, (one, other) in enumerate(zip(first, last, strict=False)) if one != other)


def _height(paths: list[Path]) -> int:
    """How far a post is above its date, going by the pages that have several. It is 0 if none has."""
    heights = sorted(len(own[0]) - _parting(own[0], own[-1]) for own in _pages(paths) if len(own) > 1)
    return heights[len(heights) // 2] if heights else 0


def _posts_of(paths: list[Path]) -> Int64s:
    posts, height = set[int](), _height(paths)
    for own in _pages(paths) if height else ():
        depth = _parting(own[0], own[-1]) if len(own) > 1 else len(own[0]) - height
        if depth >= 2:
            posts.update(path[depth] for path in own)
    return np.array(sorted(posts), np.int64)


def _alike(weights: Weights, posts: Int64s, lists: Int64s) -> int:
    """How many children of the lists have the first post's tag, and hold content."""
    nodes = weights.forest.nodes
    alike = np.flatnonzero(nodes["key"] == nodes["key"][posts[0]])
    alike = alike[np.isin(nodes["parent"][alike], lists)]
    return int((weights.within(weights.content, alike) > 0).sum())


def _have_titles(weights: Weights, posts: Int64s, listed: Bools) -> bool:
    """Whether most have a heading that is not repeated on the page, as a thread's subject is."""
    runs = np.flatnonzero(listed & (weights.traits & HEADING != 0) & ~weights.fixed)
    runs = runs[~weights.dates[runs] | (weights.traits[runs] & TOP_HEADING != 0)]  # As in a changelog.
    own = np.zeros_like(listed)
    own[runs[np.unique(weights.keys[runs] + weights.pages[runs], return_index=True)[1]]] = True
    return bool(np.median(weights.within(weights.sizes * own, posts)) >= LEAST_TITLE)
