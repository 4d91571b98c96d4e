"""The rules that a robots.txt has for one crawler."""

import re

from protego import Protego

_TOKEN = r"[A-Za-z0-9_-]+"
_AGENT_LINE = re.compile(rf"^\s*user[- ]?agent(?:\s*:|\s)\s*(\*?)({_TOKEN})?.*", re.IGNORECASE)
_US, _OTHERS = "this", "another"


def product_token(user_agent: str) -> str:
    """`examplebot`, for both `ExampleBot/1.0` and `Mozilla/5.0 (compatible; ExampleBot/1.0)`."""
    found = re.search(rf"compatible;\s*({_TOKEN})", user_agent) or re.search(f"({_TOKEN})", user_agent)
    return found[1].lower() if found else ""


class Rules:
    def __init__(self, text: str, user_agent: str) -> None:
        # Protego would take a group for `page` to be one for `pagekin`, so the groups are sorted here.
        token = product_token(user_agent)

        def sort_group(line: re.Match[str]) -> str:
            star, name = line.groups()
            return "User-agent: " + (_US if name and name.lower() == token else _OTHERS if name else star)

        self._rules = Protego.parse(
            "\n".join(_AGENT_LINE.sub(sort_group, line) for line in text.splitlines())
        )

    def allow(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, _US))

    @property
    def delay(self) -> float:
        """The seconds to leave between requests."""
        rate = self._rules.request_rate(_US)
        return float(
            max(self._rules.crawl_delay(_US) or 0, rate.seconds / max(rate.requests, 1) if rate else 0)
        )
