"""Find which web pages share a template."""

from importlib import import_module

__version__ = "1.0.0"

# Names load on first use, so that importing costs nothing.
_HOMES = {
    "cluster": "api.cluster",
    "PagekinError": "errors",
    "UsageError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagekin' has no attribute {name!r}")
    return getattr(import_module(f"pagekin.engine.{_HOMES[name]}"), name)
