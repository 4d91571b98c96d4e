"""From what the user names to the files that it stands for."""

import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, repeat
from typing import Any, TypeVar, cast

from pagekin.engine.files.output import PARTIAL_NAME, earlier_inodes, is_earlier_result
from pagekin.engine.readers.by_products import FOLDERS, by_products, by_products_among
from pagekin.engine.readers.remote import list_remote
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.redaction import redacted

CORPUS_MANIFEST = "pagekin-corpus.json"
STDIN = "-"
UNKNOWN_SIZE = -1
_LONGEST_PATH = 4096
_MANY_FILES = 24  # In one folder.
_ARCHIVE = re.compile(r"\.(?:zip|wacz|t[gx]z|tbz2|tzst|tar(?:\.\w+)?)$", re.IGNORECASE)
_URL = re.compile(r"(?:\w+::)*([a-zA-Z][a-zA-Z0-9+.-]+)://")


@dataclass(slots=True)  # Not frozen, which would take four times as long to make one for each file.
class Source:
    """One file. Reading it alone gives the rows, ids included, that it gives as part of its folder."""

    path: str  # A local path, an fsspec URL, or `-`.
    prefix: str  # Its id if it is a page; otherwise the start of the ids of records that have none.
    size: int = UNKNOWN_SIZE
    mtime: int = 0  # In nanoseconds.
    named: bool = True  # By the user. One that was only found in a folder may be an asset, and be skipped.
    root: int = 0  # Characters that start its ids only to tell them from those of another input.


@dataclass(frozen=True, slots=True)
class InMemory:
    """Markup, a record or a table, with its place among the inputs."""

    value: Any
    index: int


T = TypeVar("T", bound=Source | InMemory)


def list_sources(inputs: Any) -> list[Source]:
    """Every file that the inputs stand for, in reading order."""
    sources = []
    for item in expand_inputs(inputs):
        if isinstance(item, InMemory):
            raise UsageError(f"input {item.index} is in memory, and only files can be used here")
        sources.append(item)
    return sources


def expand_inputs(inputs: Any) -> Iterator[Source | InMemory]:
    """Checks a list's paths at once; folders, and the user's own iterators, are walked as they are read."""
    items = [inputs] if _is_single(inputs) else inputs
    if not isinstance(items, Iterable):
        raise _unknown_input(inputs)
    if isinstance(items, Iterator):
        return _once(one for index, item in enumerate(items) for one in _expand(item, index, False))
    items = list(items)
    among_markup = any(isinstance(item, str) and "<" in item for item in items)
    expanded = [_expand(item, index, among_markup) for index, item in enumerate(items)]
    found = _told_apart(items, expanded)
    return _once(found) if len(items) > 1 and not isinstance(items[0], Source) else found


def _once(items: Iterable[T]) -> Iterator[T]:
    """Without the files that came before under another name, or in a folder."""
    seen, real_folder = set(), cache(os.path.realpath)
    for item in items:
        if isinstance(item, Source) and item.size >= 0:
            folder, name = os.path.split(path := item.path)
            if not is_remote(path):
                path = os.path.realpath(path) if item.named else os.path.join(real_folder(folder), name)
            if path in seen:
                continue
            seen.add(path)
        yield item


def _told_apart(inputs: Sequence[Any], expanded: Iterable[Iterable[T]]) -> Iterator[T]:
    """Where paths inside the inputs may be the same, ids start with the input's own path."""
    paths = [os.fsdecode(item) if isinstance(item, str | os.PathLike) else "" for item in inputs]
    clash = len(paths) > 1 and _may_clash(paths)
    roots = (redacted(_as_text(path.rstrip("/"))) + "/" if clash and _is_tree(path) else "" for path in paths)
    return chain.from_iterable(
        map(partial(_under, root), items) if root else items
        for root, items in zip(roots, expanded, strict=True)
    )


def _under(root: str, item: T) -> T:
    if not isinstance(item, Source) or item.root:
        return item
    return cast(T, replace(item, prefix=item.prefix if item.named else root + item.prefix, root=len(root)))


def _is_tree(path: str) -> bool:
    if len(path) > _LONGEST_PATH or "<" in path:
        return False
    return is_remote(path) or bool(_ARCHIVE.search(path)) or os.path.isdir(os.path.expanduser(path))


def _may_clash(paths: Iterable[str]) -> bool:
    trees = [os.path.expanduser(path) for path in dict.fromkeys(paths) if _is_tree(path)]
    if len(trees) < 2:
        return False
    try:
        names = [name for tree in trees for name in os.listdir(tree)]
    except OSError:  # An archive or a remote folder, which would have to be read to tell.
        return True
    return len(set(names)) < len(names)


def is_table(value: Any) -> bool:
    """Whether it is a pandas or Arrow table or column, or one that converts to Arrow, as Polars's do."""
    return (
        hasattr(value, "iloc") or hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")
    )


def is_remote(path: str) -> bool:
    return "://" in path and _URL.match(path) is not None


def _is_single(value: Any) -> bool:
    kinds = (str, bytes, bytearray, memoryview, os.PathLike, Mapping, Source)
    return isinstance(value, kinds) or is_table(value)


def _unknown_input(value: Any) -> UsageError:
    return UsageError(f"an input is a path, markup, a record or a table, not {type(value).__name__}")


def _expand(item: Any, index: int, among_markup: bool) -> Iterable[Source | InMemory]:
    if isinstance(item, Source):
        return (item,)
    if isinstance(item, os.PathLike) or (isinstance(item, str) and not _is_markup(item, among_markup)):
        return _expand_path(os.fsdecode(item))
    if item is None or _is_single(item) or (isinstance(item, float) and item != item):
        return (InMemory(item, index),)
    raise _unknown_input(item)


def _is_markup(text: str, among_markup: bool) -> bool:
    if len(text) > _LONGEST_PATH or "\0" in text:
        return True
    if "<" in text or "\n" in text or not text.strip():
        return not os.path.lexists(text)
    # Among pages, words with nothing of a path about them are a page without tags.
    return (
        among_markup and text != STDIN and not re.search(r"[/\\*]|\.\w", text) and not os.path.lexists(text)
    )


def _expand_path(path: str) -> Iterable[Source]:
    if path == STDIN:
        return (Source(STDIN, "stdin"),)
    if is_remote(path):
        return _expand_remote(path)
    if not os.path.lexists(path):
        path = os.path.expanduser(path)
    try:
        facts = os.stat(path)
    except OSError as error:
        if matches := sorted(glob.glob(path, recursive=True)) if re.search(r"[*?[]", path) else ():
            return _expand_matches(path, matches)
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if not os.access(path, os.R_OK):
        raise UsageError(f"cannot read {path}: Permission denied")
    if stat.S_ISDIR(facts.st_mode):
        refuse_corpus(path, os.path.exists(os.path.join(path, CORPUS_MANIFEST)))
        return chain.from_iterable(_walk(path, "", [os.path.realpath(path)]))
    size = facts.st_size if stat.S_ISREG(facts.st_mode) else UNKNOWN_SIZE
    return (Source(path, _as_text(path), size, facts.st_mtime_ns),)


def _expand_remote(url: str) -> list[Source]:
    sources = []
    for address, name, size, mtime, named in list_remote(url):
        folder, _, last = address.rpartition("/")
        refuse_corpus(folder, last == CORPUS_MANIFEST and address != url)
        sources.append(Source(address, name, UNKNOWN_SIZE if size is None else size, mtime, named))
    return sources


def _expand_matches(pattern: str, matches: list[str]) -> Iterator[Source]:
    # `**` lists the files of the folders that it matches too.
    paths = [m for m in matches if os.path.exists(m) and not ("**" in pattern and os.path.isdir(m))]
    paths = [path for path in paths if not is_earlier_result(os.stat(path))]
    if not any(folder in pattern for folder in FOLDERS):
        left_out = by_products_among(paths, partial(_content, ""))
        paths = [path for path in paths if path not in left_out] or paths
    return _once(_told_apart(paths, map(_expand_path, paths)))


def _as_text(name: str) -> str:
    """Spells out the bytes of a name that are not UTF-8, which no output format could hold."""
    return name if name.isascii() else name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def refuse_corpus(folder: str, is_corpus: bool) -> None:
    if is_corpus:
        raise UsageError(
            f"{folder} is a stored corpus, which holds no markup: give it as an input of its own to a command"
            " that reads stored corpora, or move it out of the crawl"
        )


def _content(folder: str, name: str) -> bytes | None:
    with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
        return file.read()
    return None


def _is_read_anyway(link: str, roots: list[str]) -> bool:
    """Whether a link is a loop, or a second name for what lies in the trees being walked."""
    target = os.path.join(os.path.realpath(link), "")
    for tree in (os.path.join(root, "") for root in roots):
        is_inside = target.startswith(tree) and FOLDERS.isdisjoint(target[len(tree) :].split(os.sep))
        if (is_inside and os.path.exists(link)) or tree.startswith(target):
            return True
    return False


def _plain_files(folder: str, names: list[str]) -> tuple[list[int], list[int]]:
    """Sizes and times, where they can be had in bulk; otherwise -1."""
    if len(names) >= _MANY_FILES:
        from pagekin.engine.readers.file_facts import plain_files

        with suppress(OSError):
            return plain_files(folder, names, earlier_inodes())
    return [-1] * len(names), [-1] * len(names)


def _walk(folder: str, prefix: str, roots: list[str]) -> Iterator[Iterable[Source]]:
    """Runs of files, depth first, in sorted order. `roots` are the real paths of the trees being walked."""
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        yield (Source(folder, prefix.rstrip("/") or folder),)  # Opening it fails too, which gives it a row.
        return
    refuse_corpus(folder, CORPUS_MANIFEST in names)
    if left_out := by_products(set(names), partial(_content, folder)):
        names = [name for name in names if name not in left_out]
    sizes, times = _plain_files(folder, names)
    base, start, listed = os.path.join(folder, ""), 0, "/" + "/".join(names)
    if "/." in listed or not listed.isascii():
        sizes = [
            size if name[0] != "." and name.isascii() else -1 for name, size in zip(names, sizes, strict=True)
        ]
    sizes.append(-1)
    while start <= len(names):
        run = slice(start, stop := sizes.index(-1, start))
        if start < stop:
            paths, ids = map(base.__add__, names[run]), map(prefix.__add__, names[run])
            yield map(Source, paths, ids, sizes[run], times[run], repeat(False))
        if stop < len(names):
            yield from _examine(base + names[stop], names[stop], prefix, roots)
        start = stop + 1


def _examine(path: str, name: str, prefix: str, roots: list[str]) -> Iterator[Iterable[Source]]:
    """An entry of a folder that is not known to be a plain file."""
    if name[0] == "." and PARTIAL_NAME.match(name):  # Perhaps this very run's output.
        return
    name = prefix + _as_text(name)
    try:
        facts = os.lstat(path)
        if is_link := stat.S_ISLNK(facts.st_mode):
            if _is_read_anyway(path, roots):
                return
            facts = os.stat(path)
    except OSError:  # A link to nothing.
        yield (Source(path, name, named=False),)
        return
    if stat.S_ISREG(facts.st_mode):
        if not is_earlier_result(facts):
            yield (Source(path, name, facts.st_size, facts.st_mtime_ns, False),)
    elif stat.S_ISDIR(facts.st_mode):
        if is_link:
            roots.append(os.path.realpath(path))
        yield from _walk(path, name + "/", roots)
