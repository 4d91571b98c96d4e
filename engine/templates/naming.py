"""How users call a template: by its id or by its name."""

import difflib
import re
from collections.abc import Mapping
from numbers import Integral

from pagekin.engine.settings.errors import UsageError

LONGEST_NAME = 200
_ID = re.compile(r"\s*#?(\d{1,18})\s*", re.ASCII)


def as_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise UsageError(f"a template's name must be text that is not empty, not {name!r}")
    if len(name) > LONGEST_NAME or re.search(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]", name):
        raise UsageError(
            f"a template's name must be one line of up to {LONGEST_NAME} characters, not {name[:60]!r}"
        )
    return name.strip()


def templates_called(word: object, names: Mapping[int, str | None]) -> list[int]:
    """The ids that a word stands for. Templates may share a name, as the same type on two sites does."""
    if isinstance(word, Integral) and not isinstance(word, bool):
        return [int(word)] if int(word) in names else []
    if not isinstance(word, str):
        raise UsageError(f"give a template's id or its name, not {word!r}")
    named = [cluster for cluster, name in names.items() if name == word.strip()]
    number = _ID.fullmatch(word)
    numbered = [int(number[1])] if number and int(number[1]) in names else []
    if named and numbered and named != numbered:
        raise UsageError(
            f"{word} is one template's id and another's name; write #{numbered[0]} or #{named[0]} for an id"
        )
    return named or numbered


def listed_words(word: int | str, names: Mapping[int, str | None]) -> list[int | str]:
    """Commas part words, unless they are in a name."""
    if not isinstance(word, str) or word in names.values():
        return [word]
    return [part.strip() for part in word.split(",") if part.strip()] or [word]


def unknown_template(word: object, names: Mapping[int, str | None], more: str = "") -> UsageError:
    close = difflib.get_close_matches(str(word), [name for name in names.values() if name], n=1)
    return UsageError(f"there is no template {word!r}" + (f"; did you mean {close[0]!r}?" if close else more))
