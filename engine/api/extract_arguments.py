"""What a call of `extract` asks to learn and to save, checked before any page is read."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.tables import AUTO, FIELDS, check_kind, flag_for, kind_asked
from pagekin.engine.files.output import PathLike, as_path
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.saved.folder import EXTRACTORS, Contents, editing, replacing


class Request(NamedTuple):
    """The keywords that `ExtractOptions` adds to those of clustering, with their defaults."""

    format: str = "text"
    links: bool = True
    images: bool = False
    examples: Any = None
    fields: str | None = None
    type: str | None = None
    templates: Any = None
    kind: str | None = None
    wide: bool = False
    unique: bool = False
    save: PathLike | None = None
    report: PathLike | None = None
    replace: bool = False

    def kinds(self) -> tuple[str | None, str | None]:
        """The kind of rules that is asked for, and the kind that is learned anew, whatever is saved."""
        kind = kind_asked(self.kind, self.type)
        return kind, _kind_to_learn(self.examples, self.fields, kind)


def split_request(keywords: Mapping[str, Any]) -> tuple[Request, dict[str, Any]]:
    """A call's own keywords, and the rest, which are for clustering or assigning."""
    own = {name: keywords[name] for name in Request._fields if keywords.get(name) is not None}
    return Request(**own), {name: value for name, value in keywords.items() if name not in Request._fields}


def _kind_to_learn(examples: Any, fields: str | None, kind: str | None) -> str | None:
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
