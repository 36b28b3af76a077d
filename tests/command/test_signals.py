"""Signals beyond the budget, their coordinates, and numbers that a program computes."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, special

NAMES = {name: getattr(each, name) for each in (signal, np) for name in each.__all__}
PRIME = 1_310_719  # So many doubles are ten times the budget.


@pytest.mark.parametrize(
    "text",
    [
        "lfilter(*butter(5, 0.2), detrend(x))",
        "filtfilt(*iirnotch(60, 30, 4096), x * get_window(('kaiser', 9), len(x)))",
        "filtfilt(*butter(3, 0.1), x, method='gust')",
        "polyfit(linspace(-1, 1, len(x)), x, 2, cov=True)[1]",
        "signal.correlate(x, x[:700], 'same') + oaconvolve(x, x[:3000])[: len(x)]",
        "hilbert(x)",
        "welch(x, nperseg=512, average='median')[1] + csd(x, x[::-1], nperseg=512)[1]",
        "coherence(x, x + x[::-1])[1]",
        "find_peaks(x + arange(len(x)) / 2, distance=7)[0]",
        "find_peaks(cumsum(x), distance=50, prominence=3, width=2)[1]['widths']",
        "polyfit(linspace(-1, 1, len(x)), x, 3) + trapezoid(unwrap(x * 2), erf(x))",
    ],
)
def test_ten_times_the_budget(hr, layout_seed, text):
    random = np.random.default_rng(layout_seed)
    x = random.standard_normal(PRIME)
    hr.put("x.h5", "x", x, chunks=(int(random.integers(2000, 9000)),))
    wanted = eval(text, NAMES | {"x": x, "signal": signal, "erf": special.erf})
    found = hr.value(text, "--host-memory", "1MiB", x="x.h5")
    assert_allclose(found, wanted, rtol=1e-8, atol=1e-9 * abs(wanted).max(), strict=True)


def test_spectra_carry_their_frequencies_and_times(hr):
    x = xr.DataArray(np.random.default_rng(0).random((2, 900)), {"probe": [7, 9]}, ["probe", "t"])
    x.to_netcdf("x.nc")
    program = "_, p = welch(x, 50, nperseg=20); _, _, s = spectrogram(x, 50, nperseg=20)"
    outputs = ["-o", "p=out.nc", "-o", "s=out.nc"]
    assert hr("eval", program, "-i", "x=x.nc", *outputs, "--strict").stdout == ""
    frequencies, times, power = signal.spectrogram(x.values, 50, nperseg=20)
    found = xr.load_dataset("out.nc")
    assert (found.p.dims, found.s.dims) == (("probe", "frequency"), ("probe", "frequency", "time"))
    for name, wanted in {"frequency": frequencies, "time": times, "s": power}.items():
        assert_allclose(found[name], wanted)
    band = "welch(x, 50, nperseg=20)[1].sel(frequency=slice(5, 10))"
    assert_array_equal(hr.value(band, x="x.nc"), found.p[:, 2:5])
    hr("eval", "_, y = welch(s)", "-i", "s=out.nc:/s", "-o", "y=twice.nc", "--strict")
    assert xr.load_dataarray("twice.nc").dims == ("probe", "frequency", "frequency_1")
    assert_allclose(hr.value("welch(x, 2)[1] / welch(x)[1]", x="x.nc"), 0.5)


def test_the_hour(hr):
    hr.put("t.h5", "t", [-1, 0, 30, 31, 1500], {"units": "minutes since 2000-01-01 23:29:00"})
    hr.put("t.h5", "f", [0.25, 1 - 1e-13, np.nan], {"units": "days since 1-1-1"})
    assert list(hr.value("hour(t)", t="t.h5:/t")) == [23, 23, 23, 0, 0]
    assert list(hr.value("hour(t)", t="t.h5:/f")) == [6, 0, -1]


def test_integers_are_convolved_exactly_or_not_at_all(hr):
    assert "wraps" in hr.refuses(3, "eval", "signal.convolve(uint8([200, 1]), uint8([2]))")
    assert "exactly" in hr.refuses(3, "eval", "signal.convolve([2**60 + 1, 1], [1, 1])")


def test_a_computed_number_is_computed_once(hr):
    h = np.arange(50_000.0) % 31_007
    hr.put("h.h5", "h", h)
    program = "i = int(argmax(h)); y = h[i - 2 : i + 2]; z = ones(i % 5); j = i + 1"
    reply = hr.json(program, "-i", "h=h.h5")
    assert reply["results"] == {"y": list(h[31_004:31_008]), "z": [1], "j": 31_007}
    assert reply["report"]["bytes_read"] < 1.1 * h.nbytes
    assert "(4,)" in hr("eval", "--explain", program, "-i", "h=h.h5").stdout
    assert "a computed float64" in hr.refuses(2, "eval", "h[: mean(h)]", "-i", "h=h.h5")
    assert "infinite" in hr.refuses(3, "eval", "h[: int(max(h) * inf)]", "-i", "h=h.h5")


def test_a_dry_run_lets_pass_what_it_cannot_check(hr):
    program = "x = sin(arange(99)); p, _ = find_peaks(x); x[p[1] - 1 : p[1]]"
    assert "plan alone" in hr.refuses(2, "eval", program, "--explain")
    Path("job.toml").write_text(f"program = '{program}'")
    assert "1 to run" in hr("run", "job.toml", "--dry-run").stderr


def test_computed_numbers_in_loops(hr):
    program = """x = array([3, 9, 4, 1, 8, 2, 7]); n = 0
for step in range(int(x.min()) + 1):
    k = int(argmax(x))
    x = x[k + 1 :]
    n += k
while len(x) < sum(x):
    x = concatenate([x, zeros(int(x[0]))])
size = len(x); total = n + 0
"""
    assert hr.json(program)["results"] == {"size": 10, "total": 3}


@pytest.mark.parametrize("file", ["g.h5", "g.zarr"])
def test_a_program_reads_a_groups_attributes(hr, file):
    def store(rate):
        with h5py.File("source.h5", "w") as f:
            f.create_group("meta").attrs.update(rate=rate, name="H1")
            f["x"] = np.arange(9)
        hr("copy", "source.h5", file, "--overwrite")

    store(3)
    inputs = ["-i", f"g={file}:/meta", "-i", f"x={file}:/x"]
    reply = hr.json("y = x[:: g.attrs['rate']]; n = g.attrs['name']", *inputs)
    assert reply["results"] == {"y": [0, 3, 6], "n": "H1"}
    for program in "g + 1", "g.shape", "zeros(len(g))":
        assert ":/meta" in hr.refuses(3, "eval", program, *inputs)
    Path("job.toml").write_text(
        f"program = \"y = g.attrs['rate']\"\ninputs.g = '{file}:/meta'\noutputs.y = 'y.h5'"
    )
    for rate in 3, 4:
        store(rate)
        hr("run", "job.toml")
        assert hr.get("y.h5", "y") == rate


@pytest.mark.parametrize("function", ["erf", "erfc"])
@pytest.mark.parametrize("dtype", ["int16", "float16", "float32"])
def test_the_error_function_gives_float64_for_all_but_float32(hr, function, dtype):
    found = hr.value(f"{function}({dtype}(arange(3)))")
    assert found.dtype == ("float32" if dtype == "float32" else "float64")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("filtfilt([1], [1, -2], ones(2000), method='gust')", "unstable"),
        ("filtfilt([1], [1, -0.5], ones(20), method='gust', irlen=0)", "irlen must be positive"),
        ("polyfit(ones(5), arange(5), 1, cov=True)", "too alike"),
        ("polyfit(arange(2), arange(2), 2, cov='unscaled')", "too few"),
        ("polyfit(arange(5), arange(5), 1, w=ones(3))", "(5,), not (3,)"),
    ],
)
def test_a_fit_or_a_filter_that_cannot_be_made_names_the_cause(hr, text, cause):
    assert cause in hr.refuses(2, "eval", text)
