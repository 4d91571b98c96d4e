"""The options and defaults of the commands on sites."""

from dataclasses import dataclass

from pagekin.engine.settings.options import READING, Options

PAGES = 10
DEPTH_PAGES = 20
COMPARING = ("content", "compressor", "group_by", "memory", *(name for name in READING if name != "keep"))


@dataclass(frozen=True, kw_only=True)
class SiteOptions(Options):
    """Sites have one measure and one algorithm."""

    measure: str = "ncd"
    algorithm: str = "hierarchical"
