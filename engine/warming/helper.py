"""A process that compiles the listed kernels that no other process has begun, and prints their numbers."""

import gc
import os
import sys
from importlib import import_module

from pagekin.engine.warming.kernel_list import kernels_of
from pagekin.kernels.threads import in_background


def main(parts: list[str]) -> None:
    gc.disable()
    in_background(lambda: (os.read(0, 1), os._exit(1)))
    for number, listed in enumerate(kernels_of(parts)):
        kernel = getattr(import_module(listed.module), listed.name)
        if kernel.prepare(listed.signature()):
            print(number, flush=True)
    os._exit(0)  # Freeing all that the compiler made would take a second.


if __name__ == "__main__":
    # Python frees each small piece of its stack on leaving it, as Numba's deep calls often do.
    # A large frame makes it keep one large piece.
    main.__code__ = main.__code__.replace(co_stacksize=1 << 17)
    main(sys.argv[1:])
