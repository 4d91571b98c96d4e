"""The user name and password in a page's URL stay in that page's own row."""

import csv
import json

import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.measures import distinct
from tests.templates.crawls import example_pages

SECRET = "me:SECRET@"


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    urls = (page["url"].replace("://", f"://{SECRET}") for page in example_pages())
    pages = [page | {"id": url, "url": url} for page, url in zip(example_pages(), urls, strict=True)]
    (tmp_path / "crawl.jsonl").write_text("".join(json.dumps(page) + "\n" for page in pages))
    return pages


@pytest.mark.parametrize(
    "commands",
    [
        "cluster crawl.jsonl -o rows.csv --templates t.csv --report r.html --save s; templates list s;"
        "update s crawl.jsonl -o rows.csv --replace --report u.html",
        "neighbors crawl.jsonl -o rows.csv --top 1",
        "matrix crawl.jsonl -o rows.csv",
        "hubs detect crawl.jsonl -o rows.csv --seeds seeds.txt",
    ],
)
def test_no_other_output_has_them(tmp_path, crawl, capsys, commands):
    for command in commands.split(";"):
        assert main(command.split()) == 0
    with open("rows.csv", newline="") as file:
        header, *rows = csv.reader(file)
    assert all(SECRET in row[0] for row in rows)
    others = [repr([*header, *(row[2:] for row in rows)]), *capsys.readouterr()]
    files = (path for path in tmp_path.rglob("*.*") if path.name not in ("rows.csv", "crawl.jsonl"))
    assert not [
        text[:200] for text in others + [path.read_text("latin-1") for path in files] if "SECRET" in text
    ]


def test_nor_does_a_notebook_or_a_summary(crawl):
    result = pagekin.cluster(crawl)
    assert "SECRET" not in result._repr_html_() + repr(result.summary())


def test_nor_does_a_message(caplog):
    with pytest.raises(pagekin.UsageError, match=r"^https://a\.test/ is a web address"):
        pagekin.cluster(f"https://{SECRET}a.test/")
    with pytest.raises(pagekin.PagekinError, match=r"\(gopher://a\.test/: not a web address"):
        pagekin.fetch([f"gopher://{SECRET}a.test/"], "never.warc")
    assert "gopher://a.test/" in caplog.text and "SECRET" not in caplog.text


@pytest.mark.parametrize("is_from_2_0_0", [False, True])
def test_groups_lose_them_and_stay_apart(tmp_path, monkeypatch, is_from_2_0_0):
    def of(login):
        return [page | {"portal": f"https://{login}a.test/to@x"} for page in example_pages()]

    with monkeypatch.context() as patch:
        if is_from_2_0_0:
            patch.setattr(distinct, "group_name", str)
        result = pagekin.cluster(pages := of(SECRET) + of("you:SECRET@") + of(""), group_by="portal")
        result.save(saved := tmp_path / "saved")
    assert ("SECRET" in (saved / "templates.json").read_text()) == is_from_2_0_0
    assert pagekin.assign(saved, pages).cluster.tolist() == result.labels.tolist()
    assert set(pagekin.assign(saved, of("other:SECRET@")).cluster) == {-1}
    # So nothing that is saved depends on the password, and nothing can confirm a guess at it.
    assert pagekin.assign(saved, of("me:changed@")).cluster.tolist() == result.labels[:100].tolist()
    assert result.templates.group.nunique() == 3
    pagekin.templates.name(saved, 0, "first")
    result.report(report := tmp_path / "report.html")
    texts = (saved / "templates.json").read_text(), report.read_text(), result.templates.to_csv()
    assert not any("SECRET" in text for text in texts)
