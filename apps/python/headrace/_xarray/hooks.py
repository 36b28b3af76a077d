"""Steps in where xarray has no extension point, and would load a lazy array or loop over it.

Importing this wraps some of xarray's functions. Each does just what it did before, unless it is
given an array of Headrace's.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from functools import partial, wraps
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import api, writers
from xarray.computation import rolling
from xarray.core import duck_array_ops, groupby, indexing, missing, nputils, resample

from .._array import Array, asarray, call
from . import fitting, groups, reading, writing

_Hook = Callable[..., Any]
_LARGEST_CHUNK_BYTES = 1 << 27


def _is_lazy(value: Any) -> bool:
    if isinstance(value, xr.Dataset):
        return any(map(_is_lazy, value.variables.values()))
    if isinstance(value, groupby.GroupBy):
        return _is_lazy(value._original_obj)
    if isinstance(value, rolling.Rolling):
        return _is_lazy(value.obj)
    if isinstance(value, indexing.ArrayApiIndexingAdapter):
        return _is_lazy(value.array)
    if isinstance(value, xr.DataArray):
        return _is_lazy(value.variable)
    return isinstance(value._data if isinstance(value, xr.Variable) else value, Array)


def _wrap(owner: Any, name: str, hook: _Hook, position: int = 0) -> None:
    """`hook` gets the original before its arguments, and gives NotImplemented to call it."""
    original = getattr(owner, name)

    @wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        is_ours = len(args) > position and _is_lazy(args[position])
        result = hook(original, *args, **kwargs) if is_ours else NotImplemented
        return original(*args, **kwargs) if result is NotImplemented else result

    setattr(owner, name, wrapper)


def _instead(function: _Hook) -> _Hook:
    return lambda _, *args, **kwargs: function(*args, **kwargs)


def _protect(original: _Hook, dataset: xr.Dataset, cache: bool) -> None:
    """An `Array` needs no guard against writing, and no cache."""
    lazy = {name: each._data for name, each in dataset.variables.items() if _is_lazy(each)}
    original(dataset, cache)
    for name, data in lazy.items():
        dataset.variables[name].data = data


def _without_hints(keywords: dict[str, Any]) -> dict[str, Any]:
    """Those that tell flox how to go about it."""
    return {
        key: value
        for key, value in keywords.items()
        if key not in ("engine", "reindex")
        and not (key == "method" and value in (None, "blockwise", "cohorts", "map-reduce"))
    }


def _without_flox(original: _Hook, /, *args: Any, **kwargs: Any) -> Any:
    with xr.set_options(use_flox=False):
        return original(*args, **_without_hints(kwargs))


def _reduce_groups(name: str, original: _Hook, /, *args: Any, **kwargs: Any) -> Any:
    options = inspect.signature(original).bind(*args, **_without_hints(kwargs)).arguments
    options |= options.pop("kwargs", {})
    grouped, dim = options.pop("self"), options.pop("dim", None)
    plain = partial(_without_flox, original)
    result = groups.reduce(grouped, name, plain, dim, options)
    return plain(*args, **kwargs) if result is NotImplemented else result


def _combine_groups(original: _Hook, grouped: Any, other: Any, *args: Any, **kwargs: Any) -> Any:
    """xarray would hand an operand that is in memory to Dask."""
    if isinstance(other, (xr.DataArray, xr.Dataset)):
        other = other.copy(deep=False)
        for each in other.data_vars.values() if isinstance(other, xr.Dataset) else [other]:
            if each.dtype.kind in "biufc" and not each.chunks:
                each.variable.data = asarray(each.data)
    return original(grouped, other, *args, **kwargs)


def _roll(name: str, _: _Hook, windows: Any, keep_attrs: Any = None, **options: Any) -> Any:
    array = windows.obj
    if isinstance(array, xr.Dataset):
        return windows._dataset_implementation(
            lambda own, **given: getattr(own, name)(**given), keep_attrs, **options
        )
    if (
        options.keys() - {"ddof"}
        or array.dtype.kind == "c"
        or windows.min_periods > math.prod(windows.window)
        or (windows.ndim > 1 and name in ("median", "std", "var"))
    ):
        return NotImplemented

    def rolled(data: Any, statistic: str, least: int) -> Any:
        for dim, length, center in zip(windows.dim, windows.window, windows.center, strict=True):
            data = call(
                "rolling",
                data,
                length,
                statistic,
                array.get_axis_num(dim),
                bool(center),
                least,
                **options,
            )
        return data

    if windows.ndim == 1:
        data = rolled(array.data, name, windows.min_periods)
    else:
        count = rolled(array.notnull().data.astype("f4"), "sum", 1)
        data = (
            count.astype("f8")
            if name == "count"
            else rolled(array.data, name.replace("mean", "sum"), 1)
        )
        data = call(
            "where", count >= windows.min_periods, data / count if name == "mean" else data, np.nan
        )
    attrs = array.attrs if windows._get_keep_attrs(keep_attrs) else None
    return xr.DataArray(data, array.coords, array.dims, array.name, attrs)


def _push(array: Array, n: int | None = None, axis: int = -1) -> Any:
    return call("ffill", array, axis, n)


def _polyfit(original: _Hook, /, *args: Any, **kwargs: Any) -> Any:
    """xarray would first look for NaNs."""
    given = inspect.signature(original).bind(*args, **kwargs)
    if given.arguments.get("skipna") is None:
        given.arguments["skipna"] = True
    return original(*given.args, **given.kwargs)


def _index_of_extreme(original: _Hook, array: xr.DataArray, dim: Any = None, **options: Any) -> Any:
    """Headrace has no dtype for times or text, so those are looked up once indices are known."""
    dim = array.dims[0] if dim is None and array.ndim == 1 else dim
    if dim not in array.coords or array[dim].dtype.kind in "biufc":
        return NotImplemented
    fill_value = options.pop("fill_value", xr.core.dtypes.NA)
    count = array.sizes[dim]
    numbered = array.drop_vars(dim).assign_coords({dim: np.arange(count)})
    indices = original(numbered, dim, fill_value=count, **options)
    labels = xr.Variable("label", array[dim].values)
    if array.dtype.kind in "cf":
        labels = labels.pad(label=(0, 1), constant_values=fill_value)
    return indices.copy(data=reading.deferred(indices.data, labels.values))


def _pointwise(adapter: Any, indexer: Any) -> Any:
    """xarray wants the axes of the indices first, as NumPy has them only if slices part them."""
    key = indexer.tuple
    listed = [axis for axis, each in enumerate(key) if not isinstance(each, slice)]
    picked = adapter.array[key]
    if not listed or listed[-1] - listed[0] >= len(listed):
        return picked
    rank = picked.ndim - (len(key) - len(listed))
    return call("moveaxis", picked, range(listed[0], listed[0] + rank), range(rank))


def _interpolate(variable: xr.Variable, coordinates: Any, *, method: str, kwargs: Any) -> Any:
    """Along a line, with SciPy's choice of neighbours. The last axis is replaced."""
    ((old, new), *others) = coordinates.values()
    options = {
        key: value for key, value in kwargs.items() if (key, value) != ("bounds_error", False)
    }
    if (
        method != "linear"
        or others
        or options
        or new.chunks
        or old.size < 2
        or new.dims not in ((), old.dims)
    ):
        return NotImplemented
    (old,), (new,) = missing._floatize_x([old], [new])
    known, wanted = old.values.astype("f8"), new.values.astype("f8")
    above = np.searchsorted(known, wanted).clip(1, len(known) - 1)
    share = (wanted - known[above - 1]) / (known[above] - known[above - 1])
    share = np.where((wanted >= known[0]) & (wanted <= known[-1]), share, np.nan)
    data = variable.data if variable.dtype.kind in "fc" else variable.data.astype("f8")
    low, high = data.take(above - 1, -1), data.take(above, -1)
    return xr.Variable(
        variable.dims[:-1] + new.dims,
        (low + (high - low) * share).astype(data.dtype),
        variable.attrs,
    )


def _note_chunks(original: _Hook, dataset: xr.Dataset, /, *args: Any, **kwargs: Any) -> xr.Dataset:
    """They are only those that `to_zarr` will store."""
    given = inspect.signature(original).bind(dataset, *args, **kwargs).arguments
    chunks = given.get("chunks") or given.get("chunks_kwargs", {})
    wanted = chunks if isinstance(chunks, Mapping) else dict.fromkeys(dataset.dims, chunks)
    dataset = dataset.copy(deep=False)
    for variable in filter(_is_lazy, dataset.variables.values()):
        own = dict(
            zip(variable.dims, variable.encoding.get("chunks") or variable.shape, strict=False)
        )
        lengths = [wanted.get(dim, own.get(dim)) for dim in variable.dims]
        if wanted and all(isinstance(each, int) for each in lengths):
            shape = tuple(
                n if each < 0 else min(each, n)
                for each, n in zip(lengths, variable.shape, strict=True)
            )
            if 0 < math.prod(shape) * variable.dtype.itemsize <= _LARGEST_CHUNK_BYTES:
                variable.encoding["chunks"] = shape
    return dataset


def _keep_whole(labelled: Any, *_: Any, **__: Any) -> Any:
    return labelled.copy(deep=False)


_wrap(api, "_protect_dataset_variables_inplace", _protect)
_wrap(writers, "to_netcdf", _instead(writing.to_netcdf))
_wrap(writers, "to_zarr", _instead(writing.to_zarr))
for _owner, _name in ((api, "_chunk_ds"), (xr.Variable, "chunk")):
    _wrap(_owner, _name, _instead(_keep_whole))
_wrap(indexing.ArrayApiIndexingAdapter, "_vindex_get", _instead(_pointwise))
_wrap(xr.Dataset, "chunk", _note_chunks)
_wrap(missing, "interpolate_variable", _instead(_interpolate))
_wrap(duck_array_ops, "_push", _instead(_push))
_wrap(nputils, "least_squares", _instead(fitting.least_squares), position=1)
_wrap(xr.Dataset, "polyfit", _polyfit)
_wrap(groupby.GroupBy, "_binary_op", _combine_groups)
for _name in ("idxmax", "idxmin"):
    _wrap(xr.DataArray, _name, _index_of_extreme)
for _class in (rolling.DataArrayRolling, rolling.DatasetRolling):
    for _name in ("count", "max", "mean", "median", "min", "std", "sum", "var"):
        _wrap(_class, _name, partial(_roll, _name))
for _class in (
    groupby.DataArrayGroupBy,
    groupby.DatasetGroupBy,
    resample.DataArrayResample,
    resample.DatasetResample,
):
    for _name in groups.REDUCTIONS:
        _wrap(_class, _name, partial(_reduce_groups, _name))
    for _name in ("cumsum", "first", "last", "prod"):
        _wrap(_class, _name, _without_flox)
