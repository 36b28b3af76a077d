"""Strain and a template, laid out as LIGO's open data: chirps in noise that is far from white."""

from pathlib import Path

import h5py
import numpy as np
from scipy import signal

from . import Array

RATE = 4096
START = 1_126_259_446
BLOCK = 32 * RATE


def chirp() -> Array:
    """Both phases of an inspiral that merges in the middle of 32 seconds, and rings down."""
    t = np.arange(BLOCK) / RATE - 16
    frequency = 200 * (1 + np.maximum(-t, 0) / 0.004) ** (-3 / 8)
    size = (frequency / 200) ** (2 / 3) * np.exp(-np.maximum(t, 0) / 0.005)
    phase = 2 * np.pi * np.cumsum(frequency) / RATE
    taper = signal.get_window(("tukey", 0.5), BLOCK)
    wave: Array = size * taper * np.array([np.cos(phase), np.sin(phase)])
    return wave


def generate(folder: Path, size: int) -> None:
    blocks = max(2, size // (8 * BLOCK))
    random, template = np.random.default_rng(0), chirp()
    with h5py.File(folder / "template.hdf5", "w") as f:
        f["template"] = template * 1e-19
        f.create_group("meta").attrs["fs"] = RATE

    rumble = signal.butter(4, 12, fs=RATE, output="sos")
    delays = np.zeros((2, 2))
    with h5py.File(folder / "strain.hdf5", "w") as f:
        strain = f.create_dataset(
            "strain/Strain", (blocks * BLOCK,), "f8", chunks=(2048,), compression=1, fletcher32=True
        )
        strain.attrs.update(Xstart=START, Xspacing=1 / RATE, Xlabel="GPS time", Ylabel="Strain")
        for block in range(blocks):
            ground, delays = signal.sosfilt(rumble, random.standard_normal(BLOCK), zi=delays)
            hum = np.sin(2 * np.pi * 60 * np.arange(BLOCK) / RATE)
            event = 1.5 * template[block % 4 // 2] * (block % 2)
            noise = random.standard_normal(BLOCK) + 100 * ground + 3 * hum
            strain[block * BLOCK : (block + 1) * BLOCK] = (noise + event) * 1e-21
        f["true_times"] = START + 32 * np.arange(1, blocks, 2) + 16.0
