"""The version of each feature's definition. It goes up whenever some page would encode differently,
and the old definition must then stay usable for what was stored with it.

Stored corpora record these, so that pages encoded by different rules are never compared. A summary has the
version of the feature that it summarises.
"""

VERSIONS = {
    "tags": 1,
    "classes": 1,
    "layout": 1,
    "vector": 1,
    "hub_counts": 1,
    "tree": 1,
    "tree_sizes": 1,
    "html": 1,
    "text": 1,
}
