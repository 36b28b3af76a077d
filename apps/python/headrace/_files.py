"""Datasets as lazy arrays."""

import errno
import glob
import os
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _core
from ._array import Array, run
from ._runs import Output, Report

Path = str | os.PathLike[str]


def open(
    file: Path | Sequence[Path],
    dataset: str = "",
    *,
    stack: bool = False,
    allow_missing_sources: bool = False,
    dtype: npt.DTypeLike | None = None,
    shape: Sequence[int] | None = None,
    offset: int | None = None,
) -> Array:
    """A dataset of a file or store, or without a name its only numeric one.

    Its packing and fill values are applied, and `raw` of it gives the stored numbers. A pattern or
    a list of files is joined along the first axis, or with `stack` along a new one. The files of a
    pattern join in the order of their times, if they have some.

    A file without a header needs its `dtype`, and may have a `shape` and an `offset` in bytes.
    """
    if dtype is not None or shape is not None or offset is not None:
        if dataset or dtype is None:
            raise TypeError("raw bytes need a dtype, and have no dataset")
        dataset = f"dtype={np.dtype(dtype).str}"
        dataset += "" if shape is None else f",shape={'x'.join(map(str, shape))}"
        dataset += "" if offset is None else f",offset={offset}"
    try:
        return Array(_core.open(file, dataset, stack, allow_missing_sources))
    except _core.InputError:
        for each in [file] if isinstance(file, (str, os.PathLike)) else file:
            path = os.fspath(each)
            if "://" not in path and not os.path.exists(path) and not glob.glob(path):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None
        raise


def copy_file(
    source: Path,
    target: Path,
    *,
    dataset: str = "",
    to: str = "",
    exclude: Sequence[str] = (),
    **options: Any,
) -> Report:
    """Converts or rechunks a file or store, with all its arrays, text and attributes.

    `dataset` picks a group or a dataset, and `to` says where that goes. `exclude` leaves out
    paths, and attributes as PATH@NAME. The options are those of `Output` for storage.
    """
    known = {field.name for field in fields(Output)[3:]}
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"copy_file() has no option {unknown[0]}")
    given = {name: value for name, value in options.items() if value is not None}
    patterns = [exclude] if isinstance(exclude, str) else list(exclude)
    return Report(**run(_core.copies(source, target, dataset, to, patterns, given)))
