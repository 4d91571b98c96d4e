import numpy as np
import pytest

from pagekin import _kernel_cache as kernel_cache
from pagekin.kernels.compiling import kernel


@pytest.fixture
def package(tmp_path, monkeypatch):
    def forget():
        kernel_cache.fingerprint.cache_clear()
        kernel_cache._source_and_imports.cache_clear()

    (tmp_path / "parts").mkdir()
    monkeypatch.setattr(kernel_cache, "_path_of", lambda module: tmp_path.joinpath(*module.split(".")[1:]))
    yield tmp_path, forget
    forget()


@pytest.mark.parametrize(
    "statement",
    [
        "from pagekin.parts.callee import step",
        "from pagekin.parts import callee",
        "from pagekin.parts import other, callee as renamed",
        "from pagekin.parts import (\n    other,\n    callee,\n)",
        "import pagekin.parts.callee as callee",
    ],
)
def test_the_key_covers_a_callee_however_it_is_imported(package, statement):
    folder, forget = package
    (folder / "parts" / "other.py").touch()
    (folder / "caller.py").write_text(statement + "\n")
    (folder / "parts" / "callee.py").write_text("from pagekin.parts import deeper\n")
    keys = []
    for text in ("WIDTH = 1", "WIDTH = 2", "WIDTH = 1"):
        (folder / "parts" / "deeper.py").write_text(text)
        forget()
        keys.append(kernel_cache.fingerprint("pagekin.caller"))
    assert keys[0] == keys[2] != keys[1]


def test_sources_are_found_outside_the_packages_own_folder_and_a_missing_one_is_an_error():
    source, imported = kernel_cache._source_and_imports("pagekin.kernels.compiling")
    assert b"def kernel(" in source and imported == ["pagekin._kernel_compiler"]
    with pytest.raises(FileNotFoundError):
        kernel_cache.fingerprint("pagekin.kernels.missing")


def first_doubled(values):
    return 2 * values[0]


def test_a_kernel_is_loaded_for_its_own_types_and_compiled_again_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "cache_root", lambda: tmp_path)

    def loads(values):
        fresh = kernel(first_doubled)
        assert fresh(values) == 2 * values[0]
        return fresh.stats.cache_hits.total()

    assert [loads(np.array([3])), loads(np.array([4])), loads(np.array([0.25]))] == [0, 1, 0]
    for entry in tmp_path.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:-9] + bytes(9))
    assert [loads(np.array([3])), loads(np.array([4]))] == [0, 1]
