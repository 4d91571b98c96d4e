"""Learning a template's main text from a sample of its pages."""

from pagekin.engine.extraction.rules import TextRule
from pagekin.engine.extraction.text.clutter import ClutterSearch
from pagekin.engine.extraction.text.containers import ContainerSearch
from pagekin.engine.extraction.text.posts import find_posts
from pagekin.engine.extraction.text.titles import find_title
from pagekin.engine.extraction.text.weights import Weights
from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.naming import Namer


def learn_text(forest: Forest) -> TextRule | None:
    """None if the pages do not show where it is, as when they all say the same."""
    weights, namer = Weights(forest), Namer(forest)
    if len(forest) < 2 or not weights.content.any():
        return None
    title, posts = find_title(weights, namer), find_posts(weights)
    containers = ContainerSearch(weights, posts, title.headings, namer).find()
    if not containers.selectors:
        return None
    clutter = ClutterSearch(weights, containers, title.headings).find(namer)
    return TextRule(tuple(containers.selectors), tuple(clutter), title.selector, *title.affixes)
