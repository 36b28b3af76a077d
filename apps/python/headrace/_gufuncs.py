"""Applies a function of NumPy arrays to the last axes of lazy ones, a tile at a time."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ._array import Array, asarray, call, in_python
from ._kernels import map_tiles
from ._tiles import Tile

_Shape = tuple[int, ...]


@dataclass(frozen=True)
class _OnTiles:
    """The lazy arguments are padded to one shape. Several results lie side by side, flattened."""

    function: Callable[..., Any]
    arguments: Sequence[Any]  # None for a lazy one.
    cores: Sequence[_Shape]
    loop_rank: int
    results: Mapping[int, _Shape]  # The core shapes of those that are wanted, by their numbers.
    core_rank: int
    __name__: str

    def __call__(self, *tiles: Any, tile: Tile) -> Any:
        loop, places, lazy = (
            tile.shape[: self.loop_rank],
            tile.slices[: self.loop_rank],
            iter(tiles),
        )
        given = []
        for argument, core in zip(self.arguments, self.cores, strict=True):
            if argument is None:
                first = (0,) * (self.core_rank - len(core))
                argument = next(lazy)[(..., *first, *map(slice, core))]
            elif own := np.shape(argument)[: np.ndim(argument) - len(core)]:
                pairs = zip(own, places[-len(own) :], strict=True)
                argument = argument[tuple(slice(None) if n == 1 else place for n, place in pairs)]
            given.append(argument)
        made = self.function(*given)
        made = made if isinstance(made, tuple) else (made,)
        shape = (*loop, *(1,) * (self.core_rank - 1), -1)
        parts = []
        for number, core in self.results.items():
            part = np.asarray(made[number])
            if part.shape[part.ndim - len(core) :] != core:
                raise ValueError(f"{self.__name__} made {part.shape}, which does not end in {core}")
            parts.append(np.broadcast_to(part, loop + core).reshape(shape))
        return np.concatenate(parts, axis=-1)


def _padded(array: Array, own: _Shape, core: _Shape) -> Array:
    inner = (1,) * (len(core) - len(own)) + own
    array = array.values.reshape(array.shape[: array.ndim - len(own)] + inner)
    widths = [(0, 0)] * (array.ndim - len(core)) + [
        (0, n - m) for n, m in zip(core, inner, strict=True)
    ]
    return array if inner == core else call("pad", array, widths)


def apply_gufunc(
    function: Callable[..., Any],
    signature: str,
    *arguments: Any,
    output_dtypes: Any = None,
    output_sizes: Mapping[str, int] | None = None,
    vectorize: bool | None = None,
) -> Any:
    """As Dask's function of this name. Without dtypes, it is first tried on ones."""
    ins, outs = (
        [re.findall(r"\w+", names) for names in re.findall(r"\(([^)]*)\)", side)]
        for side in signature.split("->")
    )
    shapes = [np.shape(each) for each in arguments]
    cores = [shape[len(shape) - len(names) :] for shape, names in zip(shapes, ins, strict=True)]
    loops = [shape[: len(shape) - len(core)] for shape, core in zip(shapes, cores, strict=True)]
    loop = np.broadcast_shapes(*loops)
    sizes = dict(zip(sum(ins, []), sum(cores, ()), strict=True)) | dict(output_sizes or {})
    name = getattr(getattr(function, "func", function), "__name__", "the function")
    if output_dtypes is not None and not isinstance(output_dtypes, (list, tuple)):
        output_dtypes = [output_dtypes]
    if vectorize:
        function = np.vectorize(function, otypes=output_dtypes, signature=signature)
    is_lazy = [isinstance(each, Array) for each in arguments]
    if output_dtypes is None:
        samples = (
            np.ones((1,) * len(outer) + core, each.dtype) if lazy or outer else each
            for each, lazy, outer, core in zip(arguments, is_lazy, loops, cores, strict=True)
        )
        with np.errstate(all="ignore"):
            made = function(*samples)
        output_dtypes = [np.asarray(each).dtype for each in (made if len(outs) > 1 else [made])]

    lazy = [
        (each, core) for each, core in zip(arguments, cores, strict=True) if isinstance(each, Array)
    ]
    rank = max(1, *(len(core) for _, core in lazy))
    common = tuple(
        map(max, zip(*((1,) * (rank - len(core)) + core for _, core in lazy), strict=True))
    )
    inputs = [
        call("broadcast_to", _padded(each, core, common), loop + common) for each, core in lazy
    ]
    known = [None if lazy else each for each, lazy in zip(arguments, is_lazy, strict=True)]
    results: dict[int, Array] = {}
    dtypes = list(map(np.dtype, output_dtypes))
    for dtype in dict.fromkeys(dtypes):
        wanted = {
            i: tuple(sizes[n] for n in outs[i]) for i in range(len(outs)) if dtypes[i] == dtype
        }
        ends = np.cumsum([0, *map(math.prod, wanted.values())]).tolist()
        flat = map_tiles(
            _OnTiles(function, known, cores, len(loop), wanted, rank, name),
            *inputs,
            dtype=dtype,
            whole=range(len(loop), len(loop) + rank),
            lengths=[1] * (rank - 1) + ends[-1:],
            with_tile=True,
            temporaries=8,
        )
        for (number, core), first, end in zip(wanted.items(), ends, ends[1:], strict=False):
            results[number] = flat[..., first:end].reshape(loop + core)
    return results[0] if len(outs) == 1 else tuple(results[i] for i in range(len(outs)))


def _with_arguments(function: Callable[..., Any], args: Any, kwargs: Any, line: Any) -> Any:
    return function(line, *args, **kwargs)


@in_python()
def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any
) -> Array:
    """Calls a function on each line. It is first tried on the first, for its result's shape."""
    lines = call("moveaxis", asarray(arr), axis, -1)
    function = partial(_with_arguments, func1d, args, kwargs)
    sample = np.asarray(function(np.asarray(lines[(0,) * (lines.ndim - 1)])))
    sizes = {f"m{i}": length for i, length in enumerate(sample.shape)}
    result = apply_gufunc(
        function,
        f"(n)->({','.join(sizes)})",
        lines,
        output_dtypes=[sample.dtype],
        output_sizes=sizes,
        vectorize=True,
    )
    first = axis % lines.ndim
    moved: Array = call(
        "moveaxis", result, range(-sample.ndim, 0), range(first, first + sample.ndim)
    )
    return moved
