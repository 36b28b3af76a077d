"""What values and axes mean, from Python."""

import h5py
import headrace as hr
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal


@pytest.fixture
def t():
    coords = {
        "time": np.arange("2001-01-01", "2001-01-05", dtype="M8[D]").astype("M8[ns]"),
        "station": ["a", "bc"],
        "height": ("station", [2.0, 10.0], {"units": "m"}),
    }
    values = np.array([[1.5, np.nan], [2, 4], [3.5, 8], [7, 9]])
    array = xr.DataArray(values, coords, ("time", "station"), "t", {"units": "K"})
    packing = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1}
    array.to_netcdf("t.nc", encoding={"t": packing})
    return array


def test_values_are_decoded_once(t):
    with h5py.File("t.nc") as f:
        for x in [hr.open("t.nc", "t"), hr.asarray(f["t"])]:
            assert_array_equal(x, t)
            assert_array_equal(hr.raw(x), f["t"][()], strict=True)
            assert hr.raw(x).attributes["scale_factor"] == 0.5
            with pytest.raises(hr.Error, match="raw"):
                x.attributes["scale_factor"]


def test_axes_that_disagree_meet_only_without_their_labels(t):
    t[::-1].to_netcdf("flipped.nc")
    x, flipped = hr.open("t.nc", "t"), hr.open("flipped.nc", "t")
    with pytest.raises(hr.ProgramError, match="time"):
        x - flipped
    assert_array_equal(x - flipped.values, t.values - t.values[::-1])


def test_a_data_array_must_agree_too(t):
    x = hr.open("t.nc", "t")
    assert_array_equal(x - t, t - t)
    with pytest.raises(hr.ProgramError, match="station"):
        x - t[:, ::-1]
    with pytest.raises(hr.ProgramError, match="time"):
        x - t[::-1]


def test_packing_is_not_applied_twice_by_way_of_attributes(t):
    x = hr.open("t.nc", "t")
    with pytest.raises(hr.ProgramError, match="applied already"):
        hr.save(xr.DataArray(x, attrs=hr.raw(x).attributes), "out.nc", "t")
    hr.save(hr.raw(x)[2:].mean(axis=0), "out.nc", "t", attrs={"scale_factor": 0.5})
    assert_array_equal(hr.open("out.nc", "t"), t[2:].mean("time"))


def test_a_coordinate_that_cannot_be_stored_is_named(t):
    with pytest.raises(TypeError, match="height_bins"):
        hr.save(t.groupby_bins("height", 2).mean(), "out.nc", "t")


def test_a_list_of_files_keeps_its_order(t):
    t[2:].to_netcdf("part1.nc")
    t[:2].to_netcdf("part2.nc")
    assert_array_equal(hr.open("part*.nc", "t"), t)
    assert_array_equal(hr.open(["part1.nc", "part2.nc"], "t"), t[[2, 3, 0, 1]])


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.diff("time", label="lower"),
        lambda t: t.assign_coords(station=["x", "y"]).assign_attrs(units="degC"),
        lambda t: t.rename(time="day").T,
        lambda t: t.isel(time=1),
    ],
)
def test_a_data_array_is_saved_with_its_own_labels(t, change):
    lazy = change(t.copy(data=hr.open("t.nc", "t")))
    hr.save(lazy, "out.nc", "t")
    saved = xr.load_dataset("out.nc")["t"]
    xr.testing.assert_equal(saved, change(t))
    assert (saved.units, saved.height.units) == (change(t).units, "m")


def test_the_data_of_a_data_array_carries_no_stale_labels(t):
    hr.save(t.copy(data=hr.open("t.nc", "t")).diff("time", label="lower").data, "out.nc", "t")
    assert not xr.load_dataset("out.nc").coords
