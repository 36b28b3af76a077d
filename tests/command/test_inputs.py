"""Naming inputs, and inputs that are wrong."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest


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
    for place, words in {
        "a.h5:/g/alpah": ["did you mean '/g/alpha'", "/beta\\x1b[2J, /g/alpha"],
        "a.h5:/g": ["is a group", "/g/alpha"],
        "a.h5": ["several datasets", "/g/alpha"],
        "a.h5:/note": ["string"],
        "absent.h5:/x": ["absent.h5: No such file"],
        "b.txt": ["not an HDF5 file"],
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
    assert "/data, /time" in hr.refuses(3, "eval", "a", "-i", "a=a.h5")
    assert "links to gone.h5:/x" in hr.refuses(3, "eval", "a", "-i", "a=a.h5:data")
    listed = hr("ls", "a.h5")
    assert "/data" in listed.stdout and "gone.h5" in listed.stderr


def test_the_newest_format_is_read_or_named(hr):
    with h5py.File("a.h5", "w", libver="latest") as f:
        f.create_dataset("a", data=np.arange(12), compression="gzip")
    if h5py.version.hdf5_version >= "2" and "ok 1." in " ".join(hr("doctor").stdout.split()):
        assert "needs HDF5 2" in hr.refuses(3, "eval", "sum(a)", "-i", "a=a.h5")
    else:
        assert hr.json("s = sum(a)", "-i", "a=a.h5")["results"] == {"s": 66}


@pytest.mark.parametrize("fault", ["file", "dataset", "elements"])
def test_a_virtual_dataset_needs_its_sources(hr, fault):
    os.mkdir("run")
    layout = h5py.VirtualLayout((2, 3), "i8")
    for i in range(2):
        hr.put(f"run/{i}.h5", "x", np.arange(4) + 4 * i, compression="lzf")
        layout[i] = h5py.VirtualSource(f"{i}.h5", "x", (4,))[1:]
    with h5py.File("run/v.h5", "w", libver=("v110", "v110")) as f:
        f.create_virtual_dataset("v", layout, fillvalue=-1)
    arguments = ["y = v", "-i", "v=run/v.h5"]
    assert hr.json(*arguments)["results"] == {"y": [[1, 2, 3], [5, 6, 7]]}
    os.remove("run/1.h5")
    if fault != "file":
        hr.put("run/1.h5", "x" if fault == "elements" else "other", np.arange(3))
    assert "1.h5" in hr.refuses(3, "eval", *arguments)
    if fault == "file":
        assert hr.json(*arguments, "--allow-missing-sources")["results"]["y"][1] == [-1, -1, -1]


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


def test_ls(hr):
    hr.put("a.h5", "g/t", np.zeros((4, 6), ">f4"), chunks=(2, 3), shuffle=True, compression=7)
    hr.put("a.h5", "n", np.arange(512))
    rows = [" ".join(line.split()) for line in hr("ls", "a.h5").stdout.splitlines()]
    assert rows[0] == "dataset shape dtype chunks filters stored"
    assert rows[1].startswith("/g/t (4, 6) float32 (2, 3) shuffle, gzip:7")
    assert rows[2] == "/n (512,) int64 - - 4 KiB"
