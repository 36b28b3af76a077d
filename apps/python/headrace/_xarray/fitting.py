"""The least squares of `polyfit`, for all columns in one pass, each with its own missing values."""

from typing import Any

import numpy as np

from .._array import Array, call


def _solved(matrix: list[list[Any]], vector: list[Any]) -> list[Any]:
    """By elimination, which needs no pivots as the matrix is positive definite. It has only its
    lower triangle."""
    size = len(vector)
    for i in range(size):
        for row in range(i + 1, size):
            factor = matrix[row][i] / matrix[i][i]
            vector[row] = vector[row] - factor * vector[i]
            for column in range(i + 1, row + 1):
                matrix[row][column] = matrix[row][column] - factor * matrix[column][i]
    for i in reversed(range(size)):
        later = sum(matrix[row][i] * vector[row] for row in range(i + 1, size))
        vector[i] = (vector[i] - later) / matrix[i][i]
    return vector


def least_squares(lhs: Any, rhs: Array, rcond: Any = None, skipna: bool = False) -> tuple[Any, Any]:
    """A column with fewer values than coefficients gives NaN."""
    # In an orthonormal basis, the normal equations lose no digits unless most values are missing.
    left, singular, right = np.linalg.svd(lhs, full_matrices=False)
    rank = int(np.sum(singular > singular[0] * (rcond or np.finfo(float).eps)))
    basis = [left[:, i].reshape(-1, *[1] * (rhs.ndim - 1)).copy() for i in range(rank)]
    is_missing = call("isnan", rhs)

    def total(terms: Any) -> Any:
        return (call("where", is_missing, 0.0, terms) if skipna else terms).sum(0)

    weights = [total(rhs * each) for each in basis]
    count = (~is_missing).sum(0)
    if skipna:
        products = [[total(basis[row] * each) for each in basis[: row + 1]] for row in range(rank)]
        weights = [
            call("where", count >= rank, each, np.nan) for each in _solved(products, weights)
        ]
    back = right[:rank].T / singular[:rank]
    coefficients = [
        sum(float(b) * each for b, each in zip(row, weights, strict=True)) for row in back
    ]
    misfit = rhs - sum(weight * each for weight, each in zip(weights, basis, strict=True))
    has_residual = (count > lhs.shape[1]) & (rank == lhs.shape[1])
    return call("stack", coefficients), call("where", has_residual, total(abs(misfit) ** 2), np.nan)
