"""Find which web pages share a template."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from pagekin.engine.settings.version import __version__ as __version__

if _TYPE_CHECKING:
    from pagekin import hubs, sites, templates, urls
    from pagekin.engine.api.assign import assign
    from pagekin.engine.api.cluster import cluster
    from pagekin.engine.api.cluster_groups import GroupClustering, cluster_groups
    from pagekin.engine.api.compare import Comparison, Parts, compare
    from pagekin.engine.api.doctor import doctor
    from pagekin.engine.api.duplicates import duplicates
    from pagekin.engine.api.encode import StoredCorpus, encode
    from pagekin.engine.api.estimator import TemplateClusterer
    from pagekin.engine.api.extract import Extraction, extract
    from pagekin.engine.api.extract_groups import GroupExtraction, extract_groups
    from pagekin.engine.api.extract_page import extract_page
    from pagekin.engine.api.fetch import fetch
    from pagekin.engine.api.filter import Filtered, filter
    from pagekin.engine.api.load import Templates, load
    from pagekin.engine.api.matrix import matrix
    from pagekin.engine.api.neighbors import neighbors
    from pagekin.engine.api.result import Clustering
    from pagekin.engine.api.sweep import sweep
    from pagekin.engine.api.update import Update, update
    from pagekin.engine.api.vectors import vectors
    from pagekin.engine.settings.errors import PagekinError, UsageError
    from pagekin.engine.templates.matching import Match

__all__ = [
    "Clustering",
    "Comparison",
    "Extraction",
    "Filtered",
    "GroupClustering",
    "GroupExtraction",
    "Match",
    "PagekinError",
    "Parts",
    "StoredCorpus",
    "TemplateClusterer",
    "Templates",
    "Update",
    "UsageError",
    "assign",
    "cluster",
    "cluster_groups",
    "compare",
    "doctor",
    "duplicates",
    "encode",
    "extract",
    "extract_groups",
    "extract_page",
    "fetch",
    "filter",
    "hubs",
    "load",
    "matrix",
    "neighbors",
    "sites",
    "sweep",
    "templates",
    "update",
    "urls",
    "vectors",
]

# Names load on first use, so that importing costs nothing. Any other lives in the `api` module of its name.
_HOMES = {
    "Clustering": "api.result",
    "Comparison": "api.compare",
    "Extraction": "api.extract",
    "Filtered": "api.filter",
    "GroupClustering": "api.cluster_groups",
    "GroupExtraction": "api.extract_groups",
    "Match": "templates.matching",
    "PagekinError": "settings.errors",
    "Parts": "api.compare",
    "StoredCorpus": "api.encode",
    "TemplateClusterer": "api.estimator",
    "Templates": "api.load",
    "Update": "api.update",
    "UsageError": "settings.errors",
}
_GROUPS = ("hubs", "sites", "templates", "urls")

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'pagekin' has no attribute {name!r}")
        if name in _GROUPS:
            return _import_module(f"pagekin.{name}")
        home = _import_module(f"pagekin.engine.{_HOMES.get(name, f'api.{name}')}")
        return globals().setdefault(name, getattr(home, name))  # So that a loop pays for this only once.

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
