"""The parts of a URL that say who is visiting, and not which page: session ids and tracking tags."""

import re

_NAME = re.compile(
    r"\w*sess(?:ion)?[_-]?id\w*|\w*session|sess|(?:os[cC]|zen)s?id|cfid|cftoken|utm_\w+|(?:fb|g|d|ms|y)cl[k]?id"
    r"|mc_[ce]id|_ga|_gl",
    re.IGNORECASE,
)
# These names have other uses too, so the value must look the part.
_SHORT_NAME, _TOKEN = ("s", "sid"), re.compile(r"(?=\D*\d)[0-9A-Za-z]{16,}")
_IN_PATH = re.compile(r";\w*(?:sess(?:ion)?_?id|sid)=[^/;]*", re.IGNORECASE)
COOKIELESS = r"/\((?:[A-Z]\(\w+\))+\)"  # ASP.NET's, which starts a path.
_COOKIELESS = re.compile(COOKIELESS)


def is_session(name: str, value: str) -> bool:
    """For a parameter of a query."""
    return bool(_TOKEN.fullmatch(value) if name.lower() in _SHORT_NAME else _NAME.fullmatch(name))


def path_without_session(path: str) -> str:
    if path.startswith("/(") and (found := _COOKIELESS.match(path)):
        path = path[found.end() :]
    return _IN_PATH.sub("", path) if ";" in path else path
