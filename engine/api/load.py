"""`pagekin.load`."""

import json
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Protocol

from pagekin.engine.extraction.tables import kind_asked
from pagekin.engine.pages.batch import OK
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.matching import Match, Matcher
from pagekin.engine.templates.saved.contents import Saved
from pagekin.engine.templates.saved.folder import EXTRACTORS, Contents, open_folder, open_templates
from pagekin.engine.templates.saved.packing import pack, unpack

if TYPE_CHECKING:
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
        """The template that `assign` would give a page.

        Args:
            html: The markup, and never a path.
            url: The page's address. Templates that are grouped by `host` or `site` need it.
            group: The page's value of the field by which the templates are grouped, if that is any other.
        """
        return self._matcher.match(html, url, group)[0]

    def extract(
        self,
        html: str | bytes,
        url: str | None = None,
        *,
        group: object = None,
        format: str = "text",
        kind: str | None = None,
        type: str | None = None,
        links: bool = True,
        images: bool = False,
    ) -> dict[str, Any]:
        """What the saved rules give for a page, under the names of the columns of `pagekin.extract`.

        `type`, and examples that taught records, add `records`, a list of dicts. Automatic fields give
        `fields`, a dict; `lists`, the records of each list by its name; and `records`, those of all lists.

        Args:
            html: The markup, and never a path.
            url: The page's address. Templates that are grouped by `host` or `site` need it.
            group: The page's value of the field by which the templates are grouped, if that is any other.
            format: The form of the main text: "text", "markdown" or "html".
            links: False keeps only the text of links, in Markdown and HTML.
            images: True keeps images and their captions, in Markdown and HTML.
            kind: Which rules to apply, where the folder holds several kinds: "text", "fields" or "auto".
            type: Asks for typed records: "product", "post", or a schema.org type such as "Recipe".
        """
        extractor, ((cluster, name, _, status), variant) = (
            self._extractor,
            self._matcher.match(html, url, group),
        )
        markup = self._matcher.utf8(html) if status == OK else b""
        found = extractor.extract(markup, variant, url, status, format, kind_asked(kind, type), links, images)
        return {"cluster": cluster, "template_name": name, **found}

    @cached_property
    def _extractor(self) -> "PageExtractor":
        from pagekin.engine.extraction.saving import parse_rules
        from pagekin.engine.extraction.single import PageExtractor

        if (book := parse_rules(self._rules, self._folder)) is None:
            raise UsageError(f"these templates have no {EXTRACTORS}; make it with extract --save")
        return PageExtractor(book, self._saved)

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


class HasMatcher(Protocol):
    """A `Clustering`."""

    def matcher(self) -> Templates: ...


def load(templates: "PathLike | HasMatcher | Templates") -> Templates:
    """Open saved templates, to match or extract pages one at a time.

    Args:
        templates: Their folder, or a `Clustering`.
    """
    if isinstance(templates, Templates):
        return templates
    if isinstance(templates, str | os.PathLike) or not _is_in_memory(templates):
        contents = open_folder(templates)  # type: ignore[arg-type]
        return Templates(contents.saved, Path(templates).absolute(), contents.rules)  # type: ignore[arg-type]
    return templates.matcher()


def saved_in(templates: Any) -> Saved:
    """From anything that `load` takes."""
    return load(templates)._saved if _is_in_memory(templates) else open_templates(templates)


def contents_of(templates: Any) -> tuple[Contents, Path | None]:
    """The templates with their rules, and their folder, from anything that `load` takes."""
    if not _is_in_memory(templates):
        return open_folder(templates), Path(templates)
    loaded = load(templates)
    return Contents(loaded._saved, loaded._rules), loaded._folder


def _is_in_memory(templates: Any) -> bool:
    return isinstance(templates, Templates) or hasattr(type(templates), "matcher")
