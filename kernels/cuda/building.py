"""Kernels to machine code, with no driver or device, so that tests read the very code that a GPU loads."""

import hashlib
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from pagekin._kernel_cache import announce_compiling, fingerprint, read_entry, write_entry
from pagekin.kernels.cuda.launching import Kernel, cuda, element_of, fields_of

Capability = tuple[int, int]

_compiler = threading.RLock()


class Built(NamedTuple):
    ptx: str
    cubin: bytes
    entry: str  # The kernel's name in both.


def build(kernel: Kernel, capability: Capability) -> Built:
    target = "sm_{}{}".format(*capability)
    ptx = cached(kernel, f"{target}.ptx", lambda: compile_ptx(kernel, capability).encode()).decode()
    cubin = cached(kernel, f"{target}.cubin", lambda: assemble(ptx, capability)[0])
    return Built(ptx, cubin, re.findall(r"\.entry\s+([\w$]+)", ptx)[0])


def cached(kernel: Kernel, suffix: str, make: Callable[[], bytes]) -> bytes:
    """What is made once for this kernel's sources and this compiler."""
    name = f"cuda-{_compiler_version()}/{kernel.name}-{fingerprint(kernel.function.__module__)}.{suffix}"
    with _compiler:
        if (content := read_entry(name)) is None:
            announce_compiling()
            write_entry(name, content := make())
    return content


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


@cache
def _compiler_version() -> str:
    from cuda.bindings import nvjitlink

    versions = np.__version__, metadata.version("numba-cuda"), nvjitlink.version(), fingerprint(__name__)
    return hashlib.sha256(repr(versions).encode()).hexdigest()[:16]
