import json
from types import SimpleNamespace

import numpy as np
import pytest

from pagekin.cli.main import main
from pagekin.engine.api import bench
from pagekin.engine.benchmark import tasks
from pagekin.engine.benchmark.tasks import Task

TASKS = ["reading", "encoding", "all-pairs Jaccard", "all-pairs LCS", "top 10", "clustering", "dense top 10"]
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
    def unsteady(corpus, options):
        return [Task("unsteady", "pages", lambda amount: (1, np.array([options.threads // 3])), 1, 1)]

    monkeypatch.setattr(bench, "scoring_tasks", unsteady)
    assert main(["bench", "examples/pages", *BRIEFLY]) == 1
    said = capsys.readouterr()
    assert said.out.count(" NO\n") >= 1 and "results differ" in said.err


def test_compiling_a_kernel_for_large_amounts_is_not_timed(monkeypatch):
    clock, compiled = [0.0], set()
    monkeypatch.setattr(tasks, "time", SimpleNamespace(perf_counter=lambda: clock[0]))

    def on(threads):
        def run(amount):
            clock[0] += 5 * ((kernel := amount > 300) not in compiled) + 0.01 + amount**2 / 1e8 / threads
            compiled.add(kernel)
            return amount**2, np.zeros(amount)

        return Task("pairs", "pairs", run, 256, 10**6)

    one, two = tasks.time_tasks([on(1), on(2)], 3)
    assert one.amount == two.amount == 4096 and 1.8 < two.rate / one.rate < 2


@pytest.mark.parametrize(
    ("words", "reason"),
    [(["-"], "needs crawl files"), (["--seconds", "0"], "above 0"), (["--pages", "1"], "at least 2")],
)
def test_mistakes_are_refused(capsys, words, reason):
    assert main(["bench", *words]) == 2
    assert reason in capsys.readouterr().err
