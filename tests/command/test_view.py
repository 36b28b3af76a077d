import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from scipy import ndimage

GREY = (160, 160, 160)


def plot(hr, *arguments):
    """The pixels inside the first frame."""
    hr("view", *arguments, "--png", "p.png")
    pixels = np.asarray(Image.open("p.png"))
    black = (pixels == 0).all(-1)
    top = np.flatnonzero(ndimage.minimum_filter1d(black, 18, axis=1).any(1))[[0, -1]]
    left = np.flatnonzero(black[top[0]] & black[top[1]] & black[top[0] : top[1]].all(0))[0]
    right = left + np.argmin(black[top[1], left:]) - 1
    return pixels[top[0] + 1 : top[1], left + 1 : right].astype(int)


def test_every_element_counts_in_an_image(hr):
    x = np.random.default_rng(0).random((3, 1, 61, 94)) * np.linspace(0, 1, 94)
    x[1, 0, :3, :3] = np.nan
    x[1, 0, 4, 4] = np.inf
    hr.put("x.h5", "x", x)
    found = plot(hr, "x.h5", "--size", "32x22", "--colors", "gray", "--range=-1,1")
    padded = np.pad(
        np.ma.masked_invalid(x[1, 0]).filled(np.nan), [(0, 2), (0, 2)], constant_values=np.nan
    )
    means = np.ma.masked_invalid(padded).reshape(21, 3, 32, 3).mean((1, 3))
    wanted = ((means + 1) / 2 * 255).filled(GREY[0])
    np.testing.assert_allclose(found[..., 0], wanted, atol=0.51)


def test_contrast_ignores_outliers_and_centres_on_zero(hr):
    ramp = plot(hr, "x = arange(1600.0).reshape(40, 40); x[0, 0] = 1e30; x", "--size", "40x40")
    assert tuple(ramp[0, 1]) == (0x44, 0x01, 0x54)
    assert tuple(ramp[-1, -1]) == (0xFD, 0xE7, 0x25)
    signed = plot(hr, "ones((40, 1)) * (arange(40) - 15)", "--size", "40x40")
    assert signed[0, 15].min() > 240 and signed[0, 0, 2] > signed[0, 0, 0]


def test_one_sample_in_millions_shows_in_a_line(hr):
    inked = plot(hr, "arange(3_000_001) == 3_000_000", "--size", "100x50")[..., 0] < 100
    assert list(np.flatnonzero(inked[5])) == [99]
    assert inked[-3:].any(0).all()


def test_a_logarithmic_scale_leaves_out_what_is_not_positive(hr):
    program = "i = arange(90000.0).reshape(-1, {}); where(i % 2 == 0, {}, 1 + i % 7)"
    for columns in 1, 300:
        found, wanted = (
            plot(hr, program.format(columns, v), "--log", "--size", "50x50") for v in ("-9", "nan")
        )
        assert np.array_equal(found, wanted)


def test_packed_values_are_decoded_and_a_coordinate_rises_upwards(hr):
    lat = xr.Variable("lat", np.linspace(-90, 90, 19), {"units": "°N"})
    t = xr.DataArray(
        lat.values[:, None] + np.zeros(30) + 300, {"lat": lat}, ["lat", "x"], "t", {"units": "K"}
    )
    t.to_netcdf("t.nc", encoding={"t": {"dtype": "i2", "scale_factor": 0.1, "_FillValue": -1}})
    lines = hr("view", "t.nc:/t").stdout.splitlines()
    assert lines[:2] == ["t.nc:/t, in K", "lat (°N)"]
    assert lines[2].endswith("█") and lines[-5].endswith(" ")
    assert "^300" in lines[-1]


def test_hot_pixels_stay_visible_with_their_maximum(hr):
    program = "x = random.normal(100, size=(4000, 4000), seed=1); x[9, 7] = 200; x[-1, -1] = 200; x"
    bright = plot(hr, program, "--reduce", "max", "--colors", "gray")[..., 0] > 64
    assert ndimage.label(bright)[1] == 2 and bright[:3, :3].all() and bright[-3:, -3:].all()


@pytest.mark.parametrize(
    ("calendar", "frequency", "tick"),
    [
        ("standard", "YS", "^2010 "),
        ("noleap", "MS", "^2002-01 "),
        ("360_day", "D", "^2001-01-30 "),
        ("standard", "h", "^2001-01-02 00:00 "),
        ("standard", "s", "^2001-01-01 00:00:30 "),
    ],
)
def test_times_are_dates(hr, calendar, frequency, tick):
    times = xr.date_range("2001", periods=40, freq=frequency, calendar=calendar)
    xr.DataArray(np.arange(40.0), {"time": times}).to_netcdf("t.nc")
    assert tick in hr("view", "x * 2", "-i", "x=t.nc", "--size", "110x12").stdout


def test_frequency_rises_and_may_be_logarithmic(hr):
    tone = "sin(arange(20000) * 2 * pi / 10)"
    rows = plot(hr, f"spectrogram({tone}, nperseg=200)[2]", "--size", "101x101", "--range=0,200")
    assert abs(rows[:, 50, 1].argmax() / len(rows) - 0.8) < 0.02
    spectrum = f"welch({tone}, nperseg=200)[1]"
    assert (plot(hr, spectrum, "--logx", "--size", "200x50")[2, :, 0] < 100).argmax() in (129, 130)
    assert "^0.01" in hr("view", spectrum, "--logx").stdout
    assert "^-0.4 " in hr("view", f"welch({tone} * 1j)[1]").stdout


def test_several_lines_from_a_file(hr):
    Path("p.py").write_text("low = zeros(50)\nhigh = ones((100, 2)) * [1, 2]\n")
    inked = plot(hr, "-f", "p.py", "--lines", "--size", "100x60", "--range=-1,3")
    colours = [{tuple(pixel) for pixel in inked[:, x]} - {(255, 255, 255)} for x in (25, 75)]
    assert (len(colours[0]), len(colours[1])) == (3, 2)
    lines = hr("view", "-f", "p.py", "--lines", "--title", "Run 7").stdout.splitlines()
    assert lines[:2] == ["Run 7", "── low  ── high[:, 0]  ── high[:, 1]"]


@pytest.mark.parametrize("what", ["eye(9) * 1e-300", "ones(9)", "ones((2, 9)) --lines"])
def test_no_label_is_cut_off(hr, what):
    labels = [f"--{name}={'Wide words, ' * 9}{'W' * 60}" for name in ("title", "xlabel", "ylabel")]
    hr(
        "view",
        *what.replace(" --", "\n--").split("\n"),
        *labels,
        "--size",
        "40x40",
        "--png",
        "p.png",
    )
    inked = (np.asarray(Image.open("p.png")) < 255).any(-1)
    assert not inked[[0, -1]].any() and not inked[:, [0, -1]].any()


def test_a_terminal_gets_colours_and_names_stay_text(hr):
    hr.put("x.h5", "x", np.eye(2), {"units": "\x1b[2J"})
    reader, writer = pty.openpty()
    assert (
        hr.start("view", "x.h5", "--size", "8x8", stdout=writer, stderr=subprocess.DEVNULL).wait()
        == 0
    )
    shown = os.read(reader, 9999).decode(errors="ignore")
    assert "\x1b[38;2;253;231;37m" in shown and "\x1b[2J" not in shown
    os.close(reader), os.close(writer)


@pytest.mark.parametrize(
    "values",
    [
        "zeros(1)",
        "full((9, 9), nan)",
        "array([-1.7e308, 1.7e308])",
        "array([5e-324, 0])",
        "1j * eye(3)",
    ],
)
def test_any_values_can_be_drawn(hr, values):
    for flags in [(), ("--log",)]:
        assert hr("view", values, *flags).stdout.count("\n") > 3


@pytest.mark.parametrize(
    ("status", "arguments", "message"),
    [
        (2, ["sum(ones(3))"], "one number"),
        (2, ["zeros((0, 3))"], "empty"),
        (3, ["absent.h5:/x"], "absent.h5"),
        (2, ["eye(2)", "--range", "2,1"], "a lower and a higher"),
        (2, ["eye(2)", "--png", "data.h5"], "is not a PNG"),
        (2, ["eye(2)", "--png", "no/p.png"], "folder"),
        (2, ["eye(2)", "--png", "p.jpg"], "must end in .png"),
        (2, ["eye(11)", "--lines"], "at most 10 lines"),
        (2, ["eye(2)", "--reduce", "sum"], "mean, max, min"),
        (2, ["ones(1)", "--logx"], "above 0"),
        (4, ["eye(2)", "--png", "/dev/full"], "No space"),
    ],
)
def test_refusals(hr, status, arguments, message):
    Path("data.h5").write_text("precious")
    assert message in hr.refuses(status, "view", *arguments)
    assert Path("data.h5").read_text() == "precious"
