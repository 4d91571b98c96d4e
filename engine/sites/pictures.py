"""The dendrogram of sites, and the plot of their depth series."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.engine.files.output import PathLike, atomic
from pagekin.engine.sites.depth import Series
from pagekin.kernels.arrays import Floats, Int64s

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")
MOST_PANELS = 48
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b07d00", "#6a3d9a", "#1b9aaa", "#8c564b")
_GREY = "#666666"
_LONGEST_LABEL = 48
_MOST_PIXELS = 30_000
# Names are text, never formulas, and stay text in SVG.
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "font.size": 9}
_log = logging.getLogger("pagekin")


@contextmanager
def _picture(path: PathLike, width: float, height: float) -> Iterator["Figure"]:
    import matplotlib
    from matplotlib.figure import Figure

    suffix = Path(path).suffix.lower()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with atomic(path) as partial:
            figure.savefig(partial, format=suffix[1:], dpi=min(130, _MOST_PIXELS / height))
    messages = {str(warning.message) for warning in caught if warning.category is UserWarning}
    missing_letters = {message for message in messages if "Glyph" in message}
    for message in messages - missing_letters:
        _log.warning("%s: %s", path, message)
    if missing_letters and suffix != ".svg":
        _log.warning("%s: the font lacks some letters of the sites' names; an .svg file shows them", path)


def _label(name: str, most: int = _LONGEST_LABEL) -> str:
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _leaf_order(tree: Floats) -> list[int]:
    """With no recursion, as a chain of merges is as deep as there are sites."""
    sites, order, stack = len(tree) + 1, [], [2 * len(tree)]
    while stack:
        if (node := stack.pop()) < sites:
            order.append(node)
        else:
            stack += [int(child) for child in tree[node - sites, :2]]
    return order


def draw_dendrogram(tree: Floats, names: list[str], labels: Int64s, title: str, path: PathLike) -> None:
    from matplotlib.collections import LineCollection

    sites, order, sizes = len(names), _leaf_order(tree), np.bincount(labels)
    colours = [_COLOURS[label % len(_COLOURS)] if sizes[label] > 1 else _GREY for label in labels]
    rows, heights = np.argsort(order).astype(float).tolist(), [0.0] * sites + tree[:, 2].tolist()
    merged, brackets = sites - len(sizes), []
    for step, (left, right) in enumerate(tree[:, :2].astype(int)):
        xs = heights[left], heights[sites + step], heights[sites + step], heights[right]
        brackets.append(list(zip(xs, (rows[left], rows[left], rows[right], rows[right]), strict=True)))
        rows.append((rows[left] + rows[right]) / 2)
        colours.append(colours[left] if step < merged else _GREY)

    with _picture(path, 9, 1.2 + 0.22 * sites) as figure:
        axes = figure.subplots()
        axes.add_collection(LineCollection(brackets, colors=colours[sites:], linewidths=1.4))
        if merged < len(tree):
            cut = (heights[sites + merged - 1] + heights[sites + merged]) / 2
            axes.axvline(cut, color="black", linestyle="--", linewidth=0.8)
        axes.set_yticks(range(sites), [f"{_label(names[site])}  ({labels[site]})" for site in order])
        for text, site in zip(axes.get_yticklabels(), order, strict=True):
            text.set_color(colours[site])
        # Unrelated sites all merge just under 1, so the axis spans only the merges.
        low, high = min(heights[sites:], default=0.0), max(1.0, *heights)
        span = max(high - low, 0.02)
        axes.set_xlim(max(0.0, low - 0.15 * span), high + 0.02 * span)
        axes.set(ylim=(sites - 0.4, -0.6), title=title, xlabel="compression distance")
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)


def draw_depth(every: list[Series], path: PathLike) -> None:
    """A panel for each site, all on one scale."""
    from matplotlib.ticker import MaxNLocator

    shown = every
    if len(every) > MOST_PANELS:
        shown = sorted(every, key=lambda series: -series.distances[series.spikes].max(initial=0))[
            :MOST_PANELS
        ]
        _log.warning(
            "%s shows %d of %d sites, those with the highest spikes first", path, len(shown), len(every)
        )
    columns = min(len(shown), 3 if len(shown) < 13 else 4)
    rows = math.ceil(len(shown) / columns)
    longest = max(len(series.distances) for series in shown)
    with _picture(path, max(6.5, 3.1 * columns), max(3.5, 0.8 + 1.9 * rows)) as figure:
        grid = figure.add_gridspec(rows, columns)
        for place, series in enumerate(shown):
            axes = figure.add_subplot(grid[place])
            steps, spikes = np.arange(1, len(series.distances) + 1), series.spikes
            axes.plot(steps, series.distances, marker=".", color=_COLOURS[0], clip_on=False)
            if spikes.any():  # An empty line that is not clipped upsets the layout.
                axes.plot(steps[spikes], series.distances[spikes], "^", color=_COLOURS[1], clip_on=False)
            axes.set_title(_label(series.site.name, 36), fontsize=9)
            axes.set(xlim=(0.5, longest + 0.5), ylim=(0, 1))
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axes.spines[["top", "right"]].set_visible(False)
        figure.supxlabel("M, the pages so far (▲ marks a spike)", fontsize=10)
        figure.supylabel("NCD(site(M), site(M + 1))", fontsize=10)
