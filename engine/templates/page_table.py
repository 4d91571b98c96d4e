"""The table with a row a page, which `cluster` and `assign` both write."""

from collections.abc import Collection
from typing import Any

import numpy as np

from pagekin.engine.encoding.run import OWN_FIELDS
from pagekin.engine.pages.corpus import Corpus
from pagekin.kernels.arrays import Array

_ROLES = np.array(["singleton", "member", "representative"], object)


def page_columns(
    corpus: Corpus, labels: Array, sizes: Array, representatives: Array, keep: Collection[str], **more: Array
) -> dict[str, Any]:
    roles = (labels >= 0).astype(np.int8)
    roles[representatives] = 2
    columns = {
        "id": corpus.rows.ids,
        "url": corpus.rows.urls,
        "cluster": labels,
        "cluster_size": np.append(sizes, 1).astype(np.int64)[labels],
        "role": _ROLES[roles].tolist(),
        "status": corpus.rows.statuses,
    }
    return columns | kept_columns(corpus, keep, [*columns, *more]) | more


def kept_columns(corpus: Corpus, keep: Collection[str], taken: Collection[str]) -> dict[str, Any]:
    """A kept field that has the name of one of our columns becomes `input_<name>`, so both survive."""
    columns: dict[str, Any] = {}
    for field in dict.fromkeys(keep):
        if field not in OWN_FIELDS:
            name = field
            while name in columns or name in taken:
                name = f"input_{name}"
            columns[name] = corpus.field(field)
    return columns
