"""The emulator catches the faults that it is there to catch."""

import numpy as np
import pytest

from pagekin.engine.backends.cuda.devices import upload
from pagekin.kernels.arrays import Int32s, Int64s
from pagekin.kernels.cuda.goals import unite
from pagekin.kernels.cuda.intrinsics import as_int, shared
from pagekin.kernels.cuda.launching import cuda, kernel

SOUND, NO_BARRIER, SPLIT_BARRIER, PAST_SHARED, PAST_GLOBAL, LOST_UPDATE = range(6)


@kernel(threads=32)
def faulty(fault: int, out: Int32s) -> None:
    values, thread = shared(np.int32, 32), cuda.threadIdx.x
    values[thread + (fault == PAST_SHARED)] = thread
    if fault != NO_BARRIER and not (fault == SPLIT_BARRIER and thread == 7):
        cuda.syncthreads()
    if fault == LOST_UPDATE:
        out[0] += 1
    else:
        out[thread + (fault == PAST_GLOBAL)] = values[0]


@kernel(threads=256)
def unite_all(parent: Int64s, left: Int32s, right: Int32s) -> None:
    unite(parent, as_int(left[cuda.threadIdx.x]), as_int(right[cuda.threadIdx.x]))


def run(device, fault):
    with device.active():
        out = upload(device, np.int32, np.zeros(32))
        device.launch(faulty, 1, fault, out)
        return device.read(out)


def test_reversed_threads_expose_a_missing_barrier(emulated):
    assert not run(emulated("backward"), SOUND).any()
    assert run(emulated("backward"), NO_BARRIER).any()


def test_interleaved_threads_expose_a_lost_update(emulated):
    assert run(emulated("interleaved"), LOST_UPDATE)[0] < run(emulated("forward"), LOST_UPDATE)[0] == 32


@pytest.mark.parametrize(
    ("fault", "message"), [(SPLIT_BARRIER, "part ways"), (PAST_SHARED, "bounds"), (PAST_GLOBAL, "bounds")]
)
def test_faults_fail_the_launch(emulated, fault, message):
    with pytest.raises(AssertionError, match=message):
        run(emulated(), fault)
    assert not run(emulated(), SOUND).any()


def test_an_array_of_the_wrong_type_is_refused():
    with pytest.raises(TypeError, match="int32"):
        faulty.pack((0, np.zeros(1)), id)


def test_racing_unions_lose_no_link(device):
    """Every link of a tree is needed, and most of these touch the same few roots at once."""
    rng = np.random.default_rng(0)
    for _ in range(20):
        names = rng.permutation(257)
        left, right = names[1:], names[rng.integers(np.arange(256) // 16 + 1)]
        with device.active():
            parent = upload(device, np.int64, np.arange(257))
            device.launch(
                unite_all, 1, parent, upload(device, np.int32, left), upload(device, np.int32, right)
            )
            assert np.all(device.read(parent)[1:] < np.arange(1, 257))
