"""What an update found, for the report."""

from collections.abc import Iterator, Sequence
from typing import Any

from pagekin.engine.pages.hosts import host_of
from pagekin.engine.report.cards import TRAIT_LENGTH, heading_entry
from pagekin.engine.report.pages import TITLE_LENGTH
from pagekin.engine.report.text import clipped
from pagekin.engine.templates.editing.changes import census_of
from pagekin.engine.templates.editing.updating import GONE, SAME, Change
from pagekin.engine.templates.saved.contents import Saved
from pagekin.engine.templates.url_patterns import commonest_host, url_patterns


def change_entries(saved: Saved, changes: Sequence[Change]) -> Iterator[dict[str, Any]]:
    """The largest first. A template that is gone has no pages here, so it brings what was saved."""
    for change in sorted(changes, key=lambda each: -max(each.pages, each.pages_before)):
        if change.change != SAME:
            yield {
                "id": change.cluster,
                "change": change.change,
                "previous": change.previous,
                "before": change.pages_before,
                "gained": [clipped(part, TRAIT_LENGTH) for part in change.gained],
                "lost": [clipped(part, TRAIT_LENGTH) for part in change.lost],
                "gone": _remains(saved, change.cluster) if change.change == GONE else None,
            }


def _remains(saved: Saved, cluster: int) -> dict[str, Any]:
    template, census = saved.templates[cluster], census_of(saved, cluster)
    urls = [f"//{site}{path}" for site, path in census.addresses] or [template.representative_url or ""]
    host, on_host = commonest_host(urls)
    label = url_patterns(on_host)[0][0] if on_host else template.representative
    words = template.group, template.note, template.name or ""
    url = template.representative_url or ""
    return {
        "heading": heading_entry(host, label, template.family, None, *words),
        "hosts": list(dict.fromkeys(filter(None, map(host_of, urls)))),
        "example": [clipped(url), "" if url else clipped(template.representative)],
        "title": clipped(census.title, TITLE_LENGTH),
    }
