"""Numba's compiler, without the work that kernels do not need. It compiles them several times as fast.

Left to itself, Numba links every step and makes machine code of it, and does both again in each caller,
though only the kernel at the top is ever run. It also compiles a step once more for each literal argument.
Here steps stay as LLVM's IR until a kernel links them. This leans on private parts of Numba, as
`_kernel_cache` does, and changes nothing for other users of Numba in the process.
"""

import gc
from collections.abc import Callable
from copy import copy
from types import CodeType, SimpleNamespace
from typing import Any, ClassVar

from llvmlite.binding import create_new_module_pass_manager
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NativeLowering, NopythonRewrites
from numba.core.types.functions import Dispatcher
from numba.core.types.misc import unliteral
from numba.core.typing.templates import _OverloadFunctionTemplate
from numba.core.untyped_passes import InlineClosureLikes

from pagekin._kernel_cache import KernelCache
from pagekin._kernel_lowering import LeanLowering
from pagekin._kernel_shortcuts import shortcuts

# How the names start of a compiled function, and of the one that unpacks Python's arguments for it.
_FUNCTION, _WRAPPER = "_ZN", "_ZN7cpython"


def _mark(module: Any, prefix: str, *attributes: str) -> None:
    for function in module.functions:
        if function.name.startswith(prefix) and not function.is_declaration:
            for attribute in attributes:
                function.attributes.add(attribute)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    _linking_libraries: list[Any]
    _shared_module: Any
    is_branchy = False  # As passes over markup are. LLVM vectorises little in them.

    def _optimize_functions(self, module: Any) -> None:
        """The whole kernel's passes repeat Numba's, but without those LLVM leaves some hot loops scalar."""
        if not self.is_branchy:
            super()._optimize_functions(module)
            return
        module.data_layout = self._codegen._data_layout
        passes = create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())


class _StepLibrary(_Library):
    """Has no machine code, and so no address for Numba to call or to keep an environment at."""

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For the few functions that Numba compiles in its usual way, and that call a step."""
        if self._shared_module is None:
            module = super()._get_module_for_linking()  # A copy.
            for library in dict.fromkeys(self._linking_libraries):
                module.link_in(library._get_module_for_linking(), preserve=True)
        return self._shared_module

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)


class _RareStepLibrary(_StepLibrary):
    def add_ir_module(self, module: Any) -> None:
        _mark(module, _FUNCTION, "noinline")
        super().add_ir_module(module)


class _KernelLibrary(_Library):
    def add_ir_module(self, module: Any) -> None:
        _mark(module, _WRAPPER, "noinline", "optnone")  # It is long, and runs once a call.
        super().add_ir_module(module)

    def finalize(self) -> None:
        """Links each step once. As they are then private, LLVM drops the arguments that they do not use."""
        module, libraries = self._final_module, list(dict.fromkeys(self._linking_libraries))
        own = {function.name for function in module.functions if not function.is_declaration}
        for library in libraries:
            if isinstance(library, _StepLibrary):
                libraries += [
                    each for each in dict.fromkeys(library._linking_libraries) if each not in libraries
                ]
                module.link_in(library._final_module, preserve=True)
        self._linking_libraries = [each for each in libraries if not isinstance(each, _StepLibrary)]
        for function in module.functions:
            if not function.is_declaration and function.name not in own:
                function.linkage = "internal"
        super().finalize()


class _RememberingTypes:
    """Numba's typing context, which would search all of an operator's forms each time that it meets one."""

    found: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self.context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        is_operator = getattr(getattr(function, "typing_key", function), "__module__", "") == "_operator"
        if keywords or not (is_operator or isinstance(function, Dispatcher)):
            return self.context.resolve_function_type(function, arguments, keywords)
        if (key := (function, *arguments)) not in self.found:
            self.found[key] = self.context.resolve_function_type(function, arguments, keywords)
        return self.found[key]


class _StepCompiler(Compiler):  # type: ignore[misc]
    library: type = _StepLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        self.state.library.is_branchy = str(function.__module__).startswith("pagekin.engine.")
        self.state.typingctx = _RememberingTypes(self.state.typingctx)
        return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        """No kernel has array expressions to fuse, and few have comprehensions or inner functions."""
        (pipeline,) = super().define_pipelines()
        has_inner_code = any(isinstance(value, CodeType) for value in self.state.func_id.code.co_consts)
        needless = {NopythonRewrites} if has_inner_code else {NopythonRewrites, InlineClosureLikes}
        pipeline.passes = [
            (LeanLowering if each is NativeLowering else each, name)
            for each, name in pipeline.passes
            if each not in needless
        ]
        return [pipeline]


class _RareStepCompiler(_StepCompiler):
    library = _RareStepLibrary


_own_functions: dict[Any, Any] = {}


def _as_step(template: Any, arguments: Any, keywords: Any) -> Any:
    """Numba's own `max`, `np.zeros` and so on, compiled as steps and kept apart from other users' copies."""
    flags = ConfigStack().top()
    key = (type(template), tuple(arguments), *keywords.items(), flags.nrt, flags.error_model)
    if key not in _own_functions:
        builder = copy(template)
        builder._jit_options = template._jit_options | {
            "no_cfunc_wrapper": True,
            "pipeline_class": _StepCompiler,
        }
        _own_functions[key] = builder._build_impl(None, arguments, keywords)
    return _own_functions[key]


class _KernelCompiler(_StepCompiler):
    library = _KernelLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        with shortcuts((_OverloadFunctionTemplate, "_get_impl", _as_step)):
            return super().compile_extra(function)


class Step(CPUDispatcher):  # type: ignore[misc]
    """A function that only compiled code calls."""

    def __init__(self, function: Callable[..., Any], rare: bool = False, **options: object) -> None:
        options |= {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(function, {}, options, _RareStepCompiler if rare else _StepCompiler)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        return super().get_call_template(tuple(map(unliteral, arguments)), keywords)


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """A function that Python calls. Of the processes that need it at once, one compiles it."""

    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        super().__init__(
            function, {}, options | {"nopython": True, "no_cfunc_wrapper": True}, _KernelCompiler
        )
        self._cache = KernelCache(function)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} is a kernel, and compiled code can only call steps")

    def _compilation_chain_init_hook(self) -> None:
        """Numba would search every installed package for extensions, of which kernels use none."""

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, self._cache.turn(signature, self.targetctx, wait=True):
            if not gc.isenabled() or self._cache.has(signature, self.targetctx):
                return super().compile(signature)
            gc.disable()  # Compiling makes millions of objects, and little garbage.
            try:
                return super().compile(signature)
            finally:
                gc.enable()

    def prepare(self, signature: Any) -> bool:
        """Puts it in the cache, unless another process is doing so. Says whether it is there."""
        with global_compiler_lock, self._cache.turn(signature, self.targetctx, wait=False) as is_ours:
            if is_ours and not self._cache.has(signature, self.targetctx):
                super().compile(signature)
            return bool(is_ours)
