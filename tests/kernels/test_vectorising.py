import re

import numba
import numpy as np

import pagekin
from pagekin._kernel_cache import KernelCache
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.score_block import jaccard_rows


def vector_loops(function, signature):
    function.compile(signature)
    return len(re.findall(r"^vector\.body", function.inspect_llvm(signature), re.MULTILINE))


def test_our_compiler_vectorises_what_numba_does(monkeypatch):
    scores = pagekin.matrix(["<p class=a>", "<p class='a b'>"], measure="style", backend="cpu")
    assert np.asarray(scores)[0, 1] == 0.5
    monkeypatch.setattr(KernelCache, "load_overload", lambda *_: None)  # A stored kernel has no IR.
    source, signature = jaccard_rows.py_func, jaccard_rows.signatures[0]
    expected = vector_loops(numba.njit(error_model="numpy")(source), signature)
    assert vector_loops(kernel(source), signature) >= expected > 0
