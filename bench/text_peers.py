"""The extractors that main text is compared with. It needs only the standard library and the peer.

`python bench/text_peers.py NAME` reads a JSON list of [url, html], and prints the texts and the seconds.
"""

import json
import sys
import time
from collections.abc import Callable


def _trafilatura() -> Callable[[str, str | None], str]:
    from trafilatura import extract

    return lambda html, url: extract(html, url=url, include_comments=False) or ""


def _trafilatura_with_comments() -> Callable[[str, str | None], str]:
    from trafilatura import extract

    return lambda html, url: extract(html, url=url) or ""


def _rs_trafilatura() -> Callable[[str, str | None], str]:
    from rs_trafilatura import extract

    def text(html: str, url: str | None) -> str:
        try:
            return extract(html, url=url).main_content or ""
        except (ValueError, RuntimeError):  # It finds no content.
            return ""

    return text


def _resiliparse() -> Callable[[str, str | None], str]:
    from resiliparse.extract.html2text import extract_plain_text

    return lambda html, url: extract_plain_text(html, main_content=True)


PEERS = {
    "trafilatura": _trafilatura,
    "trafilatura-comments": _trafilatura_with_comments,
    "rs-trafilatura": _rs_trafilatura,
    "resiliparse": _resiliparse,
}

if __name__ == "__main__":
    extract, pages = PEERS[sys.argv[1]](), json.load(sys.stdin)
    started = time.perf_counter()
    texts = [extract(html, url) for url, html in pages]
    json.dump([texts, time.perf_counter() - started], sys.stdout)
