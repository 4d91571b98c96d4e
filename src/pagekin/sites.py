"""Compare whole sites by compression distance, and find clones.

A site is a host with its `www.` twin, or a value of `group_by`. It stands for its first `pages` pages:
the home page, then the rest by URL. Every function takes `content` ("html" or "text"), `compressor`,
`group_by`, `memory` and the reading options.
"""

from pagekin.engine.api.sites import clones, cluster, depth, matrix, screen

__all__ = ["clones", "cluster", "depth", "matrix", "screen"]
