import json

import lxml.html
import numpy as np
import pytest

from pagekin import UsageError, compare
from pagekin.engine.encoding.scanner.sniffing import STATUSES
from pagekin.engine.readers import statuses
from pagekin.engine.report import outline as outlines
from pagekin.engine.report.outline import outline
from pagekin.engine.report.parts import main_part, parts_of
from pagekin.engine.report.reasons import why_skipped, why_unusable
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from tests.templates.crawls import CRAWL, cluster, example_pages, with_classes, write_crawl


def shape(drawn):
    name, size, _, _, *children = drawn
    return [name, size, *map(shape, children)]


def test_an_outline_nests_parts_in_order_and_leaves_out_the_unseen():
    tokens = [
        "link[icon]",
        "body > meta",
        "body > nav.top",
        "nav.top > svg",
        "svg > path",
        "body > ul",
        "ul > li",
    ]
    assert shape(outline(tokens, [], (), str)) == [
        "body",
        5,
        ["nav.top", 2, ["nav.top > svg", 1]],
        ["body > ul", 2, ["ul > li", 1]],
    ]


@pytest.mark.parametrize(
    ("body", "main"),
    [
        ("<div class=page><div class=lead>{short}</div><div class=post>{long}</div></div>", "div.post"),
        ("<div class=comments>{long}{long}</div><div class=post>{long}</div><nav>{long}</nav>", "div.post"),
        ("<div class=post>{words}<div class=aside>{short}</div></div>", "div.post"),
        ("<main><div class=left>{long}</div><div class=right>{long}</div></main>", "main"),
        ("<div class=left>{long}</div><div class=right>{long}</div>", None),
    ],
)
def test_the_main_content_is_the_innermost_box_with_most_of_the_text(body, main):
    markup = body.format(short="<p>Hello</p>", long=f"<p>{'word ' * 400}</p>", words="word " * 400)
    corpus = load_corpus([markup], ("layout", "salience"), Options())
    tokens = list(dict.fromkeys(corpus.tokens("layout").names(0)))
    found = main_part(parts_of(tokens, corpus.ragged("salience").row(0).tolist())[0])
    assert (found and found.label) == main


def test_every_status_has_words_of_its_own():
    codes = {value for name, value in vars(statuses).items() if name.isupper()} | set(STATUSES[1:])
    unknown = why_unusable(""), why_skipped("")
    assert [code for code in codes if (why_unusable(code), why_skipped(code)) == unknown] == []


@pytest.mark.parametrize("measure", ["layout", "blend"])
def test_an_unclustered_page_has_its_best_score_against_the_representatives(tmp_path, measure):
    result = cluster(CRAWL, measure=measure, threshold=0.97)
    result.report(tmp_path / "report.html")
    data = json.loads(lxml.html.parse(tmp_path / "report.html").find(".//script[@id='data']").text)
    markup = [page["html"] for page in example_pages()]
    strays = np.flatnonzero(result.labels < 0)
    assert len(data["unclusteredPages"]) == len(strays) > 2
    for row, (*_, nearest, score) in zip(strays[:3], data["unclusteredPages"], strict=False):
        scores = [
            compare(markup[row], markup[other], measure=measure).scores[measure]
            for other in result.representatives
        ]
        assert [score, scores[nearest]] == pytest.approx([max(scores)] * 2, abs=6e-4)


@pytest.mark.parametrize("parent", [lambda part: 0, lambda part: part - 1, lambda part: part // 2])
def test_an_outline_is_bounded_but_knows_its_whole_size(parent):
    tokens = [
        f"{f'div.p{parent(part)}' if parent(part) else 'body'} > div.p{part}" for part in range(1, 5000)
    ]
    drawn = outline(tokens, [], (), len)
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
