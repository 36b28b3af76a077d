"""Runs a program as a user of h5py would: it reads all, computes in memory, and writes."""

import time
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.fft
from scipy import ndimage, signal, special

# SciPy's transforms are faster than NumPy's, and take all cores.
MODULES = (signal, ndimage, np.linalg, scipy.fft, np)
NAMES: dict[str, Any] = {name: getattr(each, name) for each in MODULES for name in each.__all__} | {
    "default_rng": np.random.default_rng,
    "erf": special.erf,
    "fft": scipy.fft.fft,
    "signal": signal,
}


def read(files: list[Path]) -> Any:
    parts = []
    for file in files:
        with h5py.File(file) as f:
            parts.append(f["data"][()])
    return np.concatenate(parts) if len(parts) > 1 else parts[0]


def run(program: str, inputs: dict[str, list[Path]], output: Path) -> float:
    """The seconds from opening the inputs to closing the output."""
    start = time.perf_counter()
    names = NAMES | {name: read(files) for name, files in inputs.items()}
    with scipy.fft.set_workers(-1):
        exec(program, names)
    with h5py.File(output, "w") as f:
        f["y"] = names["y"]
    return time.perf_counter() - start
