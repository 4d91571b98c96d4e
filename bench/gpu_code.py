"""Reads the kernels' machine code: registers, spills, and instructions in the inner loops. Needs no GPU.

These are counts of instructions, not speeds.
"""

import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections import deque
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bench.harness import Report, choose_cache_if_bare, parser
from pagekin.kernels.cuda.building import assemble, build, cached
from pagekin.kernels.cuda.lcs import align_runs, align_singles
from pagekin.kernels.cuda.long_lcs import align_long
from pagekin.kernels.cuda.products import multiply_by_popcount, multiply_on_tensor_cores
from pagekin.kernels.cuda.selecting import list_near, select_top
from pagekin.kernels.cuda.sift import sift
from pagekin.kernels.cuda.table import KERNELS

CAPABILITIES = ((8, 0), (9, 0))
BLACKWELL = ((10, 0), (12, 0))
TENSOR_STEP = "BMMA.168256.AND.POPC"
INSTRUCTION = re.compile(r"\s+/\*[0-9a-f]+\*/\s+(@!?U?P\w+\s+)?([A-Z][\w.]*)(.*);")


class Resources(NamedTuple):
    registers: int
    shared_bytes: int
    local_bytes: int  # Spills, and arrays that did not stay in registers.


def resources(kernel, capability):
    report = cached(
        kernel,
        "sm_{}{}.report".format(*capability),
        lambda: assemble(build(kernel, capability).ptx, capability)[1].encode(),
    ).decode()
    local = re.search(r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads", report)
    registers, shared = re.search(r"Used (\d+) registers(?:.*?(\d+) bytes smem)?", report).groups()
    return Resources(int(registers), int(shared or 0), sum(map(int, local.groups())))


def disassembler():
    in_wheel = sorted(Path(sysconfig.get_paths()["purelib"]).glob("nvidia/*/bin/nvdisasm"))
    return str(in_wheel[-1]) if in_wheel else shutil.which("nvdisasm")


@cache
def loops(kernel, capability, through):
    """The opcodes on the shortest way once round each loop that meets `through` and no inner loop.

    For LCS that is the way of common tags.
    """
    with tempfile.NamedTemporaryFile(suffix=".cubin", buffering=0) as file:
        file.write(build(kernel, capability).cubin)
        listing = subprocess.check_output([disassembler(), "-c", file.name], text=True)
    code, labels = [], {}
    for line in listing.splitlines():
        if label := re.match(r"(\.L_x_\d+):", line):
            labels[label[1]] = len(code)
        elif instruction := INSTRUCTION.match(line):
            code.append(instruction.groups())

    def successors(at):
        guard, opcode, operands = code[at]
        if not opcode.startswith(("BRA", "EXIT", "RET")):
            return [at + 1]
        targets = [labels[label] for label in re.findall(r"\.L_x_\d+", operands)]
        return targets + [at + 1] * bool(guard or "," in operands)

    spans = [(head, tail) for tail in range(len(code)) for head in successors(tail) if head < tail]

    def shortest(start, stop, allowed):
        paths, queue = {start: []}, deque([start])
        while queue and stop not in paths:
            at = queue.popleft()
            for following in sorted(allowed.intersection(successors(at)).difference(paths)):
                paths[following] = [*paths[at], code[following][1]]
                queue.append(following)
        return paths.get(stop)

    found = []
    for head, tail in spans:
        inner = [range(start, end + 1) for start, end in spans if head < start and end < tail]
        allowed = set(range(head, tail + 1)).difference(*inner)
        if (middle := min((at for at in allowed if code[at][1] == through), default=None)) is not None:
            halves = shortest(head, middle, allowed), shortest(middle, tail, allowed)
            found += [[code[head][1], *halves[0], *halves[1]]] if None not in halves else []
    return found


def lcs_costs(capability, kernel=align_runs):
    """Instructions for 64 cells, by the cells in a thread's row. A turn of the loop picks eight tags out of a
    word, and loads for each a mask with a bit for every cell, or two masks for a long pair."""
    costs, masks = {}, 2 if kernel is align_long else 1
    for path in loops(kernel, capability, "PRMT"):
        cells = (128 * path.count("LDS.128") + 32 * path.count("LDS")) // masks
        if cells and path.count("PRMT") >= 8:  # The loop for rare tags takes one at a time.
            costs[cells // 8] = max(costs.get(cells // 8, 0), 64 * len(path) / cells)
    return dict(sorted(costs.items()))


def popcount_cost(capability):
    path = max(loops(sift, capability, "POPC"), key=lambda path: path.count("POPC"))
    return len(path) / path.count("POPC")


def product_cost(capability):
    """A warp's instructions for each step of the tensor cores, which is 256 bits of 128 pairs."""
    (path,) = loops(multiply_on_tensor_cores, capability, TENSOR_STEP)[:1]
    return len(path) / path.count(TENSOR_STEP)


def plain_product_cost(capability):
    """The same by popcounts, of which a warp needs 32."""
    path = max(loops(multiply_by_popcount, capability, "POPC"), key=lambda path: path.count("POPC"))
    return 32 * len(path) / path.count("POPC")


def has_tensor_step(capability):
    return bool(loops(multiply_on_tensor_cores, capability, TENSOR_STEP))


def rejection(kernel, capability):
    """The opcodes with which a thread reads a cell and turns it down."""
    paths = loops(kernel, capability, "LDG.E")
    return min((path for path in paths if path.count("LDG.E") >= 3), key=len)


def in_floats(path):
    return sum(opcode.startswith(("DFMA", "DMUL", "DADD", "DSETP", "MUFU", "I2F")) for opcode in path)


def main():
    parser(__doc__).parse_args()
    if not disassembler():
        raise SystemExit("nvdisasm is missing: pip install nvidia-cuda-nvdisasm")
    report = Report("gpu_code")
    for capability in CAPABILITIES:
        target = "sm_{}{}".format(*capability)
        for kernel in KERNELS:
            used = resources(kernel, capability)
            details = {"registers": used.registers, "shared_bytes": used.shared_bytes}
            report.figure(f"{target} {kernel.name}, spills", used.local_bytes, " B", at_most=0, **details)
        for width, cost in lcs_costs(capability).items():
            report.figure(f"{target} instructions for 64 LCS cells, strip of {width}", cost, at_most=8)
        for cost in lcs_costs(capability, align_singles).values():
            report.figure(f"{target} instructions for 64 LCS cells, a warp on a short pair", cost)
        (cost,) = lcs_costs(capability, align_long).values()
        report.figure(f"{target} instructions for 64 LCS cells, a warp on a long pair", cost, at_most=12)
        report.figure(f"{target} instructions for each tensor-core step", product_cost(capability))
        report.figure(f"{target} instructions for each POPC", popcount_cost(capability), at_most=5)
        for kernel in (select_top, list_near):
            path = rejection(kernel, capability)
            report.figure(f"{target} {kernel.name}, instructions to turn a cell down", len(path))
            report.figure(f"{target} {kernel.name}, those of them on floats", in_floats(path), at_most=0)
    for capability in (*CAPABILITIES, *BLACKWELL):
        what = "sm_{}{} instructions for the work of a tensor-core step, by popcounts".format(*capability)
        details = {"tensor_step_is_native": has_tensor_step(capability)}
        details["spills"] = resources(multiply_by_popcount, capability).local_bytes
        report.figure(what, plain_product_cost(capability), **details)
    if any(figure["value"] for figure in report.figures if figure["what"].endswith("spills")):
        raise SystemExit("a kernel spills registers")


if __name__ == "__main__":
    choose_cache_if_bare()
    main()
