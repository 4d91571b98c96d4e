"""List, correct and teach the templates that `Clustering.save` stored in a folder."""

from pagekin.engine.api.templates import list, merge, name, split, teach

__all__ = ["list", "merge", "name", "split", "teach"]
