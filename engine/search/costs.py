"""What the two ways to search sets cost, in nanoseconds of one core. Only their ratios matter, and only to
speed. `python -m bench.dense` shows how near the choice between them comes to the better one."""

LINE = 0.35  # Adding an item's line to the overlaps of 512 columns.
TILE = 12.0  # A row's other work on those columns.
ROW_ITEM = 8.0  # Planning for an item of a row.
RANK = 700.0  # Finding one of a row's best.
CALL = 100_000.0
WALKED_ENTRY = 5.0  # Of an index's lists.
INDEXED_ENTRY = 100.0  # Four times what building those takes, as the index may then prove no quicker.
INDEX_OVERHEAD = 1 << 20  # In entries: it loads more kernels, and on a first run compiles them.


def dense_cost(rows: int, row_items: int, columns: int, top: int) -> float:
    """`row_items` is for all the rows together."""
    counting = -(-columns // 512) * (LINE * row_items + TILE * rows)
    return CALL + ROW_ITEM * row_items + counting + RANK * top * rows
