"""Datasets as lazy arrays."""

import errno
import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _core, _recipes, _values
from ._array import Array, run
from ._runs import Output, Report

Path = str | os.PathLike[str]


def require_existing(file: Path) -> None:
    path = os.fspath(file)
    if "://" not in path and not os.path.exists(path) and not glob.glob(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None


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
        array = Array(_core.open(file, dataset, stack, allow_missing_sources))
    except _core.InputError:
        for each in [file] if isinstance(file, (str, os.PathLike)) else file:
            require_existing(each)
        raise
    # A pattern may match others later, and a URL may have a secret that the array does not show.
    is_plain = isinstance(file, (str, os.PathLike)) and len(array._node.files) == 1
    files = array._node.files
    if is_plain:
        files = file if "://" in str(file) else os.path.abspath(file)  # type: ignore[assignment,arg-type]
    _recipes.record(array, _reopen, files, dataset, stack, allow_missing_sources, array.shape)
    return array


def _reopen(
    files: Any, dataset: str, stack: bool, allow_missing: bool, shape: tuple[int, ...]
) -> Array:
    array = open(files, dataset, stack=stack, allow_missing_sources=allow_missing)
    if array.shape != shape:
        raise _core.InputError(
            f"{array._node.files[0]} gave the shape {shape} when it was pickled, "
            f"and now {array.shape}"
        )
    return array


@dataclass(frozen=True)
class Entry:
    """A dataset of a file. If it cannot be read, `problem` says why."""

    path: str
    dtype: str  # Or "string", "compound" and the like.
    shape: tuple[int, ...] | None
    dims: tuple[str, ...]
    chunks: tuple[int, ...]
    filters: tuple[str, ...]
    stored_bytes: int
    attributes: dict[str, Any]
    problem: str

    def __repr__(self) -> str:
        names = self.dims or ("",) * len(self.shape or ())
        axes = ", ".join(
            f"{name}: {length}" if name else str(length)
            for name, length in zip(names, self.shape or (), strict=False)
        )
        text = f"{self.path} {self.problem or f'{self.dtype} ({axes})'}"
        return f"<{text if text.isprintable() else ascii(text)}>"


def ls(file: Path, group: str = "/", *, depth: int | None = None) -> list[Entry]:
    """The datasets up to `depth` levels below a group, in the order of their paths.

    It reads no values.
    """
    if depth is not None and depth < 1:
        raise ValueError(f"depth is at least 1, not {depth}")
    require_existing(file)
    return [
        Entry(
            each.path,
            each.type,
            None if each.shape is None else tuple(each.shape),
            tuple(each.dims),
            tuple(each.chunks),
            tuple(each.filters),
            each.stored_bytes,
            _values.from_attributes(each.attributes),
            each.problem,
        )
        for each in _core.list_part(file, group, depth or 0).datasets
    ]


def group_attributes(file: Path, group: str = "/") -> dict[str, Any]:
    """Those of a group of a file or store, or by default of the file itself."""
    require_existing(file)
    groups = _core.list_part(file, group, 1).groups
    if not groups:
        raise _core.InputError(f"{os.fspath(file)!r} has no group {group!r}")
    return _values.from_attributes(groups[0].attributes)


def open_dataset(file: Path | Sequence[Path], **options: Any) -> Any:
    """An xarray `Dataset` of lazy variables, from a file, a pattern or a list of files.

    Files are joined along `concat_dim`, by default that of time. `group` picks a group, and the
    other options are those of `xarray.open_dataset`.
    """
    import xarray

    source: Any = file
    return xarray.open_dataset(source, engine="headrace", **options)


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
    known = {field.name for field in fields(Output)[3:]} - {"file_attrs", "pack"}
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"copy_file() has no option {unknown[0]}")
    given = {name: value for name, value in options.items() if value is not None}
    patterns = [exclude] if isinstance(exclude, str) else list(exclude)
    return Report(**run(_core.copies(source, target, dataset, to, patterns, given)))
