"""Serial crystallography as an Eiger stores it: an NXmx master file over bitshuffle-LZ4 parts."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np

from . import CORES, Array

GAP, HOT = 1, 8  # Bits of the pixel mask.


def write_part(folder: Path, mask: Array, count: int, part: int) -> str:
    rng = np.random.default_rng(part)
    side = len(mask)
    y, x = np.indices(mask.shape)
    radius = np.hypot(y - 0.52 * side, x - 0.49 * side) / side
    water = 0.05 + 0.8 * np.exp(-(((radius - 0.33) / 0.07) ** 2)) + 0.002 / (radius**2 + 0.002)
    shells = 0.09 * np.sqrt([1, 2, 3, 4, 5, 6, 8, 9, 11, 12, 16, 20, 24])
    reflections = np.flatnonzero(np.abs(radius[..., None] - shells).min(-1) < 0.003)

    name = f"run_data_{part + 1:06}.h5"
    with h5py.File(folder / name, "w") as f:
        data = f.create_dataset(
            "entry/data/data",
            (count, side, side),
            "u2",
            chunks=(1, side, side),
            **hdf5plugin.Bitshuffle(),
        )
        for number in range(count):
            frame = rng.poisson(water).astype("u2")
            if rng.random() < 0.15:
                spots = rng.choice(reflections, rng.integers(side // 4, side))
                frame.flat[spots] += rng.geometric(1 / 60, len(spots)).astype("u2")
            frame[mask == HOT] = 4000
            frame[mask == GAP] = 65535
            data[number] = frame
    return name


def generate(folder: Path, size: int) -> None:
    side = int(np.clip((size / 400) ** 0.5, 64, 1028))
    parts = max(3, size // 2**29)
    count = max(8, size // (2 * side * side * parts))
    mask = np.where(np.random.default_rng(0).random((side, side)) < 5e-4, HOT, 0).astype("u4")
    mask[side * 48 // 100 : side // 2] = GAP

    layout = h5py.VirtualLayout((parts * count, side, side), "u2")
    with ProcessPoolExecutor(CORES) as pool:
        names = list(pool.map(partial(write_part, folder, mask, count), range(parts)))
    with h5py.File(folder / "run_master.h5", "w") as f:
        f["entry/definition"] = "NXmx"
        for part, name in enumerate(names):
            source = h5py.VirtualSource(name, "entry/data/data", (count, side, side))
            layout[part * count : (part + 1) * count] = source
            f[f"entry/data/data_{part + 1:06}"] = h5py.ExternalLink(name, "entry/data/data")
        f.create_virtual_dataset("entry/data/data", layout)
        detector = f.create_group("entry/instrument/detector")
        detector.update(pixel_mask=mask, beam_center_x=0.49 * side, beam_center_y=0.52 * side)
