from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pagekin

CRAWL = pd.read_json(Path(__file__).parents[2] / "examples" / "crawl.jsonl", lines=True)
FILTERED = CRAWL.iloc[::-3]
TABLES = {
    "filtered": FILTERED,
    "repeated labels": FILTERED.set_axis([7] * len(FILTERED)),
    "by id": FILTERED.set_index("id", drop=False),
    "two levels": FILTERED.set_index(["label", "url"], drop=False),
    "with images": FILTERED.assign(content_type=np.resize(["text/html", "image/png"], len(FILTERED))),
}


@pytest.mark.parametrize("name", TABLES)
def test_each_result_lands_on_the_row_of_its_page(name, tmp_path):
    table = TABLES[name]
    result = pagekin.cluster(table)
    result.save(tmp_path / "saved")
    is_page = table.get("content_type", pd.Series("", table.index)) != "image/png"
    for found in (result.pages, pagekin.assign(tmp_path / "saved", table), pagekin.hubs.detect(table)):
        joined = table.assign(found=found["id"])
        assert joined["found"].notna().tolist() == is_page.tolist()
        assert joined["found"].dropna().tolist() == table["id"][is_page].tolist()
        assert len(found.merge(CRAWL, on=["id", "url"])) == is_page.sum()
    assert result.sample(1).index.isin(table.index).all()


def test_a_column_keeps_its_index_and_a_row_does_not():
    assert pagekin.cluster(FILTERED["html"]).pages.index.equals(FILTERED.index)
    assert pagekin.cluster([FILTERED]).pages.index.equals(FILTERED.index)
    assert pagekin.cluster(FILTERED.iloc[0]).pages.index.tolist() == [0]


def test_classified_urls_land_on_their_rows():
    model = pagekin.urls.train(CRAWL[["url", "label"]], method="ngram")
    gaps = FILTERED[["url"]].where(FILTERED["url"].str.len() % 2 == 0, axis=0)
    for given in (FILTERED, FILTERED["url"], gaps):
        found = pagekin.urls.classify(model, given)
        assert found.index.equals(FILTERED.index)
        assert found["url"].tolist() == pd.DataFrame(given)["url"].fillna("").tolist()


def test_the_estimator_takes_what_a_pipeline_hands_on():
    expected = pagekin.cluster(FILTERED).labels.tolist()
    column = FILTERED[["html"]].to_numpy()
    for X in (column, column.astype(str), column.tolist(), pd.DataFrame(column)):
        assert pagekin.TemplateClusterer(jobs=-1).fit_predict(X).tolist() == expected
    with pytest.raises(pagekin.UsageError, match=r"\(n, 1\)"):
        pagekin.TemplateClusterer().fit(FILTERED.to_numpy())


def test_the_estimator_has_a_label_for_a_row_that_is_no_page():
    labels = pagekin.TemplateClusterer().fit_predict(TABLES["with images"])
    assert labels[::2].tolist() == pagekin.cluster(FILTERED.iloc[::2]).labels.tolist()
    assert labels[1::2].tolist() == [-1] * (len(FILTERED) // 2)


def test_half_of_an_emoji_is_spelled_out_in_every_table(tmp_path):
    pytest.importorskip("pandas", "3", reason="earlier releases hold any text as it is")
    half = "cut \ud83d"
    pages = [{"id": f"{half}{n}", "note": half, "html": f"<h1>{n}</h1><p>Text {n}</p>"} for n in range(3)]
    result, ids = pagekin.cluster(pages, keep="note", group_by="note"), [rf"cut \ud83d{n}" for n in range(3)]
    result.save(saved := tmp_path / "saved")
    assert result.pages["note"].tolist() == [r"cut \ud83d"] * 3
    for table in (pagekin.assign(saved, pages), pagekin.extract(pages), pagekin.neighbors(pages, top=1)):
        assert table["id"].tolist() == ids
    assert pagekin.matrix(pages).columns.tolist() == ids
    assert len(result.templates) == len(pagekin.templates.list(saved)) == 1
