"""Naming inputs, and inputs that are wrong."""

import errno
import os
from pathlib import Path

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pytest
from filters import CODECS


@pytest.mark.parametrize("file", ["a.h5", "run 12:30 größe.h5", "-x=1"])
@pytest.mark.parametrize("dataset", ["", ":/g/x:1", ":g/x:1"])
def test_ways_to_name_a_dataset(hr, file, dataset):
    hr.put(file, "g/x:1", [1, 2])
    hr.put(file, "note", "not a number")
    hr("eval", "y = a * 2", "-i", f"a={file}{dataset}", "-o", "y=at 12:31.h5")
    assert list(hr.get("at 12:31.h5", "y")) == [2, 4]


def test_wrong_names_show_the_right_ones(hr):
    hr.put("a.h5", "g/alpha", [1])
    hr.put("a.h5", "beta\x1b[2J", [1])
    hr.put("a.h5", "note", "text")
    Path("b.txt").write_text("1 2 3")
    netCDF4.Dataset("c.nc", "w", format="NETCDF3_CLASSIC").close()
    for place, words in {
        "a.h5:/g/alpah": ["did you mean '/g/alpha'", "/g/alpha, /beta\\x1b[2J"],
        "a.h5:/g": ["is a group", "/g/alpha"],
        "a.h5": ["several datasets", "/g/alpha"],
        "a.h5:/note": ["string"],
        "absent.h5:/x": ["absent.h5: No such file"],
        "b.txt": ["not an HDF5 file"],
        "c.nc": ["no numeric dataset"],
    }.items():
        message = hr.refuses(3, "eval", "a", "-i", f"a={place}")
        assert all(word in message for word in words), message


@pytest.mark.parametrize("filters", [{"compression": "gzip"}, {"fletcher32": True}])
def test_a_damaged_chunk_is_named(hr, filters):
    hr.put("a.h5", "a", np.arange(4000).reshape(4, -1), chunks=(1, 1000), **filters)
    with h5py.File("a.h5") as f:
        chunk = f["a"].id.get_chunk_info(2)
    with open("a.h5", "r+b") as f:
        f.seek(chunk.byte_offset + chunk.size // 2)
        f.write(b"\x55" * 4)
    message = hr.refuses(3, "eval", "y = a", "-i", "a=a.h5", "-o", "y=y.h5")
    assert "a.h5:/a: the chunk at (2, 0)" in message
    assert hr.json("s = a[3, 0]", "-i", "a=a.h5")["results"] == {"s": 3000}


def test_what_cannot_be_opened_is_not_overlooked(hr):
    hr.put("a.h5", "time", [1, 2])
    with h5py.File("a.h5", "a") as f:
        f["data"] = h5py.ExternalLink("gone.h5", "/x")
    assert "open are: /time; 'headrace ls' shows 1 more" in hr.refuses(
        3, "eval", "a", "-i", "a=a.h5"
    )
    assert "links to gone.h5:/x" in hr.refuses(3, "eval", "a", "-i", "a=a.h5:data")
    listed = hr("ls", "a.h5")
    assert "/data" in listed.stdout and "gone.h5" in listed.stderr


def test_the_newest_format_is_read_or_named(hr, monkeypatch):
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # libhdf5 1.10 leaks after a failed open.
    with h5py.File("a.h5", "w", libver="latest") as f:
        f.create_dataset("a", data=np.arange(12), compression="gzip")
    if h5py.version.hdf5_version >= "2" and not hr.has_hdf5_2():
        assert "needs HDF5 2" in hr.refuses(3, "eval", "sum(a)", "-i", "a=a.h5")
    else:
        assert hr.json("s = sum(a)", "-i", "a=a.h5")["results"] == {"s": 66}


def test_a_truncated_file(hr):
    hr.put("a.h5", "a", np.arange(4000))
    os.truncate("a.h5", 10000)
    assert "truncated" in hr.refuses(3, "eval", "sum(a)", "-i", "a=a.h5")


def test_a_file_that_a_writer_holds(hr):
    hr.put("a.h5", "a", [1])
    with h5py.File("a.h5", "a"):
        assert "open for writing" in hr.refuses(3, "eval", "a", "-i", "a=a.h5")


def test_only_the_chunks_of_a_slice_are_read(hr):
    hr.put("a.h5", "a", np.ones((100, 1000), "f4"), chunks=(10, 1000), shuffle=True)
    reply = hr.json("s = sum((a + 1)[25:35])", "-i", "a=a.h5")
    assert reply["results"] == {"s": 20000}
    assert reply["report"]["bytes_read"] == 80000


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, 524])
def test_a_file_system_without_locks(hr, faulty, code):
    hr.put("a.h5", "a", [1, 2], compression="gzip")
    hr("eval", "y = a + 1", "-i", "a=a.h5", "-o", "y=a.h5", env=faulty(flock=code))
    assert list(hr.get("a.h5", "y")) == [2, 3]
    assert os.listdir() == ["a.h5"]


def test_a_read_only_file_system(hr, faulty):
    hr.put("a.h5", "a", [1, 2])
    arguments = ["s = sum(a)", "-i", "a=a.h5"]
    assert hr.json(*arguments, env=faulty(read_only=1))["results"] == {"s": 3}
    message = hr.refuses(4, "eval", *arguments, "-o", "s=s.h5", env=faulty(read_only=1))
    assert "Read-only file system" in message


def test_a_damaged_index_is_not_taken_for_unwritten_chunks(hr):
    hr.put("a.h5", "a", np.ones(100), chunks=(10,))
    stored = Path("a.h5").read_bytes()
    assert stored.count(b"TREE\x01") == 1
    Path("a.h5").write_bytes(stored.replace(b"TREE\x01", b"FREE\x01"))
    assert "a.h5:/a" in hr.refuses(3, "eval", "sum(a)", "-i", "a=a.h5")


def test_a_datatype_with_more_bits_than_bytes(hr):
    hr.put("a.h5", "a", np.arange(100, dtype="<i4"))
    stored = Path("a.h5").read_bytes()
    int32 = b"\x10\x08\0\0\x04\0\0\0\0\0\x20\0"
    assert stored.count(int32) == 1
    Path("a.h5").write_bytes(stored.replace(int32, int32[:-1] + b"\x7f"))
    assert "a.h5" in hr.refuses(3, "eval", "sum(a)", "-i", "a=a.h5:a")


@pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)
@pytest.mark.parametrize("fault", ["cut", "long", "short"])
def test_a_chunk_of_the_wrong_size_is_named(hr, codec, fault):
    values = np.arange(4000, dtype="i4") // 50
    hr.put("a.h5", "a", values, chunks=(1000,), **codec)
    length = {"cut": 1000, "long": 2000, "short": 504}[fault]
    hr.put("b.h5", "b", values, chunks=(length,), **codec)
    with h5py.File("a.h5", "a") as f, h5py.File("b.h5") as other:
        stored = other["b"].id.read_direct_chunk((0,))[1]
        f["a"].id.write_direct_chunk((1000,), stored[:-9] if fault == "cut" else stored)
    assert "a.h5:/a: the chunk at (1000,)" in hr.refuses(3, "eval", "sum(a)", "-i", "a=a.h5")


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("Blosc2", hdf5plugin.Blosc2()),
        ("Blosc2", hdf5plugin.Blosc2("zstd", filters=hdf5plugin.Blosc2.BITSHUFFLE)),
        ("zfp", hdf5plugin.Zfp(reversible=True)),
        ("zfp", hdf5plugin.Zfp(accuracy=0.01)),
        ("zfp", hdf5plugin.Zfp(rate=9)),
    ],
)
def test_codecs_whose_libraries_are_found_need_no_plugin(hr, name, codec):
    if f"{name.lower()} ok" not in " ".join(hr("doctor").stdout.lower().split()):
        pytest.skip(f"{name} is not installed")
    nowhere = os.environ | {"HDF5_PLUGIN_PATH": "absent"}
    for shape, chunks, dtype in [((999,), (400,), "f8"), ((9, 21, 30), (4, 8, 30), "f4")]:
        values = np.random.default_rng(0).normal(size=shape).astype(dtype)
        hr.put("a.h5", dtype, values, chunks=chunks, **codec)
        assert np.array_equal(hr.value("a", a=f"a.h5:{dtype}", env=nowhere), hr.get("a.h5", dtype))
    with h5py.File("a.h5", "a") as f:
        f["f8"].id.write_direct_chunk((400,), f["f8"].id.read_direct_chunk((0,))[1][:-99])
    assert "the chunk at (400,)" in hr.refuses(3, "eval", "sum(a)", "-i", "a=a.h5:f8", env=nowhere)


def test_another_filter_needs_its_plugin(hr):
    hr.put("a.h5", "a", np.arange(1000), **hdf5plugin.BZip2())
    nowhere = os.environ | {"HDF5_PLUGIN_PATH": "absent"}
    message = hr.refuses(3, "eval", "sum(a)", "-i", "a=a.h5", env=nowhere)
    assert "bzip2" in message.lower() and "HDF5_PLUGIN_PATH" in message
    found = os.environ | {"HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH}
    assert hr.value("sum(a)", a="a.h5", env=found) == 499500


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_programs_as_editors_save_them(hr, end):
    lines = ["import numpy as np", "", "\tx =\tnp.arange(4)  # größe", " ", "s = sum(x)", ""]
    Path("p.py").write_bytes(end.join(lines).encode("utf-8-sig"))
    assert hr.json("-f", "p.py")["results"] == {"s": 6}
    Path("p.py").write_bytes(end.join(lines).encode("utf-16"))
    assert "UTF-16" in hr.refuses(2, "eval", "-f", "p.py")


@pytest.mark.parametrize("base", ["I16BE", "I16LE", "U16BE"])
@pytest.mark.parametrize("offset", [0, 2])
def test_integers_of_twelve_bits(hr, base, offset):
    stored = getattr(h5py.h5t, f"STD_{base}").copy()
    stored.set_precision(12)
    stored.set_offset(offset)
    values = [0, 1, 4095] if base[0] == "U" else [-500, -1, 500]
    with h5py.File("a.h5", "w") as f:
        h5py.Dataset(h5py.h5d.create(f.id, b"a", stored, h5py.h5s.create_simple((3,))))[:] = values
    assert hr.value("a", a="a.h5").tolist() == values


@pytest.mark.parametrize(
    "codec",
    [hdf5plugin.Bitshuffle(8, "zstd"), hdf5plugin.Bitshuffle(8, "lz4"), hdf5plugin.LZ4(8)],
)
def test_blocks_that_are_smaller_than_their_headers(hr, codec):
    values = np.random.default_rng(0).integers(0, 256, 40000, "u1")
    hr.put("a.h5", "a", values, chunks=values.shape, **codec)
    assert np.array_equal(hr.value("a", a="a.h5"), values)
