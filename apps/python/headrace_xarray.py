"""What xarray loads of Headrace, whether or not a program uses it.

So this is a module of its own, which imports the package only once it is asked to.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from xarray import DataTree
from xarray.backends import BackendEntrypoint
from xarray.namedarray.parallelcompat import ChunkManagerEntrypoint


class Backend(BackendEntrypoint):
    description = "Lazy arrays of Headrace, from netCDF, HDF5 and Zarr"

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        drop_variables: Any = None,
        mask_and_scale: Any = True,
        decode_times: Any = True,
        concat_characters: Any = True,
        decode_coords: Any = True,
        use_cftime: Any = None,
        decode_timedelta: Any = None,
        group: str | None = None,
        concat_dim: str | None = None,
    ) -> Any:
        options = {name: value for name, value in locals().items() if name != "self"}
        reading = import_module("headrace._xarray.reading")
        return reading.read(options.pop("filename_or_obj"), **options)

    def open_groups_as_dict(self, filename_or_obj: Any, **options: Any) -> Any:
        return import_module("headrace._xarray.reading").read_groups(filename_or_obj, **options)

    def open_datatree(self, filename_or_obj: Any, **options: Any) -> Any:
        return DataTree.from_dict(self.open_groups_as_dict(filename_or_obj, **options))


def _method(name: str) -> Callable[..., Any]:
    def method(_: object, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(import_module("headrace._xarray.chunks"), name)(*args, **kwargs)

    return method


class ChunkManager(ChunkManagerEntrypoint[Any]):
    def __init__(self) -> None:
        pass

    @property
    def array_api(self) -> Any:
        return import_module("headrace._xarray.chunks").array_api

    @property
    def array_cls(self) -> Any:
        return import_module("headrace").Array

    def is_chunked_array(self, data: Any) -> bool:
        return "headrace" in sys.modules and isinstance(data, self.array_cls)

    def chunks(self, data: Any) -> Any:
        return data.chunks

    def rechunk(self, data: Any, chunks: Any, **kwargs: Any) -> Any:
        return data

    apply_gufunc = _method("apply_gufunc")
    compute = _method("compute")
    from_array = _method("from_array")
    normalize_chunks = _method("normalize_chunks")
    persist = _method("persist")
    reduction = _method("reduction")
    shuffle = _method("shuffle")
    store = _method("store")
    unify_chunks = _method("unify_chunks")
