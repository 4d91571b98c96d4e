"""Compare whole sites by compression distance, and find clones.

A site stands for its first pages: the home page, then the rest by URL.
"""

from pagekin.engine.api.sites import clones, cluster, depth, matrix, screen

__all__ = ["clones", "cluster", "depth", "matrix", "screen"]
