"""Sixteen numbers as one value, for kernels. The compiler turns them into the processor's vectors.

The compiler does not vectorise a loop over a row of tag scores, or over look-ups in a table, and those
loops are most of the work. Lanes hold floats, or unsigned 32-bit integers that wrap around. They take the
usual operators with each other, and with a number on the right. Arrays are C-contiguous, and no index
is checked. ``simd_plain`` has the same operations in NumPy, and is the easier place to read what they do.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike, NDArray

from spanwright.kernels import kernel

LANES = 16
_INTEGER = ir.IntType(32)
# From a builder of instructions and two values, the instruction that combines them.
Combine = Callable[[Any, Any, Any], Any]


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


@kernel
def aligned(rows: int, width: int, dtype: DTypeLike) -> NDArray[Any]:
    """An empty matrix that starts on a cache line. Lanes that lie across two are far slower."""
    space = np.empty(rows * width + 64, dtype)
    skip = -np.int64(space.ctypes.data) % 64 // space.itemsize
    return space[skip : skip + rows * width].reshape(rows, width)


def aligned_zeros(rows: int, width: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """The same outside kernels. The system gives it memory only as its rows are written."""
    space = np.zeros(rows * width + 64, dtype)
    skip = -space.ctypes.data % 64 // space.itemsize
    return space[skip : skip + rows * width].reshape(rows, width)


class LanesType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Lanes({element})")

    @property
    def vector(self) -> Any:
        return ir.VectorType(
            ir.FloatType() if self.element == types.float32 else ir.IntType(self.element.bitwidth), LANES
        )


_FLOATS, _INTEGERS, _SHORTS = LanesType(types.float32), LanesType(types.uint32), LanesType(types.int16)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _address(context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(matrix_type)(context, builder, matrix)
    pointer = cgutils.get_item_pointer(context, builder, matrix_type, array, [row, column])
    vector = ir.VectorType(context.get_data_type(matrix_type.dtype), LANES)
    return builder.bitcast(pointer, vector.as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    vector = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    vector = builder.insert_element(vector, value, _INTEGER(0))
    return builder.shuffle_vector(vector, vector, _INTEGERS.vector([0] * LANES))


def _call(builder: Any, name: str, result: Any, *given: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in given])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)


def _instruction(name: str, **options: Any) -> Combine:
    return lambda builder, left, right: getattr(builder, name)(left, right, **options)


def _pick(comparison: str, sign: str) -> Combine:
    return lambda builder, a, b: builder.select(getattr(builder, comparison)(sign, a, b), a, b)


def _lane_by_lane(for_integers: Combine, for_floats: Combine | None = None) -> Any:
    def define(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            other = arguments[1] if right == left else _repeated(builder, arguments[1])
            return combine and combine(builder, arguments[0], other)

        combine = for_floats if left == _FLOATS else for_integers
        return combine and (left(left, left if right == left else left.element), emit)

    return intrinsic(define)


def _across_lanes(combine: Combine) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = arguments[0]
        for distance in (8, 4, 2, 1):
            partners = _INTEGERS.vector([lane ^ distance for lane in range(LANES)])
            values = combine(builder, values, builder.shuffle_vector(values, values, partners))
        return builder.extract_element(values, _INTEGER(0))

    return intrinsic(lambda _, values: (types.float32(_FLOATS), emit))


def _operator(symbol: Any, for_integers: str, for_floats: str | None = None) -> None:
    # "contract" lets a product and a sum become one instruction.
    of_floats = _instruction(for_floats, flags=("contract",)) if for_floats else None
    function = _lane_by_lane(_instruction(for_integers), of_floats)
    overload(symbol)(lambda a, b: (lambda a, b: function(a, b)) if isinstance(a, LanesType) else None)


_operator(operator.add, "add", "fadd")
_operator(operator.sub, "sub", "fsub")
_operator(operator.mul, "mul", "fmul")
_operator(operator.and_, "and_")
_operator(operator.xor, "xor")
_operator(operator.lshift, "shl")
_operator(operator.rshift, "lshr")
maximum = _lane_by_lane(_pick("icmp_unsigned", ">"), _pick("fcmp_ordered", ">"))
minimum = _lane_by_lane(_pick("icmp_unsigned", "<"), _pick("fcmp_ordered", "<"))
largest, total = _across_lanes(_pick("fcmp_ordered", ">")), _across_lanes(_instruction("fadd"))


@intrinsic
def zeros(_: Any) -> Any:
    return _FLOATS(), lambda *_: _FLOATS.vector([0.0] * LANES)


@intrinsic
def integers(_: Any, value: Any) -> Any:
    """One value in every lane."""
    return _INTEGERS(types.uint32), lambda _, builder, __, arguments: _repeated(builder, arguments[0])


@intrinsic
def as_floats(_: Any, values: Any) -> Any:
    return _FLOATS(_SHORTS), lambda _, builder, __, arguments: builder.sitofp(arguments[0], _FLOATS.vector)


@intrinsic
def inverse_root(_: Any, values: Any) -> Any:
    """1 / sqrt(values), by the processor's quick estimate where it has one."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        root = _call(builder, f"llvm.sqrt.v{LANES}f32", _FLOATS.vector, arguments[0])
        root.fastmath.add("fast")
        return builder.fdiv(_FLOATS.vector([1.0] * LANES), root, flags=("fast",))

    return _FLOATS(_FLOATS), emit


@intrinsic
def add_shorts(_: Any, left: Any, right: Any) -> Any:
    """The sum of two lanes of int16, which stops at the ends of their range and does not wrap around."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.sadd.sat.v{LANES}i16", _SHORTS.vector, *arguments)

    return _SHORTS(_SHORTS, _SHORTS), emit


@intrinsic
def count_bits(_: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.ctpop.v{LANES}i32", _INTEGERS.vector, arguments[0])

    return _INTEGERS(_INTEGERS), emit


def _above(builder: Any, lanes: LanesType, values: Any, limit: Any) -> Any:
    compare = builder.fcmp_ordered if lanes == _FLOATS else builder.icmp_unsigned
    return builder.bitcast(compare(">", values, _repeated(builder, limit)), ir.IntType(LANES))


@intrinsic
def any_above(_: Any, values: Any, limit: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.icmp_unsigned("!=", _above(builder, values, *arguments), ir.IntType(LANES)(0))

    return types.boolean(values, values.element), emit


@intrinsic
def bits_above(_: Any, values: Any, limit: Any) -> Any:
    """A bit for each lane that is above the limit. The first lane has the lowest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(_above(builder, values, *arguments), ir.IntType(64))

    return types.uint64(values, values.element), emit


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column : column + LANES]``. The columns may run on into later rows."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, matrix, *arguments), align=2)

    lanes = {types.float32: _FLOATS, types.int32: _INTEGERS, types.int16: _SHORTS}[matrix.dtype]
    return lanes(matrix, types.intp, types.intp), emit


@intrinsic
def load_until(_: Any, matrix: Any, row: Any, column: Any, end: Any) -> Any:
    """Like ``load`` for floats, but the columns from ``end`` on are not read, and count as minus infinity."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = builder.trunc(builder.sub(arguments[3], arguments[2]), _INTEGER)
        wanted = builder.icmp_signed("<", _INTEGERS.vector(list(range(LANES))), _repeated(builder, count))
        address, lacking = _address(context, builder, matrix, *arguments[:3]), [-np.inf] * LANES
        name = f"llvm.masked.load.v{LANES}f32.p0"
        return _call(builder, name, _FLOATS.vector, address, _INTEGER(4), wanted, _FLOATS.vector(lacking))

    return _FLOATS(matrix, types.intp, types.intp, types.intp), emit


@intrinsic
def gather(_: Any, matrix: Any, row: Any, columns: Any) -> Any:
    """``matrix[row, columns]``, of 32-bit integers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(
            context, builder, matrix, arguments[0], arguments[1], context.get_constant(types.intp, 0)
        )
        data = _repeated(builder, builder.bitcast(first, _INTEGER.as_pointer()))
        addresses = builder.gep(data, [arguments[2]], source_etype=_INTEGER)
        every = ir.VectorType(ir.IntType(1), LANES)([1] * LANES)
        name = f"llvm.masked.gather.v{LANES}i32.v{LANES}p0"
        return _call(builder, name, _INTEGERS.vector, addresses, _INTEGER(4), every, arguments[2])

    return _INTEGERS(matrix, types.intp, _INTEGERS), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring ``array.flat[index]`` into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to_read, second_level, data = _INTEGER(0), _INTEGER(2), _INTEGER(1)
        first = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), _INTEGER.as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, second_level, data)
        return context.get_dummy_value()

    return types.void(array, types.intp), emit


@intrinsic
def store(_: Any, values: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column : column + LANES] = values``"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[0], _address(context, builder, matrix, *arguments[1:]), align=4)
        return context.get_dummy_value()

    return types.void(values, matrix, types.intp, types.intp), emit
