"""The reductions of `groupby` and `resample`, with all groups in one pass."""

import copy
import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.core.options import _get_keep_attrs
from xarray.core.resample import RESAMPLE_DIM
from xarray.core.utils import module_available

from .._array import Array, asarray, call

REDUCTIONS = (
    "all",
    "any",
    "count",
    "max",
    "mean",
    "median",
    "min",
    "quantile",
    "std",
    "sum",
    "var",
)


def _statistic(
    name: str, x: Array, labels: Any, given: dict[str, Any], options: dict[str, Any]
) -> Any:
    """`given` has the library's keywords, and `options` has xarray's."""

    def of(statistic: str, values: Array = x, **more: Any) -> Any:
        return call(f"group_{statistic}", values, labels, **given | more)

    if name in ("all", "any"):
        return of("min" if name == "all" else "max", x.astype(bool))
    if name == "count":
        return of(name, skipna=True)
    if name == "quantile":
        return of(name, q=options["q"].ravel())
    if ddof := options.get("ddof"):
        count = of("count")
        variance = of("var")
        variance = call("where", count > ddof, variance * (count / (count - ddof)), np.nan).astype(
            variance.dtype
        )
        return call("sqrt", variance) if name == "std" else variance
    if (least := options.get("min_count")) and given["skipna"]:
        return call("where", of("count") >= least, of(name), np.nan)
    return of(name)


def _reduced(
    grouped: Any, name: str, variable: xr.Variable, dims: set[Hashable], options: dict[str, Any]
) -> xr.Variable:
    """Its first axes are those of the groups."""
    codes = grouped.encoded.codes.variable
    own = [dim for dim in variable.dims if dim in dims]
    labels = codes.copy(data=asarray(codes.data)).set_dims(
        {dim: variable.sizes[dim] for dim in own}
    )
    axes = variable.get_axis_num(own)
    sizes = {each.name: len(each.full_index) for each in grouped.groupers}
    skipna = options.get("skipna")
    given = {
        "axis": axes,
        "size": math.prod(sizes.values()),
        "skipna": skipna is None or bool(skipna),
    }
    data = _statistic(name, variable.data, labels.data, given, options)
    extra = {"quantile": options["q"].size} if name == "quantile" else {}
    data = call("moveaxis", data, len(extra) + axes[0], 0)
    sizes |= extra | {dim: length for dim, length in variable.sizes.items() if dim not in dims}
    result = xr.Variable(list(sizes), data.reshape(list(sizes.values())))
    flat = codes.data.ravel()
    is_filled = np.bincount(flat + 1, minlength=given["size"] + 1)[1:] > 0
    if isinstance(is_filled, Array) or not is_filled.all():
        groups = list(sizes)[: len(grouped.groupers)]
        result = result.where(
            xr.Variable(groups, is_filled.reshape([sizes[dim] for dim in groups]))
        )
    return result.squeeze("quantile") if extra and options["q"].ndim == 0 else result


def _is_supported(grouped: Any, dims: set[Hashable], options: dict[str, Any]) -> bool:
    return (
        set(grouped.encoded.codes.dims) <= dims <= set(grouped._original_obj.dims)
        and not any(isinstance(each.full_index, pd.MultiIndex) for each in grouped.groupers)
        and options.keys() <= {"ddof", "keep_attrs", "method", "min_count", "q", "skipna"}
        and options.get("method", "linear") == "linear"
    )


def reduce(
    grouped: Any, name: str, original: Callable[..., Any], dim: Any, options: dict[str, Any]
) -> Any:
    """NotImplemented for what xarray must do group by group, as it does for the other variables."""
    whole = grouped._original_obj
    dims = set(
        grouped.encoded.codes.dims
        if dim is None
        else whole.dims
        if dim is ...
        else [dim]
        if isinstance(dim, str)
        else dim
    )
    if not _is_supported(grouped, dims, options):
        return NotImplemented
    if "q" in options:
        options = options | {"q": np.asarray(options["q"], np.float64)}
    dataset = whole if isinstance(whole, xr.Dataset) else whole._to_temp_dataset()
    keep_attrs = (
        _get_keep_attrs(default=True)
        if options.get("keep_attrs") is None
        else options["keep_attrs"]
    )
    ours = {}
    for key, each in dataset.data_vars.items():
        if isinstance(each.variable._data, Array) and set(grouped.encoded.codes.dims) <= set(
            each.dims
        ):
            ours[key] = _reduced(grouped, name, each.variable, dims, options)
            ours[key].attrs = each.attrs if keep_attrs else {}
    if not ours:
        return NotImplemented

    result = dataset.drop_vars(dataset.data_vars).drop_dims(dims, errors="ignore")
    result = result.drop_vars([each.name for each in grouped.groupers], errors="ignore")
    result.attrs = dataset.attrs if keep_attrs else {}
    labels = {
        each.name: xr.IndexVariable(each.name, each.full_index, each.codes.attrs)
        for each in grouped.groupers
        if not isinstance(each.full_index, pd.RangeIndex)
    }
    if "q" in options:
        labels["quantile"] = xr.Variable(("quantile",) * options["q"].ndim, options["q"])
    # xarray's results differ a little with flox, and these are to be the same as those.
    as_flox = xr.get_options()["use_flox"] and module_available("flox")
    if "q" in options and not as_flox:
        result = result.drop_vars([key for key, each in result.coords.items() if not each.ndim])
    result = result.assign_coords(labels).assign(ours)
    if whole is not dataset:
        result = grouped._restore_dim_order(whole._from_temp_dataset(result))
    elif "quantile" in result.dims and as_flox:
        result = result.transpose(..., "quantile")
    if len(grouped.groupers) > 1 and not as_flox:
        result = result.transpose(..., *(each.name for each in grouped.groupers))
    if RESAMPLE_DIM in result.dims:
        result = result.rename({RESAMPLE_DIM: grouped._dim})
    if len(ours) == len(dataset.data_vars):
        return result
    rest = copy.copy(grouped)
    rest._obj, rest._original_obj = grouped._obj.drop_vars(ours), whole.drop_vars(ours)
    others = original(rest, dim=dim, **options)
    return result.assign({key: each.variable for key, each in others.data_vars.items()})
