"""`pagekin.matrix`."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.files.frames import data_frame
from pagekin.engine.files.output import PathLike, atomic
from pagekin.engine.files.tables import write_grid
from pagekin.engine.measures.distinct import features_of, make_scorer
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.keywords import MatrixOptions, names_of
from pagekin.engine.settings.options import Options, format_size
from pagekin.engine.settings.progress import stage
from pagekin.engine.settings.redaction import redacted
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.store.loading import load_corpus
from pagekin.kernels.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

OPTIONS = names_of(MatrixOptions)
SUFFIXES = (".npy", ".csv", ".tsv")


@with_options
def matrix(inputs: Any, **options: Unpack[MatrixOptions]) -> "pd.DataFrame":
    """Score every pair of pages.

    The pages' ids are the table's index and its columns. An unusable page has NaN.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
    """
    scores = Matrix(inputs, Options.of(options, OPTIONS))
    ids = scores.corpus.rows.ids
    return data_frame(scores.whole(), index=ids, columns=list(map(redacted, ids)), copy=False)


class Matrix:
    def __init__(self, inputs: Any, options: Options) -> None:
        self.backend = choose_backend(options, "scores")
        self.corpus = load_corpus(inputs, features_of(options), options)
        self._scorer = make_scorer(self.corpus, self.corpus.usable, options, self.backend)
        self._pages = np.arange(self._scorer.size, dtype=np.int32)
        self._bytes = 8 * len(self.corpus) ** 2
        self._needed = self._bytes * (1 if len(self._pages) == len(self.corpus) else 2)

    def whole(self) -> Floats:
        if self._needed > self._scorer.memory:
            raise UsageError(
                f"a matrix of {len(self.corpus):,} pages needs {format_size(self._needed)}, "
                f"and the memory limit is {format_size(self._scorer.memory)}; "
                "use neighbors, or the command, which writes it in strips"
            )
        return self._with_gaps(self._scorer.matrix(self._pages), self.corpus.usable, len(self.corpus))

    def write(self, path: PathLike | None) -> None:
        if path is None or Path(path).suffix.lower() != ".npy":
            return write_grid("id", self.corpus.rows.ids, self._strips(), path)
        if self._bytes > (free := shutil.disk_usage(Path(path).absolute().parent).free):
            raise PagekinError(
                f"cannot write {path}: it takes {format_size(self._bytes)}, and {format_size(free)} is free; "
                "write elsewhere, or use neighbors for the near pairs only"
            )
        with atomic(path) as partial, partial.open("wb") as file:
            header = {"descr": np.dtype(float).str, "fortran_order": False, "shape": (len(self.corpus),) * 2}
            np.lib.format.write_array_header_1_0(file, header)
            for strip in self._strips():
                file.write(strip.data)

    def _strips(self) -> Iterator[Floats]:
        """The whole, where it fits, as symmetry then halves the work."""
        if self._needed <= self._scorer.memory:
            yield self.whole()
            return
        count, usable = len(self.corpus), self.corpus.usable
        height = max(1, self._scorer.block_cells // count)
        with stage("score", count) as advance:
            for start in range(0, count, height):
                pages = self._pages[slice(*np.searchsorted(usable, [start, start + height]))]
                strip = self._scorer.block(pages, self._pages)
                yield self._with_gaps(strip, usable[pages] - start, min(height, count - start))
                advance(min(height, count - start))

    def _with_gaps(self, scores: Floats, rows: Any, height: int) -> Floats:
        if scores.shape == (height, len(self.corpus)):
            return np.ascontiguousarray(scores)
        spread = np.full((height, len(self.corpus)), np.nan)
        spread[np.ix_(rows, self.corpus.usable)] = scores
        return spread
