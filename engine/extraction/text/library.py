"""The main part of a page that no rule fits, from trafilatura, which needs no other page."""

import logging
import signal
import threading
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

METHOD = "trafilatura"
PAGES_BEFORE_PROCESSES = 100  # About what starting them costs.
_TAGS = {"item": "li", "quote": "blockquote", "row": "tr", "lb": "br", "ref": "a"}
_STYLES = {"#b": "b", "#i": "i", "#t": "code", "#sub": "sub", "#sup": "sup"}

# It logs each page that gives no text, which the row's status says.
logging.getLogger(METHOD).addHandler(logging.NullHandler())


class Library:
    """trafilatura holds the GIL, so once it has much to do it moves to processes."""

    def __init__(self, jobs: int) -> None:
        self._jobs, self._pages, self._lock = jobs, 0, threading.Lock()
        self._processes: Any = None

    def main_parts(self, pages: Sequence[bytes]) -> list[bytes]:
        with self._lock:
            self._pages += len(pages)
            if not self._processes and self._jobs > 1 and self._pages > PAGES_BEFORE_PROCESSES:
                # Unlike the standard library's, these do not run the caller's script again.
                from joblib.externals.loky import ProcessPoolExecutor

                self._processes = ProcessPoolExecutor(self._jobs, initializer=_leave_interrupts_to_parent)
        return list((self._processes.map if self._processes else map)(main_part, pages))

    def close(self) -> None:
        if self._processes:
            self._processes.shutdown(kill_workers=True)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@cache
def _trafilatura() -> Any:
    # It imports what it would download through a proxy with, which warns where that is not installed.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    return import_module(METHOD)


def main_part(markup: bytes) -> bytes:
    """As HTML; empty if it finds none."""
    from lxml import etree, html

    # Given text, it would refuse a page that does not start with `<html>`.
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False)
    try:
        root = html.document_fromstring(markup, parser)
        found = _trafilatura().bare_extraction(
            root, include_comments=False, include_formatting=True, include_links=True
        )
    except (etree.LxmlError, RecursionError):
        return b""
    if found is None:
        return b""
    for element in found.body.iter("*"):
        _as_html(element)
    return bytes(etree.tostring(found.body, encoding="utf-8", method="html"))


def _as_html(element: Any) -> None:
    """Its own HTML output makes a block of code that is within a line."""
    tag, style = element.tag, element.get("rend", "")
    if tag == "head":
        element.tag = style if style in ("h1", "h2", "h3", "h4", "h5", "h6") else "h2"
    elif tag == "list":
        element.tag = "ol" if style == "ol" else "ul"
    elif tag == "cell":
        element.tag = "th" if element.get("role") == "head" else "td"
    elif tag == "hi":
        element.tag = _STYLES.get(style, "span")
    elif tag == "code":
        parent = element.getparent().tag
        is_block = parent == "body" or "\n" in "".join(element.itertext()).strip()
        element.tag = "pre" if is_block and parent != "pre" else "code"
    else:
        element.tag = _TAGS.get(tag, tag)
    if tag == "ref":
        element.set("href", element.get("target", ""))
