"""What the CUDA back end costs the host: its own code, over a CuPy whose kernels and copies take no time.

These are the most that any GPU could reach with this machine as its host. They are not a GPU's speeds.
"""

import sys
from unittest import mock

import numpy as np

from bench.gpu_pages import arrays_for, made_pages
from bench.harness import Report, best_in_turns, best_seconds, parser
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.backends.cuda.backend import CudaBackend
from pagekin.engine.backends.cuda.devices import CupyDevice
from pagekin.engine.benchmark.dense import held_items, pages_of
from pagekin.engine.settings.options import Options
from tests.backends.cuda.fake_cupy import Array, fake_cupy

OPTIONS = Options(memory=1 << 34)
TOP = 10


def instant_backend():
    cupy = fake_cupy()
    cupy.empty = lambda count, kind: Array(np.broadcast_to(np.zeros(1, kind), count))
    cupy.cuda.runtime.memGetInfo = lambda: (80 << 30, 80 << 30)
    cupy.cuda.Module.get_function = lambda self, name: lambda *arguments: None
    with mock.patch.dict(sys.modules, cupy=cupy):
        return CudaBackend([CupyDevice(0)], OPTIONS)


def main():
    shrink, report = 5 if parser(__doc__).parse_args().quick else 1, Report("gpu_host")
    gpu, cpu = instant_backend(), CpuBackend(OPTIONS)
    count, side = 200_000 // shrink, 12_000 // shrink
    every = np.arange(count, dtype=np.int32)
    for shape, make in (
        ("dense sets", lambda size: pages_of(held_items(size), cpu.jobs)),
        ("generated sites", lambda size: arrays_for(0.0, *made_pages("zipf", size, 1))),
    ):
        few, many = make(side), make(count)
        ours, theirs = best_in_turns(
            [lambda on=on, few=few: on.blend_scorer(few, 0.0).matrix(every[:side]) for on in (gpu, cpu)], 5
        )
        what = f"matrix of {side:,} pages, {shape}: the host's rate over the CPU back end's"
        report.figure(what, theirs / ours, "x", at_least=1, pairs_a_second=side**2 / ours)
        seconds = best_seconds(lambda many=many: gpu.blend_scorer(many, 0.0).nearest(every, every, TOP))
        what = f"top {TOP} of {count:,} pages, {shape}: the host's rate"
        report.figure(what, count**2 / seconds, " pairs/s", at_least=2e10, seconds=seconds)


if __name__ == "__main__":
    with mock.patch.object(Array, "_copy", lambda *arguments: None):
        main()
