"""The system's lock on a file, which a killed process gives up."""

import os
import sys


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
