import os
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray
from arrays import assert_same

VERSIONS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]


@pytest.mark.parametrize("seed", range(12))
def test_what_netcdf_wrote(hr, seed):
    rng = np.random.default_rng(seed)
    dtypes = ["i1", "i2", "i4", "f4", "f8", *["u1", "u2", "u4", "i8", "u8"] * (seed % 3 == 2)]
    lengths = {"time": 5, "y": 3, "x": 7}
    wanted = {}
    with netCDF4.Dataset("a.nc", "w", format=VERSIONS[seed % 3]) as file:
        for name, length in lengths.items():
            file.createDimension(name, None if name == "time" else length)
        for name in "abcd"[: 1 + seed % 4]:
            dims = [dim for dim in lengths if rng.random() < 0.7]
            values = rng.integers(0, 100, [lengths[dim] for dim in dims]).astype(rng.choice(dtypes))
            file.createVariable(name, values.dtype, dims)[...] = wanted[name] = values
    for streamed in [False, True]:
        for name, values in wanted.items():
            assert_same(hr.value("x.T", x=f"a.nc:/{name}"), values.T)
        count = b"\xff" * (8 if seed % 3 == 2 else 4)
        sound = Path("a.nc").read_bytes()
        if not streamed:
            Path("cut.nc").write_bytes(sound[:-4])
            Path("a.nc").write_bytes(sound[:4] + count + sound[4 + len(count) :])
    assert "truncated" in hr.refuses(3, "eval", "x", "-i", "x=cut.nc:/a")


def test_labels_packing_and_globs_are_as_for_netcdf_4(hr):
    coords = {"time": xarray.date_range("2001", periods=4), "site": ["a", "bcd"]}
    t = xarray.DataArray([[0, 1.5], [np.nan, 3], [4, 5], [6, 7]], coords, name="t")
    packing = {"t": {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -9}}
    for name, part in [("b.nc", t[:2]), ("a.nc", t[2:])]:
        part.to_netcdf(name, format="NETCDF3_64BIT", encoding=packing, unlimited_dims=["time"])
    hr("eval", "y = t * 2", "-i", "t=?.nc", "-o", "y=out.nc")
    xarray.testing.assert_equal(xarray.load_dataarray("out.nc"), t * 2)
    assert "did you mean" in hr.refuses(3, "eval", "x", "-i", "x=a.nc:tim").lower()
    assert "nothing can be added" in hr.refuses(2, "eval", "y = 1", "-o", "y=a.nc")
    os.truncate("a.nc", 40)
    assert "header is truncated" in hr.refuses(3, "ls", "a.nc")
