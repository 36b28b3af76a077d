"""A microscope's film of grains, taken while the stage drifts and turns a little."""

from pathlib import Path

import h5py
import numpy as np
from scipy import ndimage

from . import Array, in_turn

MARGIN = 64


def generate(folder: Path, size: int) -> None:
    side = max(256, min(2048, int((size / 2) ** (1 / 3)) // 64 * 128))
    count = max(8, size // (2 * side * side))
    fixed = np.random.default_rng(0)
    field = ndimage.gaussian_filter(fixed.standard_normal((side + 2 * MARGIN,) * 2), 4)
    scene = 60 + 140 * ndimage.gaussian_filter((field > 0.5 * field.std()).astype("f8"), 1)
    time = np.linspace(0, 1, count)
    turn = 0.03 * time**2
    matrices = np.zeros((count, 3, 3))
    matrices[:, 0] = np.stack([np.cos(turn), -np.sin(turn), 22 * time], 1)
    matrices[:, 1] = np.stack([np.sin(turn), np.cos(turn), 9 * np.sin(7 * time)], 1)
    matrices[:, 2, 2] = 1

    def frame(number: int) -> Array:
        back = np.linalg.inv(matrices[number])
        seen = ndimage.affine_transform(
            scene, back[:2, :2], back[:2, 2] + MARGIN, (side, side), order=1
        )
        counts: Array = np.random.default_rng([1, number]).poisson(seen)
        return counts.astype("u2")

    with h5py.File(folder / "film.h5", "w") as f:
        f["true_matrices"] = matrices
        data = f.create_dataset("frames", (count, side, side), "u2", chunks=(1, side, side))
        for number, counts in enumerate(in_turn(frame, count)):
            data[number] = counts
