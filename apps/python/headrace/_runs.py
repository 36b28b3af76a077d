"""Computing arrays, into memory and into files."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _options, _values
from ._array import asarray, call, output_into, run
from ._watcher import Watcher
from ._xarray.labels import labels_of


@dataclass(frozen=True)
class Report:
    device: str
    seconds: float
    startup_seconds: float
    passes: int
    bytes_read: int
    bytes_written: int
    peak_host_bytes: int
    peak_device_bytes: int
    warnings: list[str]
    seeds: list[int]
    resumed: float
    requests: int
    bytes_received: int
    bytes_sent: int


@dataclass(frozen=True, eq=False)
class Output:
    """An array and where it goes: a dataset of a file, or an array of NumPy, CuPy or PyTorch.

    The keywords are the flags of `headrace eval` for a file, which also gets the dimensions,
    coordinates and attributes of a `DataArray`.
    """

    array: Any
    to: Any
    dataset: str | None = None
    _: KW_ONLY
    compress: str | None = None
    chunks: Sequence[int] | None = None
    dims: Sequence[str] | None = None
    attrs: Mapping[str, Any] | None = None
    overwrite: bool | None = None
    allow_copy: bool | None = None
    sync: bool | None = None
    shards: int | None = None
    zarr_format: int | None = None
    shard_shape: Sequence[int] | None = None
    pyramid: bool | None = None
    file_attrs: Mapping[str, Any] | None = None
    pack: DTypeLike | None = None

    def _planned(self) -> _core.Output:
        array = asarray(self.array)
        values = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        given = {name: value for name, value in values.items() if value is not None}
        if not isinstance(self.to, (str, os.PathLike)):
            if given:
                raise TypeError(f"{', '.join(given)} can only be given for a file")
            return output_into(array, self.to)
        if "xarray" in sys.modules and isinstance(self.array, sys.modules["xarray"].DataArray):
            given |= labels_of(self.array, self.dims, self.attrs or {})
        for name in ("attrs", "file_attrs"):
            given[name] = _values.to_attributes(given.get(name, {}))
        if self.pack is not None:
            array = call("pack", array, np.dtype(self.pack))
        return _core.Output.to_file(array._node, self.to, self.dataset or "", given)


def _outputs(results: Sequence[Any]) -> list[Output]:
    """An array goes to new memory, whose pages are not touched yet."""
    arrays = (each if isinstance(each, Output) else asarray(each) for each in results)
    return [a if isinstance(a, Output) else Output(a, np.empty(a.shape, a.dtype)) for a in arrays]


def save(
    array: Any, file: str | os.PathLike[str], dataset: str | None = None, **options: Any
) -> Report:
    """Stores an array, all or nothing. The options are those of `Output`."""
    return Report(**run([Output(array, file, dataset, **options)._planned()]))


def compute(*results: Any) -> tuple[Any, ...]:
    """Computes arrays and `Output`s in one plan, so that what they share is read once.

    Gives a NumPy array or scalar for each array, and the run's `Report` for each `Output`.
    """
    outputs = _outputs(results)
    report = Report(**run([output._planned() for output in outputs]))
    return tuple(
        report if given is output else output.to if output.to.shape else output.to[()]
        for given, output in zip(results, outputs, strict=True)
    )


def explain(*results: Any) -> str:
    """The plan that `compute` would run."""
    outputs = [
        each._planned()
        if isinstance(each, Output)
        else _core.Output.to_memory(asarray(each)._node, 0, False)
        for each in results
    ]
    with Watcher() as watcher:
        return _options.engine().explain(outputs, watcher)
