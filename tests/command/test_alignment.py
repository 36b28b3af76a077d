"""Axes that disagree do not meet."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

VALUES = np.arange(27.0).reshape(3, 3, 3)
LAT, LON = [0.1, 0.2, 0.3], [10, 20, 30]


def field(days=(0, 1, 2), units="days since 2000-01-01", lat=LAT):
    coords = {"time": ("time", list(days), {"units": units}), "lat": lat, "lon": LON}
    return xr.DataArray(VALUES, coords, ("time", "lat", "lon"), name="v")


def inputs(other):
    field().to_netcdf("a.nc")
    other.to_netcdf("b.nc")
    return {"a": "a.nc:v", "b": "b.nc:v", "lat": "a.nc:lat", "time": "a.nc:time"}


def refusal(hr, program, other):
    flags = [f"-i{name}={place}" for name, place in inputs(other).items()]
    return hr.refuses(2, "eval", f"y = {program}", *flags, "-o", "y=y.nc")


@pytest.mark.parametrize(
    "program", ["a - b", "where(a > 0, a, b)", "sum(a * (b + 1))", "stack([a, b])", "a[b > 0]"]
)
@pytest.mark.parametrize(
    ("other", "word"),
    [
        (field(lat=LAT[::-1]), "lat"),
        (field(lat=[0.15, 0.25, 0.35]), "lat"),
        (field(units="days since 2000-01-02"), "time"),
        (field().transpose("time", "lon", "lat"), "lon"),
        (field().drop_vars(["lat", "lon"]).transpose("time", "lon", "lat"), "lon"),
    ],
)
def test_axes_that_disagree_are_refused_with_the_remedy(hr, program, other, word):
    message = refusal(hr, program, other)
    assert word in message and ".values" in message


@pytest.mark.parametrize(
    "program", ["a * cos(lat)", "a * (lat * any(a, axis=(0, 2)))", "a * b - mean(b, axis=(0, 2))"]
)
def test_latitude_does_not_meet_longitude(hr, program):
    assert "lon" in refusal(hr, program, field())


def test_the_first_difference_is_shown(hr):
    assert "index 1" in refusal(hr, "a - b", field(lat=[0.1, 0.25, 0.3]))


@pytest.mark.parametrize(
    ("program", "other", "wanted"),
    [
        ("a - b", field(lat=np.float32(LAT)), 0),
        ("a - b", field((24, 48, 72), "hours since 1999-12-31"), 0),
        ("a - b", field().rename(lat="latitude"), 0),
        ("a - b", field(lat=np.add(LAT, 1e-12)), 0),
        ("a - a.mT", field(), VALUES - VALUES.mT),
        ("a - b", xr.DataArray(VALUES, name="v"), 0),
        ("a - b.values", field(lat=LAT[::-1]), 0),
        ("a - b[:, ::-1]", field()[:, ::-1], 0),
        ("a - b.transpose(0, 2, 1)", field().transpose("time", "lon", "lat"), 0),
        ("a - b[:1]", field((7, 8, 9)), VALUES - VALUES[:1]),
        ("a[1:] - a[:-1]", field(), 9),
        ("a - b[month(time) - 1]", field((7, 8, 9)), VALUES - VALUES[0]),
        ("a * lat[:, None]", field(), VALUES * np.c_[LAT]),
    ],
)
def test_axes_that_may_meet(hr, program, other, wanted):
    assert_array_equal(hr.value(program, **inputs(other)), wanted)


def test_slices_of_two_variables_of_one_file_meet(hr):
    xr.Dataset({"u": field(), "v": field()}).to_netcdf("a.nc")
    assert_array_equal(hr.value("u[1:] - v[:-1]", u="a.nc:u", v="a.nc:v"), 9)
