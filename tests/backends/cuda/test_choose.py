import os
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.api.doctor import CLUSTERS, PAGES
from pagekin.engine.backends import choose
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.backends.cuda import backend
from pagekin.engine.settings.options import Options
from tests.backends.cuda.fake_cupy import CUDADriverError, CUDARuntimeError, fake_cupy

_checked_once = cache(backend._checked_device.__wrapped__)


@pytest.fixture
def no_driver(monkeypatch):
    monkeypatch.setattr(choose, "driver_is_installed", lambda: False)


@pytest.fixture
def cupy(monkeypatch, emulated):
    """A machine with two GPUs. The self-check runs once for all tests, and is kept from any real GPU's."""
    monkeypatch.setitem(sys.modules, "cupy", fake := fake_cupy())
    monkeypatch.setitem(sys.modules, "cuml", None)
    monkeypatch.setattr(choose, "driver_is_installed", lambda: True)
    monkeypatch.setattr(backend, "_checked_device", _checked_once)
    monkeypatch.setattr("pagekin.engine.backends.cuda.devices.BLOCKS_A_MULTIPROCESSOR", 2)
    return fake


@pytest.fixture
def unchecked(monkeypatch, cupy):
    monkeypatch.setattr(backend, "_checked_device", _checked_once.__wrapped__)


def test_without_a_driver_auto_says_why_and_imports_nothing_of_cuda():
    script = (
        "import sys; from pagekin.engine.backends import choose; choose.driver_is_installed = lambda: False\n"
        "print(choose.choose_backend(choose.Options()).description, end=' ')\n"
        "print({'cupy', 'numba.cuda'} & set(sys.modules))"
    )
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert said.startswith("CPU") and said.endswith("(no GPU: no NVIDIA driver is installed) set()\n")


@pytest.mark.parametrize("options", [{"backend": "cuda"}, {"devices": 0}])
def test_asking_for_a_missing_gpu_says_what_to_install(no_driver, options):
    with pytest.raises(pagekin.PagekinError, match=r'no NVIDIA driver.*pip install "\.\[cuda13\]"'):
        choose_backend(Options(**options))


def test_a_missing_package_is_named(cupy, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert "(no GPU: CuPy is not installed)" in choose_backend(Options()).description


def test_a_driver_that_fails_is_quoted(cupy):
    def count():
        raise CUDARuntimeError("cudaErrorInsufficientDriver: too old\nmore")

    cupy.cuda.runtime.getDeviceCount = count
    assert choose_backend(Options()).description.endswith("cudaErrorInsufficientDriver: too old)")


def test_a_gpu_that_gets_wrong_answers_is_not_used(cupy, unchecked):
    cupy.RawModule = lambda path: SimpleNamespace(get_function=lambda name: lambda *launch: None)
    chosen = choose_backend(Options())
    assert chosen.name == "cpu" and "failed its self-check" in chosen.description


def test_a_failed_launch_is_one_line(cupy, unchecked):
    def refuse(path):
        raise CUDADriverError("CUDA_ERROR_NO_BINARY_FOR_GPU")

    cupy.RawModule = refuse
    with pytest.raises(pagekin.PagekinError, match=r"GPU 0 failed \(CUDA_ERROR_NO_BINARY_FOR_GPU\)"):
        choose_backend(Options(backend="cuda"))


@pytest.mark.parametrize("measure", ["layout", "blend", "vector"])
@pytest.mark.parametrize("solver", ["stream", "matrix"])
def test_auto_clusters_on_a_working_gpu(cupy, measure, solver):
    result = pagekin.cluster(PAGES, measure=measure, solver=solver, describe=False)
    assert result.backend == "CUDA, Made-up GPU"
    assert result.labels.tolist() == pagekin.cluster(PAGES, measure=measure, backend="cpu").labels.tolist()


def test_devices(cupy):
    result = pagekin.cluster(PAGES, measure="blend", devices=(1, 0, 1))
    assert result.backend == "CUDA, Made-up GPU + Made-up GPU" and result.labels.tolist() == CLUSTERS
    for number, reason in ((2, "numbered from 0 to 1"), (-1, "at least 0")):
        with pytest.raises(pagekin.UsageError, match=reason):
            choose_backend(Options(devices=number))


def test_a_measure_with_no_gpu_kernel_says_so(cupy):
    chosen = choose_backend(Options(measure="tree"))
    assert chosen.name == "cpu" and "tree has no GPU kernel" in chosen.description


def test_the_matrix_solver_names_the_library_that_it_uses(cupy, monkeypatch):
    from sklearn.cluster import DBSCAN

    def cuml_dbscan(*, calc_core_sample_indices, **settings):
        return DBSCAN(**settings)

    assert choose_backend(Options()).matrix_dbscan()[0] == "scikit-learn"
    monkeypatch.setitem(sys.modules, "cuml", SimpleNamespace(__spec__=SimpleNamespace()))
    monkeypatch.setitem(sys.modules, "cuml.cluster", SimpleNamespace(DBSCAN=cuml_dbscan))
    library, dbscan, _ = choose_backend(Options()).matrix_dbscan()
    assert library == "cuML" and dbscan(1 - np.eye(2, dtype=np.float32), np.array([1, 9]), 2).tolist() == [
        -1,
        0,
    ]
    assert pagekin.doctor()["works"].tolist() == [True, True, True]


def test_the_real_cupy_has_all_that_its_stand_in_has():
    real = pytest.importorskip("cupy")

    def check(fake, real):
        for name, value in vars(fake).items():
            assert hasattr(real, name), name
            if isinstance(value, SimpleNamespace) and not name.startswith("__"):
                check(value, getattr(real, name))

    check(fake_cupy(), real)
    assert (
        real.RawModule.get_function and real.cuda.MemoryPool.free_all_blocks and real.cuda.Stream.synchronize
    )
    assert real.ndarray.set and real.ndarray.get and real.cuda.MemoryPointer.ptr
    assert issubclass(real.cuda.memory.OutOfMemoryError, MemoryError)


def test_doctor_without_a_gpu(no_driver, capsys):
    assert main(["doctor"]) == 0
    rows = [line.split(maxsplit=2) for line in capsys.readouterr().out.splitlines()[3:]]
    assert [row[:2] for row in rows] == [["cpu", "yes"], ["cuda", "no"], ["cuml", "no"]]
    assert "no NVIDIA driver" in rows[1][2] and "cuda13" in rows[1][2]


def test_doctor_fails_when_the_cpu_is_wrong(no_driver, monkeypatch, capsys):
    monkeypatch.setattr("pagekin.engine.api.doctor.CLUSTERS", [0] * 5)
    assert main(["doctor"]) == 1
    assert "fell into the clusters" in capsys.readouterr().out


def test_numbas_simulator_runs_every_kernel(tmp_path):
    """In a process of its own, as the simulator is chosen when Numba is imported."""
    for number, page in enumerate(PAGES):
        (tmp_path / f"{number}.html").write_text(page)
    command = [sys.executable, "-m", "tests.backends.cuda.simulated", tmp_path]
    done = subprocess.run(
        command, env={**os.environ, "NUMBA_ENABLE_CUDASIM": "1"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "CUDA, Numba's simulator" in done.stderr
    assert [int(line.split(",")[2]) for line in done.stdout.splitlines()[1:]] == CLUSTERS


def test_auto_does_not_take_the_simulator_for_a_gpu(monkeypatch):
    monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")
    assert choose_backend(Options()).name == "cpu"


def test_the_gpu_benchmark_runs(emulated, capsys):
    from bench import gpu

    gpu.main(["--emulate"])
    lines = capsys.readouterr().out.splitlines()
    assert sum(line.endswith("differ: 0") for line in lines) == 13
    assert not any("/s" in line for line in lines)
