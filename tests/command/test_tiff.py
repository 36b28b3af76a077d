import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from arrays import DTYPES, assert_same, random_array
from PIL import Image

STACK = np.arange(6 * 20 * 30, dtype="u2").reshape(6, 20, 30)


@pytest.mark.parametrize("seed", range(50))
def test_what_tifffile_wrote(hr, seed):
    rng = np.random.default_rng(seed)
    x = random_array(rng, ranks=(2, 4), longest=40 if seed % 2 else 5)
    options = {
        "bigtiff": seed % 3 == 0,
        "byteorder": "<>"[seed % 4 // 2],
        "photometric": "minisblack",
    }
    if x.dtype != bool:
        options["compression"] = rng.choice([None, "lzw", "zlib", "zstd", "packbits"])
        options["predictor"] = x.dtype.kind != "c" and options["compression"] in ("lzw", "zlib")
        options["predictor"] &= x.dtype.itemsize < 8 or x.dtype.kind == "f"
    options |= {"tile": (16, 32)} if seed % 5 == 0 else {"rowsperstrip": int(rng.integers(1, 12))}
    if seed % 7 < 2 and x.ndim > 2 and x.dtype != bool and min(x.shape) > 1:
        options["planarconfig"] = ["contig", "separate"][seed % 7]
    tifffile.imwrite("a.tif", x, metadata={} if seed % 6 else None, **options)
    assert_same(
        hr.value("x[::-1].T", "--tile", "2KiB", x="a.tif"), tifffile.imread("a.tif")[::-1].T
    )


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "tiff_adobe_deflate"])
def test_what_libtiff_wrote(hr, compression):
    x = np.random.default_rng(0).poisson(0.5, (300, 700, 3)).astype("u1")
    x[100:] = 7
    Image.fromarray(x).save("a.tif", compression=compression)
    assert_same(hr.value("x", x="a.tif"), x)


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"imagej": True, "compression": "zlib", "metadata": {"axes": "TZYX"}},
        {"ome": True, "metadata": {"axes": "CTYX"}, "compression": "lzw"},
        {"truncate": True},
    ],
    ids=str,
)
def test_shapes_in_the_description(hr, options):
    x = STACK.reshape(3, 2, 20, 30)
    tifffile.imwrite("a.tif", x, **options)
    assert_same(hr.value("x", x="a.tif"), x)
    os.truncate("a.tif", os.path.getsize("a.tif") // 3)
    assert "a.tif" in hr.refuses(3, "eval", "sum(x)", "-i", "x=a.tif")


def test_thumbnails_and_levels_are_no_frames_and_series_have_numbers(hr):
    with tifffile.TiffWriter("a.tif") as file:
        for frame in STACK:
            file.write(frame, subifds=1, metadata=None)
            file.write(frame[::2, ::2], subfiletype=1, metadata=None)
        file.write(STACK[0], subfiletype=1, metadata=None)
    assert_same(hr.value("x", x="a.tif"), STACK)
    tifffile.imwrite("a.tif", STACK[0, :5], append=True, metadata=None)
    assert "/0, /1" in hr.refuses(3, "eval", "x", "-i", "x=a.tif")
    assert_same(hr.value("x", x="a.tif:/1"), STACK[0, :5])


def test_a_glob_of_images_is_a_stack(hr, few_descriptors):
    frames = np.arange(300 * 6, dtype="f4").reshape(300, 2, 3)
    for i, frame in enumerate(frames):
        tifffile.imwrite(f"slice {i}.TIFF", frame, compression="zlib")
    assert_same(hr.value("x", x="slice *.TIFF", **few_descriptors), frames)
    assert_same(hr.value("x", x="slice 299*"), frames[-1:])
    for name in "ab":
        tifffile.imwrite(f"{name}.tif", STACK)
    assert_same(hr.value("x", x="?.tif"), np.concatenate([STACK] * 2))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"compression": "lzma"}, "LZMA"),
        ({"bitspersample": 12}, "12 bits"),
        ({"extratags": [(34412, "B", 8, bytes(8), True)]}, "LSM"),
        ({"extratags": [(65420, "I", 1, 1, True)]}, "NDPI"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(hr, options, words):
    tifffile.imwrite("a.tif", STACK, **options)
    assert words in hr.refuses(3, "eval", "sum(x)", "-i", "x=a.tif")


def test_damage_is_refused(hr):
    tifffile.imwrite("a.tif", STACK, compression="zlib", rowsperstrip=8, metadata=None)
    sound = Path("a.tif").read_bytes()
    with tifffile.TiffFile("a.tif") as file:
        first, last = file.pages[0], file.pages[-1]
        changes = [
            (last.dataoffsets[1] + 9, b"\xff\xff", "the chunk at (5, 8, 0)"),
            (file.pages.next_page_offset, struct.pack("<I", first.offset), "damaged"),
            (first.tags["ImageWidth"].valueoffset, b"\xff" * 4, "impossible"),
        ]
        ends = [last.offset, last.offset + 50, len(sound) - 1]
    for at, new, words in changes:
        Path("a.tif").write_bytes(sound[:at] + new + sound[at + len(new) :])
        assert words in hr.refuses(3, "eval", "sum(x)", "-i", "x=a.tif")
    for end in ends:
        Path("a.tif").write_bytes(sound[:end])
        assert "truncated" in hr.refuses(3, "eval", "sum(x)", "-i", "x=a.tif")


@pytest.mark.parametrize("seed", range(20))
def test_others_read_what_is_written(hr, seed):
    rng = np.random.default_rng(seed)
    x = random_array(rng, ranks=(seed % 7, seed % 7), longest=5, dtypes=DTYPES[1:])
    x = rng.integers(0, 255, (2, 4, 5, 3), "u1")[0 if seed == 2 else ...] if seed in (2, 3) else x
    np.save("x.npy", x)
    hr("eval", "y = x", "-i", "x=x.npy", "-o", "y=y.tif")
    assert_same(tifffile.imread("y.tif"), x)
    assert_same(hr.value("y", y="y.tif"), x)


def test_a_stack_is_as_imagej_has_it(hr):
    np.save("x.npy", STACK)
    hr("eval", "y = x", "-i", "x=x.npy", "-o", "y=y.tif")
    with tifffile.TiffFile("y.tif") as file:
        assert (file.is_imagej, file.series[0].axes, len(file.pages)) == (True, "ZYX", 6)
        assert file.series[0].dataoffset is not None
    with Image.open("y.tif") as image:
        image.seek(5)
        assert_same(image, STACK[5])


@pytest.mark.parametrize("output", ["y.tif", "y.mrc", "y.csv"])
def test_a_job_knows_its_output(hr, output):
    job = f'program = "y = ones((2, 3), float32) * k"\nparams.k = 1\noutputs.y = "{output}"\n'
    Path("job.toml").write_text(job)
    runs = [hr("run", "job.toml", "--json", "--set", f"k={k}") for k in (1, 1, 2)]
    assert [json.loads(run.stdout)["status"] for run in runs] == ["done", "skipped", "done"]
