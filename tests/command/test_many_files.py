"""Globs and --stack."""

import resource
import shutil
from pathlib import Path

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


@pytest.mark.parametrize("options", [{}, {"chunks": (1,), "compression": "lzf"}])
def test_far_more_files_than_descriptors(hr, options):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    # With 40 chunks each, files have to be opened with libhdf5 again.
    count, length = (400, 40) if options else (10_000, 1)
    hr.put("first.h5", "x", np.arange(length), **options)
    for i in range(count):
        if i % 25:
            shutil.copyfile("first.h5", f"f{i}.h5")
        else:
            hr.put(f"f{i}.h5", "x", np.arange(length) + i, **options)
    wanted = [np.arange(length) + (0 if i % 25 else i) for i in range(count)]
    assert_array_equal(hr.value("x", x="f[0-9]*.h5", preexec_fn=limit), np.concatenate(wanted))


def field(lat=(1.0, 2.0), dtype="f4", calendar="noleap", units="K"):
    time = ("time", [0], {"units": "days since 2000-01-01", "calendar": calendar})
    values = np.ones((1, len(lat)), dtype)
    return xr.Dataset(
        {"t": (("time", "lat"), values, {"units": units})}, {"time": time, "lat": list(lat)}
    )


@pytest.mark.parametrize(
    ("odd", "word"),
    [
        ({"lat": (1.0, 2.0, 3.0)}, "shape"),
        ({"dtype": "f8"}, "dtype"),
        ({"calendar": "360_day"}, "calendar"),
        ({"lat": (2.0, 1.0)}, "coordinates"),
        ({"units": "degC"}, "units"),
        (None, "not an HDF5 file"),
    ],
)
def test_the_file_that_disagrees_is_named(hr, odd, word):
    field().to_netcdf("y1.nc")
    field(calendar="365_day").to_netcdf("y2.nc")
    Path("y3.nc").write_text("notes") if odd is None else field(**odd).to_netcdf("y3.nc")
    assert hr.value("sum(t)", t="y[12].nc:t") == 4
    message = hr.refuses(3, "eval", "sum(decode_cf(t))", "-i", "t=y*.nc:t")
    assert "y3.nc" in message and word in message
