import json

import numpy as np
import pytest

from pagekin.cli.main import main
from pagekin.engine.api import bench
from pagekin.engine.benchmark.tasks import Task

TASKS = ["reading", "encoding", "all-pairs Jaccard", "all-pairs LCS", "top 10", "clustering"]
BRIEFLY = ["--seconds", "0.01", "--jobs", "3"]


@pytest.mark.parametrize("inputs", [["--pages", "30"], ["examples/crawl.jsonl"]])
def test_every_task_is_measured_at_each_number_of_threads(tmp_path, capsys, inputs):
    assert main(["bench", *inputs, *BRIEFLY, "-o", str(tmp_path / "bench.json")]) == 0
    record = json.loads((tmp_path / "bench.json").read_text())
    figures = [figure for figure in record["figures"] if figure["backend"] == "cpu"]
    assert [(each["task"], each["threads"]) for each in figures] == [
        (task, n) for task in TASKS for n in (1, 2, 3)
    ]
    assert all(each["equal"] and each["rate"] > 0 for each in figures)
    assert record["input"]["pages"] == (30 if record["input"]["generated"] else 100)
    out = capsys.readouterr().out
    assert record["hardware"]["cpu"] in out and out.count("cells/s") >= 3


def test_a_result_that_differs_fails_the_run(monkeypatch, capsys):
    def tasks(corpus, options):
        return [Task("unsteady", "pages", lambda amount: (1, np.array([options.threads // 3])), 1, 1)]

    monkeypatch.setattr(bench, "scoring_tasks", tasks)
    assert main(["bench", "examples/pages", *BRIEFLY]) == 1
    said = capsys.readouterr()
    assert said.out.count(" NO\n") >= 1 and "results differ" in said.err


@pytest.mark.parametrize(
    ("words", "reason"),
    [(["-"], "needs crawl files"), (["--seconds", "0"], "above 0"), (["--pages", "1"], "at least 2")],
)
def test_mistakes_are_refused(capsys, words, reason):
    assert main(["bench", *words]) == 2
    assert reason in capsys.readouterr().err
