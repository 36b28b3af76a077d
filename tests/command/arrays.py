"""Seeded arrays for the tests of formats."""

import numpy as np

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def random_array(rng, ranks, longest, dtypes=DTYPES):
    shape = rng.integers(1, longest + 1, rng.integers(ranks[0], ranks[1] + 1))
    dtype = np.dtype(rng.choice(dtypes))
    values = np.asarray(rng.normal(20, 30, shape))
    if dtype.kind in "fc":
        return np.asarray(values + (1j * values**2 if dtype.kind == "c" else 0)).astype(dtype)
    return np.asarray(values > 20 if dtype.kind == "b" else values.astype("i8")).astype(dtype)


def assert_same(found, wanted):
    found, wanted = np.asarray(found), np.asarray(wanted)
    assert found.dtype.newbyteorder("=") == wanted.dtype.newbyteorder("=")
    assert found.shape == wanted.shape
    np.testing.assert_array_equal(found, wanted)
