"""Work that crosses tiles, on inputs ten times the budget, against NumPy and SciPy."""

import os
import re
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from names import NAMES

BUDGET = 2 << 20
FAMILIES = {
    "stencil": "gaussian_filter(a, (1, 0, 2), mode='wrap') - maximum_filter(a, (3, 2, 1))",
    "layout": "concatenate([roll(a, 3, 1), a[::-2]]).transpose(2, 0, 1)",
    "scan": "cumsum(flip(cumsum(int32(a * 9), 0), 0), 2)",
    "signal": "sosfiltfilt(butter(2, 0.2, output='sos'), resample_poly(a, 2, 3, axis=1), axis=0)",
    "sort": "sort(a, axis=None)",
    "argsort": "argsort(a, axis=0, kind='stable')",
    "quantile": "median(a, axis=0) + percentile(a, [3, 99])[:, None, None]",
    "selection": "concatenate([a[a > 1], a[a[:, 0, 0] > 0].ravel(), unique(round(a, 3))])",
    "histogram": "histogram(a, 50000, weights=a * a)[0]",
    "groups": "group_std(a, arange(len(a)) % 5, axis=0)[[4, 0, 2]]",
}
GZIP = {"compression": "gzip", "compression_opts": 1}


@pytest.mark.parametrize("family", FAMILIES)
def test_ten_times_the_budget(hr, family, layout_seed):
    rng = np.random.default_rng([layout_seed, *family.encode()])
    shape = [int(n) for n in rng.integers(60, 250, 2)]
    shape = rng.permutation([*shape, 10 * BUDGET // 8 // np.prod(shape) + 1])
    chunks = [(1, 64, 200), (16, 16, 16), (200, 5, 9), None][rng.integers(4)]
    a = rng.standard_normal(shape)
    layout = {"chunks": tuple(np.minimum(chunks, shape))} if chunks else {}
    hr.put("a.h5", "a", a, **layout, **(GZIP if chunks and rng.random() < 0.6 else {}))
    budget = int(rng.integers(BUDGET * 3 // 4, BUDGET))
    flags = ["--host-memory", str(budget), "--threads", str(rng.integers(1, 5))]

    report = hr.json(f"y = {FAMILIES[family]}", "-i", "a=a.h5", "-o", "y=y.h5", *flags)["report"]

    wanted = eval(FAMILIES[family], NAMES | {"a": a})
    np.testing.assert_allclose(hr.get("y.h5", "y"), wanted, rtol=1e-9, atol=1e-9, strict=True)
    assert report["peak_host_bytes"] <= budget
    assert sorted(os.listdir()) == ["a.h5", "y.h5"]


@pytest.mark.parametrize(("budget", "passes"), [("2MiB", 2), ("256MiB", 1)])
def test_maps_become_series_in_one_pass_or_through_scratch(hr, budget, passes):
    a = np.arange(200 * 128 * 128, dtype="f4").reshape(200, 128, 128)
    hr.put("a.h5", "a", a, chunks=(1, 128, 128), **GZIP)
    flags = ["--chunks=-1,4,8", "--host-memory", budget, "--threads", "1"]
    report = hr.json("y = a", "-i", "a=a.h5", "-o", "y=y.h5", *flags)["report"]
    with h5py.File("a.h5") as source, h5py.File("y.h5") as result:
        assert result["y"].chunks == (200, 4, 8)
        np.testing.assert_array_equal(result["y"], a)
        assert report["passes"] == passes
        assert report["bytes_read"] == source["a"].id.get_storage_size() + a.nbytes * (passes - 1)


def test_only_the_frames_that_are_picked_are_read(hr):
    hr.put("a.h5", "a", np.ones((100, 64, 64)), chunks=(1, 64, 64))
    reply = hr.json("sum((2 * a)[arange(100) % 25 == 0]) + sum(a[[7]])", "-i", "a=a.h5")
    assert reply["results"] == {"result": 9 * 64 * 64}
    assert reply["report"]["bytes_read"] == 5 * 64 * 64 * 8


def test_assignment_changes_no_file_and_no_other_name(hr):
    hr.put("a.h5", "a", [-1.0, 2.0])
    results = hr.json("b = a; a[a < 0] = 0", "-i", "a=a.h5")["results"]
    assert results == {"b": [-1, 2], "a": [0, 2]}
    assert list(hr.get("a.h5", "a")) == [-1, 2]


def test_an_index_out_of_bounds_leaves_no_output(hr):
    hr.put("a.h5", "a", [0, 1, 3])
    assert "out of bounds" in hr.refuses(3, "eval", "y = a[a]", "-i", "a=a.h5", "-o", "y=y.h5")


@pytest.mark.parametrize("program", ["sort(arange(2**50))", "arange(2**50)[arange(2**50) > 5]"])
def test_scratch_is_checked_before_work_starts(hr, program):
    assert "scratch" in hr.refuses(4, "eval", f"max({program})", "--scratch", ".")


def test_a_stray_label_is_refused_at_once(hr):
    assert "stray label" in hr.refuses(4, "eval", "group_sum(ones(3), [0, 1, 10**15])")


@pytest.mark.parametrize(
    "program",
    [
        "roll(arange(10), 2**62 + 1)",
        "repeat(arange(5), [2**62] * 4 + [1])",
        "histogram(1, 2**63 - 1)",
    ],
)
def test_huge_counts_do_not_wrap_around(hr, program):
    hr.refuses(2, "eval", program)


def test_chunks_that_fill_the_budget_are_not_decoded_for_each_line(hr):
    a = np.random.default_rng(0).random((25, 61, 150))
    hr.put("a.h5", "a", a, chunks=(19, 53, 127), compression="lzf")
    flags = ["--host-memory", "4MiB", "--threads", "2"]
    report = hr.json("y = roll(a, 3, 0) + a", "-i", "a=a.h5", "-o", "y=y.h5", *flags)["report"]
    np.testing.assert_array_equal(hr.get("y.h5", "y"), np.roll(a, 3, 0) + a)
    assert report["bytes_read"] < 20 * a.nbytes


def test_explain_says_what_it_cannot_estimate(hr):
    assert "size=" in hr.refuses(2, "eval", "x = arange(9); bincount(x[x > 5])", "--explain")


def test_explain_computes_no_mask(hr):
    plan = hr("eval", "x = arange(2**50); sum(x[x > 5])", "--explain").stdout
    assert f"({2**50},)" in plan


def test_a_kill_leaves_no_scratch(hr):
    Path("scratch").mkdir()
    flags = ["--host-memory", "4MiB", "--scratch", "scratch", "--threads", "1"]
    job = hr.start("eval", "sort(random.uniform(size=2**25))[5]", *flags)
    try:
        while not re.search(r"/scratch/.*deleted", os.popen(f"ls -l /proc/{job.pid}/fd").read()):
            assert job.poll() is None
            time.sleep(0.01)
    finally:
        job.kill()
        job.wait()
    assert os.listdir("scratch") == []


@pytest.mark.parametrize(
    ("program", "like"),
    [
        ("t.T", lambda t: t.transpose()),
        ("t[[3, 1]]", lambda t: t[[3, 1]]),
        ("t[t[:, 0] > 4]", lambda t: t[t.values[:, 0] > 4]),
        ("concatenate([t[3:], t[:2]])", lambda t: xr.concat([t[3:], t[:2]], "time")),
        ("roll(t, 1, 1)", lambda t: t.roll(x=1)),
        ("tile(t, 2)", lambda t: xr.concat([t, t], "x").drop_vars("x")),
        ("cumsum(t, 0)", lambda t: t.copy(data=t.values.cumsum(0)).drop_attrs(deep=False)),
        ("median(t, 0)", lambda t: t.median("time")),
    ],
)
def test_labels_follow_the_values(hr, program, like):
    coordinates = {"time": np.arange(5) * 10, "x": [0.5, 1.5, 2.5]}
    t = xr.DataArray(np.arange(15).reshape(5, 3), coordinates, attrs={"units": "K"}, name="t")
    t.to_netcdf("t.nc")
    hr("eval", f"y = {program}", "-i", "t=t.nc:/t", "-o", "y=y.nc")
    with xr.open_dataset("y.nc") as result:
        xr.testing.assert_equal(result["y"], like(t))
        assert result["y"].attrs.get("units") == like(t).attrs.get("units")


def test_a_reduction_that_decides_a_length_is_not_computed_again(hr):
    x = np.random.default_rng(0).integers(0, 9, (64, 200, 200), "u1")
    hr.put("x.h5", "x", x)
    program = "s = sum(x, axis=(1, 2)); y = x[s > 160300]"
    report = hr.json(program, "-i", "x=x.h5", "-o", "s=y.h5", "-o", "y=y.h5")["report"]
    s = x.sum((1, 2))
    assert np.array_equal(hr.get("y.h5", "s"), s)
    assert np.array_equal(hr.get("y.h5", "y"), x[s > 160300])
    assert report["bytes_read"] < 1.01 * (x.nbytes + x[s > 160300].nbytes)


def test_a_mask_cannot_overflow_and_attributes_are_known_numbers(hr):
    hr.put("x.h5", "x", np.full(12, 65535, "u2"), {"rate": np.float32(0.3), "n": np.int32(7)})
    program = """
        a = sum(x * (x > 0))
        b = x[: x.attrs["n"] // 2 + int(round(x.attrs["rate"] ** 2 * 9))].size
        c = firwin(1, 0.01, fs=x.attrs["rate"] / 3, scale=False)[0]
    """
    found = hr.json(program, "-i", "x=x.h5", "--strict")["results"]
    assert found == {
        "a": 12 * 65535,
        "b": 4,
        "c": pytest.approx(0.02 / float(np.float32(0.3) / 3), 1e-12),
    }
