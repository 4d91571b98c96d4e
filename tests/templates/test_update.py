import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.templates.saved.folder import open_templates
from tests.templates.crawls import CRAWL, EXAMPLES, write_crawl
from tests.templates.weeks import FIRST, PAGES, SECOND, clusters, edited, files_in, of, save, without

PRODUCT = "shop-product"
METHODS = pytest.mark.parametrize("options", [{}, {"group_by": "host"}, {"threshold": 0.7}], ids=str)


def news(folder, pages, **options):
    """The rows that are not `same`. The pages get what `assign` gives them afterwards."""
    result = pagekin.update(folder, pages, backend="cpu", **options)
    assert result.pages.equals(pagekin.assign(folder, pages, backend="cpu"))
    return {row.cluster: row for row in result.rows if row.change != "same"}


def repriced(pages):
    return edited(pages, PRODUCT, '"price"', '"cost"')


def redesigned(pages):
    return edited(pages, PRODUCT, 'class="', 'class="new-')


@pytest.mark.parametrize("options", [{}, {"algorithm": "snn"}, *({"measure": m} for m in MEASURES)], ids=str)
def test_the_same_crawl_is_the_same(tmp_path, options):
    save(tmp_path, pages := FIRST[::2], **options)
    before = clusters(tmp_path, pages)
    assert not news(tmp_path, pages)
    assert clusters(tmp_path, pages) == before


@METHODS
def test_an_unchanged_site_is_the_same_week_after_week(tmp_path, options):
    save(tmp_path, FIRST, **options)
    for week in (SECOND, FIRST, PAGES, SECOND):
        assert not news(tmp_path, week)
    table = pagekin.templates.list(tmp_path)
    assert (table["size"].sum(), table.latest.sum()) == (len(PAGES), len(SECOND))


@pytest.mark.parametrize("with_urls", [True, False])
def test_pages_that_come_again_are_not_counted_again(tmp_path, with_urls):
    first, second = ([p if with_urls else p | {"url": None} for p in week] for week in (FIRST, SECOND))
    save(tmp_path, first)
    pagekin.update(tmp_path, second)
    once = open_templates(tmp_path).templates
    for week in (first, second, second):
        pagekin.update(tmp_path, week)
    assert open_templates(tmp_path).templates == once


@METHODS
def test_a_renamed_class_is_reported_once(tmp_path, options):
    ids = save(tmp_path, FIRST, **options)
    (row,) = news(tmp_path, repriced(SECOND)).values()
    assert row[:6] == (ids[PRODUCT], None, "changed", None, 13, 13)
    assert (row.lost, row.gained) == ([".price", "div.buy-box > p.price"], [".cost", "div.buy-box > p.cost"])
    assert not news(tmp_path, repriced(FIRST))


def test_a_second_class_counts_and_a_builds_hash_does_not(tmp_path):
    def week(pages, classes):
        return edited(pages, PRODUCT, '"price"', f'"amount {classes}"')

    save(tmp_path, week(FIRST, "price css-1x2y3z"))
    assert not news(tmp_path, week(SECOND, "price css-9q8r7s"))
    assert [row.lost for row in news(tmp_path, week(SECOND, "css-9q8r7s")).values()] == [[".price"]]


def test_a_renamed_container_is_a_change_too(tmp_path):
    ids = save(tmp_path, FIRST)
    week = edited(SECOND, PRODUCT, '"(product|buy-box)"', r'"\1-new"')
    assert [(row.cluster, row.change) for row in news(tmp_path, week).values()] == [(ids[PRODUCT], "changed")]
    assert set(clusters(tmp_path, of(PRODUCT, week) + of(PRODUCT))) == {ids[PRODUCT]}


@pytest.mark.parametrize("first", [FIRST, PAGES * 2])
def test_a_part_that_fades_is_reported_when_it_has_gone(tmp_path, first):
    save(tmp_path, first)
    assert not news(tmp_path, FIRST + repriced(SECOND))
    assert [row.lost[0] for row in news(tmp_path, repriced(PAGES)).values()] == [".price"]


def test_one_page_proves_no_change_and_hides_none(tmp_path):
    ids = save(tmp_path, FIRST)
    for _ in range(3):
        assert ids[PRODUCT] not in news(tmp_path, repriced(of(PRODUCT, SECOND)[:1]))
    assert news(tmp_path, repriced(SECOND))[ids[PRODUCT]].change == "changed"


@METHODS
def test_a_redesign_is_new_and_names_its_predecessor(tmp_path, options):
    old = save(tmp_path, FIRST, **options)[PRODUCT]
    rows = news(tmp_path, redesigned(SECOND))
    assert {cluster: row[2:6] for cluster, row in rows.items()} == {
        old: ("gone", None, 13, 0),
        7: ("new", old, 0, 13),
    }
    assert ".price" in rows[7].lost
    assert set(clusters(tmp_path, of(PRODUCT))) == {old}


@pytest.mark.parametrize("url", [("shop.example", "other.example"), ("/product/", "/offer/")])
def test_a_redesign_at_other_urls_has_no_predecessor(tmp_path, url):
    save(tmp_path, FIRST)
    week = [page | {"url": page["url"].replace(*url)} for page in redesigned(of(PRODUCT, SECOND))]
    assert news(tmp_path, week)[7][2:4] == ("new", None)


@pytest.mark.parametrize("with_urls", [True, False])
def test_a_new_type_in_a_heavy_frame_is_not_absorbed(tmp_path, with_urls):
    frame = "".join(
        f'<div class="box-{a}{b}"><b class="in-{a}{b}">x</b></div>' for a in "abcdef" for b in "ghijklmn"
    )

    def framed(pages):
        pages = [page for page in pages if "shop" in page["label"]]
        return [
            p
            | {
                "html": p["html"].replace("</main>", "</main>" + frame),
                "url": p["url"] if with_urls else None,
            }
            for p in pages
        ]

    save(tmp_path, framed(of(PRODUCT, FIRST)))
    week = framed(SECOND + of("shop-category", FIRST))
    assert set(clusters(tmp_path, week)) == {0}
    assert [row[:6] for row in news(tmp_path, week).values()] == [(1, None, "new", None, 0, 9)]
    assert clusters(tmp_path, week) == [int(page["label"] != PRODUCT) for page in week]


def test_a_lone_page_becomes_a_template_when_more_come(tmp_path):
    save(tmp_path, without("forum-board", FIRST) + of("forum-board")[:1])
    assert [(row.cluster, row.change) for row in news(tmp_path, SECOND).values()] == [(6, "new")]
    assert not news(tmp_path, PAGES)


def test_a_gone_template_stays_and_is_news_once(tmp_path):
    ids, week = save(tmp_path, FIRST), without(PRODUCT, SECOND)
    first, second = (pagekin.update(tmp_path, week) for _ in range(2))
    assert first.counts == second.counts == {"same": 6, "new": 0, "gone": 1, "changed": 0}
    assert (first.changed, second.changed) == (True, False)
    assert not news(tmp_path, SECOND)
    assert set(clusters(tmp_path, of(PRODUCT))) == {ids[PRODUCT]}


def test_a_retired_id_is_not_used_again(tmp_path):
    save(tmp_path, without(PRODUCT, FIRST))
    pagekin.templates.merge(tmp_path, 0, 5)
    assert list(news(tmp_path, SECOND)) == [6]
    assert list(pagekin.load(tmp_path).names) == [0, 1, 2, 3, 4, 6]


def test_a_folder_with_no_templates_and_a_stored_corpus(tmp_path):
    save(tmp_path / "saved", FIRST[:1])
    pagekin.encode(CRAWL, tmp_path / "corpus")
    assert list(news(tmp_path / "saved", tmp_path / "corpus", min_samples=9)) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("measure", ["layout", "blend", "tree", "vector", "ncd"])
def test_version_1_is_named_and_updated(tmp_path, measure):
    folder = shutil.copytree(Path(__file__).parent / "version_1" / measure, tmp_path / "saved")
    before = pagekin.assign(folder, EXAMPLES / "pages", backend="cpu")
    pagekin.templates.name(folder, 0, "product")
    after = pagekin.assign(folder, EXAMPLES / "pages", backend="cpu")
    assert after.drop(columns="name").equals(before.drop(columns="name"))
    week = of(PRODUCT)[:8]
    assert "changed" not in {row.change for row in news(folder, week).values()}
    assert pagekin.assign(folder, EXAMPLES / "pages", backend="cpu").name.tolist()[1:] == ["product"] * 2
    assert news(folder, repriced(week))[0].lost[0] == ".price"


def test_version_1_shows_a_renamed_part_in_its_first_update(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "version_1" / "layout", tmp_path / "saved")
    assert "div.buy-box > p.price" in news(folder, repriced(PAGES))[0].lost


def test_the_command(tmp_path, capsys):
    ids = save(saved := tmp_path / "saved", FIRST)
    week, before = write_crawl(tmp_path / "week.jsonl", repriced(SECOND)), files_in(saved)
    command = [
        "update",
        str(saved),
        str(week),
        "-o",
        str(tmp_path / "p.csv"),
        "--changes",
        str(tmp_path / "c.csv"),
    ]
    assert main([*command, "--dry-run"]) == 0
    assert files_in(saved) == before
    assert main([*command, "--fail-on-change"]) == 3
    assert "6 same, 0 new, 0 gone, 1 changed" in capsys.readouterr().err
    changes = pd.read_csv(tmp_path / "c.csv", index_col="cluster")
    assert json.loads(changes.lost[ids[PRODUCT]])[0] == ".price"
    assert changes.previous.isna().all()
    assert list(pd.read_csv(tmp_path / "p.csv")) == list(pagekin.assign(saved, week))
    assert main([*command, "--fail-on-change"]) == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_change_that_cannot_be_reported_is_not_saved(tmp_path):
    save(saved := tmp_path / "saved", FIRST)
    week, before = write_crawl(tmp_path / "week.jsonl", repriced(SECOND)), files_in(saved)
    assert main(["update", str(saved), str(week), "--changes", "/dev/full"]) == 1
    assert files_in(saved) == before


def test_tables_carry_the_inputs_index(tmp_path):
    save(tmp_path, FIRST)
    frame = pd.DataFrame(SECOND)[::-2]
    assert pagekin.update(tmp_path, frame).pages.index.equals(frame.index)
    assert pagekin.templates.teach(tmp_path, frame, label_field="label").index.equals(frame.index)
