"""Running a target whose kernels are compiled, with bounds checks, and guided by some modules' branches."""

import atexit
import logging
import os
import shutil
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path
from types import FunctionType


def check_bounds() -> None:
    """Call it before Numba is imported."""
    os.environ["NUMBA_BOUNDSCHECK"] = "1"


def scratch() -> Path:
    """A folder that lasts as long as the process."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="pagekin-fuzz-"), ignore_errors=True)
    return Path(folder)


def fuzz(check, guides, seeds, longest: int) -> None:
    """`guides` are modules of the engine. Numba cannot compile instrumented code, so the rest is not."""
    import atheris

    logging.disable()
    warnings.simplefilter("ignore")
    folder = scratch()
    for number, seed in enumerate(seeds):
        check(seed)  # So that compiling is not taken for a hang.
        (folder / str(number)).write_bytes(seed)
    for module in (import_module(f"pagekin.engine.{name}") for name in guides):
        own = [each for each in vars(module).values() if getattr(each, "__module__", "") == module.__name__]
        for each in own + [
            method for kind in own if isinstance(kind, type) for method in vars(kind).values()
        ]:
            if isinstance(each, FunctionType):
                atheris.instrument_func(each)
    atheris.Setup([sys.argv[0], f"-max_len={longest}", "-len_control=0", *sys.argv[1:], str(folder)], check)
    atheris.Fuzz()
