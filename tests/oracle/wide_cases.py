"""Seeded windows that are wide enough for every device to use a method of its own."""

import numpy as np
from case import GZIP, Case, noise
from crossing_cases import MODES


def array_with_long_axis(rng, dtype, window):
    """The axis may also be shorter than the window, though SciPy reflects only so far."""
    shape = [int(n) for n in rng.integers(1, 5, rng.integers(1, 4))]
    axis = int(rng.integers(len(shape)))
    shape[axis] = int(rng.integers(window // 2 + 1, 40000 // np.prod(shape) + window))
    return noise(rng, shape, dtype), axis


def line_case(rng, name, window, dtype):
    x, axis = array_with_long_axis(rng, dtype, window)
    edges = f"mode='{rng.choice(MODES)}', cval=3, origin={rng.integers(-window // 4, window // 4)}"
    inputs = {"x": (x, {"chunks": tuple(n // 3 + 1 for n in x.shape), **GZIP})}
    if name == "median_filter":
        program = f"{name}(x, {window}, axes=({axis},), {edges})"
    elif name == "correlate1d":
        inputs["k"] = noise(rng, window, "f8") / np.sqrt(window)
        program = f"{name}(x, k, {axis}, {edges})"
    else:
        program = f"{name}(x, {window}, {axis}, {edges})"
    return Case(f"{program} of {x.dtype} {x.shape}", inputs, [program], ulps=256, scale=1)


def footprint_case(rng, name, dtype):
    size = rng.integers(50, 64, 2) if name == "maximum_filter" else rng.integers(14, 30, 2)
    rows, columns = np.ogrid[-1 : 1 : size[0] * 1j, -1 : 1 : size[1] * 1j]
    footprint = (rows**2 + columns**2 < 1.3) & (rng.random(size) < 0.995)
    x = noise(rng, (2, *rng.integers(size, 130)), dtype)
    program = f"{name}(x, footprint=k, axes=(1, 2), mode='{rng.choice(MODES)}', cval=1)"
    return Case(f"{program} of {dtype} {x.shape}", {"x": x, "k": footprint}, [program])


def spike_case(rng, dtype):
    """Nothing cancels, so each result is held to its own size."""
    x = rng.random(30000).astype(dtype)
    x[4000:21000] = 0
    x[[100, 9000, 25000, 28000]] = 1e30, 1e-30, np.nan, np.inf
    holed = np.where(np.arange(1200) % 400 < 250, 1.0, 0.0)
    programs = ["correlate1d(x, k)", "ndimage.correlate(x, k)"]
    return Case(f"spikes in {dtype}", {"x": x, "k": holed}, programs, ulps=2**15)


def wide_cases():
    rng = np.random.default_rng(24)
    for dtype in ["u1", "i2", "f4", "f8"]:
        for name in ["median_filter", "uniform_filter1d", "minimum_filter1d", "maximum_filter1d"]:
            yield line_case(rng, name, int(rng.integers(129, 700)), dtype)
        yield footprint_case(rng, "median_filter", dtype)
    yield footprint_case(rng, "maximum_filter", "u1")
    yield line_case(rng, "median_filter", 301, "?")
    yield line_case(rng, "uniform_filter1d", 9001, "f4")
    for window in [513, 683, 684, 1025, 3000]:
        yield line_case(rng, "correlate1d", window, "f4" if window % 2 else "f8")
    yield from (spike_case(rng, dtype) for dtype in ["f4", "f8"])
