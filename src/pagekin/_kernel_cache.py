"""Compiled kernels, kept on disk between runs: one file for each, named for all that it was compiled from.

Numba's own cache misses an edit to a callee in another file, and imports its whole compiler to load an entry,
which is half of a short run's time. The `_kernel_` modules use private parts of Numba, which is why
pyproject.toml puts an upper bound on its version.
"""

import hashlib
import inspect
import logging
import os
import pickle
import re
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import numba
from llvmlite.binding import parse_assembly
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

MOST_SECONDS_WAITED = 60  # For another process's compiling. It may have been suspended.
_MAPPED_FOLDERS = ("cli", "engine", "kernels")
# A pattern, because parsing the modules would cost a warm run a tenth of a second.
_OWN_IMPORT = re.compile(r"^(?:from|import) (pagekin\.[\w.]+)(?: import (\([^)]*\)|[^#\n]*))?", re.MULTILINE)
_DIGEST_BYTES = hashlib.sha256().digest_size
_log = logging.getLogger("pagekin")


class KernelCache(NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks for its compiled versions."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__qualname__
        self._fingerprint = fingerprint(self._module)  # Now, while the files are those that were imported.

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (entry := read_entry(self._entry_name(signature, context.codegen()))) is None:
            announce_compiling()
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(entry))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # Such code holds addresses of this process.
            write_entry(self._entry_name(signature, compiled.codegen), dumps(_callable_part(compiled)))

    def has(self, signature: Any, context: Any) -> bool:
        return os.path.exists(cache_root() / self._entry_name(signature, context.codegen()))

    @contextmanager
    def turn(self, signature: Any, context: Any, wait: bool) -> Iterator[bool]:
        """Holds the right to compile an entry. False if another process has it, and this is not to wait."""
        path = cache_root() / self._entry_name(signature, context.codegen())
        with ExitStack() as held:
            is_ours, deadline = True, time.monotonic() + MOST_SECONDS_WAITED
            with suppress(OSError):  # Without locks, a kernel may only be compiled twice.
                if sys.platform != "win32" and not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    lock = held.enter_context(path.with_name(f".{path.name}.lock").open("ab"))
                    while not (is_ours := _take(lock)) and wait and time.monotonic() < deadline:
                        time.sleep(0.02)
            yield is_ours or wait

    def _entry_name(self, signature: Any, codegen: Any) -> str:
        key = f"{self._module} {signature} {codegen.magic_tuple()} {sys.implementation.cache_tag}"
        return f"{self._fingerprint}/{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def _callable_part(compiled: Any) -> tuple[Any, ...]:
    """What Numba would store, less what only inlining needs, which would be most of a load's time."""
    entries = compiled.fndesc.llvm_func_name, compiled.fndesc.llvm_cpython_wrapper_name
    symbols = "".join(f'define void @"{entry}"() {{ unreachable }}\n' for entry in entries)
    compiled.library._shared_module = parse_assembly(symbols)  # No other function links a kernel.
    *parts, environments = compiled._reduce()
    # Loading an environment imports its module, and those of Numba's own functions are large.
    return *parts, tuple(environment for environment in environments if environment.consts)


def _take(lock: BinaryIO) -> bool:
    import fcntl

    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def read_entry(name: str) -> bytes | None:
    """None if the entry is absent, or damaged: running damaged machine code would crash."""
    try:
        stored = (cache_root() / name).read_bytes()
    except OSError:
        return None
    digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return content if hashlib.sha256(content).digest() == digest else None


def write_entry(name: str, content: bytes) -> None:
    path = cache_root() / name
    partial = path.with_name(f"{secrets.token_hex(8)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(hashlib.sha256(content).digest() + content)
        partial.replace(path)
    except OSError as error:
        _tell_once(logging.WARNING, f"cannot keep kernels in {cache_root()}: {error.strerror}")


def announce_compiling() -> None:
    """Only the first run of a release says so. A later command may add a few kernels of its own."""
    mark = f"{fingerprint(__name__)}/told-{sys.modules['pagekin'].__version__}"
    if _log.isEnabledFor(logging.INFO) and read_entry(mark) is None:
        _tell_once(logging.INFO, f"Compiling kernels. This happens once; they are kept in {cache_root()}")
        write_entry(mark, b"")


@cache
def _tell_once(level: int, message: str) -> None:
    _log.log(level, "%s", message)


@cache
def cache_root() -> Path:
    """The first folder that can be written: a container's home may be read-only."""
    chosen = os.environ.get("PAGEKIN_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR")
    user = os.getuid() if hasattr(os, "getuid") else 0
    shared = Path(tempfile.gettempdir(), f"pagekin-{user}")
    for folder in (Path(chosen or _users_cache()), shared):
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError:
            continue
        # Cached code gets run, so a folder that another user planted is not ours to use.
        if os.access(folder, os.W_OK) and (folder != shared or folder.lstat().st_uid == user):
            return folder
    return Path(tempfile.mkdtemp(prefix="pagekin-"))


def _users_cache() -> str:
    import platformdirs  # Only here, so that the kernels need nothing but Numba once a folder is chosen.

    return platformdirs.user_cache_dir("pagekin")


@cache
def fingerprint(module: str) -> str:
    """A digest of the module, and of every module of ours that it draws on."""
    modules = [module]
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in modules:
        source, imported = _source_and_imports(name)
        digest.update(source)
        modules += [other for other in imported if other not in modules]
    return digest.hexdigest()[:16]


@cache
def _source_and_imports(module: str) -> tuple[bytes, list[str]]:
    source = _path_of(module).with_suffix(".py").read_bytes()
    imported = []
    for origin, names in _OWN_IMPORT.findall(source.decode()):
        if _path_of(origin).is_dir():  # From a package, the names are modules.
            imported += [f"{origin}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", names)]
        else:
            imported.append(origin)
    return source, list(dict.fromkeys(imported))


def _path_of(module: str) -> Path:
    """Without a suffix. In a checkout, `engine` and `kernels` lie outside the package's own folder."""
    top, *rest = module.split(".")
    if top != "pagekin":  # A test's or a benchmark's own kernel.
        return Path(inspect.getfile(sys.modules[module])).with_suffix("")
    parent = import_module(f"pagekin.{rest.pop(0)}" if rest[0] in _MAPPED_FOLDERS else top)
    return Path(parent.__path__[0], *rest)
