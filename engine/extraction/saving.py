"""The rules in a folder of saved templates: one JSON file, by template, that people may edit."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pagekin.engine.extraction.rules import FieldRule, Rule, TextRule
from pagekin.engine.extraction.tables import FIELDS, KINDS, OWN_COLUMNS, TEXT
from pagekin.engine.extraction.trees.queries import compiled
from pagekin.engine.files.container import DamageError, Format
from pagekin.engine.files.output import atomic
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.saved.folder import EXTRACTORS, stored_rules

FORMAT = Format("extractors", 1)


class RuleBook(NamedTuple):
    kind: str  # Which table the rules make.
    rules: dict[int, Rule]  # By template.

    def with_rules(self, rules: Mapping[int, Rule]) -> "RuleBook":
        return RuleBook(self.kind, {**self.rules, **rules})


def rules_json(book: RuleBook) -> bytes:
    def filled(rule: TextRule | FieldRule) -> dict[str, Any]:
        return {key: value for key, value in rule._asdict().items() if value}

    templates = {
        str(cluster): (filled(rule.text) if rule.text else {"fields": list(map(filled, rule.fields))})
        | {"found": dict(rule.found)}
        for cluster, rule in sorted(book.rules.items())
    }
    header = json.loads(FORMAT.write_header({"output": book.kind, "templates": templates}))
    return json.dumps(header, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def write_rules(folder: Path, book: RuleBook) -> None:
    """The caller holds the folder."""
    with atomic(folder / EXTRACTORS) as partial:
        partial.write_bytes(rules_json(book))


def check_replaceable(folder: Path) -> None:
    if (folder / EXTRACTORS).exists():
        raise UsageError(
            f"the rules in {folder / EXTRACTORS} would be lost; give --replace (in Python, replace=True)"
        )


def read_rules(folder: Path) -> RuleBook | None:
    data = stored_rules(folder)
    return None if data is None else parse_rules(data, str(folder / EXTRACTORS))


def parse_rules(data: bytes, path: str) -> RuleBook:
    try:
        json.loads(data)  # Its error has the line, which the container's leaves out.
        header = FORMAT.read_header(data, EXTRACTORS, path)
        if header.get("output") not in KINDS:
            raise ValueError(f"output must be one of {', '.join(KINDS)}")
        kind, templates = header["output"], _typed(header.get("templates"), dict, "templates")
        return RuleBook(kind, dict(_template(key, entry, kind) for key, entry in templates.items()))
    except (ValueError, DamageError, RecursionError) as error:
        raise UsageError(f"cannot use {path}: {error}") from None


def _template(key: str, entry: Any, kind: str) -> tuple[int, Rule]:
    try:
        if not key.isdecimal():
            raise ValueError("its key must be a template's number")
        found = _typed(_typed(entry, dict, "it").pop("found", {}), dict, "found")
        if not all(isinstance(share, int | float) and 0 <= share <= 1 for share in found.values()):
            raise ValueError("found must hold numbers from 0 to 1")
        if kind == TEXT:
            return int(key), Rule(TextRule(**_checked(entry, TextRule, "content")), (), found)
        if set(entry) != {"fields"}:
            raise ValueError("it must hold fields, and nothing else")
        entries = _typed(entry["fields"], list, "fields")
        fields = tuple(FieldRule(**_checked(each, FieldRule, "name", "selector")) for each in entries)
        if kind == FIELDS and (taken := [field.name for field in fields if field.name in OWN_COLUMNS]):
            raise ValueError(f"a field cannot be named {taken[0]!r}, as the output has such a column")
        return int(key), Rule(None, fields, found)
    except ValueError as error:
        raise ValueError(f"template {key}: {error}") from None


def _checked(entry: Any, kind: type[TextRule | FieldRule], *required: str) -> dict[str, Any]:
    given = {
        key: value for key, value in _typed(entry, dict, "a rule").items() if value not in (None, "", [])
    }
    if unknown := [key for key in entry if key not in kind._fields]:
        raise ValueError(f"unknown key {unknown[0]!r}; the keys are {', '.join(kind._fields)}")
    if missing := [key for key in required if key not in given]:
        raise ValueError(f"a rule has no {missing[0]}")
    for key, value in given.items():
        several = key in ("content", "drop")
        texts = [
            _typed(each, str, key) for each in (value if several and isinstance(value, list) else [value])
        ]
        if several or key in ("title", "records", "selector"):
            for selector in texts:
                compiled(selector)
        elif key == "pattern":
            try:
                re.compile(value)
            except (re.error, OverflowError) as error:
                raise ValueError(f"{value!r} is not a regular expression: {error}") from None
        given[key] = tuple(texts) if several else value
    return given


def _typed(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        wanted = {"dict": "an object", "list": "a list", "str": "text"}[kind.__name__]
        raise ValueError(f"{name} must be {wanted}, not {json.dumps(value)[:60]}")
    return value
