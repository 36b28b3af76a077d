"""What the Array API standard has besides NumPy's older names."""

import builtins
from collections import namedtuple
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import numpy as np
from numpy import (
    bool,
    broadcast_shapes,
    can_cast,
    complex64,
    complex128,
    e,
    float16,
    float32,
    float64,
    inf,
    int8,
    int16,
    int32,
    int64,
    isdtype,
    nan,
    newaxis,
    pi,
    result_type,
    uint8,
    uint16,
    uint32,
    uint64,
)
from numpy.typing import DTypeLike

from . import _values
from ._array import Array, asarray, call, in_python

__all__ = [
    "arange", "argsort", "astype", "bool", "broadcast_shapes", "can_cast", "complex64",
    "complex128", "cumulative_prod", "cumulative_sum", "e", "expand_dims", "eye", "finfo",
    "float16", "float32", "float64", "full", "full_like", "iinfo", "inf", "int8", "int16", "int32",
    "int64", "isdtype", "linspace", "nan", "newaxis", "ones", "ones_like", "pi", "reshape",
    "result_type", "sort", "std", "uint8", "uint16", "uint32", "uint64", "unique_all",
    "unique_counts", "unique_inverse", "unique_values", "unstack", "var", "vecdot", "zeros",
    "zeros_like",
]  # fmt: skip
__array_api_version__ = "2024.12"
_generated = import_module("._functions", __package__)


class __array_namespace_info__:
    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> str:
        return "auto"

    def devices(self) -> list[str]:
        return ["auto"]

    def default_dtypes(self, *, device: str | None = None) -> Any:
        return np.__array_namespace_info__().default_dtypes()

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> Any:
        return np.__array_namespace_info__().dtypes(kind=kind)


def with_device(function: Callable[..., Array]) -> Callable[..., Array]:
    @wraps(function)
    def standard(*args: Any, device: str | None = None, **kwargs: Any) -> Array:
        _values.require_device(device)
        return function(*args, **kwargs)

    standard.__module__ = __package__
    return standard


def _with_correction(function: Callable[..., Array]) -> Callable[..., Array]:
    @wraps(function)
    def standard(*args: Any, correction: float | None = None, **kwargs: Any) -> Array:
        return function(*args, **kwargs, **{} if correction is None else {"ddof": correction})

    standard.__module__ = __package__
    return in_python()(standard)


arange, astype, eye, full, full_like, linspace, ones, ones_like, zeros, zeros_like = (
    with_device(getattr(_generated, name))
    for name in [
        "arange",
        "astype",
        "eye",
        "full",
        "full_like",
        "linspace",
        "ones",
        "ones_like",
        "zeros",
        "zeros_like",
    ]
)
std, var = _with_correction(_generated.std), _with_correction(_generated.var)


def finfo(type: Any, /) -> Any:
    return np.finfo(type.dtype if isinstance(type, Array) else type)


def iinfo(type: Any, /) -> Any:
    return np.iinfo(type.dtype if isinstance(type, Array) else type)


def expand_dims(a: Any, axis: Any = 0) -> Array:
    """With new axes of length one."""
    return asarray(call("expand_dims", a, axis))


def reshape(a: Any, shape: Any, *, copy: builtins.bool | None = None) -> Array:
    """The same elements in another shape."""
    return asarray(call("reshape", a, shape))


def sort(
    a: Any,
    axis: Any = -1,
    kind: str | None = None,
    *,
    stable: Any = None,
    descending: builtins.bool = False,
) -> Array:
    """The array, sorted along an axis."""
    rising = call("sort", a, axis, kind)
    return asarray(call("flip", rising, axis) if descending else rising)


def argsort(
    a: Any,
    axis: Any = -1,
    kind: str | None = None,
    *,
    stable: Any = None,
    descending: builtins.bool = False,
) -> Array:
    """The indices that sort an axis, with equal elements in their order."""
    if not descending:
        return asarray(call("argsort", a, axis, kind))
    order = call("flip", call("argsort", call("flip", a, axis), axis, kind), axis)
    return asarray((order.size if axis is None else order.shape[axis]) - 1 - order)


def _cumulative(
    name: str, start: int, x: Any, axis: int | None, dtype: Any, has_start: builtins.bool
) -> Array:
    if axis is None and np.ndim(x) > 1:
        raise ValueError("an array of several axes needs an axis")
    result = call(name, x, axis, dtype)
    widths = [(0, 0)] * result.ndim
    widths[axis or 0] = (1, 0)
    return asarray(call("pad", result, widths, constant_values=start) if has_start else result)


@in_python()
def cumulative_sum(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: builtins.bool = False,
) -> Array:
    return _cumulative("cumsum", 0, x, axis, dtype, include_initial)


@in_python()
def cumulative_prod(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: builtins.bool = False,
) -> Array:
    return _cumulative("cumprod", 1, x, axis, dtype, include_initial)


@in_python()
def unstack(x: Any, /, *, axis: int = 0) -> tuple[Array, ...]:
    rows = call("moveaxis", x, axis, 0)
    return tuple(rows[i] for i in range(len(rows)))


@in_python()
@in_python("linalg.")
def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    a, b = call("moveaxis", x1, axis, -1), call("moveaxis", x2, axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"the vectors have {a.shape[-1]} and {b.shape[-1]} elements")
    products = a.conj() * b
    return asarray(products.sum(-1, dtype=products.dtype))


_Unique = namedtuple("_Unique", "values indices inverse_indices counts")
_Counted = namedtuple("_Counted", "values counts")
_Inverted = namedtuple("_Inverted", "values inverse_indices")


@in_python()
def unique_all(x: Any, /) -> _Unique:
    return _Unique(*call("unique", x, True, True, True))


@in_python()
def unique_counts(x: Any, /) -> _Counted:
    return _Counted(*call("unique", x, return_counts=True))


@in_python()
def unique_inverse(x: Any, /) -> _Inverted:
    return _Inverted(*call("unique", x, return_inverse=True))


@in_python()
def unique_values(x: Any, /) -> Array:
    return asarray(call("unique", x))
