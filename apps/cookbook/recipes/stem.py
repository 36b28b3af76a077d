"""A 4D-STEM scan over grains of four orientations, in the EMD file that py4DSTEM saves."""

from pathlib import Path

import h5py
import numpy as np

from . import Array, in_turn


def generate(folder: Path, size: int) -> None:
    n = 128 if size >= 2**27 else 32
    side = max(8, round((size / (2 * n * n)) ** 0.5))
    qy, qx = (np.indices((n, n)) - (n - 1) / 2) / n

    def disc(y: float, x: float) -> Array:
        edge: Array = 0.5 - np.tanh((np.hypot(qy - y, qx - x) - 0.11) / 0.01) / 2
        return edge

    turns = np.radians(np.arange(0, 360, 60) + np.array([[0], [13], [29], [44]]))
    scattered = np.array(
        [sum(disc(0.33 * np.sin(a), 0.33 * np.cos(a)) for a in each) for each in turns]
    )
    direct, pushed = disc(0, 0), disc(0, 0.02) - disc(0, 0)
    seeds = np.random.default_rng(0).random((24, 2))

    def row(number: int) -> Array:
        y, x = number / side, np.arange(side)[:, None] / side
        grain = np.hypot(y - seeds[:, 0], x - seeds[:, 1]).argmin(-1)
        x = x[..., None]
        thickness = (0.3 + 0.05 * (grain % 5))[:, None, None] * (1.2 - np.hypot(x - 0.5, y - 0.5))
        beam = direct + pushed * np.sin(9 * x + 4 * y) ** 2
        dose = 40 * ((1 - thickness) * beam + thickness / 6 * scattered[grain % 4]) + 0.02
        counts: Array = np.random.default_rng([1, number]).poisson(dose)
        return counts.astype("u2")

    with h5py.File(folder / "scan.emd", "w") as f:
        f.attrs.update(emd_group_type="file", version_major=1, version_minor=0)
        cube = f.create_group("datacube_root/datacube")
        cube.parent.attrs["emd_group_type"] = "root"
        cube.attrs.update(emd_group_type="array", python_class="DataCube")
        data = cube.create_dataset("data", (side, side, n, n), "u2")
        for axis, name in enumerate(["Rx", "Ry", "Qx", "Qy"]):
            cube.create_dataset(f"dim{axis}", data=[0, 1]).attrs.update(name=name, units="pixels")
        for number, patterns in enumerate(in_turn(row, side)):
            data[number] = patterns
