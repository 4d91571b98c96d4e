import json
import pickle

import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import main
from tests.extraction import sites

CRAWL = sites.records([*map(sites.article, range(9)), *map(sites.thread, range(8))])
LATER = [sites.article(20), sites.thread(21)]


@pytest.fixture
def saved(tmp_path):
    pagekin.extract(CRAWL, save=tmp_path / "saved")
    return tmp_path / "saved"


def rules_in(folder):
    return json.loads((folder / "extractors.json").read_text())


def edit(folder, **changes):
    rules = rules_in(folder)
    rules["templates"]["0"] |= changes
    (folder / "extractors.json").write_text(json.dumps(rules))


def test_saved_rules_apply_to_a_later_crawl_and_to_one_page(saved):
    table = pagekin.extract(sites.records(LATER), templates=saved)
    assert table["text"].tolist() == [page["text"] for page in LATER]
    loaded = pickle.loads(pickle.dumps(pagekin.load(saved)))
    assert [loaded.extract(page["html"]) for page in LATER] == table.drop(columns=["id", "url"]).to_dict(
        "records"
    )
    assert loaded.extract(LATER[0]["html"].encode(), format="html")["text"].startswith("<p>")
    assert loaded.extract("")["status"] == "empty"


def test_one_page_gives_fields_and_records(tmp_path):
    pagekin.extract(sites.records(map(sites.listing, range(8))), fields="auto", save=tmp_path / "saved")
    found = pagekin.load(tmp_path / "saved").extract((page := sites.listing(30))["html"])
    assert [(record["caption"], record["cost"]) for record in found["records"]] == page["items"]


@pytest.mark.parametrize("selector", ["p.k4", ["h6", "h1 + p"], "//p[starts-with(., 'By')]"])
def test_an_edited_selector_is_used(saved, selector):
    edit(saved, content=selector)
    assert pagekin.load(saved).extract(LATER[0]["html"])["text"] == f"By Ann on {sites.date(20)}"


def test_a_page_that_its_rule_does_not_fit_is_read_alone(saved):
    edit(saved, content="h6")
    found = pagekin.load(saved).extract(LATER[0]["html"])
    assert (found["cluster"], found["method"]) == (0, "page")
    assert LATER[0]["text"] in found["text"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"content": "div["}, "template 0: 'div\\[' is not valid CSS"),
        ({"drop": ["//a[nothing(]"]}, "not valid XPath"),
        ({"contents": "p"}, "unknown key 'contents'"),
        ({"content": [], "evidence": ""}, "has no content"),
        ({"title": 3}, "title must be text"),
        ({"evidence": "not base64"}, "evidence is not base64"),
        ({"evidence": "AAAA"}, "cannot use the evidence"),
        ({"found": {"text": 1}}, "an object for each kind"),
        ({"fields": [{"name": "a"}]}, "has no selector"),
    ],
)
def test_a_wrong_edit_is_named(saved, changes, message):
    edit(saved, **changes)
    with pytest.raises(pagekin.UsageError, match=message):
        pagekin.extract(CRAWL, templates=saved)


def test_rules_are_not_replaced_unasked(saved):
    before = rules_in(saved)
    with pytest.raises(pagekin.UsageError, match="--replace"):
        pagekin.extract(CRAWL, save=saved)
    assert rules_in(saved) == before
    pagekin.extract(CRAWL, save=saved, templates=saved, fields="auto")
    with pytest.raises(pagekin.UsageError, match="--replace"):
        pagekin.extract(CRAWL, save=saved, templates=saved, fields="auto")
    assert rules_in(saved)["output"] == "text"
    pagekin.extract(CRAWL, save=saved, templates=saved, fields="auto", replace=True)
    assert rules_in(saved)["output"] == "auto"
    assert rules_in(saved)["templates"]["0"]["content"] == before["templates"]["0"]["content"]


def test_rules_can_be_added_to_templates_from_cluster(tmp_path):
    pagekin.cluster(CRAWL).save(folder := tmp_path / "saved")
    with pytest.raises(pagekin.UsageError, match="extract --save"):
        pagekin.load(folder).extract(LATER[0]["html"])
    pagekin.extract(CRAWL, templates=folder, save=folder)
    assert pagekin.load(folder).extract(LATER[0]["html"])["text"] == LATER[0]["text"]


def test_update_reports_a_rule_that_has_stopped_matching(tmp_path, capsys):
    products = [sites.product(number) for number in range(20)]
    examples = [{"id": page["id"], **page["values"]} for page in products[:3]]
    pagekin.extract(sites.records(products), examples=examples, save=(folder := tmp_path / "saved"))
    assert not pagekin.update(folder, sites.records(map(sites.product, range(20, 40)))).changed
    later = pd.DataFrame(sites.records(sites.product(number, "Mass") for number in range(40, 60)))
    result = pagekin.update(folder, later, dry_run=True)
    assert [rule[:3] for rule in result.broken_rules] == [(0, "weight", 0)]
    later.to_json(tmp_path / "later.jsonl", orient="records", lines=True)
    assert main(["update", str(folder), str(tmp_path / "later.jsonl"), "--fail-on-change"]) == 3
    assert "rule for weight in template 0 has stopped matching" in capsys.readouterr().err


def boxed(page):
    """With a box that the articles' rule would take for the text."""
    return page | {"html": page["html"] + '<div class="k5">Be kind</div>'}


@pytest.mark.parametrize(
    "options", [{}, {"measure": "layout"}, {"measure": "blend", "threshold": 0.6}], ids=str
)
@pytest.mark.parametrize("learned_first", [True, False])
def test_merged_and_split_templates_keep_their_rules(tmp_path, options, learned_first):
    crawl, later = [*CRAWL[:9], *map(boxed, CRAWL[9:])], [LATER[0], boxed(LATER[1])]
    if learned_first:
        pagekin.extract(crawl, save=tmp_path, **options)
    else:
        pagekin.cluster(crawl, **options).save(tmp_path)
    pagekin.templates.merge(tmp_path, 0, 1)
    if not learned_first:
        pagekin.extract(crawl, templates=tmp_path, save=tmp_path)
    assert not pagekin.update(tmp_path, crawl, dry_run=True).broken_rules
    for clusters in (1, 2):
        table = pagekin.extract(sites.records(later), templates=tmp_path)
        assert table["text"].tolist() == [page["text"] for page in later]
        assert (set(table["method"]), table["cluster"].nunique()) == ({"template"}, clusters)
        alone = [pagekin.load(tmp_path).extract(page["html"]) for page in later]
        assert alone == table.drop(columns=["id", "url"]).to_dict("records")
        if clusters == 1:
            pagekin.templates.split(tmp_path, 0)
    assert list(rules_in(tmp_path)["templates"]) == ["0", "2"]


def test_fields_of_one_part_serve_the_whole_of_a_merged_template(tmp_path):
    examples = [{"id": page["id"], "heading": page["title"]} for page in map(sites.article, range(3))]
    others = [
        {"html": f"<div class='k3'><h1>Part {number}</h1></div><dl class='z'><dt>a</dl>"}
        for number in range(3)
    ]
    assert pagekin.extract([*CRAWL[:9], *others], examples=examples, save=tmp_path)["heading"].iloc[-1] == ""
    pagekin.templates.merge(tmp_path, 1, 0)
    assert pagekin.extract(others, templates=tmp_path)["heading"].tolist() == ["Part 0", "Part 1", "Part 2"]


def test_rules_are_shown_with_values():
    with pagekin.Extraction(CRAWL) as extraction:
        text, title = extraction.rules[:2]
    assert (text.field, text.selectors, text.found, title.selectors) == ("text", ["div.k5 > p"], 1, [])
    assert len(title.values) == 3
    assert set(title.values) < {sites.article(number)["title"] for number in range(9)}


def test_loaded_templates_and_a_clustering_stand_for_a_folder(saved, tmp_path):
    later, result = sites.records(LATER), pagekin.cluster(CRAWL)
    edit(saved, content="p.k4")
    by_folder = pagekin.extract(later, templates=saved)
    pd.testing.assert_frame_equal(pagekin.extract(later, templates=pagekin.load(saved)), by_folder)
    assert pagekin.extract(later, templates=result)["cluster"].tolist() == [0, 1]
    assert pagekin.assign(result, later)["cluster"].tolist() == [0, 1]
    assert pagekin.filter(later, tmp_path / "kept.jsonl", templates=result, only=1).kept == 1
    with pytest.raises(pagekin.UsageError, match="give their folder"):
        pagekin.extract(later, templates=pagekin.load(saved), save=saved)


def test_templates_that_are_newer_than_the_rules_get_their_own(tmp_path, caplog):
    caplog.set_level("INFO", "pagekin")
    pagekin.extract(CRAWL[:9], fields="auto", save=tmp_path)
    pagekin.update(tmp_path, CRAWL)
    unsaved = pagekin.extract(CRAWL, templates=tmp_path)
    assert "Learned 1 rule" in caplog.text and set(unsaved["status"]) == {"ok"}
    assert list(rules_in(tmp_path)["templates"]) == ["0"]
    pagekin.extract(CRAWL, templates=tmp_path, save=tmp_path)
    caplog.clear()
    assert pagekin.extract(CRAWL, templates=tmp_path).equals(unsaved) and not caplog.text


def test_rows_have_their_templates_name(saved):
    pagekin.templates.name(saved, 1, "thread")
    table = pagekin.extract([*sites.records(LATER), "<hr>"], templates=saved)
    assert table["template_name"].fillna("").tolist() == ["", "thread", ""]
    assert pagekin.load(saved).extract(LATER[1]["html"])["template_name"] == "thread"


def test_saving_again_mends_a_rule_that_has_stopped_matching(saved):
    edit(saved, content="h6")
    other = rules_in(saved)["templates"]["1"]
    assert pagekin.update(saved, CRAWL).broken_rules
    assert set(pagekin.extract(CRAWL, templates=saved, save=saved)["method"]) == {"template"}
    rules = rules_in(saved)["templates"]
    assert (rules["0"]["content"], rules["1"]) == (["div.k5 > p", "h6"], other)
    assert not pagekin.update(saved, CRAWL).broken_rules


def test_a_selector_that_fails_only_on_a_page_is_named(saved):
    edit(saved, content="//p[nothing()]")
    with pytest.raises(pagekin.UsageError, match=r"selector '//p\[nothing"):
        pagekin.extract(CRAWL, templates=saved)


@pytest.mark.parametrize("changes", [{"pattern": "a{99999999999}"}, {"selector": "//p[@id='a']/self::*[$v]"}])
def test_a_field_rule_that_cannot_run_is_named(tmp_path, changes):
    pages = [{"html": f"<h1>Page {number}</h1><p id=a>Text {number}</p>"} for number in range(4)]
    pagekin.extract(pages, fields="auto", save=(saved := tmp_path / "saved"))
    edit(saved, auto_fields=[{"name": "a", "selector": "p"} | changes])
    with pytest.raises(pagekin.UsageError, match=r"99999999999|\$v"):
        pagekin.extract(pages, templates=saved)
