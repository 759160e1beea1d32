"""A SIMD vector of 16 floats for numba, which does not vectorise loops this short itself."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, WIDTH)


class _SimdVector(types.Type):  # type: ignore[misc]
    pass


_SIMD = _SimdVector("lanes")
register_model(_SimdVector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, table: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, table).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _load(_: Any, table: Any, row: Any) -> Any:
    """One row of a contiguous float32 array, viewed as (rows, WIDTH)."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, table, *arguments), align=4)

    return _SIMD(table, types.intp), build


def _store(_: Any, table: Any, row: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, table, *arguments[:2]), align=4)

    return types.void(table, types.intp, _SIMD), build


def _broadcast(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))

    return _SIMD(types.float32), build


def _reduce_sum(_: Any, vector: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        shape, name = ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR]), "llvm.vector.reduce.fadd.v16f32"
        add_up = cgutils.get_or_insert_function(builder.module, shape, name)
        return builder.call(add_up, [_FLOAT(0), arguments[0]], fastmath=["reassoc"])

    return types.float32(_SIMD), build


def _absolute(_: Any, vector: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, shape, "llvm.fabs.v16f32"), arguments
        )

    return _SIMD(vector), build


def _elementwise(symbol: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return _SIMD(one, other), lambda _, builder, __, arguments: instruction(builder, *arguments)

    apply = intrinsic(typed)
    overload(symbol)(
        lambda one, other: (lambda one, other: apply(one, other)) if one == other == _SIMD else None
    )


load, store, broadcast, reduce_sum, absolute = map(
    intrinsic, (_load, _store, _broadcast, _reduce_sum, _absolute)
)
_elementwise(operator.add, ir.IRBuilder.fadd)
_elementwise(operator.sub, ir.IRBuilder.fsub)
_elementwise(operator.mul, ir.IRBuilder.fmul)
_elementwise(operator.gt, lambda b, x, y: b.uitofp(b.fcmp_ordered(">", x, y), _VECTOR))
