"""A device that runs kernels on the CPU, from the same IR that Numba hands to NVIDIA's compiler.

So it has the real kernels' integer widths, barriers, shuffles and argument layout. It needs a C compiler.
"""

import ctypes
import hashlib
import itertools
import re
import subprocess
import tempfile
import threading
import weakref
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import llvmlite.binding as llvm
import numpy as np

from pagekin.kernels.cuda.building import cached, compile_ptx
from pagekin.kernels.cuda.products import multiply_on_tensor_cores

ORDERS = ("forward", "backward", "interleaved")
FAULTS = {1: "indexed an array out of bounds", 2: "has threads that part ways at a barrier or shuffle"}
RUNTIME = Path(__file__).with_suffix(".c")
INDEXING = r'(?m)^\s*(%"(?!skipped)[^"]+") = getelementptr (i\d+|double), \2\* (%"[^"]+"), i\d+ \S+$'
GLUE = """
declare void @emulated_access(ptr, ptr, i64)
declare i32 @emulated_shuffle(i32, i32, i32, i32, i32, i32)
define {i32, i1} @nvvm_shfl_sync_i32(i32 %site, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e) {
  %value = call i32 @emulated_shuffle(i32 %site, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e)
  %both = insertvalue {i32, i1} {i32 0, i1 true}, i32 %value, 0
  ret {i32, i1} %both
}
declare i32 @emulated_ballot(i32, i32, i32, i32)
define {i32, i1} @nvvm_vote_sync(i32 %site, i32 %mask, i32 %mode, i1 %condition) {
  %wide = zext i1 %condition to i32
  %votes = call i32 @emulated_ballot(i32 %site, i32 %mask, i32 %mode, i32 %wide)
  %both = insertvalue {i32, i1} {i32 0, i1 false}, i32 %votes, 0
  ret {i32, i1} %both
}
"""
GLUE += f"""
declare void @emulated_product(i32, ptr, ptr)
define {{i32, i32, i32, i32}} @nvvm_mma(i32 %site, {", ".join(f"i32 %v{i}" for i in range(10))}) {{
  %operands = alloca [10 x i32]
  %sums = alloca {{i32, i32, i32, i32}}
  {" ".join(f"%p{i} = getelementptr i32, ptr %operands, i64 {i}" for i in range(10))}
  {" ".join(f"store i32 %v{i}, ptr %p{i}" for i in range(10))}
  call void @emulated_product(i32 %site, ptr %operands, ptr %sums)
  %result = load {{i32, i32, i32, i32}}, ptr %sums
  ret {{i32, i32, i32, i32}} %result
}}
"""
PRODUCT = (
    r'asm sideeffect "mma\.sync\.aligned\.m16n8k256\.row\.col\.s32\.b1\.b1\.s32\.and\.popc '
    r'\{\$0,\$1,\$2,\$3\}, \{\$4,\$5,\$6,\$7\}, \{\$8,\$9\}, \{\$10,\$11,\$12,\$13\};", "[=r,]+"\s*'
)

_one_launch = threading.Lock()


class EmulatedDevice:
    name = "emulator"
    capability = 9, 0
    multiplier = multiply_on_tensor_cores

    def __init__(self, order="forward", capacity=1 << 30, claimed=None, blocks=3):
        """It has `capacity` bytes, but says that `claimed` are free, as when another process takes some."""
        self.order, self.capacity, self.claimed, self.blocks = order, capacity, claimed, blocks
        self.used = self.peak = self.refusals = 0
        self.launches = []
        self._accounts, self._thread = threading.RLock(), threading.local()

    @contextmanager
    def active(self, uploading=False):
        before, self._thread.active = getattr(self._thread, "active", False), True
        try:
            yield
        finally:
            self._thread.active = before

    def free_bytes(self):
        return self.claimed or self.capacity - self.used

    def empty(self, count, kind):
        assert self._thread.active
        size = int(count) * np.dtype(kind).itemsize
        with self._accounts:
            if self.used + size > self.capacity:
                self.refusals += 1
                raise MemoryError
            self._account(size)
        memory = np.full(size, 0x5A, np.uint8)
        weakref.finalize(memory, self._account, -size)
        return OnDevice(memory.view(kind), self)

    def write(self, target, values):
        assert (target.dtype, target.values.shape) == (
            values.dtype,
            values.shape,
        ) and values.flags.c_contiguous
        self._own(target)[:] = values

    def read(self, source):
        return self._own(source).copy()

    def start_read(self, source):
        """As late as a device might copy it."""
        return lambda: self.read(source)

    def launch(self, kernel, blocks, *arguments):
        assert 0 < blocks < 1 << 31
        self.launches.append(kernel.name)
        extents = []

        def address_of(array):
            extents.append((self._own(array).ctypes.data, array.values.nbytes))
            return extents[-1][0]

        emulate(kernel, blocks, kernel.pack(arguments, address_of), self.order, extents)

    def _own(self, array):
        assert self._thread.active and array.device is self
        return array.values

    def _account(self, size):
        with self._accounts:
            self.used += size
            self.peak = max(self.peak, self.used)


class OnDevice:
    """No ndarray, so that host code cannot read it by mistake."""

    def __init__(self, values, device):
        self.values, self.device, self.dtype, self.size = values, device, values.dtype, values.size

    def __getitem__(self, part):
        assert isinstance(part, slice)
        return OnDevice(self.values[part], self.device)


def emulate(kernel, blocks, packed, order="forward", extents=()):
    """`extents` are the address and bytes of each array whose bounds are to be checked."""
    values, table = b"".join(value.tobytes() for value in packed), np.array(extents, np.int64).tobytes()
    with _one_launch:
        shape = int(blocks), kernel.threads, ORDERS.index(order)
        fault = _library(kernel).emulate(*shape, values, table, len(extents))
    if fault:
        raise AssertionError(f"{kernel.name} {FAULTS[fault]}")


@cache
def _library(kernel):
    sources = Path(__file__), RUNTIME, Path(kernel.function.__code__.co_filename)
    version = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:12]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{kernel.name}.so")
        path.write_bytes(cached(kernel, f"emulated-{version}.so", lambda: _compile(kernel)))
        return ctypes.CDLL(str(path))


def _compile(kernel):
    from numba.cuda.cudadrv import nvvm

    with mock.patch.object(nvvm, "compile_ir", return_value=b"") as compiler:
        compile_ptx(kernel, (9, 0))
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(opt=1, reloc="pic", codemodel="small")
    module = llvm.parse_assembly(_for_host(compiler.call_args.args[0]))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for function in module.functions:
        if not function.is_declaration and not function.name.startswith("emulated_"):
            function.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.o").write_bytes(machine.emit_object(module))
        command = ["cc", "-O2", "-shared", "-fPIC", "-Wl,-z,defs", "-Wl,-Bsymbolic", RUNTIME, "kernel.o"]
        subprocess.run([*command, "-o", "kernel.so"], cwd=folder, check=True)
        return Path(folder, "kernel.so").read_bytes()


def _for_host(modules):
    """One module, with NVIDIA's intrinsics turned into calls to the runtime, and every access checked."""
    sites, linked = itertools.count(), llvm.parse_assembly(GLUE)

    def number_site(match):
        site = "i32" if match[1].startswith("declare") else f"i32 {next(sites)}"
        return f"{match[1]}({site}{', ' * (match[2] != ')')}{match[2]}"

    def check_access(match):
        size = _bytes_of(match[2])
        return f"{match[0]}\n  call void @emulated_access(ptr {match[3]}, ptr {match[1]}, i64 {size})"

    for text in modules:
        text = re.sub(r"(?m)^(target |!nvvm|@\"?llvm\.used).*", "", text).replace("linkonce_odr", "weak_odr")
        text = re.sub(r"llvm\.nvvm\.([\w.]+)", lambda match: "nvvm_" + match[1].replace(".", "_"), text)
        text = re.sub(PRODUCT, '@"nvvm_mma"', text)
        text = re.sub(r'(?m)^(.*@"nvvm_(?:barrier0|shfl|vote|mma)\w*")\((.)', number_site, text)
        text = re.sub(INDEXING, check_access, text) + "\ndeclare void @emulated_access(ptr, ptr, i64)"
        text += f"\ndeclare {{i32, i32, i32, i32}} @nvvm_mma({', '.join(['i32'] * 11)})"
        linked.link_in(llvm.parse_assembly(text))
    name, parameters = re.search(r'define void (@"[^"]+")\((.*)\)', "\n".join(modules)).groups()
    text = str(linked)
    return (
        text
        + _entry(name, [parameter.split()[0] for parameter in parameters.split(", ")])
        + _shared_list(text)
    )


def _bytes_of(kind):
    return 8 if kind == "double" else int(kind[1:]) // 8


def _entry(name, kinds):
    loads = "".join(
        f"%place{i} = getelementptr i64, ptr %values, i64 {i}\n%value{i} = load {kind}, ptr %place{i}\n"
        for i, kind in enumerate(kinds)
    )
    values = ", ".join(f"{kind} %value{i}" for i, kind in enumerate(kinds))
    return f"define void @emulated_kernel(ptr %values) {{\n{loads}call void {name}({values})\nret void\n}}\n"


def _shared_list(text):
    arrays = re.findall(r"(?m)^(@\S+) = internal addrspace\(3\) global \[(\d+) x (i\d+|double)\]", text)
    stores = "".join(
        f"%start{i} = getelementptr i64, ptr %into, i64 {2 * i}\n"
        f"store ptr addrspacecast (ptr addrspace(3) {name} to ptr), ptr %start{i}\n"
        f"%bytes{i} = getelementptr i64, ptr %start{i}, i64 1\n"
        f"store i64 {int(count) * _bytes_of(kind)}, ptr %bytes{i}\n"
        for i, (name, count, kind) in enumerate(arrays)
    )
    return f"define i32 @emulated_shared_arrays(ptr %into) {{\n{stores}ret i32 {len(arrays)}\n}}\n"
