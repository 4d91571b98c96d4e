"""`pagekin.load`."""

import json
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from pagekin.engine.pages.batch import OK
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.matching import Match, Matcher
from pagekin.engine.templates.saved.contents import Saved
from pagekin.engine.templates.saved.folder import EXTRACTORS, open_templates, stored_rules
from pagekin.engine.templates.saved.packing import pack, unpack

if TYPE_CHECKING:
    from pagekin.engine.api.result import Clustering
    from pagekin.engine.extraction.saving import RuleBook
    from pagekin.engine.extraction.single import PageExtractor
    from pagekin.engine.files.output import PathLike


class Templates:
    """Saved templates, indexed once. Threads may share them, and they may be pickled.

    They are as the folder was when it was loaded, whatever becomes of it.
    """

    def __init__(self, saved: Saved, folder: Path | None = None, rules: bytes | None = None) -> None:
        self._saved, self._folder, self._matcher, self._rules = saved, folder, Matcher(saved), rules

    @property
    def names(self) -> Mapping[int, str | None]:
        """The name of each template, by its id."""
        return MappingProxyType(self._saved.names)

    @property
    def notes(self) -> Mapping[int, str]:
        """The note of each template that has one, such as `error` or `challenge`, by its id."""
        return MappingProxyType(self._saved.notes)

    @property
    def group_by(self) -> str | None:
        """The field by which the templates are grouped, if any."""
        field: str | None = self._saved.options["group_by"]
        return field

    def match(self, html: str | bytes, url: str | None = None, *, group: object = None) -> Match:
        """The template that `assign` would give a page. `html` is always markup, and never a path.

        Templates that are grouped by `host` or `site` need `url`. For any other field, `group` is its value.
        """
        return self._matcher.match(html, url, group)

    def extract(
        self, html: str | bytes, url: str | None = None, *, group: object = None, format: str = "text"
    ) -> dict[str, Any]:
        """What the saved rules give for a page, under the names of the columns of `extract --with`.

        Rules from `--fields auto` give `fields`, a dict, and `records`, a list of those.
        """
        extractor, (cluster, name, _, status) = self._extractor, self._matcher.match(html, url, group)
        markup, rule_id = self._matcher.utf8(html) if status == OK else b"", cluster
        if cluster >= 0 and (template := self._saved.templates[cluster]).origins:
            from pagekin.engine.extraction.upkeep import rule_ids

            rule_id = rule_ids(
                self._saved, self._matcher.found(markup, template.group), extractor.book
            ).item()
        found = extractor.extract(markup, rule_id, url, status, format)
        return {"cluster": cluster, "template_name": name, **found}

    @cached_property
    def _extractor(self) -> "PageExtractor":
        from pagekin.engine.extraction.single import PageExtractor

        if (book := rules_in(self)) is None:
            raise UsageError(f"these templates have no {EXTRACTORS}; make it with extract --save")
        return PageExtractor(book)

    def __len__(self) -> int:
        return len(self._saved.templates)

    def __repr__(self) -> str:
        return f"<Templates: {len(self):,}" + (f" from {self._folder}>" if self._folder else ">")

    def __getstate__(self) -> dict[str, Any]:
        """In the folder's own format, so that later releases open it too."""
        folder = self._folder and str(self._folder)
        return {"files": tuple(pack(self._saved)), "folder": folder, "rules": self._rules}

    def __setstate__(self, state: dict[str, Any]) -> None:
        manifest, arrays = state["files"]
        folder = state["folder"] and Path(state["folder"])
        Templates.__init__(self, unpack(json.loads(manifest), arrays, "a pickle"), folder, state["rules"])


def load(templates: "PathLike | Clustering | Templates") -> Templates:
    """Open a folder of saved templates, to match pages one at a time. A `Clustering` will do too."""
    if isinstance(templates, Templates):
        return templates
    if isinstance(templates, str | os.PathLike) or not _is_in_memory(templates):
        saved, folder = open_templates(templates), Path(templates).absolute()  # type: ignore[arg-type]
        return Templates(saved, folder, stored_rules(folder))
    return templates.matcher()


def saved_in(templates: Any) -> Saved:
    """From anything that `load` takes."""
    return load(templates)._saved if _is_in_memory(templates) else open_templates(templates)


def rules_in(templates: Any) -> "RuleBook | None":
    """The rules of `extract --save`, from anything that `load` takes."""
    from pagekin.engine.extraction.saving import parse_rules, read_rules

    if not _is_in_memory(templates):
        return read_rules(Path(templates))
    loaded = load(templates)
    path = Path(loaded._folder or "", EXTRACTORS)
    return None if loaded._rules is None else parse_rules(loaded._rules, str(path))


def _is_in_memory(templates: Any) -> bool:
    return isinstance(templates, Templates) or hasattr(type(templates), "matcher")
