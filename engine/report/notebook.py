"""A clustering as a notebook shows it: a table with no script, in the notebook's own colours."""

from html import escape

from pagekin.engine.report.text import clipped
from pagekin.engine.settings.tally import counted
from pagekin.engine.templates.describe import Description

SHOWN = 10
_HEADINGS = ("cluster", "pages", "", "cohesion", "host", "URL pattern", "representative")
_BAR = '<div style="width:{:.0f}px;height:10px;border-radius:2px;background:#3f7fd9"></div>'


def notebook_view(description: Description) -> str:
    grouping = description.grouping
    sizes, lines = grouping.sizes.tolist(), []
    for cluster, size in enumerate(sizes[:SHOWN]):
        texts = [
            *description.address(cluster)[:2],
            grouping.corpus.rows.cited(grouping.representative_rows[cluster])[0],
        ]
        figures = [cluster, f"{size:,}", _BAR.format(2 + 118 * size / sizes[0])]
        cells = [f"<td>{figure}</td>" for figure in (*figures, f"{description.cohesion[cluster]:.2f}")]
        # Notebooks typeset what lies between dollar signs, except in code.
        cells += [
            f'<td style="text-align:left"><code>{escape(clipped(text, 60))}</code></td>' for text in texts
        ]
        lines.append(f"<tr>{''.join(cells)}</tr>")
    headings = "".join(f'<th style="text-align:left">{heading}</th>' for heading in _HEADINGS)
    view = f"<p><strong>{grouping.summary()}</strong></p>"
    if lines:
        view += f"<table><thead><tr>{headings}</tr></thead><tbody>{''.join(lines)}</tbody></table>"
    if len(sizes) > SHOWN:
        view += f"<p>And {counted(len(sizes) - SHOWN, 'other')}: see <code>.templates</code>.</p>"
    return f"<div>{view}</div>".encode(errors="backslashreplace").decode()
