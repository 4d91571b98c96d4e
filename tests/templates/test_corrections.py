import io
from itertools import permutations

import pandas as pd
import pytest

import pagekin
from pagekin import UsageError, templates
from pagekin.cli.main import main
from tests.templates.crawls import write_crawl
from tests.templates.weeks import FIRST, PAGES, SECOND, clusters, files_in, of, save, without

LABELS = sorted({page["label"] for page in PAGES})
EXAMPLES = [page for label in LABELS for page in of(label)[:3]]
METHODS = pytest.mark.parametrize("options", [{}, {"group_by": "host"}, {"measure": "blend"}], ids=str)


def names(folder, pages):
    return pagekin.assign(folder, pages, backend="cpu").name.fillna("").tolist()


def labels(pages):
    return [page["label"] for page in pages]


def test_naming(tmp_path):
    ids = save(tmp_path, FIRST)
    templates.name(tmp_path, ids["shop-product"], " товар, новый ")
    assert set(names(tmp_path, of("shop-product"))) == {"товар, новый"}
    templates.name(tmp_path, "товар, новый", "3")
    with pytest.raises(UsageError, match="one template's id and another's name"):
        templates.name(tmp_path, "3", "x")
    templates.name(tmp_path, f"#{ids['shop-product']}", None)
    assert templates.list(tmp_path).name.isna().all()


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda folder: templates.name(folder, 99, "a"), "no template 99"),
        (lambda folder: templates.name(folder, -1, "a"), "no template -1"),
        (lambda folder: templates.name(folder, 0, "a\x1b[2J"), "one line"),
        (lambda folder: templates.name(folder, 0, 5), "text"),
        (lambda folder: templates.merge(folder, 0, 0), "two different"),
        (lambda folder: templates.merge(folder, 0, 1), "different groups"),
        (lambda folder: templates.split(folder, 0, into=1), "at least 2"),
        (lambda folder: templates.split(folder, 0, into=40), "give a crawl"),
        (lambda folder: templates.split(folder, 0, of("shop-product")[:1] * 5), "different pages"),
        (lambda folder: templates.teach(folder, FIRST, label_field="kind"), "no record has a field"),
        (
            lambda folder: templates.teach(folder, [FIRST[0] | {"label": ""}], label_field="label"),
            "no usable",
        ),
        (lambda folder: templates.teach(folder, FIRST, label_field="label", measure="tree"), "saved with"),
    ],
)
def test_wrong_calls_change_nothing(tmp_path, call, reason):
    save(tmp_path, FIRST, group_by="host")
    before = files_in(tmp_path)
    with pytest.raises(UsageError, match=reason):
        call(tmp_path)
    assert files_in(tmp_path) == before


@METHODS
@pytest.mark.parametrize("inputs", [None, PAGES], ids=["exemplars", "pages"])
def test_merging_and_splitting_again(tmp_path, options, inputs):
    ids, pages = save(tmp_path, FIRST, **options), of("shop-product", FIRST) + of("shop-category", FIRST)
    others = without("shop-product", without("shop-category", FIRST))
    kept, before, unused = ids["shop-category"], clusters(tmp_path, others), len(pagekin.load(tmp_path))
    templates.name(tmp_path, ids["shop-product"], "shop")
    assert templates.merge(tmp_path, [kept, "shop"]) == kept
    assert (set(clusters(tmp_path, pages)), set(names(tmp_path, pages))) == ({kept}, {"shop"})
    assert pagekin.update(tmp_path, FIRST).counts["same"] == unused - 1
    assert templates.split(tmp_path, "shop", inputs) == [kept, unused]
    assert {frozenset(clusters(tmp_path, of(label, pages))) for label in set(labels(pages))} == {
        frozenset([kept]),
        frozenset([unused]),
    }
    assert clusters(tmp_path, others) == before
    assert pagekin.update(tmp_path, FIRST).counts["same"] == unused


@pytest.mark.parametrize("merged", list(permutations(["shop-product", "shop-category", "forum-thread"])))
def test_undoing_merges_gives_each_page_its_name_again(tmp_path, merged):
    ids = save(tmp_path, FIRST)
    for label in LABELS:
        templates.name(tmp_path, ids[label], label)
    before = templates.list(tmp_path).set_index("name").representative.to_dict()
    templates.merge(tmp_path, *merged[1:])
    kept = templates.merge(tmp_path, *merged[:2])
    pagekin.update(tmp_path, SECOND)
    assert len(templates.split(tmp_path, kept)) == 3
    assert names(tmp_path, FIRST) == labels(FIRST)
    assert set(clusters(tmp_path, of(merged[0], FIRST))) == {kept}
    assert templates.list(tmp_path).set_index("name").representative.to_dict() == before


def test_a_name_from_after_a_merge_stays_with_the_first(tmp_path):
    ids = save(tmp_path, FIRST)
    templates.name(tmp_path, templates.merge(tmp_path, ids["shop-category"], ids["shop-product"]), "shop")
    templates.split(tmp_path, "shop")
    assert names(tmp_path, [of("shop-category")[0], of("shop-product")[0]]) == ["shop", ""]


def test_an_update_gives_split_templates_a_representative(tmp_path):
    ids = save(tmp_path, FIRST)
    templates.split(tmp_path, templates.merge(tmp_path, ids["shop-product"], ids["forum-thread"]), into=2)
    pagekin.update(tmp_path, FIRST)
    assert set(templates.list(tmp_path).representative) <= set(pagekin.assign(tmp_path, FIRST).id)


@pytest.mark.parametrize("inputs", [None, PAGES], ids=["exemplars", "pages"])
def test_splitting_what_a_low_threshold_joined(tmp_path, inputs):
    ids = save(tmp_path, PAGES, threshold=0.08)
    assert ids["forum-thread"] == ids["forum-board"] == ids["forum-profile"]
    forum = [page for page in PAGES if "forum" in page["label"]]
    save(tmp_path, forum, threshold=0.08)
    assert templates.split(tmp_path, 0, forum if inputs else None, into=3 if inputs else 2)[:2] == [0, 1]
    found = set(zip(labels(forum), clusters(tmp_path, forum), strict=True))
    assert len(found) == 3
    assert len({cluster for _, cluster in found}) == (3 if inputs else 2)


@pytest.mark.parametrize("options", [{}, {"group_by": "host"}, {"threshold": 0.6}], ids=str)
def test_teaching_a_new_folder(tmp_path, options):
    table = templates.teach(tmp_path / "new", EXAMPLES, label_field="label", **options)
    assert table.name.tolist() == labels(EXAMPLES)
    assert names(tmp_path / "new", PAGES) == labels(PAGES)
    assert pagekin.load(tmp_path / "new").match("<div class=other><p>", "https://shop.example/").cluster == -1
    assert not pagekin.update(tmp_path / "new", PAGES).changed


def test_teaching_a_page_at_a_time(tmp_path):
    for page in EXAMPLES:
        templates.teach(tmp_path, page, label_field="label")
    assert names(tmp_path, PAGES) == labels(PAGES)
    assert templates.list(tmp_path)["size"].tolist() == [3] * len(LABELS)


def test_teaching_names_the_templates_that_there_are(tmp_path):
    ids = save(tmp_path, without("forum-board", FIRST))
    templates.teach(tmp_path, EXAMPLES, label_field="label")
    assert dict(pagekin.load(tmp_path).names) == {cluster: label for label, cluster in ids.items()} | {
        6: "forum-board"
    }
    assert names(tmp_path, SECOND) == labels(SECOND)


@pytest.mark.parametrize("options", [{}, {"measure": "layout"}], ids=str)
def test_teaching_parts_a_template_that_mixes_types(tmp_path, options):
    ids = save(tmp_path, FIRST, **options)
    templates.merge(tmp_path, ids["forum-board"], ids["forum-thread"])
    templates.teach(tmp_path, EXAMPLES, label_field="label")
    assert names(tmp_path, PAGES) == labels(PAGES)


def test_labels_that_the_markup_does_not_show_are_reported(tmp_path, caplog):
    pages = [FIRST[0] | {"label": label} for label in (1.0, 2.0, None)]
    assert set(templates.teach(tmp_path, pages, label_field="label").name) == {"1"}
    assert "is '2' and gets '1'" in caplog.text


def test_the_commands(tmp_path, capsys):
    saved, crawl = str(tmp_path / "saved"), str(write_crawl(tmp_path / "a.jsonl", EXAMPLES))
    for words in (
        ["teach", saved, crawl, "--label-field", "label"],
        ["name", saved, "shop-product", "=product"],
        ["merge", saved, "blog-archive", "blog-article"],
        ["split", saved, "blog-archive"],
    ):
        assert main(["templates", *words]) == 0
    capsys.readouterr()
    assert main(["templates", "list", saved]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="cluster")
    assert table.index.tolist() == [0, 2, 3, 4, 5, 6, 7]
    assert table.loc[6, ["name", "sites", "url_patterns"]].tolist() == [
        "'=product",
        '["shop.example"]',
        '["/product/{n}/{slug}"]',
    ]
