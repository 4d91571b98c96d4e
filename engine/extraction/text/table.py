"""The columns of main text: by each template's rule, and from the library where none fits."""

from collections.abc import Mapping

from pagekin.engine.extraction.rules import Rule
from pagekin.engine.extraction.tables import NO_TEXT, Extracted, Pages
from pagekin.engine.extraction.text.applying import TextRules, written
from pagekin.engine.extraction.text.library import METHOD, Library
from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.pages.batch import OK

BY_RULE = "template"


class TextExtractor:
    def __init__(self, rules: Mapping[int, Rule], form: str, library: Library | None) -> None:
        self._rules = TextRules({cluster: rule.text for cluster, rule in rules.items() if rule.text}, form)
        self._form, self._library = form, library or Library(1)

    def extract(self, pages: Pages) -> Extracted:
        found = self._rules.apply(Forest.of(pages.markup), pages.clusters, pages.urls)
        texts, statuses = [each.text for each in found], list(pages.statuses)
        methods = [BY_RULE if text else "" for text in texts]
        unfit = [page for page, text in enumerate(texts) if not text and statuses[page] == OK]
        for page, markup in zip(
            unfit, self._library.main_parts([pages.markup[page] for page in unfit]), strict=True
        ):
            texts[page], methods[page] = written(markup, self._form, pages.urls[page]), METHOD
            statuses[page] = OK if texts[page] else NO_TEXT
        columns = {
            "title": [each.title for each in found],
            "text": texts,
            "method": methods,
            "status": statuses,
        }
        return Extracted(list(range(len(texts))), columns)
