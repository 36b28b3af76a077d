"""A probe's recording, laid out as in NWB: a theta rhythm, bursts of gamma, mains hum and noise."""

from pathlib import Path

import h5py
import numpy as np

from . import Array, in_turn

RATE = 30000


def generate(folder: Path, size: int) -> None:
    channels = int(np.clip(size // 2**22, 4, 384))
    seconds = max(3, size // (2 * channels * RATE))
    depth = np.linspace(0, 1, channels, dtype="f4")
    gains = np.array([600 * np.cos(3 * depth), 150 * np.sin(3 * depth), 0 * depth + 40])

    def second(number: int) -> Array:
        t = number + np.arange(RATE) / RATE
        gamma = np.sin(2 * np.pi * (90 * t + 90 * np.sin(t / 3))) * (np.sin(t / 1.7) > -0.5)
        waves = np.array([np.sin(2 * np.pi * 8 * t), gamma, np.sin(2 * np.pi * 50 * t)], "f4")
        noise = np.random.default_rng(number).standard_normal((RATE, channels), "f4")
        counts: Array = waves.T @ gains + 60 * noise
        return counts.astype("i2")

    with h5py.File(folder / "session.nwb", "w") as f:
        series = f.create_group("acquisition/ElectricalSeries")
        series.attrs.update(namespace="core", neurodata_type="ElectricalSeries")
        series.create_dataset("starting_time", data=0.0).attrs.update(
            rate=float(RATE), unit="seconds"
        )
        data = series.create_dataset(
            "data", (seconds * RATE, channels), "i2", chunks=(RATE, min(64, channels))
        )
        data.attrs.update(conversion=1.95e-7, offset=0.0, resolution=-1.0, unit="volts")
        for number, counts in enumerate(in_turn(second, seconds)):
            data[number * RATE : (number + 1) * RATE] = counts
