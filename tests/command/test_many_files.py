"""Globs and --stack."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal


def test_unequal_lengths_and_layouts_in_natural_order(hr):
    x = np.arange(66).reshape(22, 3)
    hr.put("f1.h5", "x", x[:5], chunks=(2, 2), compression="gzip")
    hr.put("f02.h5", "x", x[5:5])
    hr.put("f3.h5", "x", x[5:6].astype(">i8"))
    hr.put("f10.h5", "x", x[6:], chunks=(7, 3))
    for program in ["x", "x[::-2, 1:]", "x.sum(0)"]:
        assert_array_equal(hr.value(program, x="f*.h5"), eval(program))


@pytest.mark.parametrize("shape", [(), (2, 3)])
@pytest.mark.parametrize("count", [1, 3])
def test_stack(hr, shape, count):
    for i in range(count):
        hr.put(f"f{i}.h5", "x", np.full(shape, i))
    wanted = np.stack([np.full(shape, i) for i in range(count)])
    assert_array_equal(hr.value("x", "--stack", "x", x="f?.h5:x"), wanted, strict=True)


def test_a_glob_skips_outputs_and_a_path_that_exists_is_none(hr):
    hr.put("a1.h5", "x", [1])
    hr.put("a[1].h5", "x", [2])
    assert list(hr.value("x", x="a[1].h5")) == [2]
    for _ in range(2):
        hr("eval", "y = x", "-i", "x=a*.h5:x", "-o", "y=./all.h5:x", "--overwrite")
        assert list(hr.get("all.h5", "x")) == [1, 2]
    assert "no file matches b*.h5" in hr.refuses(3, "eval", "x", "-i", "x=b*.h5:x")


def test_a_folder_that_exists_is_no_pattern(hr):
    for folder, value in [("run[1]", 5), ("run1", 7)]:
        Path(folder).mkdir()
        hr.put(f"{folder}/f0.h5", "x", [value])
    assert list(hr.value("x", x="run[1]/f*.h5")) == [5]
    assert list(hr.value("x", x="run*/f0.h5")) == [7, 5]
    assert "'**'" in hr.refuses(2, "eval", "x", "-i", "x=**/f0.h5")


def test_an_attribute_in_which_files_differ_has_no_value(hr):
    for i in range(3):
        hr.put(f"f{i}.h5", "x", [i], {"gain": 1 + i // 2, "dark": np.nan, "units": "K"})
    assert "f2.h5" in hr.refuses(3, "eval", 'x * x.attrs["gain"]', "-i", "x=f*.h5")
    hr("eval", "y = x", "-i", "x=f*.h5", "-o", "y=out.h5")
    with h5py.File("out.h5") as out:
        assert {"gain", "dark", "units"} & set(out["y"].attrs) == {"dark", "units"}


@pytest.mark.parametrize("options", [{}, {"chunks": (1,), "compression": "lzf"}])
def test_far_more_files_than_descriptors(hr, options, few_descriptors):
    # With 40 chunks each, files have to be opened with libhdf5 again.
    count, length = (400, 40) if options else (10_000, 1)
    hr.put("first.h5", "x", np.arange(length), **options)
    for i in range(count):
        if i % 25:
            shutil.copyfile("first.h5", f"f{i}.h5")
        else:
            hr.put(f"f{i}.h5", "x", np.arange(length) + i, **options)
    wanted = [np.arange(length) + (0 if i % 25 else i) for i in range(count)]
    assert_array_equal(hr.value("x", x="f[0-9]*.h5", **few_descriptors), np.concatenate(wanted))


def field(day, lat=(1.0, 2.0), dtype="f4", calendar="noleap", units="K"):
    time = ("time", [day], {"units": "days since 2000-01-01", "calendar": calendar})
    values = np.ones((1, len(lat)), dtype)
    return xr.Dataset(
        {"t": (("time", "lat"), values, {"units": units})}, {"time": time, "lat": list(lat)}
    )


@pytest.mark.parametrize(
    ("odd", "word"),
    [
        ({"lat": (1.0, 2.0, 3.0)}, "shape"),
        ({"dtype": "i8"}, "dtype"),
        ({"calendar": "360_day"}, "calendar"),
        ({"lat": (2.0, 1.0)}, "coordinates"),
        ({"units": "degC"}, "units"),
        (None, "not an HDF5 file"),
    ],
)
def test_the_file_that_disagrees_is_named(hr, odd, word):
    field(1).to_netcdf("y1.nc")
    field(2, calendar="365_day").to_netcdf("y2.nc")
    Path("y3.nc").write_text("notes") if odd is None else field(3, **odd).to_netcdf("y3.nc")
    assert hr.value("sum(t)", t="y[12].nc:t") == 4
    message = hr.refuses(3, "eval", "sum(decode_cf(t))", "-i", "t=y*.nc:t")
    assert "y3.nc" in message and word in message


def test_files_must_agree_even_if_the_first_has_no_coordinate(hr):
    field(1).drop_vars("lat").to_netcdf("y1.nc")
    field(2).to_netcdf("y2.nc")
    field(3, lat=(2.0, 1.0)).to_netcdf("y3.nc")
    message = hr.refuses(3, "eval", "sum(t)", "-i", "t=y*.nc:t")
    assert "y3.nc" in message and "y2.nc" in message


def test_a_coordinate_that_a_file_lacks_is_dropped_with_a_warning(hr):
    field(1).to_netcdf("y1.nc")
    field(2).drop_vars("time").to_netcdf("y2.nc")
    (warning,) = hr.json("y = t", "-i", "t=y*.nc:t", "-o", "y=out.nc")["warnings"]
    assert "y2.nc" in warning and "time" in warning
    assert list(xr.load_dataset("out.nc").coords) == ["lat"]


def test_dtypes_may_differ_if_nothing_is_lost(hr):
    hr.put("f1.h5", "x", np.uint16([65535]))
    hr.put("f2.h5", "x", np.int8([-1]))
    assert_array_equal(hr.value("x", x="f*.h5"), np.int32([65535, -1]), strict=True)


def put_days(file, days, since=0, unit="days"):
    """Each value is the number of its day."""
    times = (np.array(days) - since) * {"days": 1, "hours": 24}[unit]
    attrs = {"units": f"{unit} since 2000-01-{since + 1}", "bounds": "edges"}
    variables = {"x": ("time", days), "edges": (("time", "end"), np.c_[times, times])}
    xr.Dataset(variables, {"time": ("time", times, attrs)}).to_netcdf(file)


@pytest.mark.parametrize("seed", range(3))
def test_files_join_in_time_order_whatever_they_are_called(hr, seed):
    rng = np.random.default_rng(seed)
    for name, days in zip(rng.permutation(5), np.array_split(np.arange(13), 5), strict=True):
        put_days(f"f{name}.nc", days, rng.integers(20), rng.choice(["days", "hours"]))
    assert_array_equal(hr.value("x + 0", x="f*.nc:x"), range(13))
    assert_array_equal(hr.value("day(t)", t="f*.nc:time"), range(1, 14))
    assert_array_equal(hr.value("day(e)[:, 0]", e="f*.nc:edges"), range(1, 14))


def test_times_that_overlap_are_refused(hr):
    put_days("a.nc", [0, 1, 2])
    put_days("b.nc", [2, 3, 4], since=2)
    message = hr.refuses(3, "eval", "sum(x)", "-i", "x=?.nc:x")
    assert all(word in message for word in ["a.nc", "b.nc", "--stack"])
    put_days("b.nc", [0, 1, 2])
    assert hr.value("x", "--stack", "x", x="?.nc:x").tolist() == [[0, 1, 2]] * 2


@pytest.mark.parametrize("options", [{}, {"scaleoffset": 0}])  # That filter is libhdf5's.
def test_datasets_that_links_lead_to_are_found_again(hr, options):
    count = 70
    x = np.arange(count * 1200).reshape(count, 300, 4)
    for i in range(count):
        hr.put(f"d{i}.h5", "raw", x[i], chunks=(1, 4), **options)
        hr.put(f"d{i}.h5", "x", 0 * x[i], chunks=(1, 4), **options)
        with h5py.File(f"m{i}.h5", "w") as master:
            master["x"] = h5py.ExternalLink(f"d{i}.h5", "raw")
    assert_array_equal(hr.value("x", "--stack", "x", x="m*.h5:x"), x)
    inputs = {f"x{i}": f"m{i}.h5:x" for i in range(count)}
    assert_array_equal(hr.value("+".join(inputs), "--tile", "64", **inputs), x.sum(0))
