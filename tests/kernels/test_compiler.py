"""Our compiler gives what Python gives, and leaves Numba as it found it."""

import numba
import numpy as np
import pytest

from pagekin import _kernel_shortcuts
from pagekin._kernel_cache import KernelCache
from pagekin.kernels.compiling import inline, kernel, loop, loop_kernel, rare


@pytest.fixture(autouse=True)
def uncached(monkeypatch):
    monkeypatch.setattr(KernelCache, "load_overload", lambda *_: None)


def shuffle(cube, flags, places):
    total = 0
    for row in range(len(places)):
        a, b, c = places[row, 0], places[row, 1], places[row, -1]
        cube[a, b, c] += cube[c, a, b] // 3 + row
        flags[b] = cube[a, b, c] & 1
        total += cube[a][b, c] * flags[-1] + max(a, b) ** 2
    return total


@pytest.mark.parametrize(
    ("compiled", "index", "order"), [(loop_kernel, "i1", "C"), (kernel, "u1", "C"), (loop_kernel, "i8", "F")]
)
def test_elements_are_read_and_written_as_numpy_does(compiled, index, order):
    rng = np.random.default_rng(0)
    places = rng.integers(0 if index == "u1" else -4, 4, (120, 3))
    cube, flags = np.asarray(rng.integers(-99, 99, (4, 5, 6)), order=order), np.zeros(7, bool)
    expected = cube.copy(), flags.copy()
    assert compiled(shuffle)(cube, flags, places.astype(index)) == shuffle(*expected, places)
    assert np.array_equal(cube, expected[0]) and np.array_equal(flags, expected[1])


@rare
def checked(value):
    if value < 0:
        raise ValueError("negative")
    return value


@inline
def halves(value):
    return value // 2, value % 2


@loop
def both(value):
    return halves(checked(value))


def digits(value):
    return both(value)[0] * 10 + halves(value)[1]


def test_an_exception_passes_through_steps():
    split = loop_kernel(digits)
    assert split(7) == 31
    with pytest.raises(ValueError, match="negative"):
        split(-1)


def padded(size):
    return np.zeros(max(size, 2), np.int16)


def test_other_users_of_numba_are_not_affected():
    before = [getattr(owner, name) for owner, name, _ in _kernel_shortcuts._STAND_INS]
    assert kernel(padded)(3).tolist() == [0, 0, 0]
    assert before == [getattr(owner, name) for owner, name, _ in _kernel_shortcuts._STAND_INS]
    assert numba.njit(padded, error_model="numpy")(1).tolist() == [0, 0]
