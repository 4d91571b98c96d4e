"""The system's lock on a file, which a killed process gives up."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pagekin.engine.settings.errors import PagekinError


def lock(descriptor: int) -> None:
    """Raises BlockingIOError or PermissionError if another process holds it. Closing the file frees it."""
    if sys.platform == "win32":
        import msvcrt

        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        os.lseek(descriptor, 1 << 40, os.SEEK_SET)  # Past the content, as locked bytes cannot be read.
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        os.lseek(descriptor, position, os.SEEK_SET)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def lock_file(path: Path, busy: str) -> Iterator[None]:
    """Makes and holds a file, or raises the message `busy`. The file is removed afterwards."""
    with open(path, "ab") as file:
        try:
            lock(file.fileno())
            # The last holder may have removed the file since it was opened here.
            if not os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
                raise PagekinError(busy)
        except (BlockingIOError, PermissionError, FileNotFoundError):
            raise PagekinError(busy) from None
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
