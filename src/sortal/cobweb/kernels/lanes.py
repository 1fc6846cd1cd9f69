"""Eight floats that kernels treat as one number.

A concept has a few dozen counts, and on loops that short the compiler's own vectoriser spends
longer on its checks and remainders than on the sums. LLVM maps these vectors onto whatever
registers the processor has. Indices are not checked.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from sortal.arrays import Floats

LANES = 8

Lanes = Any


def padded(length: int) -> int:
    return -(-length // LANES) * LANES


def empty_lines(n_lines: int, width: int) -> Floats:
    """Uninitialised lines that start on cache lines, so that no load straddles two."""
    memory = np.empty(n_lines * width + LANES)
    start = -(memory.ctypes.data // memory.itemsize) % LANES
    return memory[start : start + n_lines * width].reshape(n_lines, width)


_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FUSED = ("contract", "nsz")


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _splat(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    one = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))


def _call(builder: Any, name: str, result: Any, *args: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, **options)


def _define(function: Any, result: Any, build: Callable[..., Any], *signatures: Any) -> None:
    """Teach Numba a function. An array arrives in `build` as a pointer to its first item."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        args = [
            context.make_array(kind)(context, builder, value).data
            if kind in (_LINE, _CELLS)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return build(builder, *args) or context.get_dummy_value()

    def typer(a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
        given = tuple(types.unliteral(kind) for kind in (a, b, c, d) if kind is not None)
        given = tuple(types.int64 if isinstance(k, types.Integer) else k for k in given)
        return result(*given) if given in signatures else None

    type_callable(function)(lambda _: typer)
    for signature in signatures:
        lower_builtin(function, *signature)(lower)


_LINE, _CELLS = types.float64[::1], types.int32[::1]
_MIXED = ((_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES))


def _compiled(result: Any, *signatures: Any) -> Callable[[Any], Callable[..., Any]]:
    """The decorated function builds the instructions; kernels call it without the builder."""

    def register(build: Any) -> Any:
        _define(build, result, build, *signatures)
        return build

    return register


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda b, x, y: getattr(b, instruction)(_splat(b, x), _splat(b, y), flags=_FUSED)


for _names, _instruction in (
    (("add", "iadd"), "fadd"),
    (("sub",), "fsub"),
    (("mul",), "fmul"),
    (("truediv",), "fdiv"),
):
    for _name in _names:
        _define(getattr(operator, _name), _LANES, _arithmetic(_instruction), *_MIXED)


def _address(builder: Any, line: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(line, [start]), _VECTOR.as_pointer())


@_compiled(_LANES, (types.float64,))
def filled(builder: Any, value: Any) -> Any:
    return _splat(builder, value)


@_compiled(_LANES, (_LINE, types.int64))
def load(builder: Any, line: Any, start: Any) -> Any:
    return builder.load(_address(builder, line, start), align=8)


@_compiled(_LANES, (_LINE, types.int64, types.int64))
def load_until(builder: Any, line: Any, start: Any, end: Any) -> Any:
    """Lanes at or past `end` are not read, and hold zero."""
    return _masked_load(builder, line, start, _before(builder, start, end), _VECTOR, "f64")


def _before(builder: Any, start: Any, end: Any) -> Any:
    word = ir.IntType(32)
    left = _splat(builder, builder.trunc(builder.sub(end, start), word))
    return builder.icmp_signed("<", ir.VectorType(word, LANES)(list(range(LANES))), left)


def _masked_load(builder: Any, line: Any, start: Any, mask: Any, vector: Any, name: str) -> Any:
    address = builder.bitcast(builder.gep(line, [start]), vector.as_pointer())
    args = (address, ir.IntType(32)(4), mask, vector(None))
    return _call(builder, f"llvm.masked.load.v{LANES}{name}.p0", vector, *args)


@_compiled(types.int64, (_CELLS, _CELLS, types.int64, types.int64))
def equal_until(builder: Any, left: Any, right: Any, start: Any, end: Any) -> Any:
    """In how many of the lanes from `start`, and before `end`, two rows of cells agree."""
    mask, vector = _before(builder, start, end), ir.VectorType(ir.IntType(32), LANES)
    a, b = (_masked_load(builder, row, start, mask, vector, "i32") for row in (left, right))
    equal = builder.and_(builder.icmp_signed("==", a, b), mask)
    return builder.zext(builder.ctpop(builder.bitcast(equal, ir.IntType(LANES))), ir.IntType(64))


@_compiled(types.none, (_LINE, types.int64, _LANES))
def store(builder: Any, line: Any, start: Any, value: Any) -> None:
    builder.store(value, _address(builder, line, start), align=8)


@_compiled(types.float64, (_LANES,))
def across(builder: Any, value: Any) -> Any:
    """The sum of the lanes."""
    name, double = f"llvm.vector.reduce.fadd.v{LANES}f64", ir.DoubleType()
    return _call(builder, name, double, double(0), value, fastmath=("reassoc", "nsz"))


@_compiled(_LANES, (_LANES,))
def sqrt(builder: Any, value: Any) -> Any:
    return _call(builder, f"llvm.sqrt.v{LANES}f64", _VECTOR, value)


def _bound(comparison: str) -> Callable[..., Any]:
    def build(builder: Any, value: Any, bound: Any) -> Any:
        bound = _splat(builder, bound)
        return builder.select(builder.fcmp_ordered(comparison, value, bound), value, bound)

    return _compiled(_LANES, (_LANES, types.float64))(build)


at_least, at_most = _bound(">"), _bound("<")


@_compiled(_LANES, (_LANES,))
def is_number(builder: Any, value: Any) -> Any:
    """1 in each lane that is not NaN, and 0 in the others."""
    return builder.select(
        builder.fcmp_ordered("ord", value, value), _VECTOR([1] * LANES), _VECTOR(None)
    )


@_compiled(_LANES, (_LANES,))
def log(builder: Any, value: Any) -> Any:
    """The natural logarithm of positive numbers, to nine decimals. LLVM's goes lane by lane."""
    words = ir.VectorType(ir.IntType(64), LANES)

    def constant(x: float) -> Any:
        return _VECTOR([x] * LANES)

    # Split off the power of two that leaves a mantissa between √½ and √2.
    bits, shift = builder.bitcast(value, words), words([52] * LANES)
    exponent = builder.ashr(builder.sub(bits, words([0x3FE6A09E667F3BCD] * LANES)), shift)
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _VECTOR)
    add, times = partial(_arithmetic("fadd"), builder), partial(_arithmetic("fmul"), builder)
    ratio = builder.fdiv(add(mantissa, constant(-1)), add(mantissa, constant(1)))
    square, series = times(ratio, ratio), constant(2 / 11)
    for odd in (9, 7, 5, 3, 1):  # twice the series of artanh
        series = add(times(series, square), constant(2 / odd))
    powers = times(builder.sitofp(exponent, _VECTOR), constant(math.log(2)))
    return add(times(series, ratio), powers)
