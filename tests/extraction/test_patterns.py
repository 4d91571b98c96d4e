import json

import pytest

import pagekin


def test_a_pattern_that_backtracks_is_stopped_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr("pagekin.engine.extraction.fields.cutting.PATTERN_SECONDS", 0.02)
    pages = [{"id": n, "html": f"<h1>Page {n}</h1><p>{'word' * 30}!: x</p>"} for n in "123"]
    pagekin.extract(pages, examples=[{"id": "1", "name": "Page 1"}], save=tmp_path / "saved")
    path = tmp_path / "saved" / "extractors.json"
    rules = json.loads(path.read_text())
    rules["templates"]["0"]["fields"] = [
        {"name": "maker", "selector": "p", "pattern": r"^((\w|\w\w)+\s?)+: "}
    ]
    path.write_text(json.dumps(rules))
    with pytest.raises(pagekin.UsageError, match=r"of the field 'maker' took over 0\.02 s"):
        pagekin.extract(pages, templates=tmp_path / "saved")
