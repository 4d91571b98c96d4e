"""Fixed-width summaries of a page's sets and sequence. Corpora store them, so the layout is frozen."""

import numpy as np

from pagekin.engine.encoding.table import SUMMARIES
from pagekin.engine.pages.corpus import Corpus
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
    counts = np.zeros((len(tokens.offsets) - 1, COUNT_BUCKETS), np.uint16)
    fold_sequences(tokens.offsets, tokens.values, _buckets(tokens), counts)
    return {SUMMARIES[name][0]: counts}


def stored_bits(corpus: Corpus) -> dict[str, Array]:
    """The bitsets that a shard holds beside its features."""
    made = {}
    if "tags" in corpus.features:
        held = corpus.array("tag_counts") > 0
        made["tag_bits"] = np.packbits(held, axis=1, bitorder="little").view(np.uint64)
    for name, block in (("classes", "class_bits"), ("layout", "layout_bits")):
        if name in corpus.features:
            made[block] = np.zeros((len(corpus), SET_WORDS), np.uint64)
            fold_sets(*corpus.tokens(name)[:3], made[block])
    return made


def _buckets(tags: Tokens) -> Bytes:
    shared = (len(COMMON_TAGS) + tags.hashes % np.uint64(COUNT_BUCKETS - len(COMMON_TAGS))).tolist()
    text, offsets = tags.name_bytes.tobytes(), tags.name_offsets.tolist()
    buckets = [_OWN_BUCKETS.get(text[offsets[i] : offsets[i + 1]], other) for i, other in enumerate(shared)]
    return np.array(buckets, np.uint8)
