import os
import re
import subprocess
import sys

import llvmlite.binding as llvm
import numba
import pytest

from pagekin._kernel_cache import KernelCache
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.bundles import add_overlaps


def vector_loops(function, signature):
    function.compile(signature)
    return len(re.findall(r"^vector\.body", function.inspect_llvm(signature), re.MULTILINE))


def test_our_compiler_vectorises_what_numba_does(monkeypatch):
    monkeypatch.setattr(KernelCache, "load_overload", lambda *_: None)  # A stored kernel has no IR.
    words, numbers = numba.uint32, numba.int32[::1]
    source, signature = add_overlaps.py_func, (words[::1], numbers, words[:, ::1], numba.int64, numbers)
    expected = vector_loops(numba.njit(error_model="numpy")(source), signature)
    assert vector_loops(kernel(source), signature) >= expected > 0


DENSE_SCRIPT = """
import numpy as np
from pagekin._kernel_cache import KernelCache
from pagekin.engine.search.dense_sets import tiles_of
from pagekin.kernels.cpu.dense_search import jaccard_rows
from pagekin.kernels.cpu.postings import Sets

held, every = np.random.default_rng(0).random((600, 200)) < 0.3, np.arange(600, dtype=np.int32)
sizes, items = held.sum(axis=1, dtype=np.int32), np.nonzero(held)[1].astype(np.uint32)
sets, scores = Sets(np.append(0, sizes.cumsum()), items, every, np.ones(200, np.int32)), np.empty((600, 600))
tiles, overlaps = tiles_of(sets, sizes, 1), held.astype(float) @ held.T
KernelCache.load_overload = lambda *_: None
jaccard_rows(sets, sizes, tiles, every, scores)
assert np.array_equal(scores, overlaps / (sizes[:, None] + sizes - overlaps))
print(jaccard_rows.inspect_asm(jaccard_rows.signatures[0]))
"""


@pytest.mark.skipif(not llvm.get_host_cpu_features().get("avx2"), reason="needs AVX2")
def test_the_dense_kernel_is_right_and_vectorised_with_only_avx2():
    settings = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2"}
    code = subprocess.check_output([sys.executable, "-c", DENSE_SCRIPT], env=settings, text=True)
    # Fifteen adders of two halves, with two of these each.
    assert len(re.findall(r"v(?:pxor|xorps)\s.*%ymm", code)) >= 60
    assert re.search(r"vdivpd\s.*%ymm", code) and "%zmm" not in code
