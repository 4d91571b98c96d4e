"""The options and defaults of the commands on sites."""

from dataclasses import dataclass

from pagekin.engine.settings.keywords import SitesOptions, names_of
from pagekin.engine.settings.options import Options

PAGES = 10
DEPTH_PAGES = 20
COMPARING = names_of(SitesOptions)


@dataclass(frozen=True, kw_only=True)
class SiteOptions(Options):
    """Sites have one measure and one algorithm."""

    measure: str = "ncd"
    algorithm: str = "hierarchical"
