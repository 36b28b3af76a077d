"""The arrays that the programs of the benchmark read, in the layouts that users meet."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isqrt
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
GZIP = {"compression": "gzip", "compression_opts": 1, "shuffle": True}


@dataclass
class Input:
    values: Callable[[], Array]
    layout: dict[str, Any] = field(default_factory=dict)
    rows_in_file: int = 0  # If it is spread over many files.


def inputs(mib: float) -> dict[str, Input]:
    """Each large one has about so many MiB."""
    size = int(mib * 2**20)
    n = size // 4
    random = np.random.default_rng(1)
    rows, frames, side = n // 4096, n // 65536, isqrt(size // 8)

    def floats(*shape: int, dtype: str = "f4") -> Callable[[], Array]:
        return lambda: random.standard_normal(shape, "f4").astype(dtype)

    def whole(most: int, dtype: str, *shape: int) -> Callable[[], Array]:
        return lambda: random.integers(0, most, shape, np.dtype(dtype))

    def definite() -> Array:
        half = random.random((side, side))
        return half + half.T + side * np.eye(side)

    def holed() -> Array:
        values = floats(frames, 256, 256)()
        return np.where(values > 2, np.float32("nan"), values)

    frame = {"chunks": (1, 256, 256)}
    return {
        "x": Input(floats(n)),
        "m": Input(floats(rows, 4096)),
        "v": Input(floats(frames, 256, 256), frame),
        "gaps": Input(holed, frame),
        "zipped": Input(floats(frames, 256, 256), frame | GZIP),
        "cubes": Input(floats(frames, 256, 256), {"chunks": (32, 32, 32), **hdf5plugin.LZ4()}),
        "columns": Input(floats(rows, 4096), {"chunks": (rows, 1)}),
        "tiny": Input(floats(rows, 4096), {"chunks": (16, 16)}),
        "huge": Input(floats(n), {"chunks": (n // 4,)} | GZIP),
        "blosc": Input(
            floats(size // 4800, 600, dtype="f8"), {"chunks": (1, 600), **hdf5plugin.Blosc()}
        ),
        "swapped": Input(floats(rows, 4096, dtype=">f4")),
        "files": Input(floats(frames * 4, 128, 128), rows_in_file=4),
        "three": Input(floats(3, n // 3)),
        "xyz": Input(floats(n // 3, 3)),
        "nine": Input(floats(n // 9, 9)),
        "hundred": Input(floats(n // 100, 100)),
        "mats": Input(lambda: floats(size // 72, 3, 3, dtype="f8")() + 9 * np.eye(3)),
        "spd": Input(definite),
        "tall": Input(floats(size // 512, 64, dtype="f8")),
        "flags": Input(whole(2, "?", size // 4096, 4096)),
        "u8": Input(whole(256, "u1", size // 4096, 4096)),
        "u16": Input(whole(4096, "u2", frames * 2, 256, 256), frame),
        "i32": Input(whole(10**9, "i4", n)),
        "i64": Input(whole(2**62, "i8", n // 2)),
        "f16": Input(floats(rows * 2, 4096, dtype="f2")),
        "f64": Input(floats(n // 2, dtype="f8")),
        "c64": Input(lambda: floats(rows // 2, 8192)().view("c8")),
        "i": Input(whole(n, "i8", n // 4)),
        "labels": Input(whole(1000, "i4", n)),
        "p": Input(lambda: random.permutation(rows)),
        "few": Input(whole(n, "i8", 1000)),
        "bad": Input(lambda: random.random((256, 256)) < 0.01),
    }


def write(name: str, given: Input, folder: Path) -> None:
    values = given.values()
    step = given.rows_in_file or len(values)
    for first in range(0, len(values), step):
        with h5py.File(folder / f"{name}-{first:06}.h5", "w") as f:
            f.create_dataset("data", data=values[first : first + step], **given.layout)
