"""`to_netcdf` and `to_zarr` through Headrace's writers. xarray encodes the variables, lazily."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import xarray as xr
from xarray import conventions

from .. import _core, _files, _values
from .._array import Array, asarray, run
from .labels import storable

# xarray applies these itself.
_CONVENTIONS = {
    "_FillValue", "_Unsigned", "add_offset", "bounds", "calendar", "coordinates", "dtype",
    "grid_mapping", "missing_value", "scale_factor", "units",
}  # fmt: skip
_NETCDF = {"chunksizes", "complevel", "compression", "contiguous", "shuffle", "zlib", "zstd"}
_ZARR = {"chunks", "shards"}


def _netcdf_layout(variable: xr.Variable) -> dict[str, Any]:
    given = variable.encoding
    layout: dict[str, Any] = {}
    if given.get("chunksizes") and given.get("original_shape", variable.shape) == variable.shape:
        layout["chunks"] = given["chunksizes"]
    codec = given.get("compression") or (
        "zstd" if given.get("zstd") else given.get("zlib") and "gzip"
    )
    if codec and (level := given.get("complevel", 4)):
        layout["compress"] = f"{'zstd' if codec == 'zstd' else 'gzip'}:{level}"
    return layout


def _zarr_layout(variable: xr.Variable) -> dict[str, Any]:
    given = {
        "chunks": variable.encoding.get("chunks"),
        "shard_shape": variable.encoding.get("shards"),
    }
    return {
        name: [shape] * variable.ndim if isinstance(shape, int) else shape
        for name, shape in given.items()
        if isinstance(shape, int) or (shape and len(shape) == variable.ndim)
    }


def _values_of(variable: xr.Variable) -> _core.Node | _core.Attribute:
    if variable.dtype.kind in "biufc":
        return asarray(variable.data)._node
    texts = [each.decode() if isinstance(each, bytes) else each for each in variable.values.flat]
    if not all(isinstance(each, str) for each in texts):
        raise TypeError(f"a variable along {variable.dims} holds neither numbers, times nor text")
    return _core.Attribute(texts, variable.shape, "float64")


def _write(
    dataset: xr.Dataset,
    path: Any,
    encoding: Mapping[Any, Any],
    layout_of: Callable[[xr.Variable], dict[str, Any]],
    **options: Any,
) -> None:
    path = os.path.expanduser(path)
    for entry in _files.ls(path) if not options["replace_file"] and os.path.exists(path) else ():
        for dim, length in zip(entry.dims, entry.shape or (), strict=False):
            if entry.path.count("/") == 1 and dataset.sizes.get(dim, length) != length:
                raise ValueError(
                    f"{path} has {length} along {dim!r}, and this dataset {dataset.sizes[dim]}"
                )
    variables, attributes = conventions.encode_dataset_coordinates(dataset)
    for name, given in encoding.items():
        variables[name].encoding = dict(given)
    variables, attributes = conventions.cf_encoder(variables, attributes)
    options |= {"overwrite": True, "file_attrs": _values.to_attributes(attributes)}
    outputs = []
    for name, variable in variables.items():
        if not isinstance(name, str) or "/" in name:
            raise ValueError(f"{name!r} cannot be the name of a variable in a file")
        own = {
            "dims": list(map(str, variable.dims)),
            "attrs": _values.to_attributes(storable(variable.attrs)),
        }
        layout = layout_of(variable) if variable.dtype.kind in "biufc" else {}
        outputs.append(
            _core.Output.verbatim(_values_of(variable), path, name, options | own | layout)
        )
    run(outputs)


def _suits(
    dataset: xr.Dataset,
    path: Any,
    suffixes: tuple[str, ...],
    encoding: Mapping[Any, Any],
    keys: set[str],
) -> bool:
    return (
        isinstance(path, (str, os.PathLike))
        and os.fspath(path).rstrip("/").lower().endswith(suffixes)
        and all(isinstance(each._data, Array) for each in dataset.variables.values() if each.chunks)
        and all(given.get("shuffle", True) for given in encoding.values())
        and all(given.keys() <= keys | _CONVENTIONS for given in encoding.values())
        and all(
            given.get("compression") in (None, "gzip", "zlib", "zstd")
            for given in encoding.values()
        )
    )


def to_netcdf(
    dataset: xr.Dataset,
    path_or_file: Any = None,
    mode: str = "w",
    format: str | None = None,
    group: str | None = None,
    engine: str | None = None,
    encoding: Any = None,
    unlimited_dims: Any = None,
    compute: bool = True,
    *more: Any,
    **others: Any,
) -> Any:
    """NotImplemented if it is asked for what only xarray's writer has."""
    if unlimited_dims is None:
        unlimited_dims = set(dataset.encoding.get("unlimited_dims", ())) & set(dataset.dims)
    unlimited = {unlimited_dims} if isinstance(unlimited_dims, str) else set(unlimited_dims)
    texts = (each for each in dataset.variables.values() if each.dtype.kind in "SU")
    if (
        not _suits(dataset, path_or_file, (".nc", ".nc4", ".h5", ".hdf5"), encoding or {}, _NETCDF)
        or (format or "netcdf4").lower() != "netcdf4"
        or engine not in (None, "headrace", "netcdf4", "h5netcdf")
        or mode not in ("w", "a")
        or not unlimited <= set(dataset.xindexes).difference(*(each.dims for each in texts))
        or not compute
        or any([group, *more, *others.values()])
    ):
        return NotImplemented
    options = {
        "replace_file": mode == "w",
        "allow_copy": True,
        "unlimited": sorted(map(str, unlimited)),
    }
    _write(dataset, path_or_file, encoding or {}, _netcdf_layout, **options)
    return None


def to_zarr(
    dataset: xr.Dataset,
    store: Any = None,
    mode: str | None = None,
    *,
    encoding: Any = None,
    compute: bool = True,
    zarr_format: int | None = None,
    **others: Any,
) -> Any:
    """The same. Chunks are always safe, and the metadata is consolidated."""
    needs_xarray = others.keys() & {"append_dim", "group", "region", "storage_options"}
    if (
        not _suits(dataset, store, (".zarr",), encoding or {}, _ZARR)
        or mode not in (None, "w", "w-", "a")
        or not compute
        or any(others[name] is not None for name in needs_xarray)
    ):
        return NotImplemented
    if mode in (None, "w-") and os.path.exists(os.path.expanduser(store)):
        raise FileExistsError(f"{os.fspath(store)} exists; give mode='w' to replace it")
    _write(
        dataset,
        store,
        encoding or {},
        _zarr_layout,
        replace_file=mode != "a",
        zarr_format=zarr_format or 0,
    )
    return None
