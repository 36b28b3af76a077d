"""What the Array API standard has in `linalg` besides the library's functions."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _numpy
from ._array import Array, asarray, call, in_python
from ._standard import vecdot

__all__ = [
    "cross", "diagonal", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "outer",
    "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip
_in_linalg = in_python("linalg.")


@_in_linalg
def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    return _numpy.cross(x1, x2, axis=axis)


@_in_linalg
def diagonal(x: Any, /, *, offset: int = 0) -> Array:
    return asarray(x).diagonal(offset, -2, -1)


@_in_linalg
def trace(x: Any, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    return asarray(x).trace(offset, -2, -1, dtype)


@_in_linalg
def matrix_transpose(x: Any, /) -> Array:
    return asarray(x).swapaxes(-2, -1)


@_in_linalg
def outer(x1: Any, x2: Any, /) -> Array:
    return asarray(call("outer", x1, x2))


@_in_linalg
def tensordot(x1: Any, x2: Any, /, *, axes: Any = 2) -> Array:
    return asarray(call("tensordot", x1, x2, axes))


@_in_linalg
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Array:
    return asarray(call("linalg.norm", x, ord, (-2, -1), keepdims))


@_in_linalg
def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Array:
    array = asarray(x)
    axes = np.lib.array_utils.normalize_axis_tuple(
        range(array.ndim) if axis is None else axis, array.ndim
    )
    moved = call("moveaxis", array, axes, range(-len(axes), 0))
    kept = moved.shape[: array.ndim - len(axes)]
    norm = call("linalg.norm", moved.reshape(*kept, math.prod(moved.shape[len(kept) :])), ord, -1)
    return asarray(call("expand_dims", norm, axes) if keepdims else norm)


@_in_linalg
def matrix_power(x: Any, n: int, /) -> Array:
    power = asarray(call("linalg.inv", x) if n < 0 else x)
    if power.ndim < 2 or power.shape[-1] != power.shape[-2]:
        raise ValueError(f"an array of shape {power.shape} holds no square matrices")
    result = call("broadcast_to", call("eye", power.shape[-1], dtype=power.dtype), power.shape)
    for place, digit in enumerate(f"{abs(n):b}"):
        result = result @ result if place else result
        result = (result @ power if place else power) if digit == "1" else result
    return asarray(result)


@_in_linalg
def matrix_rank(x: Any, /, *, rtol: Any = None) -> Array:
    values = call("linalg.svdvals", x)
    if rtol is None:
        rtol = max(np.shape(x)[-2:]) * np.finfo(values.dtype).eps
    return asarray((values > values.max(-1, keepdims=True) * asarray(rtol)[..., None]).sum(-1))
