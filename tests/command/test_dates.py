import cftime
import numpy as np
import pytest

PARTS = ["year", "month", "day", "dayofyear"]
CALENDARS = [
    "standard",
    "Gregorian",
    "proleptic_gregorian",
    "julian",
    "365_day",
    "all_leap",
    "360_day",
]


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.parametrize(
    ("units", "times"),
    [
        ("days since 1580-02-28", np.arange(0, 1600, dtype="i2")),
        ("hours since 2000-01-01 18:30:00", np.arange(-9_000_000, 4_000_000, 7919)),
        ("seconds since 1970-01-01T00:00:00+01:00", np.arange(-3e9, 5e9, 86400 * 59.5 + 1800)),
        ("days since 0001-01-01", np.arange(0, 800_000, 433.25, dtype="f4")),
    ],
)
def test_dates_agree_with_cftime(hr, calendar, units, times):
    hr.put("t.h5", "t", times, {"units": units, "calendar": calendar})
    dates = cftime.num2date(times, units, calendar.lower())
    got = hr.value(f"stack([{', '.join(f'{part}(t)' for part in PARTS)}])", t="t.h5")
    # Releases of cftime disagree on dayofyr after the days that 1582 lacks.
    wanted = [(d.year, d.month, d.day, (d - d.replace(month=1, day=1)).days + 1) for d in dates]
    np.testing.assert_array_equal(got.T, wanted)


def test_a_missing_time_is_in_no_group(hr):
    hr.put("t.h5", "t", [0, -999, 40, 41], {"units": "days since 2001-01-01", "_FillValue": -999})
    results = hr.json("m = month(t); n = group_count(m, month(t))", "-i", "t=t.h5")["results"]
    assert results == {"n": [0, 1, 2]}


def test_what_is_no_time_is_refused(hr):
    hr.put("t.h5", "t", [1, 2], {"units": "K"})
    assert "'K'" in hr.refuses(3, "eval", "year(t)", "-i", "t=t.h5")
    assert "units" in hr.refuses(2, "eval", "year(t + 1)", "-i", "t=t.h5")
