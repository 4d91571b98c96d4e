"""The folder of saved templates, which one writer at a time changes, whole or not at all.

A change writes its arrays beside the old ones, and takes effect when the manifest, which holds their
checksum, is replaced. So a reader needs no lock, a writer may be killed at any point, and no other file is
touched.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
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
SET_ASIDE = ".replaced"
READINGS = 5  # Of a folder that a writer changes between the manifest and the arrays.


@dataclass
class Edit:
    """Set `saved` to change the folder. It is None in a folder that has no templates yet."""

    folder: Path
    saved: Any


def holds_templates(path: PathLike) -> bool:
    return os.path.isfile(os.path.join(path, MANIFEST)) and _is_ours(Path(path))


def open_templates(path: PathLike) -> Saved:
    folder = _as_folder(path)
    if folder.is_file():
        raise UsageError(
            f"{folder} is not saved templates: it is a file; "
            "give the folder from cluster --save first, then the crawl"
        )
    if not holds_templates(folder):
        reason = f"it has no {MANIFEST} from pagekin" if folder.is_dir() else "there is no such folder"
        raise UsageError(f"{folder} is not saved templates: {reason}; make them with cluster --save")
    with reporting_damage(
        lambda reason: f"the templates in {folder} are damaged ({reason}); save them again"
    ):
        for _ in range(READINGS):
            manifest = _manifest(folder)
            if arrays := _arrays_of(manifest, folder):
                return unpack(manifest, arrays, str(folder))
        raise DamageError(f"{ARRAYS} is missing or has changed")


@contextmanager
def editing(path: PathLike, *, create: bool = False) -> Iterator[Edit]:
    """Holds the folder, and saves the edit unless the block raises. The block may write files of its own."""
    folder = _as_folder(path)
    if create:
        _check_place(folder)
    elif not (folder / MANIFEST).is_file():
        open_templates(folder)  # Which says what is wrong.
    with _held(folder):
        before = None if create and not _contents(folder) else open_templates(folder)
        yield (edit := Edit(folder, before))
        if edit.saved is not before:
            _commit(folder, replace(edit.saved, edits=edit.saved.edits + 1))


def stored_rules(folder: Path) -> bytes | None:
    try:
        return (folder / EXTRACTORS).read_bytes()
    except FileNotFoundError:
        return None


def check_save_folder(path: PathLike, may_replace: bool) -> None:
    """Refuse, before any work, a folder that is not ours to replace."""
    folder = Path(as_path(path))
    _check_place(folder)
    if not may_replace and (work := _work_in(folder)):
        raise UsageError(
            f"cannot replace the templates in {folder}: {work} would be lost, or lose its meaning; "
            "use them with 'pagekin update' or 'pagekin extract --with', save elsewhere, "
            "or give --replace (in Python, replace=True)"
        )


def save_templates(saved: Saved, path: PathLike, may_replace: bool) -> None:
    folder = Path(as_path(path))
    _check_place(folder)
    with _held(folder):
        check_save_folder(folder, may_replace)
        if (rules := folder / EXTRACTORS).exists():
            names = (folder / f"{EXTRACTORS}{SET_ASIDE}{number or ''}" for number in range(1 << 20))
            rules.rename(aside := next(name for name in names if not name.exists()))
            try:
                return _commit(folder, saved)
            except PagekinError:
                aside.rename(rules)
                raise
        _commit(folder, saved)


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
    return {name for name in names if name not in (NEXT_ARRAYS, LOCK) and not PARTIAL_NAME.match(name)}


def _work_in(folder: Path) -> str | None:
    """What people have added since the clustering."""
    if others := sorted(name for name in _contents(folder) - {MANIFEST, ARRAYS} if SET_ASIDE not in name):
        return f"{others[0]} in it"
    with suppress(OSError, DamageError, KeyError, TypeError, AttributeError):
        manifest = _manifest(folder)
        if any(template.get("name") for template in manifest["templates"]):
            return "the work of naming them"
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


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    is_new = not folder.exists()
    busy = f"another pagekin is changing the templates in {folder}; wait for it to finish"
    try:
        with ExitStack() as stack:
            try:
                folder.mkdir(exist_ok=True)
                stack.enter_context(lock_file(folder / LOCK, busy))
            except OSError as error:
                raise PagekinError(f"cannot write in {folder}: {error.strerror}") from error
            yield
    finally:
        if is_new:
            with suppress(OSError):  # Unless it has stayed empty.
                folder.rmdir()


def _commit(folder: Path, saved: Saved) -> None:
    packed = pack(saved)
    _settle(folder)
    for left in folder.iterdir():  # By a writer that was killed.
        if PARTIAL_NAME.match(left.name) and left.suffix in (".npz", ".json"):
            left.unlink()
    try:
        for name, data in ((NEXT_ARRAYS, packed.arrays), (MANIFEST, packed.manifest)):
            with atomic(folder / name) as partial, partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
    finally:
        _settle(folder)


def _settle(folder: Path) -> None:
    """Gives the newer arrays their name if their change took effect, and else removes them."""
    if not (folder / NEXT_ARRAYS).exists():
        return
    with suppress(FileNotFoundError, DamageError, KeyError):
        if _arrays_of(_manifest(folder), folder, (NEXT_ARRAYS,)):
            (folder / NEXT_ARRAYS).replace(folder / ARRAYS)
    (folder / NEXT_ARRAYS).unlink(missing_ok=True)
