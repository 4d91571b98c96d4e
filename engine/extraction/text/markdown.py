"""An outline as CommonMark, with GitHub's tables. A page's own text never becomes markup."""

import re
from collections.abc import Iterator
from itertools import groupby

from pagekin.engine.extraction.text.outline import SPACES, Element

_INLINE = ("a", "b", "br", "code", "del", "em", "i", "strong", "sub", "sup")
_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~"}
_NOT_IN_A_CELL = ("pre", "table", "blockquote", "h1", "h2", "h3")  # A table that has these is for layout.
_SPECIAL = re.compile(r"[\\`*\[\]]|<(?![ =]|$)|~(?=~)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_LINE_START = re.compile(
    r"^(?:(\d+)(?=[.)](?: |$))|(?=>|#+(?: |$)|[-+](?: |$)|[-=|][-=|: ]*$|~~~))", re.MULTILINE
)
_ITEM = re.compile(r"(?:-|\d+\.) ")
_BREAK = "\0"  # Stands for `<br>` until the lines are tidied. An outline holds none.
WIDEST_SPAN = 20


def as_markdown(element: Element) -> str:
    return "\n\n".join(_blocks(element))


def _descendants(element: Element) -> Iterator[Element]:
    for child in element.children:
        if isinstance(child, Element):
            yield child
            yield from _descendants(child)


def _is_inline(child: Element | str) -> bool:
    return isinstance(child, str) or (child.name in _INLINE and all(map(_is_inline, child.children)))


def _blocks(element: Element) -> list[str]:
    blocks = []
    for inline, children in groupby(element.children, _is_inline):
        if inline:
            for paragraph in re.split(
                f"{_BREAK}[ {_BREAK}]*{_BREAK}", _line(Element("", {}, list(children)))
            ):
                lines = "\n".join(line.strip() for line in paragraph.split(_BREAK) if line.strip())
                blocks.append(_LINE_START.sub(r"\1\\", lines).replace("\n", "  \n"))
        else:
            blocks += [block for child in children if isinstance(child, Element) for block in _block(child)]
    return [block for block in blocks if block]


def _block(element: Element) -> list[str]:
    name = element.name
    if name == "hr":
        return ["---"]
    if name[0] == "h":
        return [f"{'#' * int(name[1])} {_one_line(element)}"]
    if name == "pre":
        return [_fenced(element)]
    if name == "blockquote":
        return [
            "\n".join(
                f"> {line}".rstrip() if not line else f"> {line}" for line in as_markdown(element).split("\n")
            )
        ]
    if name in ("ul", "ol"):
        return [_list(element)]
    if name == "table" and not any(inner.name in _NOT_IN_A_CELL for inner in _descendants(element)):
        return _table(element)
    return _blocks(element)


def _line(element: Element | str, within: tuple[str, ...] = ()) -> str:
    if isinstance(element, str):
        return _SPECIAL.sub(r"\\\g<0>", SPACES.sub(" ", element))
    if element.name == "br":
        return _BREAK
    if element.name == "code":
        code = SPACES.sub(" ", _verbatim(element))
        fence, padding = _fence(code, 1), " " * ("`" in code)
        return _around(code, fence + padding, padding + fence)
    mark = _MARKS.get(element.name, "[" if element.name == "a" else "")
    inner = SPACES.sub(" ", "".join([_line(child, (*within, mark)) for child in element.children]))
    if element.name not in _INLINE:
        return f" {inner} "
    if mark in within or _BREAK in inner:
        return inner
    if element.name == "a":
        address = re.sub(r"[ ()<>\\`|]", lambda found: f"%{ord(found[0]):02X}", element.attributes["href"])
        return _around(inner, "[", f"]({re.sub('&(?=#?[0-9A-Za-z]+;)', '&amp;', address)})")
    return _around(inner, mark, mark)


def _around(text: str, opening: str, closing: str) -> str:
    """The marks go inside any spaces at the ends, or they would not count."""
    core = text.strip()
    return text.replace(core, opening + core + closing, 1) if core else text


def _one_line(element: Element) -> str:
    return " ".join(_line(element).replace(_BREAK, " ").split())


def _verbatim(element: Element | str) -> str:
    if isinstance(element, str):
        return element
    inner = "".join(map(_verbatim, element.children))
    ends_line = element.name == "br" or (element.name not in _INLINE and not inner.endswith("\n"))
    return inner + "\n" * ends_line


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _fenced(element: Element) -> str:
    code = _verbatim(element).replace("\r", "\n").strip("\n")
    classes = (each.attributes.get("class") for each in (element, *_descendants(element)))
    language, fence = next(filter(None, classes), "").removeprefix("language-"), _fence(code, 3)
    return f"{fence}{language}\n{code}\n{fence}"


def _list(element: Element) -> str:
    items: list[str] = []
    number = int(element.attributes.get("start", 1))
    for child in element.children:
        blocks = _blocks(
            child if isinstance(child, Element) and child.name == "li" else Element("", {}, [child])
        )
        if blocks:
            mark = f"{number + len(items)}. " if element.name == "ol" else "- "
            text = blocks[0] + "".join(("\n" if _ITEM.match(each) else "\n\n") + each for each in blocks[1:])
            items.append(mark + re.sub(r"\n(?!\n)", "\n" + " " * len(mark), text))
    return "\n".join(items)


def _table(element: Element) -> list[str]:
    parts = [child for child in element.children if isinstance(child, Element)]
    rows = [row for row in _descendants(element) if row.name == "tr"]
    cells = [[cell for cell in row.children if isinstance(cell, Element)] for row in rows]
    captions = [part for part in parts if part.name == "caption"]
    in_cells = "".join(_verbatim(each) for each in (*captions, *(cell for row in cells for cell in row)))
    is_whole = len("".join(in_cells.split())) == len("".join(_verbatim(element).split()))
    if len(rows) < 2 or max(map(len, cells)) < 2 or not is_whole:
        return _blocks(element)
    grid = _grid(cells)
    width = max(map(len, grid))
    lines = [
        f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in (grid[0], ["---"] * width, *grid[1:])
    ]
    return [*(block for caption in captions for block in _blocks(caption)), "\n".join(lines)]


def _grid(rows: list[list[Element]]) -> list[list[str]]:
    """A cell that spans several leaves the others empty, so that columns stay in line."""
    grid: list[list[str]] = []
    taken_until: dict[int, int] = {}  # By column, the first row that no cell above reaches.
    for number, cells in enumerate(rows):
        row: list[str] = []
        for cell in cells:
            while taken_until.get(len(row), 0) > number:
                row.append("")
            width = min(max(1, int(cell.attributes.get("colspan", 1))), WIDEST_SPAN)
            until = number + int(cell.attributes.get("rowspan", 1))
            taken_until |= dict.fromkeys(range(len(row), len(row) + width), until)
            row += [_one_line(cell).replace("|", "\\|"), *[""] * (width - 1)]
        grid.append(row)
    return grid
