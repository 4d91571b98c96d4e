"""A crawler's seed list."""

import logging
import re
from typing import Any
from urllib.parse import quote

from pagekin.engine.files.output import PathLike, write_text
from pagekin.engine.hubs.examples import HUB

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_log = logging.getLogger("pagekin")


def write_seeds(table: Any, path: PathLike) -> None:
    """One hub a line, best first, each once: its URL, or its id if it has none."""
    hubs = table[table["kind"] == HUB].sort_values("score", ascending=False, kind="stable")
    urls = [url.strip() if isinstance(url, str) else "" for url in hubs["url"]]
    if not all(urls):
        _log.warning("%s hubs have no URL, so the seed list gives their ids", f"{urls.count(''):,}")
    names = dict.fromkeys(url or page_id for url, page_id in zip(urls, hubs["id"], strict=True))
    write_text("".join(_UNSAFE.sub(_escaped, name) + "\n" for name in names), path)


def _escaped(match: re.Match[str]) -> str:
    return quote(match[0], errors="surrogatepass")
