"""Steps for datatrove: a filter by template, and an extractor of main text."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from datatrove.pipeline.extractors.base import BaseExtractor
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.utils.typeshelper import StatHints

from pagekin.engine.api.extract_page import extract_page
from pagekin.engine.api.load import load
from pagekin.engine.extraction.tables import TEXT, style_of
from pagekin.engine.filtering.choosing import OVER_LIMIT, UNUSABLE, Choice
from pagekin.engine.filtering.quotas import Quotas
from pagekin.engine.pages.batch import OK
from pagekin.engine.templates.matching import NO_GROUP, NO_URL

__all__ = ["TemplateFilter", "TextExtractor"]

_FACTS = ("title", "author", "date", "language", "canonical_url", "note")


class TemplateFilter(BaseFilter):  # type: ignore[misc]
    """Reads markup, so it goes before any extractor. Sets the metadata `template` and `template_name`."""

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
        """Choose the pages to keep.

        Args:
            templates: Saved templates: their folder, what `load` gives, or a `Clustering`.
            max_per_template: Keep the first so many pages of each template in each task. A dict gives each
                template its own number.
            only: The templates to keep, by id, name or note. "unclustered" stands for the pages in none.
            drop: The templates to leave out, named likewise.
            exclusion_writer: A datatrove writer for the documents that are left out.
        """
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


class TextExtractor(BaseExtractor):  # type: ignore[misc]
    """Replaces each document's markup with its main text, and drops a document that has none."""

    name = "pagekin text"

    def __init__(
        self,
        templates: Any = None,
        *,
        format: str = "text",
        links: bool = True,
        images: bool = False,
        metadata: bool = False,
    ) -> None:
        """Choose the form of the text.

        Args:
            templates: A folder from `extract --save`. A page that matches a template is read with its help,
                and the metadata gains `template` and `template_name`.
            format: The form of the main text: "text", "markdown" or "html".
            links: False keeps only the text of links, in Markdown and HTML.
            images: True keeps images and their captions, in Markdown and HTML.
            metadata: Add `page_title`, `page_author`, `page_date`, `page_language`, `page_canonical_url` and
                `page_note` to the metadata. They are empty where unknown.
        """
        super().__init__()
        self._style: dict[str, Any] = style_of(format, TEXT, links, images)._asdict()
        self._templates = None if templates is None else load(templates)
        self._facts = _FACTS if metadata else ()
        if self._templates is not None:
            _ = self._templates._extractor  # A folder with no rules fails here, and not in every task.

    def extract(self, text: str) -> str:
        return str(self._read(text, {})["text"])

    def run(self, data: Iterable[Any], rank: int = 0, world_size: int = 1) -> Iterator[Any]:
        """In this process. The base class's timeout would drop pages while the kernels are compiled."""
        for doc in data:
            self.stat_update(StatHints.total)
            with self.track_time():
                found = self._read(doc.text, doc.metadata)
            self.stat_update("extracted" if found["status"] == OK else found["status"])
            if not found["text"]:
                self.stat_update(StatHints.dropped)
                continue
            doc.text = found["text"]
            doc.metadata.update({f"page_{name}": found[name] for name in self._facts})
            if self._templates is not None:
                doc.metadata.update(template=found["cluster"], template_name=found["template_name"] or "")
            self.stat_update(StatHints.forwarded)
            self.update_doc_stats(doc)
            yield doc

    def _read(self, html: str, metadata: Mapping[str, Any]) -> dict[str, Any]:
        url = url if isinstance(url := metadata.get("url"), str) else None
        if self._templates is None:
            return extract_page(html, url, **self._style)
        field = self._templates.group_by
        found = self._templates.extract(
            html, url, group=field and metadata.get(field), kind=TEXT, **self._style
        )
        if found["status"] in (NO_URL, NO_GROUP):  # No template can be chosen, but the page is sound.
            found |= extract_page(html, url, **self._style)
        return found
