"""Fixed-width summaries of a page's sets and sequence. Corpora store them, so the layout is frozen."""

import numpy as np

from pagekin.engine.encoding.table import SUMMARIES
from pagekin.engine.pages.features import Tokens
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.cpu.runs import fold_sequences, fold_sets
from pagekin.kernels.pages import COUNT_BUCKETS, SET_WORDS

# These have a bucket each, as two common tags in one would blunt the bound. Other tags share the rest.
COMMON_TAGS = (
    *("div", "a", "span", "li", "p", "img", "td", "tr", "ul", "br", "script", "meta", "link", "option"),
    *("input", "i", "b", "strong", "em", "h1", "h2", "h3", "h4", "h5", "button", "svg", "path", "label"),
    *("table", "th", "form", "section", "article", "header", "nav", "code", "pre", "dd", "dt", "font"),
    *("style", "source", "figure", "time", "small", "details", "blockquote", "hr"),
)
_OWN_BUCKETS = {name.encode(): bucket for bucket, name in enumerate(COMMON_TAGS)}


def summarise(name: str, tokens: Tokens) -> dict[str, Array]:
    pages = len(tokens.offsets) - 1
    if name == "tags":
        counts = np.zeros((pages, COUNT_BUCKETS), np.uint16)
        fold_sequences(tokens.offsets, tokens.values, _buckets(tokens), counts)
        bits = np.packbits(counts > 0, axis=1, bitorder="little").view(np.uint64)
        return {"tag_bits": bits, "tag_counts": counts}
    bits = np.zeros((pages, SET_WORDS), np.uint64)
    fold_sets(tokens.offsets, tokens.values, tokens.hashes, bits)
    return {SUMMARIES[name][0]: bits}


def _buckets(tags: Tokens) -> Bytes:
    shared = (len(COMMON_TAGS) + tags.hashes % np.uint64(COUNT_BUCKETS - len(COMMON_TAGS))).tolist()
    text, offsets = tags.name_bytes.tobytes(), tags.name_offsets.tolist()
    buckets = [_OWN_BUCKETS.get(text[offsets[i] : offsets[i + 1]], other) for i, other in enumerate(shared)]
    return np.array(buckets, np.uint8)
