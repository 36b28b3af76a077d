"""decode_cf and attrs, against xarray."""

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
    assert_array_equal(hr.value("decode_cf(x[::-1, 1:])", x="a.h5"), wanted, strict=True)


def test_packed_values_warn_once_and_keep_their_packing_only_when_copied(hr):
    hr.put("a.h5", "x", RAW.astype("i2"), PACKINGS[0][1] | {"units": "K"})
    program = "cut = x[1:]; twice = x + x; real = decode_cf(x)"
    outputs = [f"-o{name}=out.h5" for name in ["cut", "twice", "real"]]
    (warning,) = hr.json(program, "-i", "x=a.h5", *outputs)["warnings"]
    assert "decode_cf" in warning
    with xr.open_dataset("out.h5", engine="netcdf4") as out:
        assert_array_equal(out["cut"], out["real"][1:])
        assert_array_equal(out["twice"], RAW * 2)
        assert [out[name].attrs.get("units") for name in ["cut", "twice", "real"]] == [
            "K",
            None,
            "K",
        ]
    assert "before any arithmetic" in hr.refuses(2, "eval", "decode_cf(x + 1)", "-i", "x=a.h5")


def test_each_file_has_its_own_packing(hr):
    wanted = []
    for i in range(3):
        attrs = {"scale_factor": 0.5 + i, "add_offset": 10.0 * i, "_FillValue": int16(i)}
        hr.put(f"f{i}.h5", "x", RAW[i:].astype("i2"), attrs)
        wanted.append(decoded(RAW[i:].astype("i2"), attrs))
    assert_array_equal(hr.value("decode_cf(x)[1:]", x="f*.h5"), np.concatenate(wanted)[1:])
    message = hr.refuses(3, "eval", "sum(x)", "-i", "x=f*.h5")
    assert "f1.h5" in message and "decode_cf" in message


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
