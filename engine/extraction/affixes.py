"""What several texts all start or end with, which is the template's and not theirs."""

from collections.abc import Sequence


def shared_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    return next((first[:at] for at, char in enumerate(first) if char != last[at]), first)


def shared_end(texts: Sequence[str]) -> str:
    return shared_start([text[::-1] for text in texts])[::-1]
