import shutil

import pytest

from bench.harness import choose_cache_if_bare
from pagekin.engine.backends.choose import NoGpuError, open_gpu
from pagekin.engine.settings.options import Options

pytest.importorskip("numba_cuda")
choose_cache_if_bare()


@pytest.fixture(params=["forward", "backward", "interleaved", "gpu"])
def device(request):
    """The emulator in each order of threads, and a real GPU where there is one."""
    return _device_for(request)


@pytest.fixture(params=["interleaved", "gpu"])
def racing(request):
    """For costlier tests: only the emulator's harshest order."""
    return _device_for(request)


def _device_for(request):
    if request.param != "gpu":
        return request.getfixturevalue("emulated")(request.param)
    try:
        return open_gpu(Options()).devices[0]
    except NoGpuError as reason:
        if not any(words in str(reason) for words in ("is not installed", "no NVIDIA driver", "no GPU")):
            raise
        pytest.skip(str(reason))


@pytest.fixture
def emulated():
    if not shutil.which("cc"):
        pytest.skip("the emulator needs a C compiler")
    from tests.backends.cuda.emulator import EmulatedDevice

    return EmulatedDevice


@pytest.fixture
def tiny_budgets(monkeypatch):
    monkeypatch.setattr("pagekin.engine.backends.cuda.fleet.LEAST_BUDGET", 1)
