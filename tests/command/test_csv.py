import csv
from pathlib import Path

import cftime
import netCDF4
import numpy as np
import pytest
import xarray
from arrays import DTYPES, assert_same, random_array


def rows():
    with open("y.csv", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", DTYPES)
def test_numbers_come_back_exactly(hr, dtype):
    x = random_array(np.random.default_rng(1), ranks=(2, 2), longest=200, dtypes=[dtype])
    np.save("x.npy", x)
    hr("eval", "y = x", "-i", "x=x.npy", "-o", "y=y.csv")
    heads, *cells = rows()
    assert heads == [str(i) for i in range(x.shape[1])]
    assert_same(np.array([[eval(cell) for cell in row] for row in cells], dtype), x)


def test_coordinates_label_rows_and_columns_and_text_stays_text(hr):
    coords = {"time": xarray.date_range("2001", periods=2, freq="36h"), "site": ['a,"b"', "=1+1"]}
    xarray.DataArray([[0, 1.5], [np.nan, 3]], coords, name="t").to_netcdf("t.nc")
    hr("eval", "y = t", "-i", "t=t.nc", "-o", "y=y.csv")
    days = ["2001-01-01 00:00:00", "2001-01-02 12:00:00"]
    assert rows() == [["time", 'a,"b"', "'=1+1"], [days[0], "0.0", "1.5"], [days[1], "nan", "3.0"]]
    columns = ("-i", "t=t.nc", "-o", "y=y.csv", "-o", "z=y.csv:peak")
    assert "--overwrite" in hr.refuses(2, "eval", "y = t[:, 0]; z = y", *columns)
    hr("eval", "y = t[:, 0]; z = argmax(t, axis=1)", *columns, "--overwrite")
    assert rows() == [["time", "y", "peak"], [days[0], "0.0", "1"], [days[1], "nan", "0"]]
    assert "differ" in hr.refuses(2, "eval", "y = t[:, 0]; z = y[::-1]", *columns)
    assert "one length" in hr.refuses(2, "eval", "y = t[0]; z = sum(t)", *columns)
    assert "two axes" in hr.refuses(2, "eval", "y = t[None]; z = y", *columns)
    assert "not read" in hr.refuses(3, "eval", "x", "-i", "x=y.csv")
    assert sorted(path.name for path in Path().iterdir()) == ["t.nc", "y.csv"]


@pytest.mark.parametrize("calendar", ["standard", "julian", "noleap", "all_leap", "360_day"])
def test_dates_follow_the_calendar(hr, calendar):
    times, units = np.arange(-500000, 200000, 97.25), "days since 1582-10-01"
    with netCDF4.Dataset("t.nc", "w") as file:
        file.createDimension("time", len(times))
        time = file.createVariable("time", "f8", "time")
        time[:], time.units, time.calendar = times, units, calendar
    hr("eval", "y = time * 0", "-i", "time=t.nc", "-o", "y=y.csv")
    assert [row[0] for row in rows()[1:]] == list(map(str, cftime.num2date(times, units, calendar)))
