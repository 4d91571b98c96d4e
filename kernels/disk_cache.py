"""Where compiled kernels are kept between runs, and how they are loaded."""

import hashlib
import logging
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_PACKAGE = Path(sys.modules["pagekin"].__path__[0])
_OWN_IMPORT = re.compile(rb"^from pagekin\.([\w.]+) import", re.MULTILINE)
_log = logging.getLogger("pagekin")


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        folder = cache_root() / fingerprint(function.__module__)
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = users_folder

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler, and SciPy, which is half of a short run's time.
        # Code that is already compiled needs only the runtime.
        rtsys.initialize(context)
        try:
            loaded = self._load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.flush()  # Damaged, as by a crash while it was written.
            loaded = None
        if loaded is None:
            _tell_once(logging.INFO, f"Compiling kernels. This happens once; they are kept in {cache_root()}")
        return loaded

    def save_overload(self, signature: Any, data: Any) -> None:
        try:
            super().save_overload(signature, data)
        except OSError as error:
            _tell_once(logging.WARNING, f"cannot keep kernels in {cache_root()}: {error.strerror}")


@cache
def _tell_once(level: int, message: str) -> None:
    _log.log(level, "%s", message)


@cache
def cache_root() -> Path:
    """The first folder that can be written: the install itself may be read-only."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    chosen = os.environ.get("PAGEKIN_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR")
    user = os.getuid() if hasattr(os, "getuid") else 0
    shared = Path(tempfile.gettempdir(), f"pagekin-{user}")
    for folder in (Path(chosen or Path(home, "pagekin")), shared):
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError:
            continue
        # Cached code gets run, so a folder that another user planted is not ours to use.
        if os.access(folder, os.W_OK) and (folder != shared or folder.lstat().st_uid == user):
            return folder
    return Path(tempfile.mkdtemp(prefix="pagekin-"))


@cache
def _source(module: str) -> bytes:
    path = _PACKAGE.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_bytes() if path.exists() else b""


@cache
def fingerprint(module: str) -> str:
    """Covers every file that the module draws on, as Numba misses an edit to a callee in another file."""
    modules = [module.removeprefix("pagekin.")]
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in modules:
        digest.update(_source(name))
        imported = dict.fromkeys(match.decode() for match in _OWN_IMPORT.findall(_source(name)))
        modules += [other for other in imported if other not in modules]
    return digest.hexdigest()[:16]
