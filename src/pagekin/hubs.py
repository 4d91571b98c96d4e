"""Tell hubs, which exist to link to other pages, from content.

A model remembers the `boilerplate` that it was trained with, and uses that unless another is given.
"""

from pagekin.engine.api.hubs import detect, evaluate, train
from pagekin.engine.hubs.model import Model

__all__ = ["Model", "detect", "evaluate", "train"]
