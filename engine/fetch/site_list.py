"""The sites that a user names: addresses, and lists of them."""

import os
from collections.abc import Iterable
from pathlib import Path

from pagekin.engine.pages.addresses import is_url
from pagekin.engine.readers.lists.reading import URLS, ListSource, read_list
from pagekin.engine.settings.errors import UsageError

_LIST_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".list", ".lst")
_PACKED_ENDINGS = (".gz", ".bz2", ".xz", ".zst")


def addresses_in(sites: ListSource, column: str | None = None) -> list[str]:
    """Each address as it was typed, in order. A name is a list if there is such a file."""
    wanted = [URLS.named(column)]
    if isinstance(sites, str | os.PathLike):
        sites = [sites]
    is_table = any(hasattr(sites, name) for name in ("keys", "columns", "to_pydict"))
    if is_table or isinstance(sites, bytes) or not isinstance(sites, Iterable):
        return list(filter(None, read_list(sites, wanted)["url"]))
    entries = list(sites)
    if not all(isinstance(entry, str | os.PathLike) for entry in entries):
        return list(filter(None, read_list(entries, wanted)["url"]))
    addresses: list[str] = []
    for entry in entries:
        if _names_list(entry):
            addresses += read_list(entry, wanted)["url"]
        else:
            addresses.append(entry.strip())
    return list(filter(None, addresses))


def _names_list(entry: str | os.PathLike[str]) -> bool:
    name = os.fspath(entry)
    if name == "-" or (os.path.exists(name) and not os.path.isdir(name)):
        return True
    # A mistyped file name must not become a request to a host of that name.
    if isinstance(entry, str) and "://" in name:
        return False
    if os.path.isdir(name) and not (isinstance(entry, str) and is_url(name)):
        raise UsageError(f"{name} is a folder; give addresses, or a file that lists them")
    if not isinstance(entry, str) or Path(name).suffix.lower() in _LIST_ENDINGS + _PACKED_ENDINGS:
        raise UsageError(f"there is no file {name}; if it is an address, start it with https://")
    return False
