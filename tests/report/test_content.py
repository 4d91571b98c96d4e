import json

import lxml.html
import pytest

from pagekin import UsageError
from pagekin.engine.report import outline as outlines
from pagekin.engine.report.outline import outline
from tests.templates.crawls import CRAWL, cluster, with_classes, write_crawl


def test_an_outline_nests_parts_in_order_and_leaves_out_the_unseen():
    tokens = [
        "body > meta",
        "body > nav.top",
        "nav.top > svg",
        "svg > path",
        "body > ul",
        "ul > li",
        "li > a",
    ]
    assert outline(["link[icon]", *tokens, "li > a"]) == [
        "body",
        6,
        ["nav.top", 2, ["svg", 1]],
        ["ul", 3, ["li", 2, ["a", 1]]],
    ]


@pytest.mark.parametrize("parent", [lambda part: 0, lambda part: part - 1, lambda part: part // 2])
def test_an_outline_is_bounded_but_knows_its_whole_size(parent):
    tokens = [
        f"{f'div.p{parent(part)}' if parent(part) else 'body'} > div.p{part}" for part in range(1, 5000)
    ]
    drawn = outline(tokens)
    assert drawn[1] == 5000
    assert 1 < json.dumps(drawn).count("[") <= outlines.DRAWN_PARTS + 1


def test_the_report_needs_an_html_name(tmp_path):
    result = cluster(CRAWL)
    for path in "-", tmp_path / "report.csv", tmp_path / "missing" / "report.html":
        with pytest.raises(UsageError):
            result.report(path)


def test_a_notebook_shows_the_largest_templates_as_text(tmp_path):
    pages = [{"html": with_classes(row // 2), "id": f"<img src=x>{row}"} for row in range(26)]
    view = lxml.html.fromstring(
        cluster(write_crawl(tmp_path / "c.jsonl", pages), measure="style")._repr_html_()
    )
    assert len(view.findall(".//tbody/tr")) == 10
    assert not view.findall(".//img")
    assert all(text in view.text_content() for text in ("26 pages, 13 templates", "<img src=x>0", "3 others"))
