"""The addresses of a page's links and images, resolved as a browser does."""

import re

import ada_url
import numpy as np

from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.pages.addresses import without_credentials

# A script that loads images late keeps the address in one of these, and a placeholder in `src`.
LAZY_ATTRIBUTES = (
    "data-src",
    "data-lazy-src",
    "data-original",
    "data-lazy",
    "data-actualsrc",
    "data-echo",
    "data-url",
)
_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_CANDIDATE = re.compile(r"([^\s,]\S*)(?:(?<=,)|\s+([0-9]{1,9}(?:\.[0-9]+)?)?[^,]*)?")
_NO_ADDRESS = re.compile(r"\s*(?:data:|about:|blob:|#|$)", re.IGNORECASE)
_STAND_IN = re.compile(
    r"\.(?:gif|png|svg)(?:(?<=\bblank....)|(?<=\bspacer....)|(?<=\bplaceholder....)"
    r"|(?<=\btransparent....)|(?<=\b1x1....)|(?<=/empty....))"
)
_IGNORED = re.compile("[\t\n\r]")
_EDGES = "".join(map(chr, range(33)))


def absolute(document: Document, address: str) -> str:
    """If the page has no URL, or the address is not valid, it stays as the page has it."""
    return _joined(base_of(document), address) or _IGNORED.sub("", address.strip(_EDGES))


def base_of(document: Document) -> str:
    """What relative addresses start from, with no user name or password. It is empty if unknown."""
    if document.base is None:
        base = _joined("", without_credentials(document.url or ""))
        for node in np.flatnonzero(document.nodes["tag"] == TAG["base"]).tolist():
            if (address := document.attributes_of(node).get("href")) is not None:
                declared = _joined(base, address)
                base = declared if declared and not declared.startswith(("data:", "javascript:")) else base
                break
        document.base = without_credentials(base)
    return document.base


def image_address(document: Document, node: int) -> str:
    """The absolute address of the picture that an `img` shows once it has loaded. It is empty if none."""
    address = _own_address(document.attributes_of(node)) or _from_neighbours(document, node)
    return absolute(document, address) if address else ""


def is_placeholder(address: str) -> bool:
    """Whether an image's address is blank, or stands in for one that a script loads."""
    return bool(_NO_ADDRESS.match(address) or _STAND_IN.search(address.lower()))


def _own_address(given: dict[str, str]) -> str:
    addresses = [given.get(name, "") for name in (*LAZY_ATTRIBUTES, "src")]
    return next((each for each in addresses if not is_placeholder(each)), "") or _largest(given)


def _largest(given: dict[str, str]) -> str:
    for name in _SETS:
        found = [each for each in _CANDIDATE.findall(given.get(name, "")) if not is_placeholder(each[0])]
        if found:
            return str(max(found, key=lambda each: float(each[1] or 1))[0]).rstrip(",")
    return ""


def _from_neighbours(document: Document, node: int) -> str:
    """The address of its picture's first source, or of its copy for browsers without scripts."""
    nodes, parent = document.nodes, document.nodes["parent"].item(node)
    if nodes["tag"].item(parent) == TAG["picture"]:
        for source in range(parent + 1, min(node, parent + 32)):
            if nodes["tag"].item(source) == TAG["source"]:
                return _largest(document.attributes_of(source))
    following = nodes["tag"][node : node + 5].tolist()
    if (
        TAG["noscript"] in following[:3]
        and TAG["img"] in following[(at := following.index(TAG["noscript"])) :]
    ):
        return _own_address(document.attributes_of(node + following.index(TAG["img"], at)))
    return ""


def _joined(base: str, address: str) -> str:
    if not base and ":" not in address:  # It is relative, and an error would take longer to say so.
        return ""
    try:
        return str(ada_url.join_url(base, address) if base else ada_url.normalize_url(address))
    except ValueError:
        return ""
