"""A datatrove filter step that keeps or drops documents by their template."""

from collections.abc import Mapping
from typing import Any

from datatrove.pipeline.filters.base_filter import BaseFilter

from pagekin.engine.api.load import load
from pagekin.engine.filtering.choosing import OVER_LIMIT, UNUSABLE, Choice
from pagekin.engine.filtering.quotas import Quotas
from pagekin.engine.pages.batch import OK
from pagekin.engine.templates.matching import NO_GROUP, NO_URL

__all__ = ["TemplateFilter"]


class TemplateFilter(BaseFilter):  # type: ignore[misc]
    """Reads markup, so it goes before any extractor. Sets the metadata `template` and `template_name`.

    `only` and `drop` are as for `pagekin.filter`. `max_per_template` keeps the first so many in each task.
    """

    name = "pagekin templates"

    def __init__(
        self,
        templates: Any,
        *,
        max_per_template: int | Mapping[Any, int] | None = None,
        only: Any = None,
        drop: Any = None,
        exclusion_writer: Any = None,
    ) -> None:
        super().__init__(exclusion_writer)
        self._templates = loaded = load(templates)
        self._choice = Choice(only, drop, loaded.names, loaded.notes)
        self._quotas = Quotas(max_per_template, loaded.names)

    def filter(self, doc: Any) -> bool | tuple[bool, str]:
        field = self._templates.group_by
        match = self._templates.match(
            doc.text, doc.metadata.get("url"), group=field and doc.metadata.get(field)
        )
        doc.metadata.update(template=match.cluster, template_name=match.name or "")
        if match.status not in (OK, NO_URL, NO_GROUP):
            return False, UNUSABLE
        if reason := self._choice.reason(match.cluster):
            return False, reason
        return self._quotas.admits(match.cluster) or (False, OVER_LIMIT)
