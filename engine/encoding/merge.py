"""Joining shards into one corpus as they arrive, so that each can be dropped at once."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pagekin.engine.encoding.growing import Growing, GrowingRagged, GrowingTokens
from pagekin.engine.encoding.packing import PackingSets
from pagekin.engine.encoding.table import SETS
from pagekin.engine.pages.batch import Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.engine.pages.packed import PackedFeatures, PackedSets


def merge_corpora(shards: Iterable[Corpus], packed: bool = False, jobs: int = 1) -> Corpus:
    """The shards' rows in order. They all hold the same features, and none is changed.

    `packed` saves memory where the sets will mostly be read through `Corpus.sets`.
    """
    rows = Rows()
    builders: dict[str, Any] = {}
    for shard in shards:
        rows.extend(shard.rows)
        for name, feature in shard.features.items():
            if name not in builders:
                builders[name] = PackingSets(jobs) if packed and name in SETS else _builder(name, feature)
            builders[name].add(feature)
    features = {
        name: builder.finish_packed() if isinstance(builder, PackingSets) else builder.finish()
        for name, builder in builders.items()
    }
    is_packed = any(isinstance(feature, PackedSets) for feature in features.values())
    return Corpus(rows, PackedFeatures(features) if is_packed else features)  # type: ignore[arg-type]


def _builder(name: str, first: Feature) -> Growing | GrowingRagged | GrowingTokens:
    if isinstance(first, Tokens):
        return GrowingTokens(np.uint32 if name in SETS else np.uint16)
    if isinstance(first, Ragged):
        return GrowingRagged(first.values.dtype)
    return Growing(first.dtype, first.shape[1:])
