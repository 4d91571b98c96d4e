"""JSON in its several shapes."""

from collections.abc import Iterator

from pagekin.engine.readers.batching import Opened, Task
from pagekin.engine.readers.json_lines import read_lines
from pagekin.engine.readers.records import requiring_markup


def read(file: Opened) -> Iterator[Task]:
    return requiring_markup(file, read_lines(file))
