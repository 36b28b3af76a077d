"""Values mean what their file says, as in xarray."""

import cftime
import numpy as np
import pytest
import xarray as xr
from numpy import float32, int8, int16
from numpy.testing import assert_array_equal

PACKINGS = [
    ("i2", {"scale_factor": float32(0.1), "add_offset": float32(273), "_FillValue": int16(-3)}),
    ("i2", {"scale_factor": 0.1, "add_offset": 273.15}),
    ("i2", {"scale_factor": float32(0.1)}),
    ("i4", {"scale_factor": float32(0.1), "add_offset": float32(1)}),
    ("i2", {"add_offset": float32(0.5)}),
    ("i2", {"_FillValue": int16(1), "missing_value": int16([2, 3])}),
    ("i4", {"missing_value": np.int32(0)}),
    ("i1", {"_Unsigned": "true"}),
    ("i1", {"_Unsigned": "true", "_FillValue": int8(-1), "scale_factor": float32(2)}),
    ("u1", {"_Unsigned": "false"}),
    ("f4", {"_FillValue": float32(2)}),
    ("f4", {"_FillValue": float32("nan")}),
    ("i8", {}),
]
RAW = np.arange(-4, 8).reshape(3, 4)


def decoded(raw, attrs):
    return xr.decode_cf(xr.Dataset({"x": (("a", "b"), raw, attrs)}))["x"].values


@pytest.mark.filterwarnings("ignore:.*multiple fill values")
@pytest.mark.parametrize(("dtype", "attrs"), PACKINGS)
def test_values_and_dtype(hr, dtype, attrs):
    hr.put("a.h5", "x", RAW.astype(dtype), attrs)
    wanted = decoded(RAW.astype(dtype), attrs)[::-1, 1:]
    for program in [
        "decode_cf(x[::-1, 1:])",
        "decode_cf(decode_cf(x))[::-1, 1:]",
        "x[::-1, 1:] * 1",
    ]:
        assert_array_equal(hr.value(program, x="a.h5"), wanted, strict=True)
    assert_array_equal(hr.value("raw(x) * 1", x="a.h5"), RAW.astype(dtype), strict=True)


@pytest.mark.parametrize(
    ("program", "stored"),
    [
        ("x[1:]", "i2"),
        ("x.T[::-1].reshape(-1)", "i2"),
        ("x[[2, 0]]", "i2"),
        ("concatenate([x, x])", "i2"),
        ("decode_cf(x)", "f4"),
        ("x + x", "f4"),
    ],
)
def test_an_output_stays_packed_only_if_its_values_were_merely_moved(hr, program, stored):
    hr.put("a.h5", "x", RAW.astype("i2"), PACKINGS[0][1])
    assert hr.json(f"y = {program}", "-i", "x=a.h5", "-o", "y=out.h5")["warnings"] == []
    names = {"x": decoded(RAW.astype("i2"), PACKINGS[0][1]), "decode_cf": np.asarray}
    assert hr.get("out.h5", "y").dtype == stored
    wanted = eval(program, vars(np) | names)
    assert_array_equal(xr.load_dataset("out.h5", engine="netcdf4")["y"], wanted)


def test_nothing_is_decoded_twice(hr):
    hr.put("a.h5", "x", np.int16([3]), {"scale_factor": 0.5})
    assert hr.value('raw(x) * raw(x).attrs["scale_factor"]', x="a.h5") == 1.5
    assert "raw(" in hr.refuses(2, "eval", 'x * x.attrs["scale_factor"]', "-i", "x=a.h5")


@pytest.mark.parametrize("program", ["x & 1", "arange(9)[x]", "group_sum(x, x)", "bincount(x)"])
def test_decoded_values_are_no_integers(hr, program):
    hr.put("a.h5", "x", np.int16([3, 1]), {"_FillValue": int16(-1)})
    assert "raw(" in hr.refuses(2, "eval", program, "-i", "x=a.h5")


@pytest.mark.parametrize("attrs", [{"scale_factor": "half"}, {"add_offset": [1.0, 2.0]}])
def test_attributes_that_cannot_be_applied_leave_the_stored_numbers(hr, attrs):
    hr.put("a.h5", "x", np.int16([3, 1]), attrs)
    assert "raw(" in hr.refuses(3, "eval", "sum(x)", "-i", "x=a.h5")
    assert hr.value("sum(raw(x))", x="a.h5") == 4


def test_a_fill_value_is_compared_before_any_rounding(hr):
    hr.put("a.h5", "x", [2**62, 2**62 + 1], {"_FillValue": 2**62})
    assert hr.value("isnan(x)", x="a.h5").tolist() == [True, False]


def test_each_file_has_its_own_packing(hr):
    wanted = []
    for i in range(3):
        attrs = {"scale_factor": 0.5 + i, "add_offset": 10.0 * i, "_FillValue": int16(i)}
        hr.put(f"f{i}.h5", "x", RAW[i:].astype("i2"), attrs)
        wanted.append(decoded(RAW[i:].astype("i2"), attrs))
    assert_array_equal(hr.value("decode_cf(x)[1:]", x="f*.h5"), np.concatenate(wanted)[1:])
    assert_array_equal(hr.value("x", x="f*.h5"), np.concatenate(wanted), strict=True)


@pytest.mark.parametrize(
    "calendar", ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
)
def test_times_are_rebased_to_the_first_file(hr, calendar):
    units = [
        "hours since 1900-01-01",
        "days since 2000-2-28 12:00:00",
        "Seconds since 1970-01-01T00:30:00Z",
        "minutes since 1500-03-01 06:00:00 -02:00",
    ]
    wanted = []
    for i, unit in enumerate(units):
        hr.put(f"f{i}.h5", "t", [0, 3600], {"units": unit, "calendar": calendar})
        dates = cftime.num2date([0, 3600], unit, calendar)
        wanted += list(cftime.date2num(dates, units[0], calendar))
    assert_array_equal(hr.value("decode_cf(t)", t="f*.h5"), wanted)


def test_a_missing_time_stays_missing(hr):
    times = np.array(["2020-01-01", "NaT", "2021-05-01", "NaT"], "M8[ns]")
    for i in range(2):
        xr.Dataset({"t": ("event", times[2 * i : 2 * i + 2])}).to_netcdf(f"f{i}.nc")
    hr("eval", "y = decode_cf(t)", "-i", "t=f*.nc:t", "-o", "y=out.nc")
    assert_array_equal(xr.load_dataset("out.nc")["y"], times)


def test_attributes_in_a_program(hr):
    hr.put("a.h5", "x", np.ones(2, "f4"), {"gain": float32(2), "dark": [1, 2], "kind": "f8"})
    got = hr.value('(x * x.attrs["gain"] - x.attrs["dark"]).astype(x.attrs["kind"])', x="a.h5")
    assert_array_equal(got, np.array([1.0, 0.0]), strict=True)
    assert "did you mean 'gain'" in hr.refuses(2, "eval", 'x.attrs["gian"]', "-i", "x=a.h5")
