"""Which of the listed kernels a call of `cluster` or `extract` will need."""

import os
from collections.abc import Sequence
from typing import Any

from pagekin.engine.clustering.labels import FEW_PAGES
from pagekin.engine.readers.sources import expand_inputs
from pagekin.engine.settings.options import Options
from pagekin.engine.store.inputs import is_store
from pagekin.engine.warming.ahead import compile_ahead

SMALL_INPUT = 1 << 20  # Bytes of files, which probably hold too few pages for the search.


def warm_up(inputs: Any, options: Options, describe: bool, more: Sequence[str] = ()) -> None:
    """`more` names other parts of the list. A wrong guess costs only time."""
    items = inputs if isinstance(inputs, list) else [inputs]
    named = [os.fsdecode(item) for item in items[:FEW_PAGES] if isinstance(item, str | os.PathLike)]
    raw = [name for name in named if "<" not in name and not is_store(name)]
    by_layout = options.measure == "layout"
    wanted = {
        "scanning": not named or not all(map(is_store, named)),
        "json": any("json" in name[-12:].lower() for name in raw),
        "scoring": by_layout,
        "page-types": options.page_types,
        "describing": describe and by_layout,
        "search": by_layout and options.algorithm == "dbscan" and not _is_small(inputs, named),
    }
    # Among markup, plain words are a page and not a path, so only a list of nothing but paths is checked.
    checked = [] if any(isinstance(item, str) and "<" in item for item in items) else raw
    compile_ahead(
        [*filter(wanted.__getitem__, wanted), *more], options.threads, lambda: expand_inputs(checked)
    )


def _is_small(inputs: Any, named: list[str]) -> bool:
    if not hasattr(inputs, "__len__") or len(inputs) > FEW_PAGES:
        return False
    paths = [name for name in named if "<" not in name]
    return all(map(os.path.isfile, paths)) and sum(map(os.path.getsize, paths)) < SMALL_INPUT
