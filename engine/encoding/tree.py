"""A page's elements in preorder: each one's tag, and the size of its subtree."""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Collection
from itertools import count

import numpy as np

from pagekin.engine.encoding.dom import CutShortError, parse
from pagekin.engine.pages.batch import OK, PageBatch
from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import offsets_of
from pagekin.kernels.tree.shape import subtree_sizes


def encode(batch: PageBatch, names: Collection[str], options: Options) -> dict[str, Feature]:
    statuses = batch.rows.statuses
    ids: dict[str, int] = defaultdict(count().__next__)
    labels, child_counts, lengths = array("I"), array("i"), np.zeros(len(statuses), np.int64)
    for page, status in enumerate(statuses):
        if status != OK:
            continue
        try:
            elements = list(parse(batch.markup(page)).iter("*"))
        except CutShortError as error:
            statuses[page] = str(error)
            continue
        labels.extend([ids[element.tag] for element in elements])
        child_counts.extend(map(len, elements))
        lengths[page] = len(elements)

    tags, offsets = [tag.encode() for tag in ids], offsets_of(lengths)
    hashes = np.frombuffer(b"".join(hashlib.blake2b(tag, digest_size=8).digest() for tag in tags), "<u8")
    text_offsets = offsets_of(np.array([len(tag) for tag in tags], np.int64))
    text = np.frombuffer(b"".join(tags), np.uint8).copy()
    features: dict[str, Feature] = {
        "tree": Tokens(offsets, np.array(labels, np.uint32), hashes.astype(np.uint64), text_offsets, text),
        "tree_sizes": Ragged(offsets, subtree_sizes(np.array(child_counts, np.int32))),
    }
    return {name: features[name] for name in names}
