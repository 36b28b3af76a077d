"""What a program's names mean: NumPy's and SciPy's functions, and plain forms of Headrace's own."""

import numpy as np
import scipy
from climate_cases import CLIMATE
from imaging_names import IMAGING
from scipy import ndimage, signal, special


def grouped(name):
    def function(x, labels, axis=None, size=None, skipna=False):
        labels = np.asarray(labels)
        axes = np.atleast_1d(range(labels.ndim) if axis is None else axis) % x.ndim
        rows = np.moveaxis(x, axes, range(len(axes)))
        if rows.shape[: len(axes)] != labels.shape or (size and labels.max() >= size):
            raise ValueError("the labels do not suit")
        groups = []
        for label in range(labels.max() + 1 if size is None else size):
            members = rows[labels == label]
            if name == "count":
                groups.append(np.sum(~(np.isnan(members) & skipna), axis=0))
            elif len(members) == 0 and name in ("min", "max"):
                groups.append(np.full(rows.shape[len(axes) :], 0, x.dtype))
                if x.dtype.kind == "f":
                    groups[-1][...] = np.nan
            else:
                groups.append(getattr(np, "nan" * skipna + name)(members, axis=0))
        return np.stack(groups, axis=min(axes))

    return function


MODULES = (signal, ndimage, np.fft, np.linalg, np)
NAMES = (
    {name: getattr(module, name) for module in MODULES for name in module.__all__}
    | {
        f"group_{name}": grouped(name)
        for name in ("sum", "mean", "min", "max", "std", "var", "count")
    }
    | CLIMATE
    | IMAGING
    | {"np": np, "scipy": scipy, "ndimage": ndimage, "signal": signal, "fft": np.fft.fft}
    | {"erf": special.erf, "erfc": special.erfc, "next_fast_len": scipy.fft.next_fast_len}
)
