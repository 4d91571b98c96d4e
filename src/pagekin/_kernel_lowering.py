"""Numba's translation of a typed function into LLVM's IR, with less IR for what kernels mostly do.

Numba copies a whole array's descriptor to the stack to read one element, and again each time that it names
the array. LLVM removes all that, so the machine code is much the same, but writing and removing it is slow.
"""

import operator
from collections import Counter
from typing import Any, ClassVar

from llvmlite.ir import Ret
from numba import types
from numba.core import cgutils, ir
from numba.core.callconv import RETCODE_OK
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

_POWERS = (operator.pow, operator.ipow)  # The only operators with other code for a constant operand.


class _Lower(Lower):  # type: ignore[misc]
    _operators: ClassVar[dict[Any, Any]] = {}
    _singly_assigned_vars: set[str]

    def _find_singly_assigned_variable(self) -> None:
        """Such variables get no place on the stack. Numba finds only those that stay within a block."""
        super()._find_singly_assigned_variable()
        if not self.context.enable_nrt:
            blocks = self.func_ir.blocks.values()
            counts = Counter(each.target.name for block in blocks for each in block.find_insts(ir.Assign))
            first = (each.target.name for each in self.blocks[self.firstblk].find_insts(ir.Assign))
            self._singly_assigned_vars.update(name for name in first if counts[name] == 1)

    def alloca_lltype(self, name: str, kind: Any, datamodel: Any = None) -> Any:
        """Without asking LLVM for its size, which only a debugger needs."""
        return cgutils.alloca_once(self.builder, kind, name=name)

    def lower_binop(self, result: Any, expression: Any, function: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        if function in _POWERS:
            return super().lower_binop(result, expression, function)
        if (key := (function, *signature.args)) not in self._operators:
            typing = self.context.typing_context
            kind = typing.resolve_value_type(function)
            self._operators[key] = kind, kind.get_call_type(typing, signature.args, {})
        operands = list(map(self._cast_var, (expression.lhs, expression.rhs), signature.args))
        value = self.context.get_function(*self._operators[key])(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def post_lower(self) -> None:
        super().post_lower()
        ends = (block.terminator for block in self.function.blocks)
        if all(end.return_value is RETCODE_OK for end in ends if isinstance(end, Ret)):
            self.library.never_failing = self.fndesc

    def _lower_call_normal(self, function: Any, expression: Any, signature: Any) -> Any:
        """Nothing checks for an exception after a call of a step that has none to raise."""
        libraries = getattr(self.context.get_function(function, signature), "libs", ())
        callee = getattr(libraries[0], "never_failing", None) if libraries else None
        if callee is None or signature.recvr or isinstance(callee.restype, types.Optional):
            return super()._lower_call_normal(function, expression, signature)
        builder, declared = self.builder, self.context.declare_function(self.module, callee)
        values = self.fold_call_args(function, signature, expression.args, expression.vararg, expression.kws)
        packed = self.context.get_arg_packer(callee.argtypes).as_arguments(builder, values)
        result, no_exception = (
            cgutils.alloca_once(builder, declared.args[0].type.pointee),
            declared.args[1].type(None),
        )
        builder.call(declared, [result, no_exception, *packed])
        self.context.add_linking_libs(libraries)
        return self.context.get_returned_value(builder, callee.restype, builder.load(result))

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if (pointer := self._element(array, index)) is None:
            return super().lower_getitem(result, expression, array, index, signature)
        kind = self.typeof(array.name)
        value = self.context.unpack_value(self.builder, kind.dtype, pointer, None if kind.aligned else 1)
        return self.context.cast(self.builder, value, kind.dtype, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (pointer := self._element(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        kind = self.typeof(array.name)
        value = self._cast_var(value, kind.dtype)
        return self.context.pack_value(self.builder, kind.dtype, value, pointer, None if kind.aligned else 1)

    def _element(self, array: Any, index: Any) -> Any:
        """The address of one element of a contiguous array, or None for any other indexing."""
        kind, index_kind, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_tuple = isinstance(index_kind, types.BaseTuple)
        index_kinds = list(index_kind) if is_tuple else [index_kind]
        if (
            self.context.enable_boundscheck
            or not (type(kind) is types.Array and kind.layout == "C" and kind.ndim == len(index_kinds) > 0)
            or not all(isinstance(each, types.Integer) for each in index_kinds)
        ):
            return None
        fields, indices, offset = self.loadvar(array.name), self.loadvar(index.name), None
        position_of = self.context.data_model_manager[kind].get_field_position
        for axis, each in enumerate(index_kinds):
            place = builder.extract_value(indices, axis) if is_tuple else indices
            place = self.context.cast(builder, place, each, types.intp if each.signed else types.uintp)
            size = builder.extract_value(fields, [position_of("shape"), axis])
            if each.signed:  # A negative index counts from the end.
                is_negative = builder.icmp_signed("<", place, place.type(0))
                place = builder.select(is_negative, builder.add(place, size), place)
            offset = place if offset is None else builder.add(builder.mul(offset, size), place)
        return builder.gep(builder.extract_value(fields, position_of("data")), [offset])


@register_pass(mutates_CFG=True, analysis_only=False)
class LeanLowering(NativeLowering):  # type: ignore[misc]
    _name = "pagekin_lowering"
    lowering_class = _Lower
