"""Budgets and traffic of seeded programs over awkward layouts. Nothing here is timed."""

import os
import re
import resource

import hdf5plugin
import numpy as np
import pytest
from scipy import ndimage

NAMES = vars(ndimage) | vars(np) | vars(np.fft)
# Each keeps two axes, and can be done with one trip through the data.
STEPS = [
    "{} * 2 + 1",
    "({})[::-1]",
    "({}).T",
    "cumsum({}, axis=0)",
    "cumsum({}, axis=1)",
    "sort({}, axis=0)",
    "sort({}, axis=1)",
    "sort({}, axis=None).reshape(-1, 8)",
    "abs(fft({}, axis=0))",
    "abs(fft({}, axis=1))",
    "gaussian_filter({}, 2)",
    "uniform_filter1d({}, 301, 0)",
    "roll({}, 3, axis=0)",
    "diff({}, axis=0, prepend=0)",
    "take({}, arange(1000) * 37 % 8, axis=1)",
]
CODECS = [{}, {"compression": "gzip", "compression_opts": 1}, dict(hdf5plugin.Blosc())]


def random_job(hr, rng, elements, large_chunks):
    """Stores x, and gives a program and all that NumPy makes on the way."""
    rows = int(rng.choice([64, 504, 2048]))
    x = rng.standard_normal((rows, elements // rows // 8 * 8))
    chunks = [None, (1, x.shape[1]), (rows, 1), (32, 32)]
    chunks += [(rows // 4, x.shape[1]), x.shape] if large_chunks else []
    layout = {"chunks": chunks[rng.integers(len(chunks))]}
    hr.put("x.h5", "x", x, **(layout | (CODECS[rng.integers(3)] if layout["chunks"] else {})))
    program, arrays = "x", [x]
    for step in rng.choice(STEPS, rng.integers(1, 4)):
        if "take" in step and len(arrays[-1]) > 2048:
            continue
        program = step.format(program)
        arrays.append(eval(program, NAMES | {"x": x}))
    return program, arrays


def run(hr, program, *flags, status=0):
    arguments = (f"y = {program}", "-i", "x=x.h5", "-o", "y=y.h5", "--overwrite", "--json", *flags)
    return hr("eval", *arguments, "--device", "cpu", status=status)


def traffic(done):
    return int(re.search(r'"bytes_read":(\d+)', done.stdout)[1])


def named_budget(message):
    return re.search(r"--host-memory (\w+) would do", message)[1]


@pytest.mark.parametrize("number", range(16))
def test_the_budget_that_a_refusal_names_will_do(hr, layout_seed, number):
    rng = np.random.default_rng([24, layout_seed, number])
    program, arrays = random_job(hr, rng, 2**18, large_chunks=True)
    threads = ("--threads", str(rng.choice([1, 2, 6])))
    message = run(hr, program, "--host-memory", "16KiB", *threads, status=4).stderr
    run(hr, program, "--host-memory", named_budget(message), *threads)
    np.testing.assert_allclose(hr.get("y.h5", "y"), arrays[-1], 0, 1e-9 * abs(arrays[-1]).max())


def test_so_does_that_for_a_sort_of_one_large_chunk(hr):
    x = np.random.default_rng(1).random(2**20)
    hr.put("x.h5", "x", x, chunks=x.shape, compression="gzip", compression_opts=1)
    message = run(hr, "sort(x)", "--host-memory", "1MiB", status=4).stderr
    run(hr, "sort(x)", "--host-memory", named_budget(message))
    np.testing.assert_array_equal(hr.get("y.h5", "y"), np.sort(x))


@pytest.mark.parametrize("number", range(12))
def test_little_more_is_read_than_must_be_whatever_the_threads(hr, layout_seed, number):
    rng = np.random.default_rng([25, layout_seed, number])
    # A chunk that takes much of the budget is decoded once for each part of it that fits.
    program, arrays = random_job(hr, rng, 2**21, large_chunks=False)
    # Each step must read its input. A long sort or transform then reads what it has stored.
    least = sum(each.nbytes for each in arrays[:-1] or arrays)
    least += arrays[0].nbytes * (program.count("axis=None") + program.count("fft"))
    for threads, budget in (("2", "8MiB"), ("6", "8MiB"), ("6", "12MiB")):
        done = run(hr, program, "--host-memory", budget, "--threads", threads)
        assert traffic(done) <= 6 * least, (program, threads, budget)


INDEXING = [
    "x[i]",
    "x.reshape(-1, 4)[i // 4]",
    "take_along_axis(x.reshape(2, -1), i.reshape(2, -1) // 2, 1)",
    "x[x > 9] = x[x > 9] // 2; y = x",
    "x[i] = 0; y = x",
    "x[i] = x[: len(i)]; y = x",
    "bincount(abs(i), weights=x[: len(i)])",
    "isin(x, x[::2] + 1)",
    "isin(float64(x) / 3, float64(x[::2]) / 3)",
    "searchsorted(sort(x), x[: len(i)], 'right')",
]


@pytest.mark.parametrize(("number", "program"), list(enumerate(INDEXING)))
def test_indexing_beyond_the_budget_takes_a_few_passes(hr, layout_seed, number, program):
    rng = np.random.default_rng([26, layout_seed, number])
    dtype = rng.choice(["u2", "i4", "f4", "i8", "f8"])
    length = 2_000_000
    x = rng.integers(0, 60_000 if dtype == "u2" else length, length).astype(dtype)
    i = rng.integers(-length, length, length // 2)
    i[: length // 5] = 77  # A crowded cell, whose last value wins.
    hr.put("x.h5", "x", x)
    hr.put("x.h5", "i", i, chunks=(5000,), **CODECS[number % 2])
    text = program if ";" in program else f"y = {program}"
    flags = ("--host-memory", "2MiB", "--threads", "2", "--device", "cpu")
    done = hr.json(text, "-i", "x=x.h5:/x", "-i", "i=x.h5:/i", "-o", "y=y.h5", *flags)
    scope = NAMES | {"x": x, "i": i}
    exec(text, scope)
    np.testing.assert_array_equal(hr.get("y.h5", "y"), scope["y"])
    # A pass for each part of x that fits would read hundreds of bytes for each element.
    assert done["report"]["bytes_read"] <= 160 * length


def test_many_groups_of_rows_are_partitioned(hr):
    rng = np.random.default_rng(2)
    x, labels = rng.random((3, 300_000)), rng.integers(-1, 200_000, 300_000)
    hr.put("x.h5", "x", x)
    hr.put("x.h5", "g", labels)
    found = hr.value(
        "group_sum(x, g, 1, 200000)", "--host-memory", "2MiB", x="x.h5:/x", g="x.h5:/g"
    )
    wanted = [np.bincount(labels + 1, row, 200_001)[1:] for row in x]
    np.testing.assert_allclose(found, wanted, 1e-12)


def test_mending_pixels_one_by_one_takes_one_pass(hr):
    x = np.random.default_rng(3).random((40, 64, 64))
    hr.put("x.h5", "x", x, chunks=(1, 64, 64), compression="gzip")
    places = [(k * 7 % 64, 1 + k * 5 % 60) for k in range(60)]
    lines = [f"x[:, {r}, {c}] = (x[:, {r}, {c - 1}] + x[:, {r}, {c + 1}]) / 2" for r, c in places]
    program = "\n".join([*lines, "y = x"])
    done = hr("eval", program, "-i", "x=x.h5", "-o", "y=y.h5", "--json", "--device", "cpu")
    exec(program, {"x": x})
    np.testing.assert_array_equal(hr.get("y.h5", "y"), x)
    assert traffic(done) <= 2 * x.nbytes


@pytest.mark.parametrize("picked", ["abs(arange(128) - 60) < 20", "arange(128) % 3 > 0"])
def test_masks_on_two_axes_need_no_scratch(hr, picked):
    x = np.random.default_rng(4).integers(0, 999, (6, 24, 128, 256), "i2")
    for number, part in enumerate(x):
        hr.put(f"{number}.h5", "t", part, {"scale_factor": 0.5}, chunks=(1, 128, 256), **CODECS[1])
    program = f"nanmean(t[arange(144) % 12 < 5][:, {picked}])"
    arguments = (f"y = {program}", "-i", "t=?.h5", "--host-memory", "4MiB", "--device", "cpu")
    assert "scratch" not in hr("eval", *arguments, "--explain").stdout
    wanted = eval(program, NAMES | {"t": np.concatenate(x) / 2})
    assert hr.json(*arguments)["results"]["y"] == pytest.approx(wanted)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_long_weights_keep_zeros_and_spread_no_spike_or_nan(hr, dtype):
    x = np.random.default_rng(5).random(60_000).astype(dtype)
    x[10_000:20_000], x[30_000], x[45_000] = 0, 1e30, np.nan
    hr.put("x.h5", "x", x)
    found = hr.value("convolve1d(x, hamming(1501) * arange(1, 1502))", "--device", "cpu", x="x.h5")
    wanted = ndimage.convolve1d(x, np.hamming(1501) * np.arange(1, 1502))
    np.testing.assert_allclose(found, wanted, 2e-7 if dtype == "f4" else 1e-11)


def test_a_nan_does_not_pass_through_long_weights_that_are_zero(hr):
    weights = "concatenate([ones(200) / 2, zeros(201), ones(200) / 2])"
    program = f"n = sum(isnan(ndimage.convolve(where(arange(5000) == 2500, nan, 1), {weights})))"
    assert hr.json(program)["results"] == {"n": 400}


def test_a_value_that_is_assigned_over_does_not_overflow(hr):
    program = "d = uint16(arange(100)) - uint16(1); d[{}] = 0; d[7] = 6; s = sum(d)"
    assert hr.json(program.format(0))["results"] == {"s": sum(range(99))}
    assert "wraps" in hr.refuses(3, "eval", program.format(1))


def test_assignments_may_each_read_the_one_before(hr):
    program = "x = arange(10**5)\nfor k in range(400):\n  x[k + 1] = x[k] + x[k + 1]\ns = sum(x)"
    scope = dict(NAMES)
    exec(program, scope)
    assert hr.json(program)["results"] == {"s": scope["s"]}


def test_one_singular_matrix_in_a_stack_ends_the_run(hr):
    program = "inv(eye(3) * (arange(99.0) - 70).reshape(-1, 1, 1))"
    assert "singular" in hr.refuses(3, "eval", f"y = sum({program})")


@pytest.mark.skipif(os.getenv("HEADRACE_SANITIZED") == "true", reason="ASan maps terabytes")
@pytest.mark.parametrize("kib", [200_000, 400_000, 1_000_000])
def test_a_product_under_ulimit_finishes_or_says_why_not(hr, kib):
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (kib * 1024,) * 2)}
    program = "y = sum(ones((1500, 1500)) @ inv(eye(1500) * 2))"
    done = hr("eval", program, "--device", "cpu", "--threads", "16", status=None, **limited)
    if kib < 400_000 and done.returncode == 4:
        assert "ulimit" in done.stderr
    else:
        assert float(done.stdout.split()[-1]) == 1500 * 750, done.stderr


@pytest.mark.parametrize(
    ("program", "dtype"),
    [("x.T @ x", "f4"), ("x.T.conj() @ x", "c8"), ("x.T @ x", "c8"), ("x @ x.T.conj()", "c8")],
)
def test_a_gram_matrix_beyond_the_budget_is_still_mirrored(hr, program, dtype):
    real, imaginary = np.random.default_rng(0).standard_normal((2, 1030, 1101))
    x = (real + 1j * imaginary if dtype == "c8" else real).astype(dtype)
    hr.put("x.h5", "x", x)
    run(hr, program, "--host-memory", "4MiB", "--threads", "2")
    y = hr.get("y.h5", "y")
    np.testing.assert_allclose(y, eval(program), atol=0.01)
    np.testing.assert_array_equal(y, y.T.conj() if "conj" in program else y.T)


@pytest.mark.parametrize("length", [3 * 2**16, 2 * 65537, 3**11])
@pytest.mark.parametrize(("dtype", "error"), [("f4", 1e-6), ("f8", 3e-15)])
def test_long_real_transforms_keep_their_accuracy(hr, length, dtype, error):
    x = np.random.default_rng(length).standard_normal((length, 2)).astype(dtype)
    hr.put("x.h5", "x", x)
    for program in (
        "rfft(x[:, 0])",
        "rfft(x, axis=0)",
        f"irfft(x[:, 0] + 1j * x[:, 1], {length})",
        f"irfft(x + 1j * x[::-1], {length}, axis=0)",
    ):
        run(hr, program, "--host-memory", "2MiB", "--threads", "2")
        wanted = eval(program, NAMES | {"x": x.astype("f8")})
        assert np.linalg.norm(hr.get("y.h5", "y") - wanted) < error * np.linalg.norm(wanted)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c16"])
def test_columns_and_transposes_of_every_width(hr, dtype):
    x = np.random.default_rng(0).integers(0, 256, (203, 131)).astype(dtype)
    hr.put("x.h5", "x", x, chunks=(203, 1))
    for program in ("x", "x.T", "x[::-1, 5:8]", "(x * 1)[::-1].T.reshape(-1)[::-1]"):
        run(hr, program)
        np.testing.assert_array_equal(hr.get("y.h5", "y"), eval(program))


def test_objects_in_a_mask_that_is_crowded_nearly_all_over(hr):
    x = np.random.default_rng(0).random((130, 256, 256)) < 0.15
    x[:40] = False
    x[-30:] |= np.indices((30, 256, 256)).sum(axis=0) % 2 == 0
    hr.put("x.h5", "x", x)
    run(hr, "label(x)[0]")
    np.testing.assert_array_equal(hr.get("y.h5", "y"), ndimage.label(x)[0])


@pytest.mark.parametrize("flags", [(), ("--resume",)])
@pytest.mark.parametrize(("files", "shards"), [(1, 1), (40, 1), (2, 30)])
def test_more_outputs_than_libhdf5_keeps_open(hr, files, shards, flags):
    x = np.random.default_rng(0).integers(0, 99, (30, 500))
    hr.put("x.h5", "x", x)
    hr.put("0.h5", "old", x)
    count = 280 if files == 1 else 80 // shards
    command = ["eval", "; ".join(f"y{i} = x + {i}" for i in range(count)), "-i", "x=x.h5", *flags]
    command += [f"-oy{i}={i % files}.h5" for i in range(count)]
    hr(*command, "--compress=lz4", "--chunks=1,250", f"--shards={shards}", "--host-memory=8MiB")
    for i in range(count):
        np.testing.assert_array_equal(hr.get(f"{i % files}.h5", f"y{i}"), x + i)
    np.testing.assert_array_equal(hr.get("0.h5", "old"), x)
