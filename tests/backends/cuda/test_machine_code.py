import re

import pytest

from bench import gpu_code
from pagekin.kernels.cuda import table
from pagekin.kernels.cuda.building import build
from pagekin.kernels.cuda.long_lcs import align_long
from pagekin.kernels.cuda.selecting import list_near, select_top

pytestmark = pytest.mark.parametrize("capability", gpu_code.CAPABILITIES, ids="sm_{0[0]}{0[1]}".format)


@pytest.mark.parametrize("kernel", table.KERNELS, ids=lambda kernel: kernel.name)
def test_no_spills_and_the_parameters_that_a_launch_packs(kernel, capability):
    used = gpu_code.resources(kernel, capability)
    assert used.local_bytes == 0 and used.shared_bytes <= 48 << 10
    ptx, cubin, entry = build(kernel, capability)
    assert cubin.startswith(b"\x7fELF") and entry.encode() in cubin
    widths = re.findall(rf"\.param \.[ubf](\d+) [^\n]*{re.escape(entry)}_param_\d+", ptx)
    assert widths == ["64"] * len(kernel.leaves)


def test_inner_loops_are_near_the_floor(capability):
    if not gpu_code.disassembler():
        pytest.skip("needs nvdisasm")
    costs = gpu_code.lcs_costs(capability)
    assert list(costs) == [256, 512, 768, 1024] and 6 < costs[1024] <= 8 and costs[256] < 9
    assert 2 < gpu_code.popcount_cost(capability) <= 5
    assert 8 < gpu_code.lcs_costs(capability, align_long)[256] <= 12
    assert gpu_code.product_cost(capability) <= 16
    assert 64 < gpu_code.plain_product_cost(capability) <= 128
    for kernel in (select_top, list_near):
        assert gpu_code.in_floats(gpu_code.rejection(kernel, capability)) == 0
