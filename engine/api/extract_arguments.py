"""What a call of `extract` asks to learn and to save, checked before any page is read."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.tables import AUTO, FIELDS, check_kind, flag_for
from pagekin.engine.files.output import PathLike, as_path
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.saved.folder import EXTRACTORS, Contents, editing, replacing


def kind_to_learn(examples: Any, fields: str | None, kind: str | None) -> str | None:
    """The kind of rules that the call learns anew, whatever is saved."""
    if fields is not None and (not isinstance(fields, str) or fields != AUTO):
        raise UsageError(
            f"fields can only be 'auto', not {fields!r}; to choose fields, give examples (--examples CSV)"
        )
    if fields and examples is not None:
        raise UsageError("give either examples or fields 'auto', not both")
    new_kind = AUTO if fields else None if examples is None else FIELDS
    if kind is not None:
        check_kind(kind)
        if new_kind not in (None, kind):
            raise UsageError(
                f"{flag_for(kind)[2:]} does not go with {'fields auto' if fields else 'examples'}; give one"
            )
    return new_kind


def holding(save: PathLike | None, templates: Any, replace: bool) -> AbstractContextManager[Contents | None]:
    """The folder to save in, which no other writer may change from now until the rules are saved."""
    if save is None:
        return nullcontext()
    if templates is None:
        return replacing(save, replace)
    if not isinstance(templates, str | os.PathLike):
        raise UsageError("to save rules with templates, give their folder as both templates and save")
    if os.path.isdir(templates) and not (os.path.isdir(as_path(save)) and os.path.samefile(save, templates)):
        raise UsageError(
            "rules for saved templates can be saved only in those templates' own folder; give it to both"
        )
    return editing(templates)


def check_replaceable(book: RuleBook, kind: str, names: list[str] | None) -> None:
    held = [field.name for rule in book.of(kind).values() for field in rule.fields]
    if at_risk := [name for name in held if names is None or name in names]:
        which = "automatic fields" if names is None else f"the field {at_risk[0]!r}"
        raise UsageError(
            f"{EXTRACTORS} has rules for {which}; to learn them again for the templates of these "
            f"{'pages' if names is None else 'examples'}, give --replace (in Python, replace=True), "
            f"and to use them, give --kind {kind} instead"
        )
