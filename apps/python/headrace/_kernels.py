"""Your own code as a step of a program."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _recipes, _values
from ._array import Array, asarray
from ._tiles import TileCode

_BOUNDARIES = ("reflect", "constant", "nearest", "mirror", "wrap")  # In the library's order.


@dataclass(frozen=True)
class Function:
    """An elementwise function in C++, such as `Function("x, k", "return log1p(exp(k * x)) / k;")`.

    The arguments have the type T, which is `dtype` or else their common one.
    """

    parameters: str | Sequence[str]
    body: str
    _: KW_ONLY
    name: str = "function"
    dtype: DTypeLike | None = None
    result: DTypeLike | None = None
    preamble: str = ""

    def __call__(self, *arguments: Any) -> Array:
        names = self.parameters
        listed = re.split(r"\s*,\s*", names.strip()) if isinstance(names, str) else list(names)
        dtype, result = (
            d if d is None else _values.dtype_name(d) for d in (self.dtype, self.result)
        )
        nodes = [
            _core.number(a, None) if type(a) in (bool, int, float, complex) else asarray(a)._node
            for a in arguments
        ]
        node = _core.call_source(listed, self.body, self.name, dtype, result, self.preamble, nodes)
        made: Array = _recipes.record(Array(node), self.__call__, *arguments)
        return made


def _integers(values: Any) -> list[int]:
    return [operator.index(each) for each in (values if np.iterable(values) else [values])]


def map_tiles(
    function: Callable[..., Any],
    *arrays: Any,
    dtype: DTypeLike | Sequence[DTypeLike] | None = None,
    halo: int | Sequence[int] | Mapping[int, int] = 0,
    boundary: Literal["reflect", "constant", "nearest", "mirror", "wrap"] | None = None,
    cval: float = 0,
    whole: int | Iterable[int] = (),
    lengths: int | Iterable[int] = (),
    drop: int | Iterable[int] = (),
    tiles: Literal["numpy", "cupy", "any"] = "numpy",
    with_tile: bool = False,
    temporaries: float = 4,
) -> Any:
    """Applies `function` to tiles of the arrays, with a halo that is then cut off its result.

    dtype: of the result, by default that of the first array. With a list or a tuple of them,
        the function and `map_tiles` give as many results.
    halo: for all axes, for each, or for some by their number.
    boundary, cval: what fills the halo beyond the edges. By default it ends there.
    whole, lengths: the axes that no tile cuts, and the result's length along them if it differs.
    drop: the axes that the result lacks, as after a reduction. No tile cuts them.
    tiles: what the function takes, which decides the device unless it is "any".
    with_tile: also passes `tile=`, a `Tile`.
    temporaries: how many float64 arrays of a tile's size it makes, to leave room for them.
    """
    options = {key: value for key, value in locals().items() if key not in ("function", "arrays")}
    if tiles not in ("numpy", "cupy", "any"):
        raise ValueError(f"tiles is 'numpy', 'cupy' or 'any', not {tiles!r}")
    if boundary not in (None, *_BOUNDARIES):
        raise ValueError(f"boundary is one of {', '.join(_BOUNDARIES)}, not {boundary!r}")
    if not arrays:
        raise TypeError("map_tiles takes a function, and then at least one array")
    inputs = [asarray(array) for array in arrays]
    rank = max(1, *(array.ndim for array in inputs))
    normal = np.lib.array_utils.normalize_axis_tuple
    if isinstance(halo, Mapping):
        halo = dict(zip(normal(tuple(halo), rank, "halo"), halo.values(), strict=True))
        halo = [halo.get(axis, 0) for axis in range(rank)]
    axes = normal(_integers(whole), rank, "whole")
    dropped = normal(_integers(drop), rank, "drop")
    name = getattr(function, "__name__", "map_tiles")
    is_several = isinstance(dtype, (list, tuple))
    dtypes: Any = dtype if is_several else [inputs[0].dtype if dtype is None else dtype]
    cpu, cuda = (
        TileCode(function, name, frozenset(axes), dropped, is_several, with_tile, kind == "cupy")
        if tiles in (kind, "any")
        else None
        for kind in ("numpy", "cupy")
    )
    nodes = _core.map_tiles(
        [array._node for array in inputs],
        cpu,
        cuda,
        name,
        list(map(_values.dtype_name, dtypes)),
        _integers(halo),
        None if boundary is None else _BOUNDARIES.index(boundary),
        cval,
        list(axes),
        _integers(lengths),
        list(dropped),
        round(8 * temporaries) + sum(array.itemsize for array in inputs),
    )
    result = tuple(map(Array, nodes)) if is_several else Array(nodes[0])
    _recipes.record(result, map_tiles, function, *inputs, **options)
    return result
