"""A `Dataset` of lazy variables. xarray decodes times and coordinates, and Headrace values."""

import os
import posixpath
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from .. import _core, _files, _values
from .._array import Array, call
from . import adapt
from .labels import storable

_PACKING = ("_FillValue", "_Unsigned", "add_offset", "missing_value", "scale_factor")


class _Deferred(BackendArray):
    def __init__(self, array: Array, table: Any) -> None:
        self.array, self.table = array, table
        self.shape, self.dtype = array.shape, (array if table is None else table).dtype

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(
            key, self.shape, indexing.IndexingSupport.BASIC, self._part
        )

    def _part(self, key: Any) -> Any:
        values = np.asarray(self.array[key])
        return values if self.table is None else self.table[values, ...]


def deferred(array: Array, table: Any = None) -> Any:
    """What xarray computes when it needs values, for dtypes that Headrace lacks. With a `table`,
    the array is indices into that."""
    return indexing.LazilyIndexedArray(_Deferred(array, table))


def _is_time(attributes: Mapping[str, Any]) -> bool:
    return " since " in str(attributes.get("units", "")).lower()


def _storage_of(info: _core.DatasetInfo) -> dict[str, Any]:
    """As the encoding of xarray's own back ends has it."""
    encoding: dict[str, Any] = {"original_shape": tuple(info.shape or ())}
    if info.chunks:
        encoding["chunksizes"] = tuple(info.chunks)
    for name, _, level in (each.partition(":") for each in info.filters):
        if name in ("gzip", "zstd"):
            encoding |= {"zlib" if name == "gzip" else name: True, "complevel": int(level or 1)}
    return encoding


class _Reader:
    def __init__(self, source: Any, group: str, concat_dim: str | None, dropped: set[str]) -> None:
        is_single = isinstance(source, (str, os.PathLike))
        if not is_single and not isinstance(source, (list, tuple)):
            raise TypeError(
                f"Headrace opens a path, a URL or a list of them, not {type(source).__name__}"
            )
        self.files: list[Any] = [source] if is_single else list(source)
        if not self.files:
            raise ValueError("there are no files to open")
        _files.require_existing(self.files[0])
        if is_single and ("://" not in str(source) or "*" in str(source)):
            self.files = _core.find_files(source)
        self.group = posixpath.join("/", group).rstrip("/") or "/"
        self.infos = {
            posixpath.basename(info.path) or "data": info
            for info in _core.list_datasets(self.files[0])
            if posixpath.dirname(info.path) == self.group and not self._is_bare_dimension(info)
        }
        self.infos = {name: info for name, info in self.infos.items() if name not in dropped}
        self.joined = self._joined_dimension(concat_dim) if len(self.files) > 1 else None
        if is_single and self.joined in self.infos:
            self.files = _files.open(source, self.infos[self.joined].path)._node.files
        self.is_zarr = os.path.isdir(self.files[0]) or ".zarr" in str(self.files[0]).lower()
        self.phony: dict[tuple[int, int], str] = {}

    @staticmethod
    def _is_bare_dimension(info: _core.DatasetInfo) -> bool:
        name = info.attributes.get("NAME")
        return name is not None and "is a netCDF dimension but not" in str(name.values)

    def _joined_dimension(self, given: str | None) -> str:
        dims = {dim for info in self.infos.values() for dim in info.dims}
        times = [
            name
            for name, info in self.infos.items()
            if info.dims == [name] and _is_time(_values.from_attributes(info.attributes))
        ]
        if given in dims or (given is None and len(times) == 1):
            return given or times[0]
        raise ValueError(
            f"to join the files, give one of their dimensions as concat_dim: {sorted(dims)}; "
            "for a new one, use xarray.open_mfdataset with engine='headrace'"
        )

    def attributes(self) -> dict[str, Any]:
        groups = {each.path: each.attributes for each in _core.list_groups(self.files[0])}
        if self.group not in groups and self.group != "/":
            raise _core.InputError(f"{self.files[0]} has no group {self.group}")
        attributes = self._plain(_values.from_attributes(groups.get(self.group, {})))
        return {
            name: value
            for name, value in attributes.items()
            if not name.startswith(("_NCProp", "_nc3"))
        }

    def _plain(self, attributes: Mapping[str, Any]) -> dict[str, Any]:
        """netCDF stores one number as a list of one."""
        return {
            name: value[0] if np.shape(value) == (1,) and not self.is_zarr else value
            for name, value in storable(attributes).items()
        }

    def unlimited(self) -> set[str]:
        infos = (info for info in self.infos.values() if info.dims)
        return {info.dims[axis] for info in infos for axis in info.unlimited} - {""}

    def _dims_of(self, info: _core.DatasetInfo, shape: tuple[int, ...]) -> list[str]:
        """Axes without a name share one with those of their length, as netCDF has it."""
        names = info.dims or [""] * len(shape)
        return [
            names[axis]
            or self.phony.setdefault(
                (length, shape[:axis].count(length)), f"phony_dim_{len(self.phony)}"
            )
            for axis, length in enumerate(shape)
        ]

    def texts(self, info: _core.DatasetInfo) -> xr.Variable:
        parts = [
            np.array(texts.values, str).reshape(texts.shape)
            for file in (self.files if self.joined in info.dims else self.files[:1])
            for own in (_core.list_datasets(file) if len(self.files) > 1 else [info])
            if own.path == info.path and (texts := _core.read_texts(file, own))
        ]
        is_joined = self.joined and len(parts) > 1
        values = np.concatenate(parts, info.dims.index(str(self.joined))) if is_joined else parts[0]
        attributes = self._plain(_values.from_attributes(info.attributes))
        for name in ("_Encoding", "_FillValue"):
            attributes.pop(name, None)
        return xr.Variable(self._dims_of(info, values.shape), values, attributes)

    def numbers(self, info: _core.DatasetInfo, is_decoded: bool) -> tuple[Array, xr.Variable]:
        axis = info.dims.index(self.joined) if self.joined in info.dims else None
        array = _files.open(self.files if axis == 0 else self.files[0], info.path)
        # As floats with NaN, nanoseconds would be rounded.
        if not is_decoded or (_is_time(array.attributes) and axis is None):
            array, is_decoded = call("raw", array), False
        attributes, encoding = self._plain(array.attributes), _storage_of(info)
        if self.is_zarr and info.chunks:
            encoding["chunks"] = tuple(info.chunks)
        if is_decoded and not axis:
            with suppress(_core.InputError):  # If each file has a packing of its own.
                stored = call("raw", array)
                encoding["dtype"] = stored.dtype
                for name, value in self._plain(stored.attributes).items():
                    (encoding if name in _PACKING else attributes)[name] = value
        for name in {"units", "calendar"} - info.attributes.keys():  # Bounds were lent these.
            attributes.pop(name, None)
        if axis:
            parts = (_files.open(file, info.path) for file in self.files)
            array = call(
                "concatenate", [each if is_decoded else call("raw", each) for each in parts], axis
            )
        array = array.values
        return array, xr.Variable(
            self._dims_of(info, array.shape), deferred(array), attributes, encoding
        )


def read(
    source: Any,
    *,
    group: str | None = None,
    concat_dim: str | None = None,
    drop_variables: Any = None,
    mask_and_scale: Any = True,
    **decoders: Any,
) -> xr.Dataset:
    adapt()
    dropped = {drop_variables} if isinstance(drop_variables, str) else set(drop_variables or ())
    reader = _Reader(source, group or "/", concat_dim, dropped)
    arrays, variables = {}, {}
    for name, info in reader.infos.items():
        if info.type == "string":
            variables[name] = reader.texts(info)
        elif info.problem or info.shape is None or info.type not in np.sctypeDict:
            warnings.warn(
                f"{info.path!r} is left out: {info.problem or f'it holds {info.type} values'}",
                RuntimeWarning,
                stacklevel=2,
            )
        else:
            is_decoded = (
                mask_and_scale.get(name, True)
                if isinstance(mask_and_scale, Mapping)
                else mask_and_scale
            )
            arrays[name], variables[name] = reader.numbers(info, is_decoded is not False)
    stored = xr.Dataset(variables, attrs=reader.attributes())
    dataset: xr.Dataset = xr.decode_cf(stored, mask_and_scale=mask_and_scale, **decoders)
    for name, array in arrays.items():
        variable = dataset.variables[name]
        variable.encoding.update(variables[name].encoding)
        if name not in dataset.xindexes and variable.dtype == array.dtype:
            variable.data = array
    dataset.encoding["unlimited_dims"] = reader.unlimited()
    return dataset


def read_groups(source: Any, group: str | None = None, **options: Any) -> dict[str, xr.Dataset]:
    top = PurePosixPath("/", group or "")
    paths = (PurePosixPath(each.path) for each in _core.list_groups(source))
    return {
        str("/" / path.relative_to(top)): read(source, group=str(path), **options)
        for path in paths
        if path.is_relative_to(top)
    }
