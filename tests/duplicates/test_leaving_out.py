import json

import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import main
from tests.duplicates.articles import DUPLICATE_OF, article, crawl, framed


@pytest.mark.parametrize("asked", [{}, {"format": "markdown"}, {"fields": "auto"}])
def test_unique_gives_the_other_rows_unchanged(asked):
    pages = pd.DataFrame(crawl()).set_axis(range(100, 114))
    whole, unique = (pagekin.extract(pages, unique=each, **asked) for each in (False, True))
    expected = whole[~whole["id"].isin(DUPLICATE_OF)]
    assert len(expected) < len(whole)
    assert unique.equals(expected.reset_index(drop=True) if "fields" in asked else expected)


def test_the_commands_count_what_they_leave_out(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(crawl()).to_parquet("crawl.parquet")
    assert main(["extract", "crawl.parquet", "--unique", "-o", "text.csv"]) == 0
    assert "Left out 2 duplicates of 14 pages\n12 pages" in capsys.readouterr().err
    assert main(["filter", "crawl.parquet", "--drop", "error,duplicates", "-o", "kept.jsonl"]) == 0
    assert "Kept 12 of 14 pages; dropped 2: 2 with a copy" in capsys.readouterr().err
    kept = list(map(json.loads, (tmp_path / "kept.jsonl").read_text().splitlines()))
    assert kept == [page for page in crawl() if page["id"] not in DUPLICATE_OF]


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_text_keeps_a_page_when_its_fullest_is_dropped_for_another_reason(is_saved, tmp_path):
    found = pagekin.cluster(crawl())
    valley, templates = int(found.labels[12]), found if is_saved else None
    drop = [valley, "duplicates", "challenge"]
    result = pagekin.filter(crawl(), tmp_path / "a.jsonl", drop=drop, templates=templates)
    assert result.dropped == {"dropped": 7, "duplicate": 1}
    assert result.pages.query("kept")["id"].tolist() == [f"coast-{n}" for n in range(6)]
    result = pagekin.filter(crawl(), tmp_path / "b.jsonl", drop=drop, templates=templates, max_per_template=4)
    assert result.dropped == {"dropped": 7, "duplicate": 1, "over_limit": 2}


def test_a_short_notice_makes_copies_only_of_pages_with_one_title(tmp_path):
    notice = [article(0)[0].partition(". ")[0] + ". Enter the password to read the rest of this report."]
    pages = [framed("coast", number, notice) for number in (20, 21, 22)]
    pages.append(pages[1] | {"id": "again", "url": "https://coast.example/news/21?from=mail"})
    assert pagekin.extract(pages)["text"].tolist() == notice * 4
    assert pagekin.duplicates(pages)["group"].tolist() == [-1, 0, -1, 0]
    assert pagekin.extract(pages, unique=True)["id"].tolist() == ["coast-20", "coast-21", "coast-22"]
    assert pagekin.filter(pages, tmp_path / "kept.jsonl", drop="duplicates").dropped == {"duplicate": 1}
