"""Outputs keep their place on the map."""

import warnings

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:.*[Cc]onsolidated metadata")


@pytest.fixture
def d(hr):
    rng = np.random.default_rng(0)
    time = xr.date_range("2000-01-01", periods=6)
    values = 280 + rng.random((6, 4, 5), "f4")
    d = xr.Dataset(
        {"t": (("time", "y", "x"), values, {"units": "K", "long_name": "air"})},
        {
            "time": time, "y": np.arange(4.0), "x": np.arange(5.0),
            "height": ((), 2.0, {"units": "m"}),
            "lat": (("y", "x"), rng.random((4, 5))), "site": ("x", list("abcde")),
            "corners": (("y", "x", "corner"), rng.random((4, 5, 4))),
            "time_bnds": (("time", "side"), np.stack([time, time + np.timedelta64(1, "D")], 1)),
            "crs": ((), 0, {"grid_mapping_name": "polar_stereographic"}),
        },
        {"title": "daily", "history": "made up", "tracking_id": "1"},
    )  # fmt: skip
    d.t.encoding["grid_mapping"], d.lat.encoding["bounds"] = "crs", "corners"
    d.time.encoding |= {"bounds": "time_bnds", "units": "days since 2000-01-01"}
    d.to_netcdf("t.nc")
    return d


def load(name):
    with warnings.catch_warnings(action="error", category=xr.SerializationWarning):
        return xr.load_dataset(name, decode_coords="all")


@pytest.mark.parametrize("name", ["y.nc", "y.zarr"])
@pytest.mark.parametrize(
    ("program", "code"),
    [
        ("t + t", "d.assign(t=d.t * 2)"),
        (
            "abs(t[1::2, ::-1, 1:3])",
            "d.isel(time=slice(1, None, 2), y=slice(None, None, -1), x=slice(1, 3))",
        ),
        ("t.isel(y=1, x=3)", "d.isel(y=1, x=3).drop_vars('crs')"),
        ("t.isel(y=[3, 0])", "d.isel(y=[3, 0])"),
        ("mean(t, axis=0)", "d.drop_dims('time').assign(t=d.t.mean('time'))"),
        (
            "max(t, axis='y')",
            "d.drop_dims('y').drop_vars('crs').assign(t=d.t.max('y').drop_vars('crs'))",
        ),
        ("t.sel(time='2000-01-03')", "d.isel(time=2).drop_vars('time_bnds')"),
    ],
)
def test_companions_follow_their_axes(hr, d, name, program, code):
    for _ in range(2):
        hr(
            "eval",
            f"t2 = {program}",
            "-i",
            "t=t.nc",
            "-o",
            f"t2={name}:/t",
            "--strict",
            "--overwrite",
        )
    got = load(name)
    xr.testing.assert_allclose(got, eval(code))
    assert got.t.units == "K" and got.height.units == "m" and got.title == "daily"
    assert "tracking_id" not in got.attrs
    assert "headrace" in got.history.splitlines()[0] and got.history.endswith("\nmade up")
    assert_allclose(hr.value("x", x=name), got.t)


def test_replacing_a_result_replaces_its_companions(hr, d):
    hr("eval", "u = t[:3]", "-i", "t=t.nc", "-o", "u=u.nc", "--attr", "/.source=test")
    hr("eval", "u = t[3:, 1:]", "-i", "t=t.nc", "-o", "u=u.nc", "--overwrite", "--strict")
    xr.testing.assert_equal(load("u.nc").rename(u="t"), d.isel(time=slice(3, 6), y=slice(1, 4)))
    assert load("u.nc").source == "test"


@pytest.mark.parametrize("name", ["u.nc", "u.zarr"])
def test_inherited_attributes_go_with_their_result(hr, d, name):
    hr("eval", "u = t", "-i", "t=t.nc", "-o", f"u={name}", "--attr", "/.mine=kept")
    d.drop_attrs(deep=False).assign_attrs(source="other").to_netcdf("other.nc")
    hr("eval", "u = t", "-i", "t=other.nc", "-o", f"u={name}", "--overwrite")
    assert set(load(name).attrs) == {"mine", "source", "history", "headrace_inherited"}


@pytest.mark.parametrize("name", ["u.nc", "u.zarr"])
def test_periods_and_turned_longitudes_have_their_bounds(hr, d, name):
    d = d.drop_vars(["lat", "corners"]).assign_coords(
        x=("x", np.arange(0.0, 360, 72), {"units": "degrees_east", "bounds": "xb"})
    )
    d.assign(xb=(("x", "side"), d.x.values[:, None] + [-36, 36])).to_netcdf("t.nc")
    hr("eval", "u = resample(t.sel(x=slice(-80, 10)), '4D')", "-i", "t=t.nc:/t", "-o", f"u={name}")
    assert_array_equal(load(name).xb, [[-108, -36], [-36, 36]])
    assert_array_equal(load(name).time_bnds.dt.day, [[1, 5], [5, 9]])


def test_a_second_result_shares_them_and_leaves_the_files_attributes(hr, d):
    hr("eval", "u = t * 2", "-i", "t=t.nc", "-o", "u=t.nc", "--strict", "--attr", "/.comment=more")
    got = load("t.nc")
    assert set(got.variables) == {*d.variables, "u"}
    assert got.attrs == d.attrs | {"comment": "more"}
    assert set(got.u.encoding["coordinates"].split()) == {"height", "lat", "site"}


def test_those_of_many_files_are_joined(hr, d):
    for i in range(3):
        d.isel(time=slice(2 * i, 2 * i + 2)).assign_attrs(part=i).to_netcdf(f"p{2 - i}.nc")
    hr("eval", "u = t[1:]", "-i", "t=p*.nc:/t", "-o", "u=u.nc")
    xr.testing.assert_equal(load("u.nc").rename(u="t"), d.isel(time=slice(1, None)))
    assert load("u.nc").title == "daily" and "part" not in load("u.nc").attrs


@pytest.mark.parametrize(
    ("program", "has_units"),
    [
        *((each, True) for each in ["t - mean(t, axis=0)", "std(t)", "where(t > 280.5, t, nan)"]),
        *((each, True) for each in ["median(t, 0)", "rolling(t, 2)", "float64(t)"]),
        *((each, False) for each in ["t - 273.15", "t * 2", "t / t", "var(t)", "t > 0"]),
        *((each, False) for each in ["argmax(t, 0)", "argsort(t)", "t.values + t", "sqrt(t)"]),
    ],
)  # fmt: skip
def test_units_stay_only_where_they_hold(hr, d, program, has_units):
    hr("eval", f"u = {program}", "-i", "t=t.nc", "-o", "u=u.h5")
    with h5py.File("u.h5") as f:
        assert f["u"].attrs.get("units") == ("K" if has_units else None)


@pytest.mark.parametrize("is_old", [False, True])
def test_the_axes_of_nexus_follow(hr, is_old):
    with h5py.File("s.nxs", "w") as f:
        data = f.create_group("entry/data")
        data["counts"], data["angle"], data["q"] = (
            np.ones((4, 3, 5)),
            np.arange(4.0),
            np.arange(5.0),
        )
        data["counts"].attrs.update({"axes": "angle:.:q"} if is_old else {})
        data.attrs.update({} if is_old else {"signal": "counts", "axes": ["angle", ".", "q"]})
    for part in ["1:", "2:"]:
        hr(
            "eval",
            f"y = sum(log(x[{part}]), axis=1)",
            "-i",
            "x=s.nxs:/entry/data/counts",
            "-o",
            "y=y.nxs:/entry/data/y",
            "--overwrite",
        )
    with h5py.File("y.nxs") as f:
        data = f["entry/data"]
        assert set(data) == {"y", "angle", "q"} and list(data.attrs["axes"]) == ["angle", "q"]
        assert (data.attrs["NX_class"], data.attrs["signal"], data.attrs["q_indices"]) == (
            "NXdata",
            "y",
            1,
        )
        assert_array_equal(data["angle"], [2, 3])
    assert hr.value("x", x="y.nxs").shape == (2, 5)


@pytest.mark.parametrize("name", ["p.nc", "p.zarr"])
def test_floats_are_packed_with_their_missing_values(hr, d, name):
    program = "p = where(t > 280.9, nan, t); n = sum(t > 0, axis=0); same = t * 0 + 3"
    outputs = (each for variable in ("p", "n", "same") for each in ("-o", f"{variable}={name}"))
    hr("eval", program, "-i", "t=t.nc", *outputs, "--pack", "int16", "--strict")
    got = load(name)
    assert (got.p.encoding["dtype"], got.n.dtype, got.p.units) == ("i2", "i8", "K")
    xr.testing.assert_allclose(got.p, d.t.where(d.t <= 280.9), rtol=0, atol=4e-5)
    assert (got.same == 3).all()
    if name.endswith("nc"):
        with netCDF4.Dataset(name) as f:
            assert_array_equal(f["p"][:].mask, d.t > 280.9)


def test_what_cannot_be_packed_or_described_is_refused(hr, d):
    arguments = ("eval", "y = t / 0", "-i", "t=t.nc", "-o")
    assert "infinity" in hr.refuses(3, *arguments, "y=y.nc", "--pack", "int16")
    assert "attributes" in hr.refuses(2, *arguments, "y=y.npy", "--pack", "int16")
    assert "int8, int16 or int32" in hr.refuses(2, *arguments, "y=y.nc", "--pack", "uint8")
    assert "no attributes" in hr.refuses(2, *arguments, "y=y.npy", "--attr", "/.title=x")
