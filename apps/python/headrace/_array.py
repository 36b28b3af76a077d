"""The lazy array, and the protocols through which other libraries use it."""

from __future__ import annotations

import html
import math
import operator
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core, _h5py, _options, _recipes, _values, _xarray
from ._watcher import Watcher
from ._xarray.labels import axes_of

_NAMES = frozenset(name for name, _, _ in _core.functions())
_PREFIXES = {
    "numpy": "",
    "numpy.lib.stride_tricks": "",
    "numpy.linalg": "linalg.",
    "numpy.fft": "fft.",
}
_SEEDED = frozenset(name for name, signature, _ in _core.functions() if "seed=None" in signature)
_VIEWS = ("getitem", "isel", "raw", "reshape", "sel", "transpose")
_MOST_ITERATED_AT_ONCE = 1 << 16
IN_PYTHON: dict[str, Callable[..., Any]] = {}  # NumPy's functions that the library lacks.
# These look at nothing but shapes and dtypes.
_ON_METADATA = {
    np.can_cast,
    np.iscomplexobj,
    np.isrealobj,
    np.ndim,
    np.result_type,
    np.shape,
    np.size,
}
_IDLE_KEYWORDS = {"out": None, "where": True, "subok": False, "order": "C"}
_UFUNC_METHODS = {
    "reduce": {
        "add": "sum",
        "multiply": "prod",
        "maximum": "max",
        "minimum": "min",
        "logical_and": "all",
        "logical_or": "any",
    },
    "accumulate": {"add": "cumsum", "multiply": "cumprod"},
}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _inward(value: Any) -> Any:
    if value is None or value is ... or type(value) in (bool, int, float, complex, str):
        return value
    if isinstance(value, slice):
        return _values.clamped(value)
    if isinstance(value, _core.Node):
        return value
    if isinstance(value, _values.Labels):
        return slice(*map(_inward, value.ends))
    if isinstance(value, (list, tuple, range)):
        return (tuple if isinstance(value, tuple) else list)(map(_inward, value))
    if isinstance(value, (np.dtype, type)):
        return _values.dtype_name(value)
    return str(value) if isinstance(value, str) else asarray(value)._node


def _outward(result: Any) -> Any:
    if isinstance(result, _core.Node):
        return Array(result)
    items, fields, is_tuple = result
    arrays = map(_outward, items)
    if not is_tuple and len(fields) == len(items):
        return dict(zip(fields, arrays, strict=True))
    return namedtuple("Result", fields)(*arrays) if fields else tuple(arrays)


def _is_called_by_xarray() -> bool:
    """It keeps labels of its own, and changes them without telling the array that it wraps."""
    frame = sys._getframe() if "xarray" in sys.modules else None
    while frame is not None:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in ("headrace", "numpy"):
            return bool(package == "xarray")
        frame = frame.f_back
    return False


def _unlabelled(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return type(value)(map(_unlabelled, value))
    return value.values if isinstance(value, _core.Node) else value


def _call(name: str, args: Any, kwargs: dict[str, Any], drops_labels: bool) -> Any:
    keywords = {
        key: _inward(value)
        for key, value in kwargs.items()
        if key not in _IDLE_KEYWORDS
        or not (type(value) is type(_IDLE_KEYWORDS[key]) and value == _IDLE_KEYWORDS[key])
    }
    positional = [_inward(arg) for arg in args]
    if drops_labels:
        positional = _unlabelled(positional)
        keywords = {key: _unlabelled(value) for key, value in keywords.items()}
    with Watcher() as watcher:
        result = _outward(_core.call(name, positional, keywords, _options.engine(), watcher))
    if name in _SEEDED and kwargs.get("seed") is None:
        drawn = (result if isinstance(result, Array) else result[0])._node.seeds
        kwargs = kwargs | {"seed": drawn[-1]} if drawn else kwargs
    return _recipes.record(result, _call, name, args, kwargs, drops_labels)


def call(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """A function of the library's table."""
    return _call(name, args, kwargs, _is_called_by_xarray())


def in_python(prefix: str = "") -> Callable[[_Function], _Function]:
    """Lets NumPy's function of the same name take lazy arrays."""

    def register(function: _Function) -> _Function:
        IN_PYTHON[prefix + function.__name__] = function
        return function

    return register


def _is_computed(recipe: _recipes.Recipe) -> bool:
    """Whether it is more than a selection from a file, or from memory."""
    step = recipe.step
    while step.function is _call and step.args[0] in _VIEWS and step.args[1]:
        if not isinstance(step.args[1][0], _recipes.Recipe):
            return False
        step = step.args[1][0].step
    return step.function.__name__ not in ("asarray", "_reopen", "to_gpu")


def call_given(name: str, /, *args: Any, **kwargs: Any) -> Any:
    given = {key: value for key, value in kwargs.items() if not isinstance(value, _values.Default)}
    return call(name, *(arg for arg in args if not isinstance(arg, _values.Default)), **given)


def run(outputs: list[_core.Output]) -> dict[str, Any]:
    with Watcher() as watcher:
        given = _options.current()
        return _options.engine().run(
            outputs, watcher, given.get("trace"), given.get("resume", False)
        )


def output_into(array: Array, memory: Any) -> _core.Output:
    """The caller keeps the memory alive."""
    try:
        address, on_gpu, dtype, shape = _core.locate(memory)
    except TypeError:
        raise TypeError("an output must be a writable array of numbers in C order") from None
    if (dtype, tuple(shape)) != (array.dtype.name, array.shape):
        raise ValueError(
            f"an array of {array.dtype} {array.shape} cannot go into one of {dtype} {tuple(shape)}"
        )
    return _core.Output.to_memory(array._node, address, on_gpu)


def _blank(value: Any) -> Any:
    return (
        np.broadcast_to(np.zeros((), value.dtype), value.shape)
        if isinstance(value, Array)
        else value
    )


def _defers_to(other: Any) -> bool:
    """Whether it is a container, such as a DataArray, that should wrap the result."""
    if isinstance(other, (Array, np.ndarray)) or hasattr(other, "__dlpack_device__"):
        return False
    return hasattr(other, "__array_ufunc__")


def _is_data_array(value: Any) -> bool:
    return "xarray" in sys.modules and isinstance(value, sys.modules["xarray"].DataArray)


def _check_axes(operands: Any) -> None:
    """xarray, which is about to take over, would not look at the labels of an `Array`."""
    for other in filter(_is_data_array, operands):
        blank = _values.borrow(np.broadcast_to(False, other.shape))
        labelled = _core.with_labels(blank, axes_of(other))
        for array in operands:
            if isinstance(array, Array):
                call("logical_and", array, labelled)


_Operator = Callable[["Array", Any], "Array"]


def _binary(name: str, reflected: bool = False) -> _Operator:
    def method(self: Array, other: Any) -> Any:
        if _defers_to(other) or other is None or isinstance(other, str):
            _check_axes((self, other) if name != "matmul" else ())
            return NotImplemented
        return call(f"operator.{name}", *((other, self) if reflected else (self, other)))

    return method


def _operators(name: str) -> tuple[_Operator, _Operator, _Operator]:
    """For `x + y`, `y + x` and `x += y`."""

    def in_place(self: Array, other: Any) -> Array:
        self._become(call(f"inplace.{name}", self, other))
        return self

    return _binary(name), _binary(name, reflected=True), in_place


def _method(name: str) -> Callable[..., Array]:
    def method(self: Array, *args: Any, **kwargs: Any) -> Any:
        return call(name, self, *args, **kwargs)

    method.__name__, method.__doc__ = name, f"See `headrace.{name}`."
    return method


class Array:
    """A shape, a dtype and a recipe. Nothing is computed until its values are asked for."""

    __slots__ = ("__weakref__", "_node", "_recipe", "_resident")
    __array_priority__ = 20
    _recipe: _recipes.Recipe

    def __init__(self, node: _core.Node, resident: Any = None) -> None:
        """Arrays come from `open`, `asarray` and the functions."""
        self._node = node
        self._resident = resident  # The array on a GPU that holds just its values, if there is one.

    @property
    def shape(self) -> tuple[int, ...]:
        _xarray.adapt()
        return tuple(self._node.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._node.dtype)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def dimension_names(self) -> tuple[str, ...]:
        """Empty for an axis that has none."""
        return tuple(self._node.dims)

    @property
    def attributes(self) -> dict[str, Any]:
        """Those of a dataset, or of a view of one. `raw(x)` has the ones that were applied."""
        return _values.Attributes(self._node)

    @property
    def values(self) -> Array:
        """The same array without labels, so that it meets others by position alone."""
        result: Array = _recipes.record(Array(self._node.values), getattr, self, "values")
        return result

    @property
    def coords(self) -> dict[str, Any]:
        """Those of its axes, and its auxiliary and scalar ones. Numbers are lazy arrays."""
        if _is_called_by_xarray():
            raise AttributeError("coords")  # It would take them for its own kind.
        found = {
            name: Array(each) if isinstance(each, _core.Node) else _values.from_attribute(each)
            for name, each in self._node.coords()
        }
        _recipes.record(found, getattr, self, "coords")
        return found

    @property
    def chunks(self) -> tuple[tuple[int, ...], ...]:
        """One for each axis, which tells xarray that it is lazy. A run chooses its own tiles."""
        return tuple((length,) for length in self.shape)

    @property
    def device(self) -> str:
        """The Array API's. A run chooses where to compute."""
        return "auto"

    def to_device(self, device: str, /, *, stream: None = None) -> Array:
        _values.require_device(device)
        return self

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version not in (None, "2021.12", "2022.12", "2023.12", "2024.12"):
            raise ValueError(f"the Array API {api_version} is not supported")
        return sys.modules[__package__]

    def sel(self, labels: dict[str, Any] | None = None, /, **more: Any) -> Array:
        """Selects by labels: `t.sel(time=slice("1991", "2020"), lat=50, method="nearest")`."""
        given = {name: _values.label(each) for name, each in ((labels or {}) | more).items()}
        result: Array = call("sel", self, **given)
        return result

    def isel(self, indices: dict[str, Any] | None = None, /, **more: Any) -> Array:
        """Selects by position along named axes."""
        result: Array = call("isel", self, **(indices or {}) | more)
        return result

    def __repr__(self) -> str:
        axes = ", ".join(
            f"{name}: {length}" if name.isprintable() and name else str(length)
            for name, length in zip(self.dimension_names, self.shape, strict=True)
        )
        try:
            return f"<headrace.Array {self.dtype} ({axes}), {_core.format_bytes(self.nbytes)}>"
        except _core.Error as error:
            return f"<headrace.Array ({axes}): {error}>"

    def _repr_inline_(self, width: int) -> str:
        return f"<headrace.Array {self.dtype}>"[:width]

    def _repr_html_(self) -> str:
        """It computes nothing."""
        try:
            coordinates = self._node.coords()
            files = self._node.files
        except _core.Error:
            coordinates, files = [], []
        rows = [
            (name, Array(each) if isinstance(each, _core.Node) else f"{len(each.values)} strings")
            for name, each in coordinates
        ]
        rows += [("units", self._node.units)] * bool(self._node.units)
        rows += [
            ("from", f"{files[0]}" + f" and {len(files) - 1} more" * (len(files) > 1))
            for _ in files[:1]
        ]
        cells = "".join(
            f"<tr><th>{html.escape(name)}</th><td>{html.escape(str(value))}</td></tr>"
            for name, value in rows
        )
        return f"<table><caption>{html.escape(repr(self))}</caption>{cells}</table>"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        """A small result is computed once, when its first row is asked for."""

        def rows(whole: Array, count: int) -> Iterator[Array]:
            if 0 < whole.size <= _MOST_ITERATED_AT_ONCE and _is_computed(whole._recipe):
                whole = call("computed", whole)
            for i in range(count):
                yield whole[i]

        return rows(self.__copy__(), len(self))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __getitem__(self, index: Any) -> Array:
        try:
            result: Array = call("getitem", self, index)
        except _core.ProgramError as error:
            raise IndexError(*error.args) from None
        return result

    def __setitem__(self, index: Any, value: Any) -> None:
        """Changes this array alone: no file, no borrowed memory, and no array made from it."""
        self._become(call("setitem", self, index, value))

    def _become(self, other: Array) -> Array:
        self._node, self._resident, self._recipe = other._node, other._resident, other._recipe
        return self

    def __copy__(self) -> Array:
        return Array(self._node)._become(self)

    def __deepcopy__(self, _: object) -> Array:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the recipe, with the names of files and the values of borrowed memory."""
        return _recipes.rebuilt, _recipes.flattened(self._recipe)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a lazy array has no values that could be used without a copy")
        values = np.empty(self.shape, self.dtype)
        run([output_into(self, values)])
        return values.astype(dtype or self.dtype, copy=False)

    def item(self) -> Any:
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is not a single number")
        return np.asarray(self).item()

    def tolist(self) -> Any:
        return np.asarray(self).tolist()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.shape or self.dtype.kind not in "iu":
            raise TypeError("only a single integer can be an index")
        return operator.index(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)

    def to_gpu(self, ordinal: int = 0) -> Array:
        """Computes it into a GPU's memory, from where CuPy and PyTorch take it by DLPack."""
        memory = _core.empty_on_gpu(self._node, ordinal)
        run([output_into(self, memory)])
        result: Array = _recipes.record(asarray(memory), Array.to_gpu, self, ordinal)
        return result

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0) if self._resident is None else tuple(self._resident.__dlpack_device__())

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
        **options: Any,
    ) -> Any:
        kind, ordinal = wanted = dl_device or self.__dlpack_device__()
        if kind not in _values.ON_GPU:
            return np.asarray(self).__dlpack__(dl_device=dl_device, **options)
        there = (
            self if tuple(wanted) == self.__dlpack_device__() and not copy else self.to_gpu(ordinal)
        )
        return there._resident.__dlpack__(stream=stream, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        if any(map(_defers_to, args)):
            _check_axes(args if ufunc.signature is None else ())
            return NotImplemented
        if kwargs.get("out"):
            raise TypeError("a lazy result cannot go into out=; write x = x + y, or use compute")
        if name := _UFUNC_METHODS.get(method, {}).get(ufunc.__name__):
            return call(name, *args, **{"axis": 0} | kwargs)
        if method == "__call__" and ufunc.__name__ in IN_PYTHON:
            return IN_PYTHON[ufunc.__name__](*args, **kwargs)
        if method != "__call__" or ufunc.__name__ not in _NAMES:
            return NotImplemented
        return call(ufunc.__name__, *args, **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function in _ON_METADATA:
            return function(*map(_blank, args), **{key: _blank(a) for key, a in kwargs.items()})
        name = _PREFIXES.get(function.__module__, "?") + function.__name__
        if name in IN_PYTHON:
            return IN_PYTHON[name](*args, **kwargs)
        return call(name, *args, **kwargs) if name in _NAMES else NotImplemented

    def reshape(self, *shape: Any, **kwargs: Any) -> Array:
        result: Array = call("reshape", self, shape[0] if len(shape) == 1 else shape, **kwargs)
        return result

    def conj(self) -> Array:
        """Unlike the function, it leaves booleans as they are."""
        result: Array = call("copy" if self.dtype.kind == "b" else "conj", self)
        return result

    def nonzero(self) -> tuple[Array, ...]:
        return tuple(call("nonzero", self))

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item(), digits)

    def transpose(self, *axes: Any) -> Array:
        result: Array = call("transpose", self, axes[0] if len(axes) == 1 else axes or None)
        return result

    T, mT = property(_method("transpose")), property(_method("matrix_transpose"))
    real, imag = property(_method("real")), property(_method("imag"))

    all, any, astype, clip = _method("all"), _method("any"), _method("astype"), _method("clip")
    argmax, argmin, argsort = _method("argmax"), _method("argmin"), _method("argsort")
    conjugate, copy = conj, _method("copy")
    cumprod, cumsum, diagonal = _method("cumprod"), _method("cumsum"), _method("diagonal")
    dot, flatten, max, mean = _method("dot"), _method("ravel"), _method("max"), _method("mean")
    min, prod = _method("min"), _method("prod")
    ravel, repeat, round = _method("ravel"), _method("repeat"), _method("round")
    searchsorted, squeeze, std = _method("searchsorted"), _method("squeeze"), _method("std")
    sum, swapaxes, take = _method("sum"), _method("swapaxes"), _method("take")
    trace, var = _method("trace"), _method("var")

    __neg__, __pos__ = _method("negative"), _method("positive")
    __abs__, __invert__ = _method("abs"), _method("invert")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]
    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("power")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __lshift__, __rlshift__, __ilshift__ = _operators("left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("right_shift")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")


def asarray(
    values: Any,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
) -> Array:
    """A lazy array of a NumPy, CuPy or PyTorch array, an open h5py dataset, a list or a number.

    An array's memory is borrowed, not copied: what is computed is what it holds at that time.
    """
    _values.require_device(device)
    if isinstance(values, Array):
        array = values.__copy__() if copy else values
    elif copy and isinstance(values, np.ndarray):
        array = asarray(values.copy())
    elif "h5py" in sys.modules and isinstance(values, sys.modules["h5py"].Dataset):
        array = Array(_h5py.node_of(values))
    elif _is_data_array(values):
        array = Array(_core.with_labels(asarray(values.data)._node, axes_of(values)))
    elif isinstance(values, (list, tuple)) and values and isinstance(values[0], Array):
        array = call("array", values)
    else:
        node = _values.borrow(values)
        on_gpu = (
            hasattr(values, "__dlpack_device__")
            and not isinstance(values, np.ndarray)
            and values.__dlpack_device__()[0] in _values.ON_GPU
        )
        array = Array(node, values if on_gpu else None)
    if not hasattr(array, "_recipe"):
        _recipes.record(array, asarray, values)
    return array if dtype is None else array.astype(dtype)


def from_dlpack(values: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """The same as `asarray`, under the name that other libraries use."""
    return asarray(values, device=device, copy=copy)
