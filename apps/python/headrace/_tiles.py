"""Calls a Python function on the tiles that the library hands over."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _core, _values


@dataclass(frozen=True)
class Tile:
    """Where a call's arrays lie, with their halo. Beyond an edge, `start` is negative."""

    start: tuple[int, ...]
    shape: tuple[int, ...]

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(slice(i, i + n) for i, n in zip(self.start, self.shape, strict=True))


def _view(buffer: "_core.Buffer", on_gpu: bool) -> Any:
    address, dtype, _, shape = buffer
    interface = {
        "data": (address, False),
        "typestr": np.dtype(dtype).str,
        "shape": tuple(shape),
        "version": 3,
    }
    if not on_gpu:
        return np.asarray(SimpleNamespace(__array_interface__=interface))
    import cupy

    return cupy.asarray(SimpleNamespace(__cuda_array_interface__=interface))


@dataclass(frozen=True)
class TileCode:
    """The function gets copies, so it may change or keep them, and a traceback may show them."""

    function: Callable[..., Any]
    name: str
    whole: frozenset[int]
    dropped: tuple[int, ...]
    is_several: bool
    with_tile: bool
    on_gpu: bool

    def __call__(
        self, inputs: list["_core.Buffer"], outputs: list["_core.Buffer"], stream: int
    ) -> None:
        xp: Any = np
        if self.on_gpu:
            import cupy as xp  # type: ignore[no-redef]
        with xp.cuda.ExternalStream(stream) if self.on_gpu else nullcontext():
            tile = Tile(tuple(inputs[0][2]), tuple(inputs[0][3]))
            arrays = [_view(buffer, self.on_gpu).copy() for buffer in inputs]
            result = self.function(*arrays, **{"tile": tile} if self.with_tile else {})
            results = result if self.is_several else [result]
            if not isinstance(results, (list, tuple)) or len(results) != len(outputs):
                raise ValueError(f"{self.name} must give a tuple of {len(outputs)}, as dtype is")
            for each, output in zip(results, outputs, strict=True):
                _values.refuse_masked(each)
                _view(output, self.on_gpu)[...] = self._trimmed(xp.asarray(each), tile, output)

    def _trimmed(self, result: Any, tile: Tile, output: "_core.Buffer") -> Any:
        _, dtype, start, shape = output
        kept = [axis for axis in range(len(shape)) if axis not in self.dropped]
        wanted = tuple(
            shape[i] - 2 * tile.start[i] if i in self.whole else tile.shape[i] for i in kept
        )
        if result.shape != wanted:
            raise ValueError(
                f"{self.name} made {result.shape} of a tile of {tile.shape}, not {wanted}; "
                "only axes in `whole` may change their length, as `lengths` says, and only those "
                "in `drop` may go"
            )
        inner = Tile(tuple(start[i] - tile.start[i] for i in kept), tuple(shape[i] for i in kept))
        result = result[(*inner.slices, ...)].reshape(shape)
        if not _holds(np.dtype(dtype), result):
            raise TypeError(
                f"{self.name} gave values of {result.dtype} that {dtype} cannot hold; "
                "pass dtype= to map_tiles"
            )
        return result


def _holds(dtype: np.dtype[Any], values: Any) -> bool:
    """Floats may be rounded, but no integer may wrap."""
    if dtype.kind in "iu" and values.dtype.kind in "iu" and not np.can_cast(values.dtype, dtype):
        return np.iinfo(dtype).min <= int(values.min()) and int(values.max()) <= np.iinfo(dtype).max
    return np.can_cast(values.dtype, dtype, "same_kind")
