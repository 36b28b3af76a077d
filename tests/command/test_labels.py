"""Dimension names, coordinates and attributes of outputs, as xarray and netCDF read them."""

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr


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
