import re

import pandas as pd
import parsel
import pytest

import pagekin
from pagekin.cli.main import main
from tests.extraction import sites

PRODUCTS = [sites.product(number) for number in range(30)]
CRAWL = sites.records([*PRODUCTS, *map(sites.thread, range(3))])
EXAMPLES = [{"id": page["id"], **page["values"]} for page in PRODUCTS[:3]]
FIELDS = list(PRODUCTS[0]["values"])


@pytest.mark.parametrize("count", [2, 3])
def test_fields_are_right_and_never_a_neighbours(count):
    table = pagekin.extract(CRAWL, examples=EXAMPLES[:count])
    assert list(table) == ["id", "url", "cluster", *FIELDS, "status"]
    assert table[FIELDS][:30].to_dict("records") == [page["values"] for page in PRODUCTS]
    assert table["status"].tolist() == ["ok"] * 30 + ["no_rule"] * 3
    assert not table[FIELDS][30:].to_numpy().any()


def test_a_label_is_preferred_even_if_no_row_was_missing_when_learning(tmp_path):
    whole = [page for page in PRODUCTS if all(page["values"].values())]
    pagekin.extract(sites.records(whole), examples=EXAMPLES, save=tmp_path / "saved")
    table = pagekin.extract(sites.records(PRODUCTS), templates=tmp_path / "saved")
    assert table[FIELDS].to_dict("records") == [page["values"] for page in PRODUCTS]


def test_a_plural_label_is_the_same_label():
    pages = [sites.product(number, "Weights:" if number % 6 == 5 else "Weight") for number in range(30)]
    table = pagekin.extract(sites.records(pages), examples=EXAMPLES)
    assert table["weight"].tolist() == [page["values"]["weight"] for page in pages]


@pytest.mark.parametrize("options", [{"examples": EXAMPLES}, {"fields": "auto"}])
def test_parsel_gives_the_same_values(options):
    pages = [*CRAWL, *sites.records(map(sites.listing, range(8)))]
    with pagekin.Extraction(pages, **options) as extraction:
        table, rules = extraction.table, extraction.rules
    if "field" not in table:
        table = table.melt(["id", "cluster"], FIELDS, "field", "value")
    else:
        table["field"] = (table["list"] + "." + table["field"]).str.lstrip(".")
    ours = table[table["value"] != ""].groupby(["id", "field"])["value"].agg(list)

    def found(node, selector):
        return node.xpath(selector) if selector[0] in "/." else node.css(selector)

    def value(node, rule):
        for selector, pattern in zip(rule.selectors, rule.patterns, strict=True):
            texts = [
                each.root if isinstance(each.root, str) else each.xpath("string()").get()
                for each in found(node, selector)
            ]
            texts = [" ".join(text.split()) for text in texts]
            parts = [part[1] for text in texts if (part := re.search(pattern, text))] if pattern else texts
            if parts and parts[0]:
                return parts[0]
        return None

    assert rules
    for rule in rules:
        for page in (
            page for page, label in zip(pages, extraction.labels, strict=True) if label == rule.cluster
        ):
            root = parsel.Selector(page["html"])
            theirs = [value(node, rule) for node in (found(root, rule.records) if rule.records else [root])]
            squashed = [
                ["".join(each.split()) for each in side if each]
                for side in (theirs, ours.get((page["id"], rule.field), []))
            ]
            assert squashed[0] == squashed[1], rule


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("id,name,weight\nproduct-0,{0},1 kg\nproduct-1,{1},2 kg\n", "utf-8-sig"),
        (
            "My examples\n\nURL;name;weight;\n"
            "shop.example/p/0/;{0} ;1\xa0KG;\nhttp://shop.example/p/1#top;{1};2 kg;",
            "utf-8",
        ),
        (
            "id\turl\tcluster\tname\tweight\tstatus\r\n"
            "product-0\t\t0\t{0}\t1 kg\tok\r\nproduct-3\t\t0\t\t\tok",
            "utf-16",
        ),
    ],
)
def test_examples_as_people_save_them(tmp_path, text, charset):
    pd.DataFrame(CRAWL).to_json(tmp_path / "crawl.jsonl", orient="records", lines=True)
    (tmp_path / "e.csv").write_bytes(text.format(*(each["name"] for each in EXAMPLES)).encode(charset))
    assert (
        main(
            [
                "extract",
                f"{tmp_path}/crawl.jsonl",
                "--examples",
                f"{tmp_path}/e.csv",
                "-o",
                f"{tmp_path}/o.csv",
            ]
        )
        == 0
    )
    table = pd.read_csv(tmp_path / "o.csv", keep_default_na=False)
    for name in ("name", "weight"):
        assert table[name][:30].tolist() == [page["values"][name] for page in PRODUCTS]


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        (
            [{"id": "product-1", "price": "$77.77"}],
            r"'\$77.77' of the field 'price' is not on the page product-1",
        ),
        ([{"id": "nowhere", "price": "$1"}], "nowhere is not in the input"),
        ([{"page": "product-1", "price": "$1"}], "needs a column named id or url"),
        ([{"id": "product-1"}], "no column for a field"),
        ([{"id": "product-1", "price": ""}], "no value for the field 'price'"),
        ([{"id": "product-1", "status": "new"}], "rename it"),
    ],
)
def test_wrong_examples(examples, message):
    with pytest.raises(pagekin.UsageError, match=message):
        pagekin.extract(CRAWL, examples=examples)


def test_fields_from_nothing_are_named_by_labels_and_itemprop():
    table = pagekin.extract(sites.records(PRODUCTS), fields="auto")
    assert list(table) == ["id", "url", "cluster", "field", "value", "list", "record", "status"]
    wide = table[table["record"].isna()].pivot(index="id", columns="field", values="value").fillna("")
    for name in ("name", "weight", "colour", "maker", "code"):
        assert [wide[name][page["id"]] for page in PRODUCTS] == [page["values"][name] for page in PRODUCTS]
    assert not table["value"].str.contains("section|copied").any()


def test_a_page_with_no_values_has_a_row_that_says_why():
    pages = ["<h1>Alone</h1>", *sites.records(PRODUCTS), "", "<hr>", "<hr>"]
    table = pagekin.extract(pages, fields="auto")
    assert table["id"].nunique() == len(pages)
    assert table[table["field"] == ""]["status"].tolist() == ["no_rule", "empty", "no_rule", "no_rule"]
    assert set(table[table["field"] != ""]["status"]) == {"ok"}


def test_fields_past_the_limit_are_warned_of(monkeypatch, caplog):
    monkeypatch.setattr("pagekin.engine.extraction.fields.automatic.learning.MOST_FIELDS", 2)
    assert pagekin.extract(sites.records(PRODUCTS), fields="auto")["field"].nunique() <= 2
    assert "only its 2 fullest fields" in caplog.text


def test_json_ld_names_a_field():
    script = '<script type="application/ld+json">{{"author": {{"name": "{0}"}}}}</script>'
    script += '<div><i class="z">{0}</i></div>'
    table = pagekin.extract([script.format(word) for word in sites.LATIN[:5]], fields="auto")
    assert table[["field", "value"]].to_numpy().tolist() == [["author", word] for word in sites.LATIN[:5]]


def test_records_are_numbered():
    pages = [sites.listing(number) for number in range(8)]
    table = pagekin.extract(sites.records(pages), fields="auto").dropna(subset="record")
    for page in pages:
        wide = table[table["id"] == page["id"]].pivot(index="record", columns="field", values="value")
        assert wide.index.tolist() == list(range(1, len(page["items"]) + 1))
        assert list(zip(wide["caption"], wide["cost"], strict=True)) == page["items"]
        assert wide["link"].str.startswith("/p/").all()


@pytest.mark.parametrize(("shown", "typed"), [("\xe9", "e\u0301"), ("e\u0301", "\xe9")])
def test_an_accent_may_be_composed_on_one_side_only(shown, typed):
    pages = [{"id": n, "html": sites.framed("Shop", f"<h1>Caf{shown} {n}</h1>")} for n in "123"]
    table = pagekin.extract(pages, examples=[{"id": "1", "shop": f"Caf{typed} 1"}])
    assert table["shop"].tolist() == [f"Caf{shown} {n}" for n in "123"]
