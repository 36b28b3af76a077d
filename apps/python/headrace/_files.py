"""Datasets as lazy arrays."""

import errno
import glob
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core, _values
from ._array import Array
from ._kernels import Tile, map_tiles

Path = str | os.PathLike[str]
# The attributes that say what stored numbers mean.
_MEANING = (
    "_FillValue",
    "_Unsigned",
    "add_offset",
    "calendar",
    "dtype",
    "missing_value",
    "scale_factor",
    "units",
)


def open(
    file: Path | Sequence[Path],
    dataset: str = "",
    *,
    stack: bool = False,
    allow_missing_sources: bool = False,
) -> Array:
    """A dataset of an HDF5 file, or without a name its only numeric one.

    Its packing and fill values are applied, and `raw` of it gives the stored numbers. A pattern or
    a list of files is joined along the first axis, or with `stack` along a new one. The files of a
    pattern join in the order of their times, if they have some.
    """
    try:
        return Array(_core.open(file, dataset, stack, allow_missing_sources))
    except _core.InputError:
        for each in [file] if isinstance(file, (str, os.PathLike)) else file:
            path = os.fspath(each)
            if not os.path.exists(path) and not glob.glob(path):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None
        raise


def of_h5py(dataset: Any) -> Array:
    """A file that h5py only reads is opened again. Any other is h5py's alone, so it reads it."""
    file = dataset.file
    if file.mode == "r" and file.driver == "sec2" and dataset.name and not file.swmr_mode:
        path = os.readlink(f"/proc/self/fd/{file.id.get_vfd_handle()}")
        if os.path.exists(path):  # Adding to a file replaces it.
            return open([path], dataset.name)
    _values.require_numbers(dataset.dtype)
    if dataset.shape is None:
        raise TypeError(f"{dataset.name} has no shape, and so no values")

    def read(_: Any, tile: Tile) -> Any:
        return dataset[tile.slices]

    blank = np.broadcast_to(False, dataset.shape)
    if dataset.shape:
        stored = map_tiles(read, blank, dtype=dataset.dtype, with_tile=True)._node
    else:
        stored = _values.borrow(dataset[()])
    found = {name: dataset.attrs[name] for name in _MEANING if name in dataset.attrs}
    return Array(_core.as_input(stored, _values.to_attributes(found)))
