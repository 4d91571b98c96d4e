"""Random access, for the formats that keep their index at the end."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

from pagekin.engine.readers.batching import Opened
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.statuses import TOO_LARGE
from pagekin.engine.settings.options import format_size


def seekable(file: Opened) -> Callable[[], Any] | Fault:
    """A way to open the file afresh. One that comes through a pipe or a decompressor is held in memory."""
    if file.reopen and not file.codec:
        return file.reopen
    limit = file.request.held_limit
    held = io.BytesIO()
    while held.tell() <= limit and held.write(file.stream.read(1 << 20)):
        pass
    if held.tell() > limit:
        detail = (
            f"this format must be held in memory when piped or packed, and it is over {format_size(limit)}"
        )
        return Fault(TOO_LARGE, f"{detail}; give it as a file of its own")
    return file.stream.fault or partial(io.BytesIO, held.getvalue())


class Window(io.RawIOBase):
    """A stretch of another file as a file, which closes the other with itself if it `owns` it."""

    def __init__(self, file: Any, start: int, size: int, owns: bool = False) -> None:
        self.file, self.start, self.size, self.owns = file, start, size, owns
        self.at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.at = offset + (0, self.at, self.size)[whence]
        if self.at < 0:
            raise OSError("seek before the start of the file")
        return self.at

    def readinto(self, buffer: Any) -> int:
        self.file.seek(self.start + self.at)
        count: int = self.file.readinto(memoryview(buffer)[: max(0, self.size - self.at)])
        self.at += count
        return count

    def close(self) -> None:
        if self.owns:
            self.file.close()
        super().close()
