"""`Lanes`: WIDTH numbers side by side in the processor's vector registers, for use in kernels.

A kernel written on `Lanes` reads like scalar code and runs WIDTH parameter sets or runs at once.
Lanes mix with plain numbers in `+ - * /`, `abs`, `min`, `max`, `math.floor` and comparisons, which
give a `Mask` for `where`, `any_lane` and `& | ~`. An `inline` function that keeps to these works on
plain numbers too. LLVM splits the vectors to fit whichever processor it runs on. With
NUMBA_DISABLE_JIT=1 they are NumPy arrays: see `plain`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from ocdlab.compute.jit import inline, primitive
from ocdlab.compute.plain import as_lanes
from ocdlab.core.arrays import Floats

WIDTH = 32
Lanes: TypeAlias = Any
Mask: TypeAlias = Any


class _VectorType(types.Type):
    def __init__(self, name: str, element: Any) -> None:
        super().__init__(name)
        self.llvm = ir.VectorType(element, WIDTH)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


_LANES = _VectorType("Lanes", ir.DoubleType())
_MASK = _VectorType("Mask", ir.IntType(1))
_NUMBERS = (types.Number, types.Boolean)


def _widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A plain number repeated in every lane; vectors pass through."""
    if isinstance(kind, _VectorType):
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_LANES.llvm(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _define(function: Any, arity: int, takes: Any, gives: Any, emit: Callable[..., Any]) -> None:
    """Teach Numba `function` on vectors; `emit(builder, *operands)` writes the instruction."""

    def result(*kinds: Any) -> Any:
        fits = all(
            kind == takes or (takes == _LANES and isinstance(kind, _NUMBERS)) for kind in kinds
        )
        return gives if fits and takes in kinds else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_widen(context, builder, *pair) for pair in pairs))

    typer = (lambda a: result(a)) if arity == 1 else (lambda a, b: result(a, b))
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *[_VectorType] * arity)(lower)
    for number in _NUMBERS if arity == 2 else ():
        lower_builtin(function, _VectorType, number)(lower)
        lower_builtin(function, number, _VectorType)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, *operands: getattr(builder, instruction)(*operands, flags=["contract"])


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, b, a), b, a)


def _llvm_function(name: str) -> Callable[..., Any]:
    def emit(builder: Any, x: Any) -> Any:
        signature = ir.FunctionType(_LANES.llvm, [_LANES.llvm])
        full_name = f"llvm.{name}.v{WIDTH}f64"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, full_name), [x]
        )

    return emit


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (_name, "i" + _name):
        _define(getattr(operator, _operator), 2, _LANES, _LANES, _arithmetic(_code))
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), 2, _LANES, _MASK, _comparison(_code))
_define(operator.neg, 1, _LANES, _LANES, _arithmetic("fneg"))
_define(max, 2, _LANES, _LANES, _extreme(">"))
_define(min, 2, _LANES, _LANES, _extreme("<"))
_define(abs, 1, _LANES, _LANES, _llvm_function("fabs"))
_define(math.floor, 1, _LANES, _LANES, _llvm_function("floor"))
_define(math.sqrt, 1, _LANES, _LANES, _llvm_function("sqrt"))
_define(math.log, 1, _LANES, _LANES, _llvm_function("log"))  # lane by lane: keep out of hot loops
_define(operator.and_, 2, _MASK, _MASK, lambda builder, a, b: builder.and_(a, b))
_define(operator.or_, 2, _MASK, _MASK, lambda builder, a, b: builder.or_(a, b))
_define(
    operator.invert, 1, _MASK, _MASK, lambda builder, a: builder.xor(a, _MASK.llvm([1] * WIDTH))
)


@primitive(lambda number: as_lanes(np.full(WIDTH, number, float)))
def spread(typing_context: Any, number: Any) -> Any:
    """`spread(x)`: the number in every lane."""
    return _LANES(number), lambda context, builder, _, args: _widen(context, builder, number, *args)


@primitive(
    lambda mask, if_true, if_false: as_lanes(1.0 * np.asarray(np.where(mask, if_true, if_false)))
)
def where(typing_context: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """`where(mask, a, b)`: lane by lane, a if the mask is set and otherwise b."""
    kinds = (if_true, if_false)
    wide = mask == _MASK or _LANES in kinds

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides = [
            _widen(context, builder, kind, value)
            if wide
            else context.cast(builder, value, kind, types.float64)
            for kind, value in zip(kinds, args[1:], strict=True)
        ]
        return builder.select(args[0], *sides)

    return (_LANES if wide else types.float64)(mask, *kinds), emit


@primitive(lambda mask: bool(mask.any()))
def any_lane(typing_context: Any, mask: Any) -> Any:
    """`any_lane(mask)`: whether the mask is set anywhere."""
    bits = ir.IntType(WIDTH)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.icmp_unsigned("!=", builder.bitcast(args[0], bits), bits(0))

    return types.boolean(_MASK), emit


@primitive(lambda lanes: float(lanes[0]))
def first_lane(typing_context: Any, lanes: Any) -> Any:
    """`first_lane(lanes)`: the number in lane 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(args[0], ir.IntType(32)(0))

    return types.float64(_LANES), emit


def _row(rows: Floats, index: int) -> Floats:
    return rows.reshape(-1)[index * WIDTH : (index + 1) * WIDTH]


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _LANES.llvm.as_pointer()), [args[1]])


@primitive(lambda rows, index: as_lanes(_row(rows, index)))
def load(typing_context: Any, rows: Any, index: Any) -> Any:
    """`load(rows, i)`: the i-th run of WIDTH numbers of a contiguous float array. Unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, args), align=8)

    return _LANES(rows, types.intp), emit


@primitive(lambda rows, index, value: np.copyto(_row(rows, index), value))
def store(typing_context: Any, rows: Any, index: Any, value: Any) -> Any:
    """`store(rows, i, lanes)`: the reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = _widen(context, builder, value, args[2])
        builder.store(lanes, _row_pointer(context, builder, signature, args), align=8)

    return types.void(rows, types.intp, value), emit


@primitive(np.exp2)
def _power_of_two(typing_context: Any, exponent: Any) -> Any:
    """2 ** exponent for whole exponents from -1022 to 1023, by writing the exponent's bits."""
    whole = ir.VectorType(ir.IntType(64), WIDTH)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        in_low_bits = builder.fadd(args[0], _LANES.llvm([2.0**52 + 1023] * WIDTH))
        bits = builder.shl(builder.bitcast(in_low_bits, whole), whole([52] * WIDTH))
        return builder.bitcast(bits, _LANES.llvm)

    return _LANES(_LANES), emit


_LOG_2 = math.log(2)
_TAYLOR = tuple(1 / math.factorial(order) for order in range(10, -1, -1))
_ARTANH = tuple(1 / order for order in range(27, 0, -2))


@inline
def exp(x: Lanes) -> Lanes:
    """exp(x) to 3e-13 relative, with x clipped to [-300, 300] so that nothing turns subnormal."""
    x = min(max(x, -300.0), 300.0)
    doublings = math.floor(x * (1 / _LOG_2) + 0.5)
    rest = x - doublings * _LOG_2
    series = spread(0.0)
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return series * _power_of_two(doublings)


@inline
def softplus(x: Lanes) -> Lanes:
    """log(1 + exp(x)) to 3e-13, by the series of log(1 + y) = 2 artanh(y / (2 + y))."""
    small = exp(-abs(x))
    ratio = small / (2.0 + small)
    series = spread(0.0)
    for coefficient in _ARTANH:
        series = series * (ratio * ratio) + coefficient
    return max(x, 0.0) + 2.0 * ratio * series


@inline
def empty_rows(count: int) -> Floats:
    """An array (count, WIDTH) that starts on a cache line, which makes `load` faster."""
    memory = np.empty(count * WIDTH + 8)
    start = (8 - np.int64(memory.ctypes.data) // 8 % 8) % 8
    return memory[start : start + count * WIDTH].reshape(count, WIDTH)


@inline
def fill_lanes(rows: Floats, points: Floats, first: int) -> None:
    """Put points[first + i] in lane i of `rows`, repeating the last point where they run out."""
    for lane in range(WIDTH):
        for column in range(points.shape[1]):
            rows[column, lane] = points[min(first + lane, len(points) - 1), column]


def zero_rows(count: int) -> Floats:
    rows = empty_rows(count)
    rows.fill(0.0)
    return rows


def to_lanes(points: Floats) -> Floats:
    """(n, k) -> (batches, k, WIDTH); the last batch is filled up with the last point."""
    count, columns = points.shape
    padded = np.empty((count + -count % WIDTH, columns))
    padded[:count] = points
    padded[count:] = points[-1]
    return np.ascontiguousarray(padded.reshape(-1, WIDTH, columns).transpose(0, 2, 1))
