"""The folder of saved templates, which one writer at a time changes, whole or not at all.

A change writes its arrays and its rules beside the old ones, and takes effect when the manifest is replaced:
that holds the arrays' checksum, and gives the waiting rules their file's name. So a reader needs no lock, a
writer may be killed at any point, and no other file is touched. People edit the rules and take no lock, so a
writer checks that what it replaces is what it read.
"""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from pagekin.engine.files.container import DamageError, reporting_damage
from pagekin.engine.files.locking import lock_file
from pagekin.engine.files.output import PARTIAL_NAME, PathLike, as_path, atomic, check_parent
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.templates.saved.contents import Saved
from pagekin.engine.templates.saved.packing import ARRAYS, FORMAT, MANIFEST, belong_together, pack, unpack

NEXT_ARRAYS, LOCK = ".exemplars.next.npz", ".lock"
EXTRACTORS = "extractors.json"  # Keyed by id, so a new clustering must not inherit them.
NEXT_RULES = ".extractors.next."  # Then the change that they are part of, and a digest of what they replace.
SET_ASIDE = ".replaced"
READINGS = 20  # Of a folder that a writer changes between one file and the next.
_log = logging.getLogger("pagekin")


@dataclass
class Contents:
    """A writer sets these to change the folder."""

    saved: Any  # None in a folder that has no templates yet.
    rules: bytes | None = None  # The text of `EXTRACTORS`.


def holds_templates(path: PathLike) -> bool:
    return os.path.isfile(os.path.join(path, MANIFEST)) and _is_ours(Path(path))


def open_templates(path: PathLike) -> Saved:
    saved: Saved = open_folder(path, with_rules=False).saved
    return saved


def open_folder(path: PathLike, *, with_rules: bool = True) -> Contents:
    """The templates and the rules, as they were at one moment."""
    folder = _as_folder(path)
    if folder.is_file():
        raise UsageError(
            f"{folder} is not saved templates: it is a file; "
            "give the folder from cluster --save first, then the crawl"
        )
    has_both = all((folder / name).is_file() for name in (MANIFEST, ARRAYS))  # Quicker than parsing one.
    if not has_both and not holds_templates(folder):
        reason = f"it has no {MANIFEST} from pagekin" if folder.is_dir() else "there is no such folder"
        raise UsageError(f"{folder} is not saved templates: {reason}; make them with cluster --save")
    with reporting_damage(
        lambda reason: f"the templates in {folder} are damaged ({reason}); save them again"
    ):
        for _ in range(READINGS):
            manifest = FORMAT.read_header(text := (folder / MANIFEST).read_bytes(), MANIFEST, folder)
            arrays, rules = _arrays_of(manifest, folder), _rules_of(manifest, folder) if with_rules else None
            if arrays and not (with_rules and text != _bytes_of(folder / MANIFEST)):
                return Contents(unpack(manifest, arrays, str(folder)), rules)
        raise DamageError(f"{ARRAYS} is missing or has changed")


@contextmanager
def editing(path: PathLike, *, create: bool = False) -> Iterator[Contents]:
    """Holds the folder from before it is read, and saves what the block changes, unless that raises."""
    folder = _as_folder(path)
    if create:
        _check_place(folder)
    elif not (folder / MANIFEST).is_file():
        open_templates(folder)  # Which says what is wrong.
    with _held(folder):
        manifest = _bytes_of(folder / MANIFEST)
        before = Contents(None) if create and not _contents(folder) else open_folder(folder)
        yield (edit := replace(before))
        saved = None if edit.saved is before.saved else replace(edit.saved, edits=edit.saved.edits + 1)
        if edit.rules != before.rules:
            read = {MANIFEST: manifest, EXTRACTORS: before.rules}
            _commit(folder, saved, edit.rules, read, replaced=before.rules)
        elif saved:
            _commit(folder, saved, None, {MANIFEST: manifest})


@contextmanager
def replacing(path: PathLike, may_replace: bool) -> Iterator[Contents]:
    """Holds the folder for a new clustering, which the block sets. Rules that were there are set aside."""
    folder = Path(as_path(path))
    _check_place(folder)
    with _held(folder):
        _check_replaceable(folder, may_replace)
        read = {name: _bytes_of(folder / name) for name in (MANIFEST, EXTRACTORS)}
        yield (new := Contents(None))
        _commit(folder, new.saved, new.rules or (None if read[EXTRACTORS] is None else b""), read)


def _check_replaceable(folder: Path, may_replace: bool) -> None:
    if not may_replace and (work := _work_in(folder)):
        raise UsageError(
            f"cannot replace the templates in {folder}: {work} would be lost, or lose its meaning; "
            "add to them with 'pagekin update' or 'pagekin extract --with DIR --save DIR', save elsewhere, "
            "or give --replace (in Python, replace=True)"
        )


def save_templates(saved: Saved, path: PathLike, may_replace: bool) -> None:
    with replacing(path, may_replace) as new:
        new.saved = saved


def _as_folder(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"templates must be the folder that save() wrote, not a {type(path).__name__}")
    if not os.fspath(path):
        raise UsageError("templates must be the folder that save() wrote, and its name is empty")
    return Path(path)


def _check_place(folder: Path) -> None:
    if not folder.exists():
        return check_parent(folder)
    if not folder.is_dir():
        raise UsageError(f"cannot save templates in {folder}: it is a file; name a new folder")
    if _contents(folder) and not _is_ours(folder):
        raise UsageError(
            f"cannot save templates in {folder}: it is not empty, and is not saved templates; "
            "name a new folder"
        )
    check_parent(folder / LOCK)


def _contents(folder: Path) -> set[str]:
    """Without what a killed writer leaves."""
    names = os.listdir(folder) if folder.is_dir() else []
    ours = (NEXT_ARRAYS, NEXT_RULES)
    return {
        name for name in names if name != LOCK and not name.startswith(ours) and not PARTIAL_NAME.match(name)
    }


def _work_in(folder: Path) -> str | None:
    """What people have added since the clustering."""
    if others := sorted(name for name in _contents(folder) - {MANIFEST, ARRAYS} if SET_ASIDE not in name):
        return f"{others[0]} in it"
    with suppress(OSError, DamageError, KeyError, TypeError, AttributeError):
        manifest = _manifest(folder)
        if any(template.get("name") for template in manifest["templates"]):
            return "the work of naming them"
        if _rules_of(manifest, folder):
            return f"{EXTRACTORS} in it"
        if manifest.get("edits"):
            return "the work of updating them"
    return None


def _manifest(folder: Path) -> dict[str, Any]:
    return FORMAT.read_header((folder / MANIFEST).read_bytes(), MANIFEST, folder)


def _is_ours(folder: Path) -> bool:
    """Whether it holds saved templates, damaged or not. Other programs write a `templates.json` too."""
    try:
        return bool(_manifest(folder))
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, DamageError):
        return (folder / ARRAYS).is_file()


def _arrays_of(
    manifest: dict[str, Any], folder: Path, names: tuple[str, ...] = (NEXT_ARRAYS, ARRAYS)
) -> bytes:
    for name in names:
        with suppress(FileNotFoundError):
            if belong_together(manifest, arrays := (folder / name).read_bytes()):
                return arrays
    return b""


def _rules_of(manifest: dict[str, Any], folder: Path) -> bytes | None:
    """Waiting rules come first. Empty ones mean that the change leaves none."""
    for waiting in folder.glob(_next_rules(manifest, "*")):
        if (rules := _bytes_of(waiting)) is not None:
            return rules or None
    return _bytes_of(folder / EXTRACTORS)


def _next_rules(manifest: dict[str, Any], replaced: str) -> str:
    change = f"{manifest.get('edits')} {manifest['exemplars_sha256']}"
    return f"{NEXT_RULES}{_digest(change.encode())}.{replaced}.json"


def _digest(data: bytes | None) -> str:
    return "none" if data is None else hashlib.sha256(data).hexdigest()[:16]


def _bytes_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except IsADirectoryError:
        raise UsageError(f"cannot read {path}: it is a folder") from None


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    is_new = not folder.exists()
    busy = f"another pagekin is changing the templates in {folder}; wait for it to finish"
    try:
        with ExitStack() as stack:
            try:
                folder.mkdir(exist_ok=True)
                stack.enter_context(lock_file(folder / LOCK, busy))
                _settle(folder)
            except OSError as error:
                raise PagekinError(f"cannot write in {folder}: {error.strerror}") from error
            yield
    finally:
        if is_new:
            with suppress(OSError):  # Unless it has stayed empty.
                folder.rmdir()


def _commit(
    folder: Path,
    saved: Saved | None,
    rules: bytes | None,
    read: dict[str, bytes | None],
    replaced: bytes | None = None,
) -> None:
    """None leaves the templates or the rules as they are. `read` has the files that must not have changed.

    Any rules in the folder other than `replaced` are set aside.
    """
    files = {} if rules is None else {EXTRACTORS: rules}  # A change of one file is whole by itself.
    if saved:
        packed = pack(saved)
        manifest = FORMAT.read_header(packed.manifest, MANIFEST, folder)
        waiting = {} if rules is None else {_next_rules(manifest, _digest(replaced)): rules}
        files = {NEXT_ARRAYS: packed.arrays, **waiting, MANIFEST: packed.manifest}
    for left in folder.iterdir():  # By a writer that was killed.
        if PARTIAL_NAME.match(left.name) and left.suffix.startswith((".npz", ".json", SET_ASIDE)):
            left.unlink()
    try:
        for name, data in files.items():
            _write(folder / name, data, read)
    finally:
        _settle(folder)


def _check_unchanged(folder: Path, read: dict[str, bytes | None]) -> None:
    for name, data in read.items():
        if _bytes_of(folder / name) != data:
            raise PagekinError(
                f"{folder / name} was changed while this ran, so nothing was saved; run it again"
            )


def _write(path: Path, data: bytes, read: dict[str, bytes | None]) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        _check_unchanged(path.parent, read)


def _settle(folder: Path) -> None:
    """Gives the waiting files their names if their change took effect, and else removes them."""
    waiting = [*folder.glob(NEXT_ARRAYS), *folder.glob(f"{NEXT_RULES}*")]
    if not waiting:
        return
    with suppress(FileNotFoundError, DamageError, KeyError):
        manifest = _manifest(folder)
        if _arrays_of(manifest, folder, (NEXT_ARRAYS,)):
            (folder / NEXT_ARRAYS).replace(folder / ARRAYS)
        for rules in list(folder.glob(_next_rules(manifest, "*"))):
            _put_in_place(rules, folder)
    for path in waiting:
        path.unlink(missing_ok=True)


def _put_in_place(rules: Path, folder: Path) -> None:
    present, replaced = _bytes_of(folder / EXTRACTORS), rules.name.split(".")[-2]
    new = rules.read_bytes()
    if present is not None and _digest(present) != replaced and present != new:
        names = (folder / f"{EXTRACTORS}{SET_ASIDE}{number or ''}" for number in count())
        aside = next(name for name in names if _bytes_of(name) in (None, present))
        _write(aside, present, {})
        if replaced != _digest(None):
            _log.warning("%s was edited during a change of the folder; that edit is in %s", EXTRACTORS, aside)
    if new:
        _write(folder / EXTRACTORS, new, {})  # A copy keeps the file's mode, and a link to it.
    else:
        (folder / EXTRACTORS).unlink(missing_ok=True)
