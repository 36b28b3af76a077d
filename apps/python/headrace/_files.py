"""Datasets as lazy arrays."""

import errno
import glob
import os
from collections.abc import Sequence

from . import _core
from ._array import Array

Path = str | os.PathLike[str]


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
