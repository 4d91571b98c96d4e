"""Tell hubs, which exist to link to other pages, from content.

Every function takes the reading options and `boilerplate`, which replaces PageToVec's keywords. A model
remembers the keywords that it was trained with.

`train` and `evaluate` find each page's label in its field `label_field` (by default `kind`), or in
`labels`, a table or its file with a column of ids or URLs and a column of labels. A label is `hub` or
`content`, unless `hub_label` lists those that mean a hub. Pages with no label are left out. A page's site
is its host, or its value of the field `group_by`.
"""

from pagekin.engine.api.hubs import detect, evaluate, train
from pagekin.engine.hubs.model import Model

__all__ = ["Model", "detect", "evaluate", "train"]
