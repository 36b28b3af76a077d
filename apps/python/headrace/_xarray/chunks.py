"""The methods of the chunk manager."""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _files, _gufuncs, _options, _runs
from .._array import Array, asarray, call

_SLAB_BYTES = 32 << 20


def _full(*args: Any, chunks: Any = None, **kwargs: Any) -> Any:
    return call("full", *args, **kwargs)


array_api = SimpleNamespace(**vars(sys.modules["headrace"]) | {"full": _full})


def normalize_chunks(chunks: Any, shape: Sequence[int] = (), **_: Any) -> Any:
    return tuple((length,) for length in shape)


def from_array(data: Any, chunks: Any = None, **_: Any) -> Any:
    """Times and text stay as they are."""
    return asarray(data) if data.dtype.kind in "biufc" else data


def compute(*data: Any, **_: Any) -> tuple[Any, ...]:
    values = iter(_runs.compute(*(each for each in data if isinstance(each, Array))))
    return tuple(np.asarray(next(values)) if isinstance(each, Array) else each for each in data)


def persist(*data: Any, **_: Any) -> tuple[Any, ...]:
    return tuple(map(from_array, compute(*data)))


def unify_chunks(*args: Any, **_: Any) -> tuple[dict[Any, Any], list[Any]]:
    arrays = list(args[::2])
    pairs = zip(arrays, args[1::2], strict=True)
    return {
        dim: (n,) for array, dims in pairs for dim, n in zip(dims, array.shape, strict=True)
    }, arrays


def shuffle(x: Array, indexer: list[list[int]], axis: int, chunks: Any) -> Array:
    return x.take(np.concatenate(indexer), axis)


def apply_gufunc(
    func: Callable[..., Any],
    signature: str,
    *args: Any,
    output_dtypes: Any = None,
    output_sizes: Any = None,
    vectorize: bool | None = None,
    meta: Any = None,
    **_: Any,
) -> Any:
    if output_dtypes is None and meta is not None:
        output_dtypes = [each.dtype for each in (meta if isinstance(meta, tuple) else [meta])]
    return _gufuncs.apply_gufunc(
        func,
        signature,
        *args,
        output_dtypes=output_dtypes,
        output_sizes=output_sizes,
        vectorize=vectorize,
    )


def reduction(arr: Array, func: Callable[..., Any], *, axis: int, dtype: Any, **_: Any) -> Any:
    """For `first` and `last`, whose function can take a whole axis."""
    whole = partial(func, axis=-1, keepdims=False)
    return _gufuncs.apply_gufunc(
        whole, "(n)->()", call("moveaxis", arr, axis, -1), output_dtypes=[dtype]
    )


def _copy_in_slabs(source: Array, target: Any, region: tuple[slice, ...] | None) -> None:
    ranges = (
        [range(*part.indices(n)) for part, n in zip(region, target.shape, strict=True)]
        if region
        else None
    )
    ranges = ranges or [range(n) for n in source.shape]
    slab: list[int] = []
    room = _SLAB_BYTES // source.itemsize
    for length in reversed(source.shape):
        slab.insert(0, max(1, min(length, room)))
        room //= max(1, length)
    for cell in np.ndindex(
        *(math.ceil(n / each) for n, each in zip(source.shape, slab, strict=True))
    ):
        part = tuple(slice(i * each, (i + 1) * each) for i, each in zip(cell, slab, strict=True))
        places = (whole[own] for whole, own in zip(ranges, part, strict=True))
        target[tuple(slice(r.start, r.stop, r.step) for r in places)] = np.asarray(source[part])


def store(
    sources: Sequence[Array],
    targets: Sequence[Any],
    *,
    regions: Any = None,
    lock: Any = None,
    compute: bool = True,
    **_: Any,
) -> None:
    """For xarray's own writers. One plan computes all into scratch files, which are then copied."""
    if not compute:
        raise NotImplementedError("Headrace writes at once; leave out compute=False")
    with TemporaryDirectory(prefix="headrace-", dir=_options.current().get("scratch")) as folder:
        paths = [Path(folder, f"{number}.npy") for number in range(len(sources))]
        _runs.compute(*map(_runs.Output, (each.values for each in sources), paths))
        with lock or nullcontext():
            for path, target, region in zip(
                paths, targets, regions or [None] * len(paths), strict=True
            ):
                _copy_in_slabs(_files.open(path), target, region)
