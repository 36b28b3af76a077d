import random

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
        ("minutes since 2000-01-01_12:00:00", np.arange(0, 9000, 360)),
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


def spell(rng, year, month, day, hour, minute, zone):
    """One of the ways in which UDUNITS-2 takes a moment."""
    date = rng.choice([f"{year}-{month}-{day}", f"{year:04}{month:02}{day:02}"])
    clock = rng.choice(
        [f" {hour}:{minute}", f"T{hour:02}:{minute:02}:00.0", f"T{hour:02}{minute:02}"]
    )
    return date + clock + rng.choice([f" {zone:+}", f"{zone:+03}:00", f" {zone * 100:+}"])


@pytest.mark.parametrize("calendar", CALENDARS)
def test_any_spelling_of_units_means_the_same(hr, calendar):
    rng = random.Random(calendar)
    spellings = {
        "days": ["d", "Day", "24 h"],
        "hours": ["h", "hr", "HOURS", "(60 min)"],
        "seconds": ["s", "sec", "1000 ms"],
    }
    for case in range(8):
        ranges = [(1600, 2100), (1, 12), (1, 28), (0, 23), (0, 59), (-11, 12)]
        moment = [rng.randint(*each) for each in ranges]
        unit = rng.choice(list(spellings))
        plain = "{} since {}-{:02}-{:02} {:02}:{:02}:00 {:+03}:00".format(unit, *moment)
        units = f"{rng.choice(spellings[unit])} {rng.choice(['since', '@'])} {spell(rng, *moment)}"
        times = np.arange(-40, 40) * (1800 if unit == "seconds" else 0.5)
        hr.put(f"{case}.h5", "t", times, {"units": units, "calendar": calendar})
        dates = cftime.num2date(times, plain, calendar.lower())
        got = hr.value("year(t) * 10000 + month(t) * 100 + day(t)", t=f"{case}.h5")
        assert got.tolist() == [d.year * 10000 + d.month * 100 + d.day for d in dates], units


@pytest.mark.parametrize(
    "date", ["2001-02-29", "1582-10-10", "2000-13-01", "2000-01-01 24:00", "x"]
)
def test_a_date_that_does_not_exist_is_refused(hr, date):
    hr.put("t.h5", "t", [1, 2], {"units": f"days since {date}"})
    assert date in hr.refuses(3, "eval", "year(t)", "-i", "t=t.h5")


def test_the_last_nanosecond_of_a_year_is_in_that_year(hr):
    midnight = np.datetime64("2021-01-01", "ns").astype("i8")
    attrs = {"units": "nanoseconds since 1970-01-01", "_FillValue": -1}
    hr.put("t.h5", "t", [midnight - 1, midnight], attrs)
    assert hr.value("year(t)", t="t.h5").tolist() == [2020, 2021]


def test_a_missing_time_picks_no_element_from_the_end(hr):
    hr.put("t.h5", "t", [0, -999, 40], {"units": "days since 2001-01-01", "_FillValue": -999})
    table = "(arange(12) * 10)"
    assert "missing" in hr.refuses(3, "eval", f"{table}[month(t) - 1]", "-i", "t=t.h5")
    for program, wanted in [
        (f"where(month(t) > 0, {table}[month(t) - 1], 7)", [0, 7, 10]),
        (f"{table}[maximum(month(t) - 1, 0)]", [0, 0, 10]),
        (f"{table}[month(t[::2]) - 2]", [110, 0]),
    ]:
        assert hr.value(program, t="t.h5").tolist() == wanted
