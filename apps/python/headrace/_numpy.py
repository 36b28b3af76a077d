"""Functions of NumPy's that are a few of the library's."""

import os
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _files
from ._array import Array, asarray, call, in_python

__all__ = [
    "broadcast_arrays", "cross", "empty", "empty_like", "lib", "nancumprod", "nancumsum", "regrid",
]  # fmt: skip


def _sliding_window_view(x: Any, window_shape: Any, axis: Any = None, **_: Any) -> Any:
    return call("sliding_window_view", x, window_shape, axis)


lib = SimpleNamespace(stride_tricks=SimpleNamespace(sliding_window_view=_sliding_window_view))


def _without_nan(a: Any, instead: int) -> Any:
    array = asarray(a)
    return (
        call("where", call("isnan", array), instead, array) if array.dtype.kind in "fc" else array
    )


@in_python()
def nancumsum(a: Any, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running sum, in which NaN counts as 0."""
    return asarray(_without_nan(a, 0).cumsum(axis, dtype))


@in_python()
def nancumprod(a: Any, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running product, in which NaN counts as 1."""
    return asarray(_without_nan(a, 1).cumprod(axis, dtype))


@in_python()
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross products of vectors of 3 elements. Of those of 2, only its last element."""
    if axis is not None:
        axisa = axisb = axisc = axis
    u, v = call("moveaxis", a, axisa, -1), call("moveaxis", b, axisb, -1)
    lengths = {u.shape[-1], v.shape[-1]}
    if not lengths <= {2, 3}:
        raise ValueError(f"a cross product takes vectors of 2 or 3 elements, not {sorted(lengths)}")
    p, q = ([w[..., i] if i < w.shape[-1] else 0 for i in range(3)] for w in (u, v))
    parts = [
        p[i - 2] * q[i - 1] - p[i - 1] * q[i - 2] for i in ((2,) if lengths == {2} else range(3))
    ]
    return asarray(parts[0] if lengths == {2} else call("stack", broadcast_arrays(*parts), axisc))


@in_python()
def broadcast_arrays(*arrays: Any) -> list[Array]:
    """Each with the shape of them all."""
    shape = np.broadcast_shapes(*map(np.shape, arrays))
    return [call("broadcast_to", asarray(each), shape) for each in arrays]


def empty(shape: Any, dtype: DTypeLike | None = None, *, device: str | None = None) -> Array:
    """Zeros, which take no memory."""
    return asarray(call("zeros", shape, dtype), device=device)


@in_python()
def empty_like(
    a: Any, dtype: DTypeLike | None = None, *, shape: Any = None, device: str | None = None
) -> Array:
    """Zeros, which take no memory."""
    return asarray(call("zeros_like", a, dtype, shape=shape), device=device)


def regrid(
    x: Any,
    lat: Any = None,
    lon: Any = None,
    method: str = "bilinear",
    *,
    weights: Any = None,
    skipna: bool | None = None,
) -> Array:
    """Maps on another grid. `weights` may be the name of a file of ESMF's or CDO's."""
    if isinstance(weights, (str, os.PathLike)):
        weights = _files.open(weights)
    return asarray(call("regrid", x, lat, lon, method, weights=weights, skipna=skipna))
