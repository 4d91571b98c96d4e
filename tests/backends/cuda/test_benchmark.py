import json
import sys

import pytest

from bench import gpu

PART = """
import sys, time
part = sys.argv[1]
print('figure: {"what": "%s: results that differ", "value": %d}' % (part, part == "lcs"), flush=True)
if part == "crawls":
    time.sleep(60)
if part == "parity":
    sys.exit("the driver is gone")
"""


def test_a_part_that_hangs_fails_or_differs_costs_no_other_result(monkeypatch, tmp_path):
    monkeypatch.setattr(gpu, "PART_COMMAND", (sys.executable, "-c", PART))
    monkeypatch.setitem(gpu.PARTS, "crawls", 2)
    with pytest.raises(SystemExit, match="failed: crawls, parity, lcs;"):
        gpu.main(
            ["--output", str(tmp_path / "gpu.json"), "--only", "tasks", "lcs", "parity", "crawls", "commands"]
        )
    figures = json.loads((tmp_path / "gpu.json").read_text())["figures"]
    assert figures[0]["what"] == "versions" and "numba" in figures[0]
    assert [each.get("part") or each["why"] for each in figures[1:]] == [
        *("commands", "crawls", "stopped after 2 s"),
        *("parity", "ended with status 1: the driver is gone"),
        *("lcs", "lcs: results that differ", "tasks"),
    ]


@pytest.mark.parametrize(
    ("part", "comparisons"),
    {"card": 0, "commands": 12, "crawls": 8, "parity": 5, "jaccard": 2, "lcs": 0, "tasks": 4}.items(),
)
def test_each_part_runs_on_the_emulator(emulated, monkeypatch, tmp_path, capsys, part, comparisons):
    from bench import gpu_parts

    if part == "commands":
        monkeypatch.setattr(pytest.importorskip("bench.gpu_rows"), "DATA", tmp_path)
        pytest.importorskip("pagekin.engine.api.cluster", reason="commands need the readers' libraries")
    gpu_parts.main([part, "--emulate"])
    figures = [json.loads(line.removeprefix(gpu.FIGURE)) for line in capsys.readouterr().out.splitlines()]
    assert [each["value"] for each in figures if each["what"].endswith("differ")] == [0] * comparisons
    assert not any(each["unit"] for each in figures)
