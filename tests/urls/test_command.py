import json

import pandas as pd
import pytest

from pagekin.cli.main import main
from pagekin.engine.urls import labelling
from tests.urls.made_urls import labelled


@pytest.fixture(autouse=True)
def trained(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame([*labelled(), ("oops", "article")], columns=["URL", "Class"]).to_excel(
        "known.xlsx", index=False
    )
    assert main(["urls", "train", "known.xlsx", "-o", "model"]) == 0
    assert "left out 1 with no URL, the first on line 92" in capsys.readouterr().err


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.jsonl"])
def test_classify_gives_a_row_for_each_row(tmp_path, monkeypatch, output):
    monkeypatch.setattr(labelling, "CHUNK_ROWS", 2)
    (tmp_path / "new.csv").write_text("Link;Label\nn/a;1\n;2\n A.ORG/~ann/ ;3\na.org/shop/item.php?id=4;4\n")
    assert main(["urls", "classify", "model", "new.csv", "--keep", "label", "-o", output]) == 0
    readers = {"csv": pd.read_csv, "parquet": pd.read_parquet, "jsonl": lambda p: pd.read_json(p, lines=True)}
    result = readers[output[4:]](output)
    assert list(result) == ["url", "label", "score", "status", "input_label"]
    assert result["status"].tolist() == ["not a URL", "not a URL", "ok", "ok"]
    assert result["label"][2:].tolist() == ["profile", "product"]
    assert result["score"].isna().tolist() == [True, True, False, False]


def test_an_empty_list_gives_a_header(tmp_path, capsys):
    (tmp_path / "none.txt").touch()
    assert main(["urls", "classify", "model", "none.txt"]) == 0
    assert capsys.readouterr().out.strip() == "url,label,score,status"


def test_evaluate_prints_tables_or_json(capsys):
    assert main(["urls", "evaluate", "known.xlsx", "--folds", "3"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["article", "1.000", "1.000", "1.000", "30"] in lines
    assert ["product", "0", "30", "0"] in lines
    assert main(["urls", "evaluate", "known.xlsx", "--model", "model", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["macro_f1"], result["left_out"], result["confusion"]["profile"]["profile"]) == (1, 1, 30)


def test_an_input_is_never_overwritten(capsys):
    assert main(["urls", "train", "known.xlsx", "-o", "known.xlsx"]) == 2
    assert "also an input" in capsys.readouterr().err
