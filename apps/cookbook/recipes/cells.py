"""A light-sheet stack of round nuclei, blurred most along the axis."""

from pathlib import Path

import h5py
import numpy as np
from scipy import signal

from . import Array, in_turn

LAYER, PITCH = 32, 16


def generate(folder: Path, size: int) -> None:
    side = max(4, round((size / 2) ** (1 / 3) / PITCH)) * PITCH
    layers = max(1, size // (2 * LAYER * side * side))
    z, y, x = np.ogrid[-7:8, -7:8, -7:8]
    waist = 1.6 + 0.2 * abs(z)
    psf = np.exp(-(z**2) / 24 - (y**2 + (x - 0.2 * z) ** 2) / (2 * waist**2)) / waist**2
    psf = (psf / psf.sum()).astype("f4")
    present = np.random.default_rng(0).random((layers, side // PITCH, side // PITCH)) < 0.6

    def layer(number: int) -> Array:
        rng = np.random.default_rng([1, number])
        truth = np.zeros((LAYER, side, side), "f4")
        for row, column in np.argwhere(present[number]) * PITCH:
            top, down, right = rng.integers(5, 13), *rng.uniform(-1.5, 1.5, 2)
            ball = z**2 + (y - down) ** 2 + (x - right) ** 2 < rng.uniform(4, 5.5) ** 2
            truth[top : top + 15, row : row + 15, column : column + 15] = ball * rng.uniform(
                300, 400
            )
        counts: Array = rng.poisson(20 + abs(signal.fftconvolve(truth, psf, "same")))
        return counts.astype("u2")

    with h5py.File(folder / "stack.h5", "w") as f:
        f["psf"], f["true_count"] = psf, present.sum()
        data = f.create_dataset("image", (layers * LAYER, side, side), "u2", chunks=(1, side, side))
        for number, counts in enumerate(in_turn(layer, layers)):
            data[number * LAYER : (number + 1) * LAYER] = counts
