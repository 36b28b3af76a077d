import os
from pathlib import Path

import h5py
import mrcfile
import netCDF4
import numpy as np
import pytest
import tifffile
import xarray
import zarr
from arrays import assert_same

pytestmark = pytest.mark.filterwarnings("ignore")


def climate():
    time = xarray.date_range("2001", periods=3)
    data = xarray.Dataset(
        {
            "t": (("time", "site"), [[0, 1.5], [np.nan, 3], [4, 5]], {"units": "°C", "n": [1, 2]}),
            "time_bounds": (("time", "ends"), np.stack([time, time + time.freq], 1)),
            "between": (("site", "site"), np.eye(2, dtype="f4")),
            "note": ("site", ["dry", "wet"]),
            "crs": ((), 4326, {"kind": "plain"}),
        },
        {
            "time": ("time", time, {"bounds": "time_bounds"}),
            "site": ["a", "Köln"],
            "height": ("site", [1.0, 2]),
        },
        {"title": "A test", "version": 2},
    )
    data["t"].encoding = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -9}
    data["time"].encoding = {"units": "days since 2000-01-01"}
    return data


@pytest.mark.parametrize("version", ["2", "3"])
@pytest.mark.parametrize("model", ["NETCDF4", "NETCDF3_64BIT"])
def test_all_survives_the_way_there_and_back(hr, version, model):
    climate().to_netcdf("a.nc", format=model)
    wanted = xarray.load_dataset("a.nc")
    assert hr("copy", "a.nc", "a.zarr", "--zarr-format", version).stderr == ""
    hr("copy", "a.zarr", "b.nc", "--chunks", "1,2")
    xarray.testing.assert_identical(
        xarray.open_zarr("a.zarr", chunks=None, consolidated=True), wanted
    )
    xarray.testing.assert_identical(found := xarray.load_dataset("b.nc"), wanted)
    assert (found["t"].encoding["dtype"], found["t"].encoding["chunksizes"]) == ("i2", (1, 2))
    assert "--overwrite" in hr.refuses(2, "copy", "a.nc", "a.zarr")
    hr("copy", "b.nc", "a.zarr", "--overwrite")
    xarray.testing.assert_identical(
        xarray.open_zarr("a.zarr", chunks=None, consolidated=True), wanted
    )


def test_groups_and_their_attributes(hr):
    group = zarr.create_group("a.zarr", attributes={"nested": {"a": [1, None]}, "one": [1]})
    group.create_group("empty", attributes={"why": "none"})
    x = np.arange(24).reshape(4, 6)
    group.create_array("g/h/x", data=x, chunks=(1, 3), shards=(2, 6), attributes={"flag": True})
    hr("copy", "a.zarr", "b.zarr")
    copy = zarr.open_group("b.zarr")
    for path in ["empty", "g/h/x"]:
        assert dict(copy[path].attrs) == dict(group[path].attrs)
    assert dict(copy.attrs) == dict(group.attrs)
    assert (copy["g/h/x"].chunks, copy["g/h/x"].shards) == ((1, 3), (2, 6))
    hr("copy", "a.zarr", "a.h5", "--except", "g")
    hr("copy", "a.zarr:/g", "a.h5:/moved")
    with h5py.File("a.h5") as file:
        assert (set(file), file["empty"].attrs["why"]) == ({"empty", "moved"}, "none")
        assert file.attrs["nested"] == '{"a":[1,null]}'
        assert_same(file["moved/h/x"], x)
        assert file["moved/h/x"].compression == "gzip"
    assert "does not exist" in hr.refuses(3, "copy", "a.zarr:/f", "c.zarr")


def test_what_the_target_cannot_hold_is_refused_by_name(hr):
    with h5py.File("a.h5", "w") as file:
        file["g/x"] = np.arange(6, dtype="u2").reshape(2, 3)
        file["g/x"].attrs.update({"units": "m", "gain": 1j})
        file["table"] = np.zeros(2, "i4,f4")
        file["shortcut"] = h5py.SoftLink("/g")
        file["broken"] = h5py.SoftLink("/nowhere")
    message = hr.refuses(2, "copy", "a.h5", "a.zarr")
    odd = ["/g/x@gain", "/table", "/shortcut", "/broken"]
    assert all(name in message for name in odd)
    hr("copy", "a.h5", "a.zarr", *(f"--except={name}" for name in odd))
    assert dict(zarr.open("a.zarr")["g/x"].attrs) == {"units": "m"}
    assert "/g/x@units" in hr.refuses(2, "copy", "a.zarr", "x.tif")
    hr("copy", "a.zarr", "x.tif", "--except", "*@*")
    assert_same(tifffile.imread("x.tif"), hr.get("a.h5", "g/x"))


def test_a_volume_keeps_its_voxel_size(hr):
    mrcfile.write("a.mrc", np.ones((2, 3, 4), "f4"), voxel_size=1.5)
    hr("copy", "a.mrc", "a.zarr")
    hr("eval", "y = x", "-i", "x=a.zarr:/data", "-o", "y=b.mrc")
    hr("copy", "b.mrc", "c.mrc")
    with mrcfile.open("c.mrc") as file:
        assert file.voxel_size.item() == (1.5, 1.5, 1.5)


def test_a_group_keeps_the_coordinates_that_it_has_from_above(hr):
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("x", 2)
        file.createVariable("x", "f8", "x")[:] = [5, 6]
        file.createGroup("g").createVariable("v", "f4", "x")[0] = 1
    hr("copy", "a.nc:/g", "a.zarr:/")
    wanted = xarray.DataArray([1, np.nan], {"x": [5.0, 6]})
    xarray.testing.assert_equal(xarray.open_zarr("a.zarr")["v"], wanted)


def test_an_array_is_found_below_a_folder_that_is_no_group(hr):
    zarr.create_array("a.zarr", name="s/y", data=np.arange(3), zarr_format=2)
    os.remove("a.zarr/s/.zgroup")
    hr("copy", "a.zarr", "a.h5")
    assert_same(hr.get("a.h5", "s/y"), np.arange(3))
    assert "/s/z" in hr.refuses(2, "copy", "a.zarr", "b.h5", "--except", "/s/z")


def test_a_target_without_attributes_gets_decoded_values(hr):
    climate().to_netcdf("a.nc")
    hr("copy", "a.nc:/t", "t.npy", "--except", "*@*")
    np.testing.assert_array_equal(np.load("t.npy"), climate()["t"])


def test_the_names_of_an_enum_are_not_dropped_unasked(hr):
    hr.put("a.h5", "e", [0, 1], dtype=h5py.enum_dtype({"dry": 0, "wet": 1}))
    assert "/e@enum" in hr.refuses(2, "copy", "a.h5", "b.h5")


def test_a_map_keeps_the_order_of_its_axes(hr):
    with mrcfile.new("a.mrc", np.ones((2, 3, 4), "f4")) as file:
        header = file.header
        header.mapc, header.mapr, header.maps, header.mx, header.my, header.mz = 3, 1, 2, 3, 2, 4
        file.voxel_size = (1, 2, 3)
        file.set_extended_header(np.zeros(8, "u1"))
    assert "extended_header" in hr.refuses(2, "copy", "a.mrc", "b.mrc")
    hr("copy", "a.mrc", "b.mrc", "--except", "@extended_header")
    with mrcfile.open("b.mrc") as file:
        assert (file.header.mapc, file.header.cella.item()) == (3, (3, 4, 12))


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_stack_keeps_its_axes_and_its_calibration(hr, kind):
    metadata = {
        "axes": "ZCYX",
        "spacing": 2,
        "unit": "um",
        "PhysicalSizeZ": 2,
        "PhysicalSizeX": 0.5,
    }
    x = np.ones((5, 2, 6, 7), "u2")
    tifffile.imwrite("a.tif", x, resolution=(2, 2), metadata=metadata, **{kind: True})
    hr("copy", "a.tif", "a.nc")
    found = xarray.load_dataset("a.nc")["data"]
    assert (found.dims, found["z"][1], found["x"][1]) == (tuple("zcyx"), 2, 0.5)
    assert "@description" in hr.refuses(2, "copy", "a.tif", "b.tif")
    hr("eval", "y = x", "-i", "x=a.tif", "-o", "y=b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.series[0].axes == "ZCYX"
    assert "transpose" in hr.refuses(2, "eval", "y = x", "-ix=a.tif", "-oy=a.zarr", "--pyramid")


def frames(name, data):
    """In zstd chunks that have no checksum, of which the first was never written."""
    packed = zarr.codecs.ZstdCodec(level=0, checksum=False)
    array = zarr.create_array(name, data=data, chunks=(4, 64), compressors=packed, fill_value=7)
    os.remove(f"{name}/c/0/0")
    return array[:]


@pytest.mark.parametrize(
    ("rows", "flags", "is_kept"),
    [
        (slice(None), ("--chunks=4,64", "--shard-shape=8,128"), True),
        (slice(4, 18), ("--chunks=4,64",), True),
        (slice(2, None), ("--chunks=4,64",), False),
        (slice(None, None, 2), ("--chunks=4,64",), False),
        (slice(None), ("--chunks=8,32",), False),
        (slice(None), ("--chunks=4,64", "--compress=zstd:5"), False),
    ],
)
def test_chunks_that_are_stored_alike_are_not_encoded_again(hr, rows, flags, is_kept):
    data = np.random.default_rng(0).poisson(3, (22, 150)).astype("u2")
    data[8:12] = np.random.default_rng(1).integers(0, 2**16, (4, 150))
    data = frames("x.zarr", data)
    program = f"y = x[{rows.start}:{rows.stop}:{rows.step}]"
    arguments = ("eval", program, "-ix=x.zarr", "-oy=y.zarr:/y", *flags)
    assert ("copied as they are stored" in hr(*arguments, "--explain").stdout) == is_kept
    hr(*arguments)
    assert np.array_equal(zarr.open("y.zarr")["y"], data[rows])


def test_a_copied_chunk_is_verified_and_gets_a_checksum(hr):
    frames("x.zarr", np.random.default_rng(0).poisson(3, (8, 64)).astype("u2"))
    arguments = ("eval", "y = x", "-ix=x.zarr", "--chunks=4,64")
    hr(*arguments, "-oy=y.zarr:/y")
    given, copied = Path("x.zarr/c/1/0"), Path("y.zarr/y/c/1/0")
    assert copied.read_bytes()[5:-4] == given.read_bytes()[5:]
    copied.write_bytes(copied.read_bytes()[:-4] + bytes(4))
    assert "checksum" in hr.refuses(3, "eval", "sum(y)", "-iy=y.zarr:/y")
    given.write_bytes(given.read_bytes()[:-1])
    assert "the chunk at (4, 0)" in hr.refuses(3, *arguments, "-oy=z.zarr:/y")


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "?"])
def test_gzip_chunks_are_copied_only_if_they_hold_what_would_be_written(hr, dtype):
    data = np.random.default_rng(0).poisson(1, (8, 640)).astype(dtype)
    hr.put("x.h5", "x", data, chunks=(4, 640), shuffle=True, compression="gzip")
    hr("eval", "y = x", "-ix=x.h5", "-oy=y.h5", "--compress=gzip", "--chunks=4,640")
    assert np.array_equal(hr.get("y.h5", "y"), data)
    with h5py.File("x.h5") as x, h5py.File("y.h5") as y:
        chunks = {each.id.read_direct_chunk((4, 0)) for each in (x["x"], y["y"])}
    assert (len(chunks) == 1) == (dtype == "<f4")


def test_other_shards_keep_the_chunks_that_divide_them(hr):
    data = frames("x.zarr", np.random.default_rng(0).poisson(3, (16, 128)).astype("u2"))
    for shards, is_kept in [("8,128", True), ("6,128", False)]:
        arguments = ("copy", "x.zarr", "y.zarr:/y", f"--shard-shape={shards}", "--overwrite")
        assert ("copied as they are stored" in hr(*arguments, "--explain").stdout) == is_kept
        hr(*arguments)
        assert np.array_equal(zarr.open("y.zarr")["y"], data)


@pytest.mark.parametrize("tail", [b"", b"junk"])
def test_what_follows_a_gzip_stream_is_not_copied(hr, tail):
    data = np.random.default_rng(0).poisson(3, (4, 64))
    zarr.create_array("x.zarr", data=data, compressors=zarr.codecs.GzipCodec(level=4))
    given = Path("x.zarr/c/0/0")
    given.write_bytes(given.read_bytes() + tail)
    hr("copy", "x.zarr", "y.zarr:/y", "--compress=gzip")
    assert np.array_equal(zarr.open("y.zarr")["y"], data)
    assert (Path("y.zarr/y/c/0/0").read_bytes() == given.read_bytes()) == (not tail)
