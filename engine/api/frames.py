"""Results that line up with the DataFrame that they came from."""

from typing import TYPE_CHECKING, Any

from pagekin.engine.files.frames import data_frame
from pagekin.engine.readers.batching import Request
from pagekin.engine.settings.options import Options

if TYPE_CHECKING:
    import pandas as pd


def page_frame(columns: Any, index: "pd.Index | None") -> "pd.DataFrame":
    """A table with a row a page, under the `input_index` if there is one."""
    table = data_frame(columns)
    if index is not None:
        # pandas refuses to merge or group by a name that is both a column and a level of the index.
        table.index = index.set_names([None if name in table.columns else name for name in index.names])
    return table


def input_index(inputs: Any, pages: int, options: Options) -> "pd.Index | None":
    """The label of each page's row, if the input is one DataFrame or Series of pages."""
    table = inputs[0] if isinstance(inputs, list | tuple) and len(inputs) == 1 else inputs
    rows = rows_read(table, pages, options) if hasattr(table, "iloc") else None
    return None if rows is None else table.index[rows]


def list_index(source: Any, entries: int) -> "pd.Index | None":
    """`input_index` for a list of URLs, of which only a header at the top gets no row."""
    return source.index[len(source) - entries :] if hasattr(source, "iloc") else None


def rows_read(table: Any, pages: int, options: Options) -> slice | list[int] | None:
    """The places of the rows that gave pages. None for a Series that is one record, and not a column."""
    if table.ndim == 1 and (options.html_field or "html") in table.index:
        return None
    if pages == len(table):
        return slice(None)
    from pagekin.engine.readers.records.memory import read_table

    # Rows such as images were skipped. The reader names each page by its row's label, so number the rows.
    numbered = table.reset_index(drop=True)
    for name in table.index.names if table.ndim == 2 else ():
        if name is not None and name not in table.columns:
            numbered[name] = table.index.get_level_values(name)
    batches = (batch for task in read_table(numbered, Request(options)) for batch in task())
    return [int(row) for batch in batches for row in batch.positions]
