"""The same xarray code, on lazy variables and in memory."""

import subprocess
import sys
import warnings
from pathlib import Path

import headrace as hr
import netCDF4
import numpy as np
import pytest
import xarray as xr
from headrace import _core
from xarray.tests import test_duck_array_wrapping as ducks

pytestmark = pytest.mark.filterwarnings("ignore:(All-NaN|Mean of empty|Degrees of freedom)")


@pytest.fixture
def eager():
    random = np.random.default_rng(1)
    time = xr.date_range("1999-11-20", periods=800)
    lat, lon = np.linspace(60, -60, 5), np.arange(0.0, 360, 60)
    t = 280 + random.standard_normal((800, 5, 6), "f4")
    t[random.random(t.shape) < 0.05] = t[:, 0, 0] = t[100:140, 1] = np.nan
    dataset = xr.Dataset(
        {
            "t": (("time", "lat", "lon"), t, {"units": "K"}),
            "rain": (("time", "lat", "lon"), random.poisson(2, t.shape).astype("i4")),
            "wind": (("time", "lat"), random.uniform(0, 30, (800, 5))),
            "land": (("lat", "lon"), random.random((5, 6)) < 0.5),
        },
        {"time": time, "lat": lat, "lon": lon, "height": 2.0, "zone": ("lat", list("abcba"))},
        {"title": "daily"},
    )
    packed = {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -1}
    dataset.to_netcdf(
        "d.nc", encoding={"t": {"zlib": True, "chunksizes": (1, 5, 6)}, "wind": packed}
    )
    return xr.load_dataset("d.nc")


@pytest.fixture
def lazy(eager):
    return xr.open_dataset("d.nc", engine="headrace")


@pytest.fixture
def runs(monkeypatch):
    """The reports of those that read much."""
    reports, original = [], _core.Engine.run

    def run(*args):
        report = original(*args)
        reports.extend([report] * (report["bytes_read"] > 20000))
        return report

    monkeypatch.setattr(_core.Engine, "run", run)
    return reports


def evaluate(code, d):
    return eval(code, {"d": d, "t": d.t, "np": np, "xr": xr})


STATISTICS = ["mean()", "sum()", "min()", "max()", "std()", "var(ddof=1)", "count()", "median()"]
CODE = [
    "d",
    "d.sel(time=slice('2000-02', '2000-03'), lat=[30, -30]).isel(lon=-1)",
    "t.sel(lat=xr.DataArray([0, 29], dims='p'), lon=xr.DataArray([61, 5], dims='p'), "
    "method='nearest')",
    "t.isel(time=xr.DataArray([3, 9], dims='p'), lon=xr.DataArray([1, 0], dims='p'))",
    "t[5:] - t[:-9] * d.wind",
    "t.reindex(lat=[30, 10, 0])",
    "xr.align(t[:20], t[10:30], join='outer')[0]",
    "t.where(d.land).fillna(-1).clip(0, 281)",
    "xr.where(t > 280, d.rain, 0)",
    "xr.concat([t, t + 1], 'member').std('member')",
    "t.chunk(time=-1).quantile([0.1, 0.9], 'time')",
    "t.median('lon')",
    "t.stack(cell=('lat', 'lon')).unstack()",
    *(f"t.groupby('time.month').{each}" for each in [*STATISTICS, "quantile([0.2, 1])"]),
    *(f"d.rain.resample(time='QS-DEC').{each}" for each in STATISTICS),
    *(f"t.rolling(time=7, center=True, min_periods=3).{each}" for each in STATISTICS),
    "t.groupby('time.season').mean(skipna=False)",
    "t.groupby('time.year').mean(...)",
    "t.groupby('zone').max()",
    "t.groupby_bins('lat', [-90, -70, 10, 50]).sum(min_count=2)",
    "t.groupby(['time.year', 'time.month']).mean()",
    "(t > 282).groupby('time.year').any()",
    "(t > 279).resample(time='5D').all()",
    "t.groupby('time.dayofyear').quantile(0.9)",
    "t.groupby('time.month') - t.groupby('time.month').mean()",
    "t.groupby('time.month') / t.isel(lon=1).compute().groupby('time.month').mean()",
    "t.groupby('time.year').first()",
    "t.groupby('time.year').cumsum()",
    "t.groupby('time.year').map(lambda x: x - x.max('time'))",
    "t.isel(time=[*range(30), *range(200, 260)]).resample(time='MS').sum()",
    "d[['t', 'wind', 'land']].resample(time='YS').mean()",
    "d[['t', 'wind']].groupby('time.month').quantile([0.5])",
    "d[['t', 'land']].rolling(time=30).mean()",
    "t.rolling(time=4, lon=2, min_periods=1).max()",
    "t.rolling(lat=3, lon=2, center=True, min_periods=4).mean()",
    "t.rolling(lat=3, lon=2, min_periods=2).std()",
    "d.rain.drop_vars('zone').interp(lat=7.5, lon=[60, -1])",
    "t.rolling(time=3).construct('w').isel(time=slice(50))",
    "t.cumulative('time').max()",
    "t.coarsen(time=7, boundary='trim').mean()",
    "t.coarsen(lon=4, boundary='pad').max()",
    "t.weighted(np.cos(np.deg2rad(t.lat))).mean(('lat', 'lon'))",
    "t.weighted(d.land.astype(float)).std(('lat', 'lon'))",
    "t[:9].weighted(np.cos(np.deg2rad(t.lat))).quantile(0.5, dim='lat')",
    "t.interp(lat=[12.5, 40, 80], lon=[5, 100])",
    "t.interp(time=np.array(['2000-01-01T06'], 'M8[ns]'))",
    "d.wind.interp(lat=[5], method='cubic')",
    "t.interpolate_na('time')",
    "t.ffill('time')",
    "t.bfill('lon', limit=1)",
    "t.cumsum('time')",
    "t.diff('time').shift(lon=1).roll(lat=2)",
    "d.wind.differentiate('lat').integrate('lat')",
    "t.pad(lon=2, mode='wrap')",
    "t.fillna(0).dot(d.wind, dim='time')",
    "xr.corr(t, d.rain, 'time')",
    "t.polyfit('time', 1)",
    "t.assign_coords(time=np.arange(800) / 800).polyfit('time', 2, full=True).polyfit_residuals",
    "t - xr.polyval(t.time, t.polyfit('time', 1).polyfit_coefficients)",
    "t.idxmax('lat')",
    "d.wind.argmin('time')",
    "d.wind.argmax(['time', 'lat'])['lat']",
    "d.rain.isin([1, 3])",
    "t.sortby('lat')",
    "xr.apply_ufunc(np.hypot, t, d.wind, dask='allowed')",
    "xr.apply_ufunc(np.sort, t, input_core_dims=[['lon']], output_core_dims=[['lon']], "
    "dask='parallelized')",
    "sum(xr.apply_ufunc(lambda a, b: (a @ a, b.max(), b[:2]), d.rain[0].drop_vars('time'), "
    "d.wind, vectorize=True, dask='parallelized', input_core_dims=[['lon'], ['time']], "
    "output_core_dims=[[], [], ['k']], dask_gufunc_kwargs={'output_sizes': {'k': 2}}))",
]


@pytest.mark.parametrize(
    ("code", "flox"),
    [(code, False) for code in CODE]
    + [(code, True) for code in CODE if "groupby(" in code and "cumsum" not in code],
)
def test_code_stays_lazy_and_gives_the_same(eager, lazy, runs, code, flox):
    with xr.set_options(use_flox=flox):
        result = evaluate(code, lazy)
    arrays = result.data_vars.values() if isinstance(result, xr.Dataset) else [result]
    assert all(isinstance(each.data, hr.Array) for each in arrays)
    assert len(runs) == ("compute" in code)
    got = result.compute()
    with xr.set_options(use_flox=flox, use_bottleneck="fill" in code):
        wanted = evaluate(code, eager)
    xr.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-4)
    assert got.attrs == wanted.attrs


def test_a_dataset_opens_as_xarray_opens_it(eager, lazy):
    assert "headrace" in repr(lazy) and lazy._repr_html_()
    xr.testing.assert_identical(lazy.load(), eager)
    for options in [
        {"decode_cf": False},
        {"chunks": {"time": 9}},
        {"drop_variables": "t", "decode_times": False},
    ]:
        got = xr.open_dataset("d.nc", engine="headrace", **options)
        assert isinstance(got.wind.data, hr.Array)
        xr.testing.assert_equal(got.compute(), xr.load_dataset("d.nc", **options))


def test_the_time_of_an_extreme_is_found_when_it_is_needed(eager, lazy, runs):
    when = lazy.t.idxmax("time")
    assert not runs
    xr.testing.assert_equal(when, eager.t.idxmax("time"))


def test_variables_and_groups_share_one_reading(lazy, runs):
    monthly = lazy.t.groupby("time.dayofyear")
    xr.Dataset({"low": monthly.min(), "high": monthly.max(), "all": lazy.t.mean("time")}).compute()
    lazy.t.sum().compute()
    assert len(runs) == 2 and runs[0]["bytes_read"] < 1.1 * runs[1]["bytes_read"]


@pytest.mark.parametrize("source", ["y*.nc", ["y3.nc", "y2.nc", "y1.nc", "y0.nc"]])
def test_files_are_joined_in_time(eager, source):
    eager = eager.assign(across=eager.wind.T, note=("time", np.arange(800).astype(str)))
    for number, (_, year) in enumerate(eager.groupby("time.year")):
        scale = {"dtype": "i4", "scale_factor": 0.01 / (1 + number), "_FillValue": -1}
        year.drop_encoding().to_netcdf(f"y{3 - number}.nc", encoding={"wind": scale})
    joined = hr.open_dataset(source)
    assert isinstance(joined.across.data, hr.Array)
    joined.to_netcdf("all.nc")
    xr.testing.assert_allclose(xr.load_dataset("all.nc"), eager)


@pytest.mark.parametrize("name", ["out.nc", "out.zarr"])
def test_our_writers_store_what_xarray_would(eager, lazy, runs, name):
    write = "to_zarr" if name.endswith("zarr") else "to_netcdf"
    getattr(lazy[["rain"]].rename(rain="old"), write)(name)
    runs.clear()
    getattr(lazy, write)(name, mode="w")
    assert len(runs) == 1 and runs[0]["bytes_written"] > 0
    with warnings.catch_warnings(action="error"):
        got = xr.load_dataset(name)
    xr.testing.assert_identical(got, eager)
    assert got.wind.encoding["dtype"] == "i2"
    getattr((lazy.t + 1).rename("u"), write)(name, mode="a")
    xr.testing.assert_identical(hr.open_dataset(name).compute(), eager.assign(u=eager.t + 1))


def test_a_file_can_replace_its_own_input_and_a_failure_leaves_it(eager, lazy):
    with pytest.raises(hr.InputError, match="NaN"):
        lazy.t.astype(int).to_netcdf("d.nc")
    lazy.t.mean("lon").to_netcdf("d.nc", encoding={"t": {"zlib": True, "chunksizes": (9, 5)}})
    with netCDF4.Dataset("d.nc") as f:
        assert (
            f["t"].chunking() == [9, 5] and f["t"].filters()["zlib"] and "rain" not in f.variables
        )
    xr.testing.assert_allclose(xr.load_dataarray("d.nc"), eager.t.mean("lon"))


def test_xarray_writes_what_only_it_can(eager, lazy):
    lazy[["t", "wind"]].to_netcdf("old.nc", format="NETCDF3_64BIT", unlimited_dims="time")
    xr.testing.assert_equal(xr.load_dataset("old.nc"), eager[["t", "wind"]])
    lazy, eager = lazy.drop_vars("zone"), eager.drop_vars("zone")
    lazy[["t"]].isel(time=slice(300)).to_zarr("grown.zarr")
    with pytest.raises(FileExistsError):
        lazy.to_zarr("grown.zarr")
    lazy[["t"]].isel(time=slice(300, None)).to_zarr("grown.zarr", append_dim="time")
    xr.testing.assert_equal(xr.load_dataset("grown.zarr"), eager[["t"]])


@pytest.mark.parametrize("name", ["out.nc", "out.zarr"])
def test_adding_another_length_is_refused(eager, lazy, name):
    write = "to_zarr" if name.endswith("zarr") else "to_netcdf"
    getattr(lazy, write)(name)
    with pytest.raises(ValueError, match="800 along 'time'"):
        getattr(lazy[["t"]].isel(time=slice(4)), write)(name, mode="a")
    xr.testing.assert_equal(xr.load_dataset(name), eager)


def test_attributes_and_layout_last_as_with_xarray():
    attrs = {"scale_factor": np.float32(0.5), "valid_range": np.array([0, 9], "i2"), "index": 1}
    stored = xr.Dataset(
        {"v": (("time", "x"), np.ones((4, 6), "i2"), attrs)}, {"time": range(4)}, {"run": 3}
    )
    stored.to_netcdf("v.nc", unlimited_dims="time")
    lazy = hr.open_dataset("v.nc", chunks={})
    assert np.ndim(lazy.run) == np.ndim(lazy.v.attrs["index"]) == 0
    lazy.to_netcdf("again.nc")
    xr.save_mfdataset([lazy], ["many.nc"])
    for name in ("again.nc", "many.nc"):
        got = xr.load_dataset(name, decode_cf=False)
        xr.testing.assert_identical(got, stored)
        assert got.encoding["unlimited_dims"] == {"time"}
    with netCDF4.Dataset("again.nc", "a") as f:
        f["v"][4] = 2
    lazy.chunk(time=-1, x=2).to_zarr("v.zarr")
    hr.open_dataset("v.zarr").to_zarr("again.zarr")
    assert xr.open_dataset("again.zarr").v.encoding["chunks"] == (4, 2)


def test_the_hints_of_flox_are_ignored(eager, lazy):
    got = lazy.t.groupby("time.month").mean(method="cohorts", engine="flox")
    xr.testing.assert_allclose(got.compute(), eager.t.groupby("time.month").mean())


def test_groups_open_as_a_tree(eager):
    tree = xr.DataTree.from_dict({"/": eager[["land"]], "/a/b": eager[["t"]]})
    tree.to_netcdf("tree.nc")
    got = xr.open_datatree("tree.nc", engine="headrace")
    assert isinstance(got["a/b"].t.data, hr.Array)
    xr.testing.assert_equal(got.compute(), xr.load_datatree("tree.nc"))


def test_other_calendars_group_and_are_stored():
    time = xr.date_range("2000-01-01", periods=720, calendar="360_day", use_cftime=True)
    eager = xr.DataArray(np.arange(720.0), {"time": time}, name="t")
    eager.to_netcdf("t.nc")
    hr.open_dataset("t.nc").t.resample(time="QS").mean().to_netcdf("q.nc")
    xr.testing.assert_equal(xr.load_dataarray("q.nc"), eager.resample(time="QS").mean())


def test_those_who_do_not_use_it_do_not_even_import_it(eager):
    code = """if True:
        import sys, xarray as xr
        t = xr.open_dataset("d.nc", chunks={"time": 99}).t
        assert type(t.data).__module__.startswith("dask") and t.mean().compute() > 0
        assert "headrace" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path())


def test_dask_arrays_stay_with_dask_beside_ours(eager, lazy):
    t = xr.open_dataset("d.nc", chunks={"time": 99}).t.chunk(time=200)
    assert t.chunks[0][0] == 200
    assert type(t.groupby("time.month").mean().data).__module__.startswith("dask")


class OnHeadrace:
    """xarray's own checks of an array type, with ours."""

    def setup_for_test(self, request, namespace):
        self.namespace, self.xp, self.Array, self.constructor = namespace, hr, hr.Array, hr.asarray


for _name in ("TestTopLevelMethods", "TestDataArrayMethods"):
    _theirs = vars(getattr(ducks, _name))
    _members = {
        key: each for key, each in _theirs.items() if not key.startswith(("__", "pytestmark"))
    }
    globals()[_name] = pytest.mark.parametrize("namespace", ["headrace"])(
        type(_name, (OnHeadrace, ducks._BaseTest), _members)
    )
