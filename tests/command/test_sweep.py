"""Seeded random shapes, dtypes, chunks, filters, slices and budgets, against h5py. See --cases."""

import random
import re

import h5py
import numpy as np
from filters import CODECS

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("cases")))


def random_chunks(dice, shape):
    """At most a few thousand of them, which h5py writes quickly."""
    parts = round(2000 ** (1 / len(shape)))
    return tuple(dice.randint(1 + n // parts, n + 1) for n in shape)


def random_layout(dice, shape):
    if not shape or dice.random() < 0.15:
        return {}
    layout = {"chunks": random_chunks(dice, shape), "maxshape": (None,) * len(shape)}
    layout |= dice.choice([{}, *CODECS.values()])
    return layout | {"shuffle": dice.random() < 0.4, "fletcher32": dice.random() < 0.2}


def random_index(dice, n):
    if n > 0 and dice.random() < 0.15:
        return str(dice.randrange(-n, n))
    ends = [dice.choice(["", "", dice.randint(-n - 1, n + 1)]) for _ in range(2)]
    return "{}:{}:{}".format(*ends, dice.choice([1, 1, 1, 2, 3, 17, -1, -2]))


def write(dice, file, values, layout):
    with h5py.File(file, "w", libver=dice.choice([None, ("v110", "v110")])) as f:
        x = f.create_dataset("x", values.shape, values.dtype, **layout)
        written = dice.randint(0, len(values)) if values.ndim and dice.random() < 0.2 else None
        part = ... if written is None else slice(written)
        x[part] = values[part]
        return x[...]


def test_sweep(hr, seed):
    dice, rng = random.Random(seed), np.random.default_rng(seed)
    rank = dice.choice([0, 1, 1, 2, 2, 2, 3, 3, 3, 4])
    longest = round(dice.choice([1e3, 1e5, 3e6]) ** (1 / max(rank, 1)))
    shape = tuple(0 if dice.random() < 0.01 else dice.randint(1, longest) for _ in range(rank))
    dtype = np.dtype(dice.choice(DTYPES)).newbyteorder(dice.choice("<>"))
    noise = rng.integers(
        0, 2 if dtype.kind == "b" else dice.choice([3, 256]), (*shape, dtype.itemsize), "u1"
    )
    values = noise.view(dtype).reshape(shape)

    if rank and dice.random() < 0.25:
        parts = np.split(values, sorted(dice.choices(range(shape[0] + 1), k=3)))
    else:
        parts = [values]
    parts = [write(dice, f"p{i}.h5", p, random_layout(dice, p.shape)) for i, p in enumerate(parts)]
    x = np.concatenate(parts) if rank else parts[0]

    program = "x[{}]".format("".join(f"{random_index(dice, n)}, " for n in shape) + "...")
    wanted = eval(program, {"x": x}).astype(dtype.newbyteorder("="))
    flags = ["--compress", dice.choice(["none", "none", "gzip:1", "zstd", "lz4", "bitshuffle-lz4"])]
    if wanted.ndim and dice.random() < 0.3:
        flags += ["--chunks", ",".join(map(str, random_chunks(dice, wanted.shape)))]
    flags += ["--threads", str(dice.randint(1, 5)), "-i", "x=p0.h5" if not rank else "x=p*.h5"]
    arguments = [f"y = {program}", "-o", "y=y.h5", *flags, "--host-memory"]

    budget = 2 ** dice.randint(17, 27)
    plan = hr("eval", "--explain", *arguments, str(budget), status=None)
    if plan.returncode == 4:
        count, unit = re.search(r"--host-memory (\d+)([KMG])iB", plan.stderr).groups()
        budget = int(count) << {"K": 10, "M": 20, "G": 30}[unit]
    assert hr.json(*arguments, str(budget))["report"]["peak_host_bytes"] <= budget
    got = np.asarray(hr.get("y.h5", "y"))
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    assert np.array_equal(got.ravel().view("u1"), wanted.ravel().view("u1"))
