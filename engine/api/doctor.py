"""`pagekin.doctor`."""

import importlib.util
import platform
from collections.abc import Callable, Iterator
from importlib import metadata
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from pagekin.engine.api.cluster import cluster
from pagekin.engine.backends.base import Backend, GpuBackend
from pagekin.engine.backends.choose import HOW_TO_INSTALL, NoGpuError, open_gpu
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.keywords import DevicesOption, names_of
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.settings.version import __version__

if TYPE_CHECKING:
    import pandas as pd

LIBRARIES = ("numpy", "numba", "numba-cuda", "cupy-cuda13x", "cupy-cuda12x", "cuml-cu13", "cuml-cu12")
# Two pages of each of two templates, and one of neither.
PAGES = [
    *(f'<ul class="list">{"<li><a>x</a></li>" * items}</ul>' for items in (10, 11)),
    *(f'<article class="story"><h1>x</h1>{"<p>x</p>" * items}</article>' for items in (10, 11)),
    '<form class="login"><input></form>',
]
CLUSTERS = [0, 0, 1, 1, -1]


class Check(NamedTuple):
    part: str
    works: bool
    detail: str


@with_options
def doctor(**options: Unpack[DevicesOption]) -> "pd.DataFrame":
    """Run each back end on a few pages.

    The table has a row for `cpu`, `cuda` and `cuml`, and the columns `part`, `works` and `detail`.

    Args:
        devices: The numbers of the GPUs to try. The default is 0.
    """
    import pandas as pd

    return pd.DataFrame(run_checks(Options.of(options, names_of(DevicesOption))))


def run_checks(options: Options) -> Iterator[Check]:
    yield _check("cpu", lambda: _cluster_sample(backend="cpu"))
    try:
        gpu = open_gpu(options)
    except NoGpuError as reason:
        yield Check("cuda", False, f"{reason}. {HOW_TO_INSTALL}")
        yield Check("cuml", False, "needs the cuda back end")
        return
    yield _check("cuda", lambda: _try_every_job(gpu, options))
    yield _check("cuml", lambda: _cluster_with_cuml(gpu))


def versions() -> str:
    found = [f"pagekin {__version__}", f"Python {platform.python_version()}"]
    for library in LIBRARIES:
        found += [f"{library} {each.version}" for each in metadata.distributions(name=library)][:1]
    return ", ".join(found)


def _check(part: str, attempt: Callable[[], str]) -> Check:
    try:
        return Check(part, True, attempt())
    except PagekinError as error:
        return Check(part, False, str(error))
    except Exception as error:  # Whatever goes wrong is the finding.
        return Check(part, False, f"{type(error).__name__}: {error}")


def _cluster_sample(**options: Any) -> str:
    result = cluster(PAGES, describe=False, measure="blend", solver="stream", **options)
    if result.labels.tolist() != CLUSTERS:
        raise PagekinError(f"sample pages fell into the clusters {result.labels.tolist()}, not {CLUSTERS}")
    return result.backend


def _try_every_job(gpu: GpuBackend, options: Options) -> str:
    gpu.check_every_job()
    return _cluster_sample(backend="cuda", devices=options.devices)


def _cluster_with_cuml(gpu: Backend) -> str:
    library, dbscan, _ = gpu.matrix_dbscan()
    if library != "cuML":
        why = "needs a real GPU" if importlib.util.find_spec("cuml") else 'not installed (".[cuml13]")'
        raise PagekinError(f"{why}; --solver matrix uses {library}")
    apart = np.not_equal.outer(CLUSTERS, CLUSTERS)
    labels = dbscan(apart.astype(np.float32), np.ones(len(CLUSTERS), np.int64), 2)
    if not np.array_equal(np.not_equal.outer(labels, labels), apart):
        raise PagekinError(f"cuML put sample pages into the clusters {labels.tolist()}, not {CLUSTERS}")
    return "used by --solver matrix"
