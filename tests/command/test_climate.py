"""Names, dates, resampling and regridding, against xarray and plain formulas."""

import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

LAT, LON = np.linspace(80, -80, 9, dtype="f4"), np.arange(0.0, 360, 30)


def field(calendar="standard", periods=800, freq="D", start="1999-11-20"):
    time = xr.date_range(start, periods=periods, freq=freq, calendar=calendar, use_cftime=True)
    values = 280 + np.random.default_rng(2).standard_normal((periods, 9, 12), "f4")
    values[::7, 2, 3] = np.nan
    t = xr.DataArray(values, {"time": time, "lat": LAT, "lon": LON}, name="t", attrs={"units": "K"})
    t.to_netcdf("t.nc", encoding={"t": {"chunksizes": (1, 9, 12), "zlib": True}})
    return t


@pytest.fixture
def t(hr):
    return field()


@pytest.fixture
def result(hr):
    def run(expression, *more):
        hr(
            "eval",
            f"y = {expression}",
            "-i",
            "t=t.nc",
            "-o",
            "y=y.nc",
            "--overwrite",
            "--strict",
            *more,
        )
        return xr.load_dataset("y.nc", decode_times=xr.coders.CFDatetimeCoder(use_cftime=True)).y

    return run


@pytest.mark.parametrize(
    ("program", "code"),
    [
        ("nanmean(t, axis=('lon', 'time'))", "t.mean(('lon', 'time'))"),
        ("transpose(t, ('lon', 'lat', 'time')).max('lat')", "t.max('lat', skipna=False).T"),
        ("concatenate([t[:9], t[20:]], axis='time')", "t.drop_isel(time=range(9, 20))"),
        (
            "t.sel(time=slice('2000', '2001-01'), lat=slice(0, 60))",
            "t.sel(time=slice('2000', '2001-01'), lat=slice(60, 0))",
        ),
        (
            "t.sel(time=slice('2000-03', '2000-02-27'), lat=slice(60, 0))",
            "t.sel(time=slice('2000-02-27', '2000-03'), lat=slice(60, 0))",
        ),
        ("t.sel(time='2000-02', lat=slice(None, -60))", "t.sel(time='2000-02')[:, 7:]"),
        ("t.sel(time='2000-02-29', lon=-30)", "t[101, :, 11]"),
        ("t.sel(lat=[21, -90], lon=350, method='nearest')", "t[:, [3, 8], 0]"),
        ("t.sel(time=['2000-01-02', '1999-12-01'])", "t[[43, 11]]"),
        (
            "t.sel(lon=slice(300, 40))",
            "t[..., [10, 11, 0, 1]].assign_coords(lon=[-60, -30, 0, 30])",
        ),
        (
            "t[..., ::-1].sel(lon=slice(-60, 40))",
            "t[..., [1, 0, 11, 10]].assign_coords(lon=[30, 0, -30, -60])",
        ),
        ("t.sel(lon=slice(330, 370))", "t[..., [11, 0]].assign_coords(lon=[330, 360])"),
        ("t.sel(lon=slice(-180, 180))", "t.roll(lon=6).assign_coords(lon=LON - 180)"),
        ("t.sel(lon=slice(0, 360))", "t"),
        ("t.sel(lon=slice(30, 90))", "t[..., 1:4]"),
        (
            "t.isel(time=-1, lat=[2, 0], lon=slice(None, None, 5))",
            "t.isel(time=-1, lat=[2, 0], lon=slice(None, None, 5))",
        ),
        ("t.sel(time=month(t.coords['time']) == 2)", "t[t.time.dt.month == 2]"),
        ("t * cos(radians(t.coords['lat']))[:, None]", "t * np.cos(np.radians(t.lat))"),
        (
            "t.sel(lat=0) - t.sel(lat=0, lon=0)[:, None]",
            "(t.sel(lat=0) - t.sel(lat=0, lon=0, drop=True))",
        ),
        ("t.sel(lat=0) - t.sel(lat=20)", "t.sel(lat=0) - t.sel(lat=20)"),
        ("resample(t, 'MS', 'median')", "t.resample(time='MS').median()"),
        ("resample(t > 281, 'YS', 'sum')", "(t > 281).resample(time='YS').sum()"),
        ("rolling(t, 30)", "t.rolling(time=30).mean()"),
    ],
)
def test_programs_give_what_xarray_does(t, result, program, code):
    with xr.set_options(use_bottleneck=False):
        xr.testing.assert_allclose(result(program), eval(code), rtol=1e-6)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
@pytest.mark.parametrize(
    "freq", ["D", "5D", "18h", "MS", "2MS", "ME", "5ME", "QS-DEC", "QE", "YS-JUL", "YE-NOV"]
)
def test_periods_follow_the_calendar(hr, result, calendar, freq):
    t = field(calendar, freq="13h", start="1999-11-20T07")
    xr.testing.assert_equal(result(f"resample(t, '{freq}', 'max')"), t.resample(time=freq).max())


@pytest.mark.parametrize("freq", ["W", "2W-WED"])
def test_weeks_end_on_their_day(t, result, freq):
    wanted = t.convert_calendar("standard", use_cftime=False).resample(time=freq).max()
    got = result(f"resample(t, '{freq}', 'max')").convert_calendar("standard", use_cftime=False)
    xr.testing.assert_equal(got, wanted)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("mean(t, axis='tiem')", "did you mean 'time'"),
        ("t.sel(time=slice(1999, 2000))", "in quotes"),
        ("t.sel(time='2001-02-29')", "has no date '2001-02-29'"),
        ("t.sel(time='20010228')", "is no date"),
        ("t.sel(time=slice('1950', '1960'))", "it runs from 1999-11-20 to 2002-01-27"),
        ("t.sel(lat=21)", "method='nearest'"),
        ("t.sel(lat='north')", "no units of time"),
        ("t.values.sel(lat=0)", "have no names"),
        ("t.coords['height']", "only time, lat, lon"),
        ("resample(t, 'fortnight')", "is no frequency"),
        ("resample(t[0], 'MS')", "resample_poly"),
        ("rolling(t, 3, 'mode')", "none of"),
        ("rolling(t, 3, min_periods=4)", "min_periods"),
        ("group_median(t, month(t.coords['time']), window=4)", "odd"),
        ("regrid(t.values, [0], [0])", "an axis of latitudes"),
        ("regrid(t, [100], [0])", "100 is no latitude"),
        ("regrid(t, weights='w.nc')", "opened from their file"),
    ],
)
def test_a_mistake_is_named(hr, t, program, message):
    assert message.lower() in hr.refuses(2, "eval", program, "-i", "t=t.nc").lower()


def test_dates_print_as_dates(hr):
    field("360_day", 4, "12h", "2000-02-30")
    program = "time = t.coords['time']; a = time[::2]; b = max(time); c = time[1] - time[0]"
    assert hr("eval", program, "-i", "t=t.nc").stdout.splitlines() == [
        "a = [2000-02-30, 2000-03-01]",
        "b = 2000-03-01T12:00:00",
        "c = 12",
    ]


def test_groups_have_their_labels_unless_they_are_named(t, result):
    program = "group_mean(t, month(t.coords['time']), axis='time')"
    assert_array_equal(result(program).group, range(13))
    assert_array_equal(result(program + "[1:]").group, range(1, 13))
    named = result(program, "--dims", "y=month,lat,lon")
    assert named.dims[0] == "month" and "month" not in named.coords
    assert result(f"{program}[1:] - {program}[:-1]").shape == (12, 9, 12)


@pytest.mark.parametrize("statistic", ["mean", "std", "min", "sum", "count"])
@pytest.mark.parametrize("skipna", [True, False])
def test_many_groups_of_maps_are_read_once_without_scratch(hr, statistic, skipna):
    x = np.random.default_rng(0).standard_normal((2100, 64, 64), "f4")
    x[::50, 3] = np.nan
    hr.put("x.h5", "x", x, chunks=(1, 64, 64))
    program = f"group_{statistic}(x, arange(2100) % 1100, skipna={skipna})"
    options = ("--host-memory", "8MiB")
    if skipna:
        assert (
            "scratch"
            not in hr(
                "eval", "--explain", f"y = {program}", "-i", "x=x.h5", "-o", "y=y.h5", *options
            ).stdout
        )
    plain = {"count": lambda a, axis: (~np.isnan(a) | (not skipna)).sum(axis)}
    reduce = plain.get(statistic) or getattr(np, "nan" * skipna + statistic)
    with np.errstate(all="ignore"), np.testing.suppress_warnings() as quiet:
        quiet.filter(RuntimeWarning)
        wanted = np.concatenate(
            [reduce(np.stack([x[:1000], x[1100:]]), 0), reduce(x[None, 1000:1100], 0)]
        )
    assert_allclose(hr.value(program, *options, x="x.h5"), wanted, atol=1e-6)


def test_bilinear_regridding_goes_around_the_globe(t, result):
    lat, lon = [90, 75, 40, 33.3, -12], [-10, 5, 90, 100, 725]
    ring = xr.concat([t, t[..., 0].assign_coords(lon=360.0)], "lon").astype("f8")
    wanted = ring.interp(lat=np.minimum(lat, 80), lon=np.mod(lon, 360))
    got = result(f"regrid(t, {lat}, {lon})")
    assert_array_equal(got.lon, lon)
    assert got.lat.units == "degrees_north" and got.units == "K"
    assert_array_equal(np.isnan(got[0]), np.outer([0, 0, 1, 1, 0], [0, 0, 1, 1, 0]))
    assert_allclose(got[1:7], wanted[1:7], rtol=1e-6)
    assert (
        np.isnan(
            result("regrid(t.sel(lat=slice(0, 40), lon=slice(0, 90)), [20, 41], [10, 100])")[1]
        ).sum()
        == 3
    )


def test_conservative_regridding_keeps_the_mean_and_skips_what_is_missing(t, result):
    def areas(edges):
        return abs(np.diff(np.sin(np.radians(edges))))[:, None]

    got = result("regrid(t, linspace(-67.5, 67.5, 4), arange(-180, 180, 72), 'conservative')")
    ours, theirs = areas(np.linspace(-90, 90, 5)), areas(np.linspace(90, -90, 10))
    assert_allclose(
        (got[1:7] * ours).mean("lon").sum("lat"),
        (t[1:7] * theirs).mean("lon").sum("lat"),
        rtol=1e-6,
    )
    got = result("regrid(t, t.coords['lat'], arange(15, 360, 60), 'conservative')")
    assert_allclose(got, t.coarsen(lon=2).mean(), rtol=1e-6)


@pytest.mark.parametrize(
    "names",
    [
        ("S", "row", "col", "yc_a", "xc_a", "yc_b", "xc_b"),
        (
            "remap_matrix",
            "dst_address",
            "src_address",
            "src_grid_center_lat",
            "src_grid_center_lon",
            "dst_grid_center_lat",
            "dst_grid_center_lon",
        ),
    ],
)
def test_a_file_of_weights_is_applied_to_its_own_grid(hr, t, result, names):
    rng = np.random.default_rng(0)
    matrix = rng.random((6, 108)) * (rng.random((6, 108)) < 0.1)
    matrix[4] = 0
    rows, columns = (each[::-1] for each in matrix.nonzero())
    grids = [
        *np.meshgrid(LAT, LON, indexing="ij"),
        *np.meshgrid([0, 45.0], [10, 20, 30.0], indexing="ij"),
    ]
    with netCDF4.Dataset("w.nc", "w") as f:
        values = [
            matrix[rows, columns],
            rows + 1,
            columns + 1,
            *map(np.radians, grids),
            [12, 9],
            [3, 2],
        ]
        for name, each in zip(
            [*names, "src_grid_dims", "dst_grid_dims"], map(np.ravel, values), strict=True
        ):
            f.createDimension(f"n_{name}", len(each))
            f.createVariable(name, each.dtype, f"n_{name}")[:] = each
            f[name].units = "radians"
    got = result("regrid(t[1:7], weights=w)", "-i", "w=w.nc")
    wanted = np.where(matrix.any(1), t[1:7].values.reshape(6, -1) @ matrix.T, np.nan)
    assert_allclose(got, wanted.reshape(6, 2, 3), rtol=1e-6)
    assert_array_equal(got.lat, [0, 45])
    for program, message in [("t[:, ::-1]", "another grid"), ("t[:, 1:]", "maps of (9, 12)")]:
        assert message in hr.refuses(
            2, "eval", f"regrid({program}, weights=w)", "-i", "t=t.nc", "-i", "w=w.nc"
        )
    with netCDF4.Dataset("w.nc", "a") as f:
        f.map_method = "Largest area fraction"
    assert "area fraction" in hr.refuses(
        3, "eval", "regrid(t, weights=w)", "-i", "t=t.nc", "-i", "w=w.nc"
    )
