"""What an update found, for the report."""

from collections.abc import Iterator, Sequence
from typing import Any

from pagekin.engine.report.cards import TRAIT_LENGTH, heading_entry
from pagekin.engine.report.text import clipped
from pagekin.engine.templates.editing.changes import census_of
from pagekin.engine.templates.editing.updating import GONE, SAME, Change
from pagekin.engine.templates.saved.contents import Saved
from pagekin.engine.templates.url_patterns import commonest_host, url_patterns


def change_entries(saved: Saved, changes: Sequence[Change]) -> Iterator[dict[str, Any]]:
    """The largest first. A template that is gone has no pages here, so it brings its own heading."""
    for change in sorted(changes, key=lambda each: -max(each.pages, each.pages_before)):
        if change.change != SAME:
            yield {
                "id": change.cluster,
                "change": change.change,
                "previous": change.previous,
                "before": change.pages_before,
                "gained": [clipped(part, TRAIT_LENGTH) for part in change.gained],
                "lost": [clipped(part, TRAIT_LENGTH) for part in change.lost],
                "heading": _saved_heading(saved, change.cluster) if change.change == GONE else None,
            }


def _saved_heading(saved: Saved, cluster: int) -> list[Any]:
    template = saved.templates[cluster]
    urls = [f"//{site}{path}" for site, path in census_of(saved, cluster).addresses]
    host, on_host = commonest_host(urls or [template.representative_url])
    label = url_patterns(on_host)[0][0] if on_host else template.representative
    words = template.group, template.note, template.name or ""
    return heading_entry(host, label, template.family, None, *words)
