"""What the command writes, as h5py reads it."""

import os
import resource
import signal
import time
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
ENDLESS = ["eval", "y = sin(arange(2**34))", "-o", "y=out.h5", "--compress", "gzip:9"]


@pytest.mark.parametrize("compress", ["none", "gzip:3", "zstd", "lz4", "bitshuffle-lz4"])
def test_every_dtype_and_shape(hr, compress):
    arguments, wanted = [], {}
    for i, code in enumerate(DTYPES):
        for j, shape in enumerate([(), (0, 2), (7,), (3, 301, 211)]):
            name = f"v{i}_{j}"
            wanted[name] = (np.arange(np.prod(shape, dtype=int)) % 100).reshape(shape).astype(code)
            hr.put("in.h5", name, wanted[name], chunks=(2, 100, 97) if j == 3 else None)
            arguments += ["-i", f"{name}=in.h5:{name}", "-o", f"{name}=out.h5:/deep/er/{name}"]
    hr("eval", *arguments, "--compress", compress)
    for name, values in wanted.items():
        np.testing.assert_array_equal(hr.get("out.h5", f"deep/er/{name}"), values, strict=True)


@pytest.mark.parametrize("expression", ["a + 1", "a[3:, ::-2].ravel()", "a.sum(1)", "a - a.max(0)"])
def test_compressed_output_beyond_the_budget(hr, expression):
    a = np.random.default_rng(0).integers(0, 50, (41, 301, 211))
    hr.put("a.h5", "a", a, chunks=(4, 64, 64), compression="gzip")
    flags = ["--compress", "GZIP:2", "--host-memory", "12MiB"]
    report = hr.json(f"y = {expression}", "-i", "a=a.h5", "-o", "y=y.h5", *flags)["report"]
    assert report["peak_host_bytes"] <= 12 << 20
    with h5py.File("y.h5") as f:
        y = f["y"]
        np.testing.assert_array_equal(y, eval(expression))
        assert (y.compression, y.compression_opts, y.shuffle) == ("gzip", 2, True)
        assert y.id.get_storage_size() < y.nbytes / 3


@pytest.mark.parametrize(
    ("compress", "recorded"),
    [
        ("zstd:7", (32015, (7,))),
        ("lz4", (32004, (0,))),
        ("bitshuffle-lz4", (32008, (0, 4, 4, 0, 2))),
    ],
)
def test_an_installed_plugin_does_not_change_the_filter(hr, compress, recorded):
    environment = os.environ | {"HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH}
    noise = np.random.default_rng(0).integers(0, 2**32, 100003, "u4")  # It cannot be compressed.
    hr.put("a.h5", "a", noise)
    hr("eval", "y = a", "-i", "a=a.h5", "-o", "y=y.h5", "--compress", compress, env=environment)
    with h5py.File("y.h5") as f:
        creation = f["y"].id.get_create_plist()
        assert creation.get_filter(creation.get_nfilters() - 1)[:3:2] == recorded
        np.testing.assert_array_equal(f["y"], noise)


def test_chunks(hr):
    arguments = ["eval", "y = ones((5, 6, 7)); s = sum(y, 0)", "-o", "y=a.h5", "-o", "s=a.h5"]
    assert "do not suit" in hr.refuses(2, *arguments, "--chunks", "4")
    hr(*arguments, "--chunks", "(2, -1, 100)")
    with h5py.File("a.h5") as f:
        assert (f["y"].chunks, f["s"].chunks, f["y"][...].sum()) == ((2, 6, 7), None, 210)
    assert Path("a.h5").read_bytes()[8] == 2  # The superblock that HDF5 1.8 reads.


def test_outputs_that_cannot_be(hr):
    Path("old.h5").write_text("precious")
    assert "not an HDF5 file" in hr.refuses(2, "eval", "y = 1", "-o", "y=new.h5", "-o", "y=old.h5")
    assert "not a trace" in hr.refuses(2, "eval", "y = 1", "--trace", "old.h5")
    assert Path("old.h5").read_text() == "precious"
    assert "both" in hr.refuses(2, "eval", "y = 1", "-o", "y=a.h5:/g", "-o", "y=./a.h5:/g/y")
    assert "did you mean 'total'" in hr.refuses(2, "eval", "total = 1", "-o", "totl=a.h5")
    assert "folder does not exist" in hr.refuses(2, "eval", "y = 1", "-o", "y=absent/a.h5")
    assert "name of a dataset" in hr.refuses(2, "eval", "y = 1", "-o", "y=a.h5:/g/../y")
    assert "gzip:1" in hr.refuses(2, "eval", "y = 1", "-o", "y=a.h5", "--compress", "gzip:12")


@pytest.mark.parametrize("compress", ["none", "gzip:1"])
def test_a_file_size_limit_leaves_nothing(hr, compress):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    arguments = ["eval", "y = sin(arange(2**20))", "-o", "y=out.h5", "--compress", compress]
    assert "File too large" in hr.refuses(4, *arguments, preexec_fn=limit)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing(hr, number):
    job = hr.start(*ENDLESS, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    while not os.listdir() and job.poll() is None:
        time.sleep(0.01)
    job.send_signal(number)
    assert job.wait(60) == 128 + number
    assert os.listdir() == []


def test_a_signal_ends_a_wait_for_the_program(hr):
    os.mkfifo("p.py")
    job = hr.start("eval", "-f", "p.py")
    with open("p.py", "w"):  # This returns once the command is reading.
        job.terminate()
        assert job.wait(60) == -signal.SIGTERM


def test_a_terminal_shows_progress(hr):
    ours, theirs = os.openpty()
    job = hr.start(*ENDLESS, stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"left" not in shown:
        shown += os.read(ours, 1000)
    job.terminate()
    job.wait(60)
    assert b"GB/s" in shown


def test_scratch_goes_where_it_is_told_and_is_gone_afterwards(hr):
    program = "x = arange(2**21).reshape(2, -1); s = sum(abs(x - mean(x, 0)))"
    arguments = [program, "--host-memory", "2MiB", "--scratch"]
    assert "absent" in hr.refuses(4, "eval", *arguments, "absent")
    assert hr.json(*arguments, ".")["results"] == {"s": 2.0**40}
    assert os.listdir() == []


def test_a_name_too_long_is_refused_before_the_work(hr):
    hr("eval", "y = 1", "-o", "y=" + "n" * 255)
    assert "name of a file" in hr.refuses(
        2, "eval", "y = sum(arange(2**50))", "-o", "y=" + "n" * 256
    )
