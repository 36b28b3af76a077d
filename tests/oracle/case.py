from dataclasses import dataclass

import numpy as np

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
NAMES = [np.dtype(code).name for code in DTYPES]
GZIP = {"compression": "gzip", "compression_opts": 1, "shuffle": True}


@dataclass
class Case:
    """Programs that run in one plan. Each ends in a bare expression, after any "step; ".

    An input is an array, (array, h5py's options), or a function (group, name) that writes it.
    A float may be off by `ulps` epsilons of its own magnitude plus `scale`.
    """

    name: str
    inputs: dict
    programs: list
    ulps: float = 0
    scale: float = 0


def noise(rng, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind in "iu":
        return rng.integers(-100 * (dtype.kind == "i"), 120, shape).astype(dtype)
    values = rng.standard_normal(shape)
    return (values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values).astype(dtype)
