"""The features, and the module that makes each.

A module has `encode(batch, names, options)`, which returns the features `names` for every row of the batch,
and may set the status of a page that it cannot encode. It runs on many threads at once.
"""

SCANNER = "pagekin.engine.encoding.scanner.encode"  # Always runs, and first: it decides what is a page.

ENCODERS = {
    "tags": SCANNER,  # Tokens: the sequence of start tags.
    "classes": SCANNER,  # Tokens: a set.
    "layout": SCANNER,  # Tokens: a set.
    "salience": SCANNER,  # Ragged: uint16, one for each of the page's named layout tokens.
    "marks": SCANNER,  # Ragged: uint32, for each place that has text and each name of the page's type.
    "title": SCANNER,  # Ragged: the start of the `title` element's source.
    "signs": SCANNER,  # uint8 [pages, 1]: the bits of `pages.signs`.
    "vector": "pagekin.engine.encoding.pagetovec.encode",  # int8 [pages, 512].
    "hub_counts": "pagekin.engine.encoding.pagetovec.encode",  # float32 [pages, k].
    "pieces": "pagekin.engine.encoding.pagetovec.encode",  # Ragged: int64, a run of text or a field each.
    "tree": "pagekin.engine.encoding.tree",  # Tokens: labels in preorder.
    "tree_sizes": "pagekin.engine.encoding.tree",  # Ragged: subtree sizes in preorder.
    "html": "pagekin.engine.encoding.content",  # Ragged: UTF-8.
    "text": "pagekin.engine.encoding.content",  # Ragged: the visible text, as UTF-8.
}
SETS = ("classes", "layout")
# Pages encoded by version 1 of layout have none of these, and those stored by release 2.0.0 have no marks.
LAYOUT_COMPANIONS = ("salience", "marks", "title", "signs")

# Fixed-width summaries, which come with the feature that they summarise.
SUMMARIES = {"tags": ("tag_counts",)}


def with_summaries(features: tuple[str, ...]) -> tuple[str, ...]:
    return (*features, *(summary for name in features for summary in SUMMARIES.get(name, ())))
