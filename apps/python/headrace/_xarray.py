"""The labels of a `DataArray`, as the options of an output."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core, _values
from ._array import asarray


def _storable(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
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
    attrs = _values.to_attributes(_storable(variable.attrs))
    return _core.as_input(asarray(variable.data).values._node, attrs)


def labels_of(array: Any, dims: Sequence[str] | None, attrs: Mapping[str, Any]) -> dict[str, Any]:
    """`dims` renames its axes, and `attrs` are added to its own."""
    given = dims or [""] * array.ndim
    if len(given) != array.ndim:
        raise ValueError(f"an array with the axes {array.dims} cannot have the names {given}")
    names = {old: new or str(old) for old, new in zip(array.dims, given, strict=True)}
    return {
        "dims": list(names.values()),
        "attrs": _storable(array.attrs) | dict(attrs),
        "coords": [
            (names.get(name, str(name)), [names[axis] for axis in each.dims], _encoded(each))
            for name, each in array.coords.items()
        ],
    }
