"""Datasets that h5py has open."""

import os
from typing import Any

import numpy as np

from . import _core, _values
from ._tiles import Tile, TileCode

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
_ROOM = 33  # The bytes that reading may take for each element, as for map_tiles.


def node_of(dataset: Any) -> _core.Node:
    """A file that h5py only reads is opened again. Any other is h5py's alone, so it reads it."""
    file = dataset.file
    if file.mode == "r" and file.driver == "sec2" and dataset.name and not file.swmr_mode:
        path = os.readlink(f"/proc/self/fd/{file.id.get_vfd_handle()}")
        if os.path.exists(path):  # Adding to a file replaces it.
            return _core.open([path], dataset.name, False, False)
    _values.require_numbers(dataset.dtype)
    if dataset.shape is None:
        raise TypeError(f"{dataset.name} has no shape, and so no values")

    def read(_: Any, tile: Tile) -> Any:
        return dataset[tile.slices]

    if dataset.shape:
        blank = _values.borrow(np.broadcast_to(False, dataset.shape))
        code = TileCode(
            read, "read", frozenset(), (), is_several=False, with_tile=True, on_gpu=False
        )
        dtype = _values.dtype_name(dataset.dtype)
        (stored,) = _core.map_tiles(
            [blank], code, None, "read", [dtype], [0], None, 0, [], [], [], _ROOM
        )
    else:
        stored = _values.borrow(dataset[()])
    found = {name: dataset.attrs[name] for name in _MEANING if name in dataset.attrs}
    return _core.as_input(stored, _values.to_attributes(found))
