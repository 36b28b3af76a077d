"""Dimension names, coordinates and attributes of outputs, as xarray and netCDF read them."""

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal


@pytest.fixture
def t(hr):
    coordinates = {
        "time": np.arange("2020-01-01", "2020-01-07", dtype="M8[D]").astype("M8[ns]"),
        "lat": ("lat", [10.0, 20.0, 30.0], {"units": "degrees_north"}),
        "site": ["Ås", "Bern"],
    }
    values = np.arange(144.0).reshape(6, 3, 2, 4)
    array = xr.DataArray(values, coordinates, ["time", "lat", "site", "bare"], name="t")
    array.to_netcdf("in.nc")
    return array


def run(hr, program, *arguments):
    return hr.json(program, "-i", "t=in.nc:t", *arguments)["warnings"]


@pytest.mark.parametrize(
    ("program", "wanted"),
    [
        ("t - t.mean(0)", lambda t: t - t.mean("time")),
        ("t.max((1, 3))", lambda t: t.max(["lat", "bare"])),
        ("t[::-2, 1, 1:]", lambda t: t[::-2, 1, 1:].drop_vars("lat")),
        ("squeeze(t[:, :1] > 9)", lambda t: (t[:, 0] > 9).drop_vars("lat")),
    ],
)
def test_surviving_axes_keep_their_labels(hr, t, program, wanted):
    assert run(hr, f"y = float64({program})", "-o", "y=out.nc", "--compress", "gzip") == []
    xr.testing.assert_equal(xr.load_dataset("out.nc")["y"], wanted(t).astype(float))


def test_coordinates_are_joined_across_files(hr, t):
    for i in range(3):
        t[2 * i : 2 * i + 2].to_netcdf(f"part{i}.nc")  # Each counts days from its own start.
    hr("eval", "y = t", "-i", "t=part*.nc:t", "-o", "y=out.nc")
    xr.testing.assert_equal(xr.load_dataset("out.nc")["y"], t)


def test_equal_coordinates_are_shared_and_others_renamed(hr, t):
    assert run(hr, "a = t.sum(0)", "-o", "a=in.nc") == []
    (warning,) = run(hr, "b = t[:, 1:]", "-o", "b=in.nc")
    assert "lat_1" in warning
    out = xr.load_dataset("in.nc")
    xr.testing.assert_equal(out["t"], t)
    xr.testing.assert_equal(out["a"], t.sum("time"))
    xr.testing.assert_equal(out["b"], t[:, 1:].rename(lat="lat_1"))

    run(hr, "b = t.min(1)", "-o", "b=in.nc", "--overwrite")
    out = xr.load_dataset("in.nc")
    xr.testing.assert_equal(out["b"], t.min("lat"))
    assert "lat_1" not in out.dims
    with h5py.File("in.nc") as f:
        users = [f[reference].name for reference, _ in f["time"].attrs["REFERENCE_LIST"]]
        assert sorted(users) == ["/b", "/t"]


def test_netcdf_can_add_to_an_output(hr, t):
    run(hr, "y = t[None, :, :, 0, 0]", "-o", "y=out.nc")
    with netCDF4.Dataset("out.nc", "a") as out:
        assert out["y"].dimensions == ("dim_0", "time", "lat")
        out.createVariable("mine", "f4", ("lat",))[:] = [1, 2, 3]
    assert xr.load_dataset("out.nc")["mine"].sel(lat=20) == 2


def test_netcdf_can_append_along_an_unlimited_dimension(hr, t):
    t.to_netcdf("in.nc", unlimited_dims=["time", "bare"])
    assert run(hr, "y = t * 2", "-o", "y=in.nc") == []
    with netCDF4.Dataset("in.nc", "a") as out:
        assert out["y"].dimensions == t.dims
        out["time"][6], out["y"][6] = 6, 7
        assert_array_equal(out["y"][:], [*t.values * 2, np.full(t.shape[1:], 7)])


def test_scales_that_netcdf_did_not_number(hr):
    with h5py.File("in.nc", "w") as f:
        f["t"] = np.ones((2, 3))
        for axis, name in enumerate("xz"):
            f[name] = np.arange(2 + axis)
            f[name].make_scale(name)
            f["t"].dims[axis].attach_scale(f[name])
    run(hr, "y = ones((4, 5))", "-o", "y=in.nc", "--dims", "y=a,zz")
    out = xr.load_dataset("in.nc", engine="netcdf4")
    assert (out["t"].sizes, out["y"].sizes) == ({"x": 2, "z": 3}, {"a": 4, "zz": 5})


def test_a_scale_that_does_not_know_its_users(hr, t):
    run(hr, "y = t; gone = t", "-o", "y=out.nc", "-o", "gone=out.nc")
    with h5py.File("out.nc", "a") as f:
        f.create_dataset("copy", data=t).attrs["DIMENSION_LIST"] = f["y"].attrs["DIMENSION_LIST"]
        del f["gone"]
    run(hr, "y = t.sum(1)", "-o", "y=out.nc", "--overwrite")
    with h5py.File("out.nc") as f:
        assert list(f["copy"].dims[1][0]) == [10, 20, 30]


def test_a_coordinate_of_ones_own_replaces_the_inherited(hr, t):
    outputs = ["-o", "y=out.nc", "-o", "lat=out.nc", "--dims", "lat=lat", "--dims", "y=lat"]
    assert run(hr, "y = t[0, :, 0, 0]; lat = array([1, 2, 3])", *outputs) == []
    assert list(xr.load_dataset("out.nc")["y"]["lat"]) == [1, 2, 3]


@pytest.mark.parametrize(
    ("dtype", "text", "wanted"),
    [
        ("float32", "NaN", np.nan),
        ("float32", ".5", 0.5),
        ("int16", "-999.", -999),
        ("int16", "0.5", None),
        ("uint8", "-1", None),
        ("float32", "1e39", None),
        ("float32", "none", None),
        ("float32", "[1, 2]", None),
    ],
)
def test_a_fill_value_is_one_value_of_the_dtype(hr, dtype, text, wanted):
    arguments = ["eval", f"y = ones(2, {dtype})", "-o", "y=out.nc", f"--attr=y._FillValue={text}"]
    if wanted is None:
        assert "_FillValue" in hr.refuses(2, *arguments)
    else:
        hr(*arguments)
        with h5py.File("out.nc") as f:
            assert_array_equal(f["y"].attrs["_FillValue"], np.array(wanted, dtype), strict=True)


def test_dims_and_attr(hr):
    values = {"units": "1", "n": "3", "r": "[0.5, 1]", "s": '"7"', "note": "a=b, {ü}"}
    flags = [f"--attr=y.{key}={value}" for key, value in values.items()]
    program = "y = ones((2, 3)); row = arange(2) * 5"
    outputs = ["-o", "y=out.nc", "-o", "row=out.nc", "--dims", "row=row"]
    hr("eval", program, *outputs, "--dims", "y=row, col", *flags)
    y = xr.load_dataset("out.nc")["y"]
    assert (y.dims, list(y["row"])) == (("row", "col"), [0, 5])
    got = {key: np.array(y.attrs[key]).tolist() for key in values}
    assert got == values | {"n": 3, "r": [0.5, 1], "s": "7"}
    for flag, word in [
        ("--dims=y=a", "1 dimension"),
        ("--dims=y=a,a", "two"),
        ("--attr=z.a=1", "z"),
    ]:
        assert word in hr.refuses(2, "eval", program, "-o", "y=new.nc", flag)


def test_provenance(hr, t):
    run(hr, "y = t * k", "-o", "y=out.nc", "--set", "k=2", "--threads", "1", "--device", "cpu")
    attrs = xr.load_dataset("out.nc")["y"].attrs
    assert attrs["headrace_program"] == "y = t * k"
    assert (attrs["headrace_inputs"], attrs["headrace_parameters"]) == ("t=in.nc:t", "k=2")
    assert "cpu" in attrs["headrace_settings"]
    assert hr("--version").stdout.split()[1] == attrs["headrace_version"]
