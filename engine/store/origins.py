"""Which files a stored corpus came from. A name as it was typed does not say, as it depends on the folder."""

import base64
import json
import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from isal import isal_zlib as zlib

from pagekin.engine.readers.sources import Source, is_remote
from pagekin.engine.settings.redaction import USER_INFO

# In `github://owner:repository@commit/`, and after `git://`, there is no login.
_LOGIN = re.compile("(?<=://)(?<!github://)(?<!git://)" + USER_INFO.format(""))
_NO_PASSWORD = ":***@"


class Origin(NamedTuple):
    """A file as it was when it was encoded."""

    path: str  # As it was typed or found, but for a password.
    place: str  # Its real path.
    size: int
    mtime: int

    def is_unchanged(self, source: Source) -> bool:
        would_show = self.mtime or not is_remote(self.path)
        return bool(would_show) and (self.size, self.mtime) == (source.size, source.mtime)


def as_stored(name: str) -> str:
    """An input's name with a mark for its password. The user stays, as each may see other files."""
    return _LOGIN.sub(_masked, name) if "@" in name and is_remote(name) else name


def _masked(login: re.Match[str]) -> str:
    user, has_password, _ = login[0].partition(":")
    return user + _NO_PASSWORD if has_password else login[0]


def lacks_password(name: str) -> bool:
    """Such an input cannot be read until it is named again."""
    return _NO_PASSWORD in name and is_remote(name)


def place_of(name: str) -> str:
    if is_remote(name):
        return as_stored(name)
    return os.path.realpath(name if os.path.lexists(name) else os.path.expanduser(name))


def places_of(sources: Iterable[Source]) -> list[str]:
    """`place_of` each, resolving each folder once."""
    folder_of, places = cache(lambda folder: os.path.join(os.path.realpath(folder), "")), []
    for source in sources:
        path = source.path
        if is_remote(path) or os.path.islink(path):
            places.append(place_of(path))
        else:  # os.path.split and join would take most of the time.
            name = max(path.rfind("/"), path.rfind(os.sep)) + 1
            places.append(folder_of(path[:name]) + path[name:])
    return places


def origins_of(sources: Sequence[Source]) -> list[Origin]:
    pairs = zip(sources, places_of(sources), strict=True)
    return [Origin(as_stored(source.path), place, source.size, source.mtime) for source, place in pairs]


def spelling(name: str, place: str | None) -> str:
    """An earlier input, as it must be named from the current folder."""
    return name if place is None or place_of(name) == place else place


def pack_origins(origins: Sequence[Origin]) -> str:
    """As one string, which costs a command that only opens the corpus almost nothing."""
    return base64.b64encode(zlib.compress(json.dumps(list(zip(*origins, strict=True))).encode())).decode()


def unpack_origins(packed: str) -> list[Origin]:
    try:
        columns = json.loads(zlib.decompress(base64.b64decode(packed)))
    except zlib.error as error:  # type: ignore[misc]
        raise ValueError(error) from error
    return list(map(Origin._make, zip(*columns, strict=True)))
