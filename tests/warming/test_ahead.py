import json
import os
import subprocess
import sys

import pytest

import pagekin
from pagekin import _kernel_cache as kernel_cache
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.progress import timed_stages
from pagekin.engine.warming import ahead
from pagekin.engine.warming.kernel_list import PATH, kernels_of
from pagekin.kernels.compiling import kernel


def without_costs(text):
    document = json.loads(text)
    parts = document["parts"].items()
    return document["types"], {part: sorted(str(k[:2] + k[3:]) for k in kernels) for part, kernels in parts}


def test_the_list_has_the_kernels_that_the_jobs_call(tmp_path):
    subprocess.run([sys.executable, "-m", "tests.warming.recording", tmp_path / "list.json"], check=True)
    found = without_costs((tmp_path / "list.json").read_text())
    assert found == without_costs(PATH.read_text()), "run: python -m tests.warming.recording"


def test_every_listed_signature_is_the_one_that_a_call_has():
    import importlib

    from tests.warming.recording import described

    document = json.loads(PATH.read_text())
    for listed in kernels_of(document["parts"]):
        assert hasattr(importlib.import_module(listed.module), listed.name)
        assert [described(kind, document["types"]) for kind in listed.signature()] == listed.arguments
    assert document == json.loads(PATH.read_text())


@pytest.fixture
def cold(tmp_path, monkeypatch):
    for module in (kernel_cache, ahead):
        monkeypatch.setattr(module, "cache_root", lambda: tmp_path)
    return tmp_path


@pytest.mark.skipif(sys.platform == "win32", reason="it has no helpers")
def test_helpers_compile_a_part_once_and_only_after_the_check(cold):
    def refuse():
        raise UsageError("no such file")

    with pytest.raises(UsageError):
        ahead.compile_ahead(["json"], 2, refuse)
    assert not os.listdir(cold)
    with timed_stages() as seconds:
        ahead.compile_ahead(["json"], 2, int)
    kept = {path.name.partition("-")[0] for path in cold.glob("*/*")}
    assert list(seconds) == ["compile"] and kept >= {listed.name for listed in kernels_of(["json"])}
    ahead.compile_ahead(["json"], 2, refuse)


def doubled(value):
    return 2 * value


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such locks")
def test_a_kernel_that_another_is_compiling_is_left_to_it_but_not_for_ever(cold, monkeypatch):
    import numba

    first, second, signature = kernel(doubled), kernel(doubled), (numba.int64,)
    monkeypatch.setattr(kernel_cache, "MOST_SECONDS_WAITED", 0.1)
    with first._cache.turn(signature, first.targetctx, wait=False) as is_ours:
        assert is_ours and not second.prepare(signature) and not second.signatures
        assert second(4) == 8


def test_the_check_before_a_first_run_takes_words_among_markup_for_a_page(monkeypatch):
    monkeypatch.setattr("pagekin.engine.api.warming.compile_ahead", lambda parts, jobs, check: check())
    statuses = pagekin.cluster(["<p>a</p>", "just words"]).pages["status"]
    assert statuses.tolist() == ["ok", "no_tags"]
