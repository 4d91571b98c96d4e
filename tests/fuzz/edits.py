"""Edits of valid files, which a fuzzer's bytes describe. Most random bytes would fail the first check."""

import copy
import io
import zipfile

import numpy as np

NUMBERS = (0, 1, -1, 2, 3, 7, 100, 255, 1 << 16, (1 << 24) - 1, (1 << 31) - 1, 1 << 32, (1 << 63) - 1)
VALUES = (
    *(*NUMBERS, 1 << 70, 10**400, 0.5, -0.5, 1e308, float("nan"), float("inf"), None, True, False),
    *("", "x", "1", "auto", "\ud800", "\0", "../x", "<p>", [], [[]], [1], ["x"], [None, 1], {}, {"x": 1}),
)
TYPES = ("i1", "u1", "u2", "i4", "u4", "i8", "u8", "f2", "f8", "c8", "?", ">u4", ">i8", "U1", "S2", "m8[s]")


class Choices:
    """Reads the fuzzer's bytes as decisions. It is false once they are used up."""

    def __init__(self, data: bytes) -> None:
        self.left = data

    def __bool__(self) -> bool:
        return bool(self.left)

    def take(self, size: int) -> bytes:
        taken, self.left = self.left[:size], self.left[size:]
        return taken

    def below(self, limit: int) -> int:
        return int.from_bytes(self.take(1 + (limit > 256))) % max(1, limit)

    def pick(self, options):
        options = list(options)
        return options[self.below(len(options))]


def edited_bytes(content: bytes, choices: Choices) -> bytes:
    """With a few bytes replaced, the end cut off, or a passage repeated."""
    at, kind = choices.below(len(content) + 1), choices.below(16)
    if kind == 15:
        return content[:at]
    if kind == 14:
        return content[:at] + content[choices.below(len(content) + 1) :][: choices.below(256)] + content[at:]
    return content[:at] + choices.take(kind // 3) + content[at + kind % 3 :]


def edited_json(value, choices: Choices, values=VALUES):
    """A copy with one value replaced, removed, repeated or wrapped."""
    top = [copy.deepcopy(value)]
    places = list(_places(top))
    holder, key = choices.pick(places)
    kind = choices.below(8)
    if kind == 0 and holder is not top:
        del holder[key]
    elif kind == 1:
        other, its_key = choices.pick(places)
        holder[key] = copy.deepcopy(other[its_key])
    elif kind == 2:
        holder[key] = choices.pick([[holder[key]], [holder[key]] * 2, {"x": holder[key]}])
    elif kind == 3 and isinstance(holder[key], str):
        holder[key] = edited_bytes(holder[key].encode(errors="replace"), choices).decode(errors="replace")
    elif kind == 4 and isinstance(holder, dict):
        holder[str(choices.pick(values))] = holder.pop(key)
    else:
        holder[key] = copy.deepcopy(choices.pick(values))
    return top[0]


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def edited_arrays(arrays: dict, choices: Choices) -> dict:
    """A copy with one array removed, or changed in its type, its shape or a value."""
    name, kind = choices.pick(arrays), choices.below(12)
    array = np.array(arrays[name])
    flat = array.reshape(-1)
    if kind == 0:
        return {key: each for key, each in arrays.items() if key != name}
    if kind == 1:
        array = choices.pick(arrays.values())
    elif kind == 2 and array.dtype.kind in "iuf":
        array = array.astype(choices.pick(TYPES))
    elif kind == 3 and array.ndim:
        cut = (array[:0], array[:-1], array[::-1], array[..., 1:], np.concatenate([array, array]))
        array = choices.pick([*cut, array[None], array[..., None], flat, np.asfortranarray(array)])
    elif flat.size and array.dtype.kind in "iuf":
        at, other = choices.below(flat.size), flat[choices.below(flat.size)]
        odd = (np.nan, np.inf, 3e38) if array.dtype.kind == "f" else ()
        value = np.array(choices.pick([other, other, other.item() - 1, other.item() + 1, *NUMBERS, *odd]))
        flat[at : None if kind == 4 else at + 1] = value.astype(array.dtype)
    return arrays | {name: array}


def zipped_arrays(arrays: dict, choices: Choices | None = None) -> bytes:
    """With `choices`, one array's header is edited too, or claims terabytes."""
    chosen = choices.pick(arrays) if choices is not None else None
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, array in arrays.items():
            np.save(member := io.BytesIO(), array)
            head, data = member.getvalue()[:128], member.getvalue()[128:]
            if name == chosen:
                huge = head.replace(b"(", b"(999999999999,").replace(b" " * 13 + b"\n", b"\n")
                head = edited_bytes(head, choices) if choices.below(4) else huge
            archive.writestr(f"{name}.npy", head + data)
    return packed.getvalue()
