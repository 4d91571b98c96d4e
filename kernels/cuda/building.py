"""Kernels to machine code, with no driver or device, so that tests read the very code that a GPU loads."""

import hashlib
import logging
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np

from pagekin._kernel_cache import cache_root, fingerprint
from pagekin.kernels.cuda.launching import Kernel, cuda, element_of, fields_of

Capability = tuple[int, int]

_compiler = threading.RLock()


def build(kernel: Kernel, capability: Capability) -> tuple[Path, str]:
    """A cubin file, and the name of the kernel in it."""
    target = "sm_{}{}".format(*capability)

    def compile_anew() -> bytes:
        _announce()
        return compile_ptx(kernel, capability).encode()

    ptx = cached(kernel, f"{target}.ptx", compile_anew).read_text()
    cubin = cached(kernel, f"{target}.cubin", lambda: assemble(ptx, capability)[0])
    return cubin, re.findall(r"\.entry\s+([\w$]+)", ptx)[0]


def cached(kernel: Kernel, suffix: str, make: Callable[[], bytes]) -> Path:
    """A file that is made once for this kernel's sources and this compiler."""
    path = _cache_folder() / f"{kernel.name}-{_version(kernel)}.{suffix}"
    with _compiler:
        if not path.exists():
            unfinished = path.with_name(f"{path.name}.{os.getpid()}")
            unfinished.write_bytes(make())
            unfinished.replace(path)
    return path


def compile_ptx(kernel: Kernel, capability: Capability) -> str:
    signature = tuple(_numba_type(hint) for hint in kernel.parameters)
    bounds = kernel.threads, kernel.blocks
    with _compiler, _targeting(capability):
        ptx, _ = cuda.compile_ptx(kernel.function, signature, cc=capability, launch_bounds=bounds)
    return str(ptx)


def assemble(ptx: str, capability: Capability) -> tuple[bytes, str]:
    """The cubin, and the assembler's report of registers and spills."""
    from cuda.bindings import nvjitlink

    options = ["-arch=sm_{}{}".format(*capability), "-Xptxas=-v", "-verbose", "-no-cache"]
    linker = nvjitlink.create(len(options), options)
    try:
        source = ptx.encode()
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, source, len(source), "kernel")
        nvjitlink.complete(linker)
        cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
        nvjitlink.get_linked_cubin(linker, cubin)
        report = bytearray(nvjitlink.get_info_log_size(linker) + 1)
        nvjitlink.get_info_log(linker, report)
    finally:
        nvjitlink.destroy(linker)
    return bytes(cubin), report.decode(errors="replace")


@contextmanager
def _targeting(capability: Capability) -> Iterator[None]:
    """Numba asks the current device what to compile steps for, even when it is told."""
    from numba.cuda import dispatcher

    ask_device = dispatcher.get_current_device
    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=capability)
    try:
        yield
    finally:
        dispatcher.get_current_device = ask_device


def _numba_type(hint: Any) -> Any:
    if hint in (int, float):
        return cuda.types.int64 if hint is int else cuda.types.float64
    if fields := fields_of(hint):
        return cuda.types.NamedTuple([_numba_type(field) for field in fields.values()], hint)
    return cuda.types.CPointer(getattr(cuda.types, element_of(hint).name))


def _version(kernel: Kernel) -> str:
    """Covers the kernel's own file, which may be outside the package, and all that it draws on."""
    own = Path(kernel.function.__code__.co_filename).read_bytes()
    return hashlib.sha256(own + fingerprint(kernel.function.__module__).encode()).hexdigest()[:16]


@cache
def _cache_folder() -> Path:
    from cuda.bindings import nvjitlink

    versions = numba.__version__, np.__version__, metadata.version("numba-cuda"), nvjitlink.version()
    digest = hashlib.sha256(repr(versions).encode() + Path(__file__).read_bytes())
    folder = cache_root() / f"cuda-{digest.hexdigest()[:16]}"
    folder.mkdir(exist_ok=True)
    return folder


@cache
def _announce() -> None:
    message = "Compiling kernels for this GPU. This happens once; they are kept in %s"
    logging.getLogger("pagekin").info(message, cache_root())
