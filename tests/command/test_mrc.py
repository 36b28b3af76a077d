import os
import struct
from pathlib import Path

import mrcfile
import numpy as np
import pytest
from arrays import assert_same, random_array

VOLUME = np.arange(4 * 6 * 8, dtype="f4").reshape(4, 6, 8)


def patch(word, *values):
    with open("a.mrc", "r+b") as file:
        file.seek(4 * word)
        file.write(struct.pack(f"<{len(values)}i", *values))


@pytest.mark.parametrize("seed", range(14))
def test_it_is_read_and_written_as_mrcfile_does(hr, seed):
    dtype = ["i1", "<i2", ">u2", "f2", ">f4", "f4", "c8"][seed % 7]
    x = random_array(np.random.default_rng(seed), ranks=(2, 4), longest=9, dtypes=[dtype])
    with mrcfile.new("a.mrc", x) as file:
        file.set_extended_header(np.zeros(seed * 3, "u1"))
        file.voxel_size = 1.1
    os.rename("a.mrc", "a.dat")
    hr("eval", "y = x", "-i", "x=a.dat", "-o", "y=y.mrc")
    assert dtype == "f2" or mrcfile.validate("y.mrc")  # Its own sums overflow in float16.
    with mrcfile.open("y.mrc") as file:
        assert_same(file.data, x)
        assert file.voxel_size.x == pytest.approx(1.1)


@pytest.mark.parametrize(
    ("program", "flags", "size", "origin"),
    [
        ("y = gaussian_filter(x, 1)", (), (1, 2, 3), (10, 20, 30)),
        ("y = x[::-1, 1::2]", (), (1, 4, 3), (10, 22, 30)),
        ("y = x.T", (), (3, 2, 1), (30, 20, 10)),
        ("y = x", ("--attr", "y.voxel_size=2.5"), (2.5, 2.5, 2.5), (10, 20, 30)),
        ("y = x[:1] * 1", (), (1, 2, 3), (10, 20, 30)),
    ],
)
def test_the_voxel_size_follows_the_axes(hr, program, flags, size, origin):
    with mrcfile.new("a.mrc", VOLUME) as file:
        file.voxel_size = (1, 2, 3)
        file.header.origin = (10, 20, 30)
    assert hr("eval", program, "-i", "x=a.mrc", "-o", "y=y.mrc", *flags).stderr == ""
    with mrcfile.open("y.mrc") as file:
        assert (file.voxel_size.item(), file.header.origin.item()) == (size, origin)


def test_four_bits_unsigned_bytes_and_odd_stamps(hr):
    packed = np.random.default_rng(0).integers(0, 256, (3, 5, 4), "u1")
    mrcfile.write("a.mrc", packed.view("i1"))
    patch(53, 0)
    patch(38, 1146047817, 0)
    assert_same(hr.value("x", x="a.mrc"), packed)
    patch(0, 7, 5, 3, 101)
    wanted = np.stack([packed & 15, packed >> 4], -1).reshape(3, 5, 8)[..., :7]
    assert_same(hr.value("x[:, ::-1]", x="a.mrc"), wanted[:, ::-1])


@pytest.mark.parametrize(
    ("word", "values", "words"),
    [
        (0, [2**20] * 2, "truncated"),
        (3, [3], "mode 3"),
        (23, [-8], "damaged"),
        (2, [5], "truncated"),
    ],
)
def test_a_damaged_header_is_refused(hr, word, values, words):
    mrcfile.write("a.mrc", VOLUME)
    patch(word, *values)
    assert words in hr.refuses(3, "eval", "sum(x)", "-i", "x=a.mrc")


def test_what_it_cannot_hold_is_refused(hr):
    assert "float32" in hr.refuses(2, "eval", "y = ones((2, 2))", "-o", "y=y.mrc")
    assert "two to four" in hr.refuses(2, "eval", "y = ones(2, float32)", "-o", "y=y.mrc")
    Path("y.mrc").write_text("notes")
    command = ("eval", "y = ones((2, 2), uint8)", "-o", "y=y.mrc", "--overwrite")
    assert "not an MRC file" in hr.refuses(2, *command)
