"""The version of each feature's definition, which stored corpora and saved templates record.

It goes up whenever some page would encode differently. The old definition must then stay usable: pages
that are compared with stored ones are encoded by the stored version. A summary has its feature's version.
"""

from collections.abc import Iterable

from pagekin.engine.encoding.table import LAYOUT_COMPANIONS
from pagekin.engine.settings.options import Options

VERSIONS = {
    "tags": 1,
    "classes": 1,
    "layout": 2,
    "salience": 1,
    "marks": 1,
    "title": 1,
    "signs": 1,
    "vector": 1,
    "hub_counts": 1,
    "pieces": 1,
    "tree": 1,
    "tree_sizes": 1,
    "html": 1,
    "text": 1,
}


def layout_version(options: Options) -> int:
    return options.layout_version or VERSIONS["layout"]


def versions_of(features: Iterable[str], options: Options) -> dict[str, int]:
    """The version in which these options encode each feature, less the features that their layout lacks."""
    layout = layout_version(options)
    return {
        name: layout if name == "layout" else VERSIONS[name]
        for name in features
        if layout > 1 or name not in LAYOUT_COMPANIONS
    }
