"""netCDF-4 as netCDF-C sees it, against netCDF4-python."""

import random

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

CLASSIC_TYPES = ["i1", "i2", "i4", "f4", "f8"]


def fill_group(rng, group, types, dimensions):
    """Some variables are named like a dimension, and some stop short of an unlimited one."""
    classic = types == CLASSIC_TYPES
    own = rng.sample(["time", "x", "y", "z"], rng.randint(1, 3))
    for name in own:
        unlimited = name == "time" or (not classic and rng.random() < 0.2)
        group.createDimension(name, None if unlimited else rng.randint(1, 4))
    dimensions = sorted({*dimensions, *own})
    for name in ["a", "b", *rng.sample(own, rng.randint(0, len(own)))]:
        axes = sorted(rng.sample(dimensions, rng.randint(0, min(3, len(dimensions)))))
        if name in own and rng.random() < 0.6:
            axes = [name]
        options = {"fill_value": rng.choice([None, 99]), "zlib": bool(axes) and rng.random() < 0.4}
        variable = group.createVariable(name, rng.choice(types), axes, **options)
        shape = [rng.randint(1, 4) if d.isunlimited() else len(d) for d in variable.get_dims()]
        values = np.arange(np.prod(shape, dtype=int)).reshape(shape)
        variable[tuple(map(slice, shape)) or ...] = values
    return dimensions


def random_file(seed):
    rng = random.Random(seed)
    classic = seed % 3 == 0
    types = CLASSIC_TYPES if classic else [*CLASSIC_TYPES, "u1", "u2", "u4", "i8", "u8"]
    with netCDF4.Dataset("in.nc", "w", format="NETCDF4_CLASSIC" if classic else "NETCDF4") as f:
        dimensions = fill_group(rng, f, types, [])
        if not classic:
            fill_group(rng, f.createGroup("g"), types, dimensions)


def contents(file):
    with netCDF4.Dataset(file) as f:
        f.set_auto_maskandscale(False)
        return {
            f"{group.path.rstrip('/')}/{name}": (variable.dimensions, variable[...])
            for group in [f, *f.groups.values()]
            for name, variable in group.variables.items()
        }


@pytest.fixture(params=range(12))
def variables(hr, request):
    random_file(request.param)
    return contents("in.nc")


def test_a_random_file_is_read_and_copied(hr, variables):
    for path, (dimensions, values) in variables.items():
        hr("eval", "w = raw(v)", "-i", f"v=in.nc:{path}", "-o", "w=out.nc", "--overwrite")
        found = contents("out.nc")["/w"]
        assert_array_equal(found[1], values, path, strict=True)
        assert [name.split("_")[0] for name in found[0]] == list(dimensions), path


def test_adding_to_a_random_file_changes_nothing_else(hr, variables):
    wanted = dict(variables)
    for number, path in enumerate(variables):
        for group in {other.rpartition("/")[0] for other in variables}:
            name = f"{group}/new{number}"
            hr("eval", "w = raw(v)", "-i", f"v=in.nc:{path}", "-o", f"w=in.nc:{name}")
            wanted[name] = variables[path]
    found = contents("in.nc")
    for path, (dimensions, values) in wanted.items():
        assert_array_equal(found[path][1], values, path, strict=True)
        assert path not in variables or found[path][0] == dimensions


def test_floats_that_were_never_written_are_missing(hr):
    with netCDF4.Dataset("in.nc", "w") as f:
        f.createDimension("time", None)
        f.createVariable("t", "f4", ("time",))[:1] = 1
        f.createVariable("time", "i4", ("time",))[:] = range(3)
    assert_array_equal(hr.value("t + time", t="in.nc:t", time="in.nc:time"), [1, np.nan, np.nan])


def test_integers_that_stop_short_of_their_dimension_are_missing(hr):
    with netCDF4.Dataset("in.nc", "w") as f:
        f.createDimension("time", None)
        f.createVariable("t", "i2", ("time",))[:1] = 1
        f.createVariable("time", "i4", ("time",))[:] = range(2)
    assert_array_equal(hr.value("t + 0", t="in.nc:t"), [1, np.nan])


def test_the_default_fill_is_named_in_a_plain_file(hr):
    with netCDF4.Dataset("in.nc", "w") as f:
        f.createDimension("x", 2)
        f.createVariable("t", "f4", ("x",))[:1] = 1
    hr("eval", "y = t[::-1]", "-it=in.nc:t", "-oy=out.h5")
    with h5py.File("out.h5") as f:
        assert f["y"][0] == f["y"].attrs["_FillValue"]


def test_what_netcdf_appends_to_an_output_starts_as_missing(hr):
    xr.Dataset({"t": ("time", [1.0])}).to_netcdf("in.nc", unlimited_dims=["time"])
    hr("eval", "y = t[:]", "-i", "t=in.nc:t", "-o", "y=in.nc", "--chunks", "4")
    with netCDF4.Dataset("in.nc", "a") as f:
        f["y"][5] = 2
        assert f["y"][:].tolist() == [1, None, None, None, None, 2]


@pytest.mark.parametrize("encoding", [{}, {"station": {"dtype": "S1"}}])
def test_labels_that_are_text_are_kept_and_compared(hr, encoding):
    for file, names in {"a.nc": ["Oslo", "Tromsø"], "b.nc": ["Tromsø", "Oslo"]}.items():
        xr.Dataset({"t": ("station", [1, 2])}, {"station": names}).to_netcdf(
            file, encoding=encoding
        )
    hr("eval", "y = a[::-1] + b", "-i", "a=a.nc:t", "-i", "b=b.nc:t", "-o", "y=out.nc")
    assert list(xr.load_dataset("out.nc")["station"]) == ["Tromsø", "Oslo"]
    assert "Oslo" in hr.refuses(2, "eval", "a + b", "-i", "a=a.nc:t", "-i", "b=b.nc:t")


@pytest.mark.parametrize(
    ("program", "wanted"),
    [("float16([0.5, 2])", np.float32([0.5, 2])), ("arange(2) > 0", np.array([False, True]))],
)
def test_a_dtype_that_netcdf_lacks_is_stored_as_one_that_it_has(hr, program, wanted):
    hr("eval", f"y = {program}", "-o", "y=out.nc", "-o", "y=out.h5")
    assert_array_equal(xr.load_dataset("out.nc", engine="netcdf4")["y"].values, wanted, strict=True)
    assert_array_equal(hr.value("maximum(y, y)", y="out.nc:y"), wanted, strict=True)
    with h5py.File("out.h5") as f:
        assert f["y"].dtype == eval(program, vars(np)).dtype
