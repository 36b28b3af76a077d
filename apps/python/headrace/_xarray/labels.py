"""The labels of a `DataArray`, as the options of an output."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core, _values


def storable(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    """Those that tie a dataset to the structure of its own file mean nothing in another."""
    structural = ("CLASS", "NAME", "DIMENSION_LIST", "DIMENSION_LABELS", "REFERENCE_LIST")
    return {
        name: value
        for name, value in attrs.items()
        if name not in structural and not str(name).startswith(("_Netcdf4", "headrace_"))
    }


def _encoded(coordinate: Any) -> _core.Node | _core.Attribute:
    """Times become numbers with units, as xarray would store them."""
    from xarray.conventions import encode_cf_variable

    variable = coordinate.variable.to_base_variable()
    if variable.dtype.kind in "OSU" and all(
        isinstance(item, (str, bytes)) for item in np.ravel(variable.values)
    ):
        return _values.to_attribute(np.array(variable.values.tolist()).reshape(variable.shape))
    if variable.dtype.kind not in "biufc":
        kept = ("units", "calendar")
        variable.encoding = {
            key: variable.encoding[key] for key in kept if key in variable.encoding
        }
        variable = encode_cf_variable(variable, name=coordinate.name)
    lazy = getattr(variable._data, "_node", None)
    values = _values.borrow(variable.values) if lazy is None else lazy.values
    return _core.as_input(values, _values.to_attributes(storable(variable.attrs)))


def _is_storable(coordinate: Any) -> bool:
    """Intervals and the tuples of a stacked axis are not."""
    return getattr(coordinate.dtype, "name", "").partition("[")[0] != "interval" and not any(
        isinstance(item, tuple) or hasattr(item, "closed")
        for item in (np.ravel(coordinate.values)[:1] if coordinate.dtype == object else ())
    )


def axes_of(array: Any) -> dict[str, Any]:
    """Its dimensions, and those of their coordinates that can be compared."""
    labelled = [name for name in array.dims if name in array.coords and _is_storable(array[name])]
    return {
        "dims": [str(name) for name in array.dims],
        "coords": [(str(name), [str(name)], _encoded(array[name])) for name in labelled],
    }


def labels_of(array: Any, dims: Sequence[str] | None, attrs: Mapping[str, Any]) -> dict[str, Any]:
    """`dims` renames its axes, and `attrs` are added to its own."""
    given = dims or [""] * array.ndim
    if len(given) != array.ndim:
        raise ValueError(f"an array with the axes {array.dims} cannot have the names {given}")
    for name, coordinate in array.coords.items():
        if not _is_storable(coordinate):
            raise TypeError(
                f"the coordinate {name} holds neither numbers, times nor text; "
                "replace it, or remove it with drop_vars"
            )
    names = {old: new or str(old) for old, new in zip(array.dims, given, strict=True)}
    return {
        "dims": list(names.values()),
        "attrs": storable(array.attrs) | dict(attrs),
        "coords": [
            (names.get(name, str(name)), [names[axis] for axis in each.dims], _encoded(each))
            for name, each in array.coords.items()
        ],
    }
