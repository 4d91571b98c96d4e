import csv
import json
import random
import unicodedata
import zipfile

import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import main
from tests.duplicates import oracle
from tests.duplicates.articles import DUPLICATE_OF, article, crawl

LATIN = "the a of Sea sea SEA road 42 naïve Straße İstanbul"
OTHERS = "ΟΔΟΣ οδος Мост हिन्दी 𝒳 𐐀 𐐨 海 路 の カ ー 𠮷"
WORDS = f"{LATIN} {OTHERS}".split()
BETWEEN = [" ", " ", " ", ", ", "\n", "—", "", "\xa0", "_", "。", " ❤️ "]


def found(table):
    rows = table[["group", "duplicate_of", "score"]].astype(object).where(table.notna(), None)
    return [(group, kept and int(kept), score) for group, kept, score in rows.itertuples(index=False)]


def of_texts(texts, **options):
    return pagekin.duplicates([{"text": text} for text in texts], text_field="text", **options)


def made_texts(seed, count):
    chance, texts = random.Random(seed), []

    def some(length):
        return [chance.choice(WORDS) + chance.choice(BETWEEN) for _ in range(length)]

    passage = some(60)
    for _ in range(count):
        words = list(chance.choice([some(chance.choice([0, 1, 4, 5, 6, 40])), passage, *texts[-3:]]))
        for _ in range(chance.randrange(3)):
            at = chance.choice([0, len(words), chance.randint(0, len(words))])
            words[at : at + chance.randrange(3)] = chance.choice([some(chance.randrange(12)), words[:9]])
        texts.append(words)
    return list(map("".join, texts))


@pytest.mark.parametrize("threshold", [0, 0.3, 0.6, 0.8, 1])
def test_the_groups_are_those_of_brute_force(threshold, either_search):
    texts = made_texts(threshold, 250)
    expected = oracle.copies(texts, threshold)
    assert found(of_texts(texts, threshold=threshold)) == expected
    assert any(kept is not None for _, kept, _ in expected)


def test_texts_in_many_blocks_and_batches(tmp_path):
    texts = made_texts(7, 300)
    rows = [(f"filler {row} " * 3, None) for row in range(9000)]
    rows[::30] = [(text, number) for number, text in enumerate(texts)]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"id": n, "t": t}) + "\n" for t, n in rows))
    table = pagekin.duplicates(tmp_path / "a.jsonl", text_field="t")
    assert found(table[::30]) == oracle.copies(texts)
    assert (table.drop(table.index[::30])["group"] == -1).all()


def test_many_texts_that_share_a_passage_and_nearly_match():
    chance, passage = random.Random(0), " ".join(f"p{n}" for n in range(44))
    extras = [chance.choice([4, *[7] * 30, 8, 9]) for _ in range(1500)]
    texts = [passage + "".join(f" w{row}x{n}" for n in range(extra)) for row, extra in enumerate(extras)]
    extras[5], texts[5] = 3, passage + " just three more"
    assert (of_texts(texts)["group"] == 0).tolist() == [40 / (43 + extra) >= 0.8 for extra in extras]


def test_short_and_empty_texts():
    table = of_texts(["Hello, world", "hello world!", "world hello", "hello", "", "", "...", "...", None])
    assert table["group"].tolist() == [0, 0, *[-1] * 7]
    assert table["status"].tolist() == ["ok"] * 4 + ["no_text"] * 4 + ["no_body"]


@pytest.mark.parametrize(
    "text", ["Việt Nam là một quốc gia ở Đông Nam Á", "한국어 문장 하나", "がぎぐ げご ぱぴ"]
)
def test_a_copy_may_spell_its_accents_as_separate_characters(text):
    texts = [text, "Some other words", unicodedata.normalize("NFD", text)]
    found = pagekin.duplicates([{"text": each} for each in texts], text_field="text")
    assert found["group"].tolist() == [0, -1, 0] and found["score"].max() == 1


def test_a_text_with_too_many_words_gets_a_status(monkeypatch):
    monkeypatch.setattr("pagekin.engine.duplicates.runs.MOST_RUNS", 10)
    table = of_texts(["a b", "a " * 15, "a " * 15, "a b"])
    assert table["status"].tolist() == ["ok", "too_large", "too_large", "ok"]
    assert table["group"].tolist() == [0, -1, -1, 0]


def test_an_article_is_found_under_another_frame_and_a_frame_makes_no_copies():
    pages = pd.DataFrame(crawl()).set_axis(range(100, 114))
    table = pagekin.duplicates(pages)
    assert list(table) == ["id", "url", "group", "duplicate_of", "score", "status"]
    assert table.index.equals(pages.index)
    assert table.set_index("id")["duplicate_of"].dropna().to_dict() == DUPLICATE_OF
    assert (table["group"] >= 0).sum() == 4


# Text that would mean something else in a field of markup.
ODD = ["HTTP/1.1 301 Moved\r\n\r\nnow", "b'quoted'", "PGh0bWw+PGJvZHk+", "<p>a tag</p>", '= one\n"two"']


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.json", "a.csv", "a.tsv", "a.parquet", "a.jsonl.gz", "a.zip", "a"]
)
def test_text_from_any_table(name, tmp_path):
    texts = [*ODD, *(" ".join(article(n)) for n in range(3))]
    texts += [text.swapcase() for text in texts]
    table = pd.DataFrame({"id": map(str, range(16)), "text": texts, "content_type": "application/pdf"})
    table["status"], path = 301, tmp_path / name
    if "json" in name:
        table.to_json(path, orient="records", lines="jsonl" in name)
    elif "parquet" in name:
        table.to_parquet(path)
    elif "zip" in name:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("texts.csv", table.to_csv(index=False))
            archive.writestr("index.html", "<html><body><p>A page beside the table</p></body></html>")
    else:
        table.to_csv(path, sep="\t" if "tsv" in name else ",", index=False)
    result = pagekin.duplicates(path, text_field="text", keep="status")
    assert found(result) == oracle.copies(texts)
    assert result["group"].min() == 0 and list(result)[-2:] == ["status", "input_status"]


def test_the_command_reads_what_extract_wrote_and_may_run_again(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(crawl()).to_parquet("crawl.parquet")
    assert main(["extract", "crawl.parquet", "-o", "text.csv"]) == 0
    for _ in range(2):
        assert main(["duplicates", "text.csv", "--text-field", "text", "-o", "copies.csv"]) == 0
    assert "14 pages: 2 duplicates in 2 groups" in capsys.readouterr().err
    with open("copies.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["score"]]
    assert {row["id"]: row["duplicate_of"] for row in rows} == DUPLICATE_OF


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            ["a.csv", "--text-field", "body"],
            "has no field 'body'; its fields are id, text. Name one with --text",
        ),
        (["a.html", "--text-field", "text"], "a.html is not a table"),
        (["a.csv", "--text-field", "text", "--html-field", "text"], "nothing is extracted"),
        (["a.csv", "--text-field", "text", "--threshold", "80"], "from 0 to 1"),
        (["a.csv", "--text-field", "text", "--threshold", "auto"], "from 0 to 1"),
    ],
)
def test_mistakes(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("id,text\n1,hello\n")
    (tmp_path / "a.html").write_text("<html><body><p>Hello</p></body></html>")
    assert main(["duplicates", *words]) == 2
    assert message in capsys.readouterr().err
