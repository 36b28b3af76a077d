"""NumPy's `einsum`, as sums and matrix products."""

import math
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._array import Array, asarray, call, in_python

_Term = tuple[Array, list[Any]]  # With an index for each axis.


def _indices(text: str, rank: int) -> list[Any]:
    """The axes of an ellipsis are numbered from its end."""
    before, dots, after = text.partition("...")
    hidden = rank - len(before) - len(after)
    if not (before + after + "a").isalpha() or hidden < 0 or (hidden and not dots):
        raise ValueError(f"the subscripts {text!r} do not suit {rank} axes")
    return [*before, *range(-hidden, 0), *after]


def _arranged(term: _Term, order: list[Any], sizes: dict[Any, int]) -> Array:
    """With length one along the indices that it lacks."""
    array, own = term
    moved = array.transpose([own.index(each) for each in order if each in own])
    return moved.reshape([sizes[each] if each in own else 1 for each in order])


def _summed(term: _Term, needed: set[Any], dtype: np.dtype[Any]) -> _Term:
    array, own = term
    axes = tuple(axis for axis, each in enumerate(own) if each not in needed)
    array = array.sum(axes, dtype=dtype) if axes else array.astype(dtype)
    return array, [each for each in own if each in needed]


def _simplified(array: Array, own: list[Any]) -> _Term:
    """Without repeated indices, and without axes of length one, which broadcast."""
    while repeated := [each for each, count in Counter(own).items() if count > 1]:
        first = own.index(repeated[0])
        second = own.index(repeated[0], first + 1)
        if array.shape[first] != array.shape[second]:
            raise ValueError(f"the axes of the index {repeated[0]!r} differ in length")
        array = array.diagonal(0, first, second)
        own = [each for axis, each in enumerate(own) if axis not in (first, second)] + repeated[:1]
    return array.squeeze(), [each for each, n in zip(own, array.shape, strict=True) if n != 1]


def _contracted(a: _Term, b: _Term, needed: set[Any], sizes: dict[Any, int]) -> _Term:
    shared = [each for each in a[1] if each in b[1]]
    left, right = ([each for each in term[1] if each not in shared] for term in (a, b))
    inner = [each for each in shared if each not in needed]
    if not (left and right and inner):
        larger, smaller = sorted((a[1], b[1]), key=len, reverse=True)
        order = larger + [each for each in smaller if each not in larger]
        product = _arranged(a, order, sizes) * _arranged(b, order, sizes)
        return _summed((product, order), needed, product.dtype)
    batch = [each for each in shared if each in needed]

    def matrices(term: _Term, rows: list[Any], columns: list[Any]) -> Array:
        lengths = [math.prod(sizes[each] for each in part) for part in (batch, rows, columns)]
        return _arranged(term, batch + rows + columns, sizes).reshape(lengths[not batch :])

    product = call("matmul", matrices(a, left, inner), matrices(b, inner, right))
    return product.reshape([sizes[each] for each in batch + left + right]), batch + left + right


@in_python()
def einsum(
    subscripts: str, *operands: Any, dtype: DTypeLike | None = None, optimize: Any = None
) -> Array:
    """Einstein's summation. The operands are multiplied from left to right."""
    if not isinstance(subscripts, str):
        raise TypeError("einsum takes its subscripts as one string")
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    arrays = [asarray(each).values for each in operands]
    if inputs.count(",") + 1 != len(arrays):
        raise ValueError(f"the subscripts {subscripts!r} do not suit {len(arrays)} operands")
    indices = [_indices(text, a.ndim) for text, a in zip(inputs.split(","), arrays, strict=True)]
    sizes: dict[Any, int] = {}
    for own, array in zip(indices, arrays, strict=True):
        for each, length in zip(own, array.shape, strict=True):
            (sizes[each],) = np.broadcast_shapes(sizes.get(each, 1), length)
    counts = Counter(each for own in indices for each in own if isinstance(each, str))
    if not arrow:
        output = "..." + "".join(sorted(each for each in counts if counts[each] == 1))
    wanted = _indices(output, len(output.replace("...", "")) + len(sizes) - len(counts))
    if len(set(wanted)) < len(wanted) or not set(wanted) <= sizes.keys():
        raise ValueError(f"the result's subscripts {output!r} repeat one, or have a new one")

    common = np.dtype(dtype or np.result_type(*(array.dtype for array in arrays)))
    terms = list(map(_simplified, arrays, indices))
    for i, term in enumerate(terms):
        others = (other[1] for j, other in enumerate(terms) if j != i)
        terms[i] = _summed(term, set(wanted).union(*others), common)
    result = terms[0]
    for i in range(1, len(terms)):
        needed = set(wanted).union(*(later[1] for later in terms[i + 1 :]))
        result = _contracted(result, terms[i], needed, sizes)
    return _arranged(result, wanted, sizes)
