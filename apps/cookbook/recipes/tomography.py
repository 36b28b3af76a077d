"""An NXtomo scan of a cylinder that holds spheres, with zingers and with pixels that drift."""

from pathlib import Path

import h5py
import numpy as np

from . import Array, in_turn

PROJECTION, FLAT, DARK = 0, 1, 2


def generate(folder: Path, size: int, axis: float = 0) -> None:
    columns = max(32, int((size / 2) ** (1 / 3)) // 32 * 32)
    rows = columns * 3 // 4
    count = max(16, size // (2 * rows * columns) - 30)
    key = np.repeat([DARK, FLAT, PROJECTION, FLAT], [10, 10, count, 10])
    angle = np.zeros(len(key))
    angle[key == PROJECTION] = np.linspace(0, 180, count, endpoint=False)

    fixed = np.random.default_rng(0)
    z = np.linspace(-0.75, 0.75, rows, dtype="f4")[:, None]
    s = np.linspace(-1, 1, columns, dtype="f4") - axis
    dark = fixed.normal(100, 3, (rows, columns))
    beam = 20000 * np.exp(-(z**2) - s**2 / 4) * fixed.normal(1, 0.02, dark.shape)
    drift = np.where(fixed.random(dark.shape) < 0.02, fixed.normal(1, 0.05, dark.shape), 1)
    spheres = fixed.uniform([0.1, 0, -0.3, 0.05], [0.6, 2 * np.pi, 0.3, 0.3], (12, 4)).tolist()

    def frame(number: int) -> Array:
        rng = np.random.default_rng([1, number])
        light = beam * (key[number] != DARK)
        if key[number] == PROJECTION:
            depth = np.sqrt(np.maximum(0.85 - s**2, 0)) * np.full_like(z, 0.4)
            for orbit, phase, height, radius in spheres:
                centre = float(orbit * np.cos(phase + np.radians(angle[number])))
                depth += np.sqrt(np.maximum(radius**2 - (z - height) ** 2 - (s - centre) ** 2, 0))
            light = light * drift * np.exp(-depth)
        counts: Array = dark + light + np.sqrt(light + 4) * rng.standard_normal(dark.shape, "f4")
        if key[number] == PROJECTION:
            counts.flat[rng.integers(counts.size, size=counts.size // 5000 + 1)] += 30000
        return counts.astype("u2")

    with h5py.File(folder / "scan.nxs", "w") as f:
        f["entry/definition"] = "NXtomo"
        f["entry/sample/rotation_angle"] = angle
        f["entry/sample/rotation_angle"].attrs["units"] = "degree"
        detector = f.create_group("entry/instrument/detector")
        detector["image_key"] = key.astype("i4")
        data = detector.create_dataset(
            "data", (len(key), *dark.shape), "u2", chunks=(1, *dark.shape)
        )
        for number, counts in enumerate(in_turn(frame, len(key))):
            data[number] = counts
        for group in ("entry", "entry/sample", "entry/instrument", "entry/instrument/detector"):
            f[group].attrs["NX_class"] = "NX" + Path(group).name
