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


def open(
    file: Path | Sequence[Path],
    dataset: str = "",
    *,
    stack: bool = False,
    allow_missing_sources: bool = False,
) -> Array:
    """A dataset of an HDF5 file, or without a name its only numeric one.

    A pattern or a list of files is joined along the first axis, or with `stack` along a new one.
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
    if not dataset.shape:
        return Array(_values.borrow(dataset[()]))

    def read(_: Any, tile: Tile) -> Any:
        return dataset[tile.slices]

    blank = np.broadcast_to(False, dataset.shape)
    return map_tiles(read, blank, dtype=dataset.dtype, with_tile=True)
