"""Finding the parameters of a site's URLs that change nothing."""

from collections import defaultdict

from pagekin.engine.pages.series import series_of
from pagekin.engine.pages.sessions import is_session, path_without_session

VALUES_TRIED = 2  # One may be the default, as `lang=en` is.
MOST_TWINS = 50  # Of one path, to compare a page with.

Query = dict[str, str]


class Parameters:
    """A parameter changes nothing if pages that differ only in it were the same, and never differed."""

    def __init__(self) -> None:
        self._pages: dict[str, list[tuple[Query, bytes]]] = defaultdict(list)  # By path, with their digests.
        self._values: dict[str, set[str]] = defaultdict(set)  # Of any URL, up to a few.
        self._harmless: dict[str, set[str]] = defaultdict(set)
        self._matter: set[str] = set()
        self._sessions: set[str] = set()
        self.idle: frozenset[str] = frozenset()

    @property
    def names(self) -> list[str]:
        return sorted(self.idle | self._sessions)

    def plain(self, path: str) -> str:
        """One spelling of a path and its query, for all that give the same page."""
        place, query = self._split(path)
        return place + "?" * bool(query) + "&".join(name + query[name] for name in sorted(query))

    def see(self, path: str) -> None:
        for name, value in self._split(path)[1].items() if "?" in path else ():
            if len(self._values[name]) < VALUES_TRIED:
                self._values[name].add(value)

    def add_page(self, path: str, digest: bytes) -> None:
        place, query = self._split(path)
        for other, other_digest in self._pages[place][-MOST_TWINS:]:
            names = _differences(query, other)
            if digest == other_digest:
                for name in names:
                    self._harmless[name] |= {each[name] for each in (query, other) if name in each}
            elif len(names) == 1:
                self._matter |= names
        self._pages[place].append((query, digest))
        self.idle = frozenset(
            name
            for name, values in self._harmless.items()
            if name not in self._matter
            and not _numbers_pages(name)
            and len(values) >= len(self._values[name])
        )

    def would_tell(self, path: str) -> bool:
        """Whether it differs from a saved page in one parameter alone, of which too little is known."""
        place, query = self._split(path)
        twins = (_differences(query, other) for other, _ in self._pages.get(place, ())[-MOST_TWINS:])
        names = {name for names in twins if len(names) == 1 for name in names} - self._matter
        return any(
            query.get(name) not in self._harmless.get(name, ()) and not _numbers_pages(name) for name in names
        )

    def _split(self, path: str) -> tuple[str, Query]:
        """A value starts with its `=`, and a repeated name holds the later pairs too."""
        place, _, text = path.partition("?")
        query: Query = {}
        for name, sign, value in (word.partition("=") for word in text.split("&") if word):
            if is_session(name, value):
                self._sessions.add(name)
            elif name not in self.idle:
                query[name] = (f"{query[name]}&{name}" if name in query else "") + sign + value
        return path_without_session(place), query


def _differences(query: Query, other: Query) -> set[str]:
    return {name for name, _ in query.items() ^ other.items()}


def _numbers_pages(name: str) -> bool:
    """A list's first page is the same with it, and so are those past the end."""
    return series_of(f"/?{name}=2")[1] > 1
