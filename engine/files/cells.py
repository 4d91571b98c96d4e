"""The text of a table's cell: how it is guarded on its way out, and restored on its way in."""

import re
from typing import Any

# Apostrophes before a formula count too, so that text which starts with one comes back whole.
_FORMULA = re.compile(r"'*(?:[=+@\t\r-]|\s+=)")
_PLAIN_NUMBER = re.compile(r"[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))\.0+", re.ASCII)


def guarded(text: str) -> str:
    """With a leading apostrophe if a spreadsheet would run it as a formula."""
    return "'" + text if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """What `guarded` was given. For every cell read from CSV, TSV or a workbook."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def printable(text: object) -> str:
    """With its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def id_text(cell: str) -> str:
    """`1` for `1.0`, which is how pandas and spreadsheets write whole numbers in a column with gaps."""
    whole = _WHOLE_NUMBER.fullmatch(cell)
    return whole[1] if whole else cell


def cell_text(value: Any) -> str:
    """A value as a spreadsheet shows it: nothing for a missing one, and 3 for 3.0."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    return "" if value is None or type(value).__name__ in ("NAType", "NaTType") else str(value)
