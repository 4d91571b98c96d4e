"""The rules that a robots.txt has for one crawler.

Protego matches the paths. Lines and groups are read here, as it departs from RFC 9309 on both.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from protego import Protego

_TOKEN = r"[A-Za-z0-9_-]+"
_LINE_END = re.compile(r"\r\n?|\n")
_RECORD = re.compile(
    r"(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>di[as]{2,3}l{1,2}[oa]w)"
    r"|(?P<pace>crawl[- ]delay|request[- ]rate)|(?P<sitemap>site-?maps?))(?:\s*:|\s|$)",
    re.IGNORECASE,
)
_NOT_PRINTABLE = re.compile(r"[^\t -~]+")
_ANYONE = "*"


def product_token(user_agent: str) -> str:
    """`examplebot`, for both `ExampleBot/1.0` and `Mozilla/5.0 (compatible; ExampleBot/1.0)`."""
    found = re.search(rf"compatible;\s*({_TOKEN})", user_agent) or re.search(f"({_TOKEN})", user_agent)
    return found[1].lower() if found else ""


@dataclass
class _Lines:
    """What all the groups that name one agent say."""

    rules: list[str] = field(default_factory=list)
    paces: set[str] = field(default_factory=set)


class Rules:
    """`delay` is the seconds to leave between requests, and `sitemaps` the addresses that the file names."""

    def __init__(self, text: str, user_agent: str) -> None:
        self.sitemaps: list[str] = []
        token = product_token(user_agent)
        found: dict[str, _Lines] = {}
        group: set[str] = set()  # Those of the two agents that concern us which the open group names.
        just_named: set[str] = set()  # Those in its last run of agents, for whom a pace is meant.
        has_rule, before = False, ""
        for kind, name, value in _records(text):
            if kind == "sitemap":
                self.sitemaps.append(value)
                continue
            if kind == "agent":  # Only a rule ends a group's list of agents.
                group, has_rule = set() if has_rule else group, False
                just_named = just_named if before == kind else set()
                if (agent := _agent_in(value)) and agent in (token, _ANYONE):
                    found.setdefault(agent, _Lines())
                    group.add(agent)
                    just_named.add(agent)
            elif kind == "pace":
                for agent in group if has_rule else just_named:
                    found[agent].paces.add(f"{name}: {value}")
            else:
                has_rule = True
                # Protego takes `Allow: /d/index.html` to open `/d/` too, but not with a wildcard after it.
                rule = f"{kind}: {value}{'*' * value.endswith('/index.html')}"
                for agent in group:
                    found[agent].rules.append(rule)
            before = kind
        ours = found.get(token) or found.get(_ANYONE) or _Lines()
        self._rules = _parsed(*ours.rules)
        self.delay = max(map(_seconds, ours.paces), default=0.0)

    def allow(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, _ANYONE))


def _records(text: str) -> Iterator[tuple[str, str, str]]:
    """Each known line's kind, name and value, which is escaped so that Protego sees no line's end in it."""
    for line in _LINE_END.split(text):
        line = line.partition("#")[0].strip()
        if record := _RECORD.match(line):
            kind, value = record.lastgroup or "", line[record.end() :].strip()
            yield (
                kind,
                record[kind],
                _NOT_PRINTABLE.sub(lambda found: quote(found[0], errors="replace"), value),
            )


def _agent_in(value: str) -> str:
    name = re.match(rf"\*?({_TOKEN})", value)
    return name[1].lower() if name else _ANYONE * value.startswith(_ANYONE)


def _parsed(*lines: str) -> Protego:
    return Protego.parse("\n".join([f"User-agent: {_ANYONE}", *lines]))


def _seconds(pace: str) -> float:
    rules = _parsed(pace)
    rate = rules.request_rate(_ANYONE)
    return float(
        min(rate.seconds, 10**18) / max(rate.requests, 1) if rate else rules.crawl_delay(_ANYONE) or 0
    )
