import os
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("pagekin.engine.api.doctor", reason="whole commands need the readers' libraries")

import pagekin
from pagekin.cli.main import main
from pagekin.engine.api.doctor import CLUSTERS, PAGES
from pagekin.engine.api.neighbors import Neighbors
from pagekin.engine.backends import choose, dispatcher
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.backends.cuda import backend
from pagekin.engine.backends.pace import Pace
from pagekin.engine.settings.options import Options
from tests.backends.cuda.cases import backend_on, every, family_case, scorer_on
from tests.backends.cuda.fake_cupy import CUDADriverError, CUDARuntimeError, fake_cupy

_device_once, _passed_once = cache(backend._device.__wrapped__), set()


@pytest.fixture
def no_driver(monkeypatch):
    monkeypatch.setattr(choose, "driver_is_installed", lambda: False)


@pytest.fixture
def cupy(monkeypatch, emulated):
    """A machine with two GPUs. The self-check runs once for all tests, and is kept from any real GPU's."""
    monkeypatch.setitem(sys.modules, "cupy", fake := fake_cupy())
    monkeypatch.setitem(sys.modules, "cuml", None)
    monkeypatch.setattr(choose, "driver_is_installed", lambda: True)
    monkeypatch.setattr(backend, "_device", _device_once)
    monkeypatch.setattr(backend, "_passed", _passed_once)
    monkeypatch.setattr(choose, "_after", lambda seconds, work: None)
    monkeypatch.setattr("pagekin.engine.backends.cuda.devices.BLOCKS_A_MULTIPROCESSOR", 2)
    return fake


@pytest.fixture
def unchecked(monkeypatch, cupy):
    monkeypatch.setattr(backend, "_device", _device_once.__wrapped__)


@pytest.fixture
def slow_cpu(monkeypatch):
    """Any stage counts as long, and waits for the GPU to start."""
    monkeypatch.setattr(Pace, "is_long", lambda self, pairs_left: True)
    monkeypatch.setattr(dispatcher, "LONG_PASS_SECONDS", 0)
    monkeypatch.setattr(dispatcher.Dispatcher, "_beside", lambda self, work, ended: work())


def test_a_small_job_imports_nothing_of_cuda():
    script = (
        "import sys, pagekin; from pagekin.engine.backends import choose\n"
        "choose.driver_is_installed, choose.PACKAGES = lambda: True, {}\n"
        f"print(pagekin.cluster({PAGES!r}).backend, end=' '); pagekin.neighbors({PAGES!r}, top=2)\n"
        "print([name for name in sys.modules if 'cupy' in name or name.endswith('cuda')])"
    )
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert said.startswith("CPU") and said.endswith("(too little work to start a GPU) []\n")


def test_without_a_driver_auto_says_why(no_driver):
    assert choose_backend(Options()).description.endswith("(no GPU: no NVIDIA driver is installed)")


def nearest_by(**options):
    search = Neighbors(PAGES, None, 2, Options(**options))
    return [part["score"].tolist() for part in search.chunks()], search.backend.description


@pytest.mark.parametrize("options", [{"backend": "cuda"}, {"devices": 0}])
def test_asking_for_a_missing_gpu_says_what_to_install(no_driver, options):
    with pytest.raises(pagekin.PagekinError, match=r'no NVIDIA driver.*pip install "\.\[cuda13\]"'):
        choose_backend(Options(**options))


def test_a_missing_package_is_named(cupy, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert "(no GPU: CuPy is not installed)" in choose_backend(Options()).description


def test_a_driver_that_fails_is_quoted(cupy, slow_cpu):
    def count():
        raise CUDARuntimeError("cudaErrorInsufficientDriver: too old\nmore")

    cupy.cuda.runtime.getDeviceCount = count
    assert nearest_by()[1].endswith("cudaErrorInsufficientDriver: too old)")


def test_a_gpu_that_gets_wrong_answers_is_not_used(cupy, unchecked, slow_cpu):
    load = cupy.cuda.Module.get_function
    cupy.cuda.Module.get_function = lambda self, name: (
        (lambda *_: None) if "add_tails" in name else load(self, name)
    )
    scores, where = nearest_by()
    assert (
        scores == nearest_by(backend="cpu")[0]
        and where.startswith("CPU")
        and "failed its self-check" in where
    )
    with pytest.raises(pagekin.PagekinError, match="failed its self-check"):
        nearest_by(backend="cuda")


def test_a_failed_launch_is_one_line(cupy, unchecked):
    def refuse(self, cubin):
        raise CUDADriverError("CUDA_ERROR_NO_BINARY_FOR_GPU")

    cupy.cuda.Module.load = refuse
    with pytest.raises(pagekin.PagekinError, match=r"GPU 0 failed \(CUDA_ERROR_NO_BINARY_FOR_GPU\)"):
        nearest_by(backend="cuda")


def test_a_large_stage_goes_to_the_gpu_and_loads_only_its_kernels(cupy, unchecked, slow_cpu):
    scores, where = nearest_by()
    assert scores == nearest_by(backend="cpu")[0]
    assert where.startswith("CUDA, Made-up GPU for nearest pages (")
    assert set(cupy.cuda.Module.loaded) == {
        "multiply_on_tensor_cores",
        "multiply_by_popcount",
        "add_tails",
        "select_top",
    }


def test_copies_use_their_pinned_blocks_again_and_never_too_soon(cupy, monkeypatch):
    monkeypatch.setattr("pagekin.engine.backends.cuda.spreading.STAGED_CELLS", 200)
    monkeypatch.setattr("pagekin.engine.backends.cuda.devices.STAGED_BYTES", 4096)
    pages, true = family_case(2, 150, 0.0)
    scorer = scorer_on(backend_on(backend._device(0)), *pages)
    assert np.array_equal(scorer.matrix(every(150)), true)
    pool = cupy.cuda.alloc_pinned_memory.__self__
    assert pool.lent > 450 and len(pool.made) < 50


@pytest.mark.parametrize("measure", ["layout", "blend", "vector"])
@pytest.mark.parametrize("method", [{}, {"solver": "matrix"}, {"algorithm": "snn"}])
def test_every_way_to_cluster_agrees_with_the_cpu(cupy, slow_cpu, measure, method):
    cpu, cuda, auto = (
        pagekin.cluster(PAGES, measure=measure, backend=name, describe=False, **method)
        for name in ("cpu", "cuda", "auto")
    )
    assert cuda.backend == "CUDA, Made-up GPU"
    assert cpu.labels.tolist() == cuda.labels.tolist() == auto.labels.tolist()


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


def test_a_broken_cuml_fails_only_the_matrix_solver(cupy, monkeypatch):
    monkeypatch.setitem(sys.modules, "cuml", SimpleNamespace(__spec__=SimpleNamespace()))
    for name in ("auto", "cuda"):
        assert pagekin.cluster(PAGES, measure="blend", backend=name).labels.tolist() == CLUSTERS
        with pytest.raises(
            pagekin.PagekinError, match=r"cuML cannot run \(ModuleNotFoundError.*--solver stream"
        ):
            pagekin.cluster(PAGES, measure="blend", backend=name, solver="matrix")


def test_the_real_cupy_has_all_that_its_stand_in_has():
    real = pytest.importorskip("cupy")

    def check(fake, real):
        for name, value in vars(fake).items():
            assert hasattr(real, name), name
            if isinstance(value, SimpleNamespace) and not name.startswith("__"):
                check(value, getattr(real, name))

    check(fake_cupy(), real)
    assert (
        real.cuda.Module.load
        and real.cuda.Module.get_function
        and real.cuda.MemoryPool.free_all_blocks
        and real.cuda.Stream.synchronize
        and real.cuda.Stream.record
        and real.cuda.Stream.wait_event
        and real.cuda.Event.done
        and "out=None, blocking=True" in real.ndarray.get.__doc__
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


def test_numbas_simulator_runs_the_kernels(tmp_path):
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
