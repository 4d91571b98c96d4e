"""The rules in a folder of saved templates: one JSON file, by template, that people may edit."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from pagekin.engine.document.selectors.queries import compiled
from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.rules import FieldRule, Rule, TextRule
from pagekin.engine.extraction.tables import AUTO, FIELDS, KINDS, OWN_COLUMNS, TEXT, is_kind, type_of
from pagekin.engine.files.container import DamageError, Format
from pagekin.engine.files.output import PathLike
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.saved.folder import EXTRACTORS

FORMAT = Format("extractors", 2)
LISTS = {FIELDS: "fields", AUTO: "auto_fields"}  # The key of each kind's field rules in a template's entry.
SELECTORS = ("content", "drop", "title", "records", "selector")  # The keys that hold selectors.
_WANTED = {dict: "an object", list: "a list", str: "text", bool: "true or false", int: "a whole number"}
# For each key of a rule: the type in `T`, `T | None` or `tuple[T, ...]`, and whether it is the last of those.
_TYPES = {
    shape: {
        key: ((get_args(hint) or [hint])[0], get_origin(hint) is tuple)
        for key, hint in get_type_hints(shape).items()
    }
    for shape in (TextRule, FieldRule)
}

R = TypeVar("R", TextRule, FieldRule)


def rules_json(book: RuleBook) -> bytes:
    ids = sorted({each for rules in book.rules.values() for each in rules})
    templates = {
        str(each): _entry(
            {
                kind: book.of(kind)[each]
                for kind in dict.fromkeys((*KINDS, *sorted(book.rules)))
                if each in book.of(kind)
            }
        )
        for each in ids
    }
    header = json.loads(FORMAT.write_header({"output": book.default, "templates": templates}))
    return json.dumps(header, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _entry(rules: Mapping[str, Rule]) -> dict[str, Any]:
    text = _filled(rules[TEXT].text) if TEXT in rules else {}
    # The one long line goes last, out of the way of what people edit.
    evidence = {"evidence": text.pop("evidence")} if "evidence" in text else {}
    lists = {
        key: list(map(_filled, rules[kind].fields)) for kind, key in _lists(rules).items() if kind in rules
    }
    return text | lists | {"found": {kind: dict(rule.found) for kind, rule in rules.items()}} | evidence


def _lists(names: Iterable[str]) -> dict[str, str]:
    """`LISTS`, and the kinds of typed tables among the names, each of which is its own key."""
    return LISTS | {name: name for name in sorted(names) if type_of(name) and is_kind(name)}


def _filled(rule: Any) -> dict[str, Any]:
    defaults = rule._field_defaults
    return {
        key: value for key, value in rule._asdict().items() if key not in defaults or value != defaults[key]
    }


def parse_rules(data: bytes | None, folder: PathLike | None) -> RuleBook | None:
    """`data` is the file's text, if the folder has one."""
    if data is None:
        return None
    path = Path(folder or "", EXTRACTORS)
    try:
        json.loads(data, object_pairs_hook=_refuse_repeats)  # Its error has the line, unlike the container's.
        header = FORMAT.read_header(data, EXTRACTORS, path)
        if not is_kind(default := header.get("output", "")):
            raise ValueError(f"output must be one of {', '.join(KINDS)}, or a type such as type:product")
        rules: dict[str, dict[int, Rule]] = {kind: {} for kind in KINDS}
        for key, entry in _typed(header.get("templates"), dict, "templates").items():
            try:
                if not key.isdecimal():
                    raise ValueError("its key must be a template's number")
                _typed(entry, dict, "it")
                own = _rules_of(_from_version_1(entry, default) if header["version"] == 1 else entry)
            except ValueError as error:
                raise ValueError(f"template {key}: {error}") from None
            for kind, rule in own.items():
                rules.setdefault(kind, {})[int(key)] = rule
        return RuleBook(default, rules)
    except (ValueError, DamageError, RecursionError) as error:
        raise UsageError(f"cannot use {path}: {error}") from None


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    """JSON takes the last, so the next save would lose the others."""
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise ValueError(f"the key {key!r} appears twice in one object; keep one")
        seen.add(key)


def _from_version_1(entry: dict[str, Any], kind: str) -> dict[str, Any]:
    """The file held one kind of rules, so `fields` and `found` were of that kind."""
    renamed = {LISTS[AUTO] if (key, kind) == ("fields", AUTO) else key: value for key, value in entry.items()}
    return renamed | {"found": {kind: entry.get("found", {})}}


def _rules_of(entry: dict[str, Any]) -> dict[str, Rule]:
    _check_keys(entry, (*TextRule._fields, *_lists(entry).values(), "found"))
    found = _typed(entry.get("found", {}), dict, "found")
    for kind, shares in found.items():
        if not is_kind(kind) or not isinstance(shares, dict):
            raise ValueError(f"found must hold an object for each kind of rule: {', '.join(KINDS)}")
        if not all(isinstance(share, int | float) and 0 <= share <= 1 for share in shares.values()):
            raise ValueError("found must hold numbers from 0 to 1")
    rules = {}
    if keys := {key: value for key, value in entry.items() if key in TextRule._fields}:
        text = _checked(keys, TextRule)
        if not text.content and not text.evidence:
            raise ValueError("a rule has no content")
        rules[TEXT] = Rule(text, (), found.get(TEXT, {}))
    for kind, key in _lists(entry).items():
        if key in entry:
            fields = tuple(_checked(each, FieldRule) for each in _typed(entry[key], list, key))
            if kind == FIELDS and (taken := [field.name for field in fields if field.name in OWN_COLUMNS]):
                raise ValueError(f"a field cannot be named {taken[0]!r}, as the output has such a column")
            rules[kind] = Rule(None, fields, found.get(kind, {}))
    return rules


def _checked(entry: Any, shape: type[R]) -> R:
    """The keys, their types and which of them are required all come from the named tuple."""
    _check_keys(_typed(entry, dict, "a rule"), shape._fields)
    given = {key: value for key, value in entry.items() if value not in (None, "", [])}
    if missing := [key for key in shape._fields if key not in given and key not in shape._field_defaults]:
        raise ValueError(f"a rule has no {missing[0]}")
    for key, value in given.items():
        kind, is_tuple = _TYPES[shape][key]
        items = value if is_tuple and isinstance(value, list) else [value]
        for item in items:
            _check_value(key, _typed(item, kind, key))
        given[key] = tuple(items) if is_tuple else value
    return shape(**given)


def _check_keys(entry: dict[str, Any], keys: tuple[str, ...]) -> None:
    if unknown := [key for key in entry if key not in keys]:
        raise ValueError(f"unknown key {unknown[0]!r}; the keys are {', '.join(keys)}")


def _check_value(key: str, value: Any) -> None:
    if key in SELECTORS:
        compiled(value)
    elif key == "pattern":
        try:
            re.compile(value)
        except (re.error, OverflowError) as error:
            raise ValueError(f"{value!r} is not a regular expression: {error}") from None
    elif key == "evidence":
        try:
            base64.b64decode(value, validate=True)
        except ValueError:
            raise ValueError("evidence is not base64; it cannot be edited, only removed") from None


def _typed(value: Any, kind: type, name: str) -> Any:
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise ValueError(f"{name} must be {_WANTED.get(kind, 'a number')}, not {json.dumps(value)[:60]}")
    return value
