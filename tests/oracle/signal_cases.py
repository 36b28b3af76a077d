"""Filters, spectra, peaks and fits."""

import numpy as np
from case import GZIP, Case, noise

WINDOWS = [
    *(f"'{name}'" for name in ("hann", "blackmanharris", "nuttall", "flattop", "bartlett")),
    *("'boxcar'", "'tukey'", "('tukey', 0)", "('tukey', 0.25)", "('gaussian', 7)", "0.3", "60"),
]
PEAKS = "find_peaks({}, {})"
CONDITIONS = {
    "plateau_size=1": ["plateau_sizes", "left_edges", "right_edges"],
    "height=(0, 2), threshold=0.1": ["peak_heights", "left_thresholds", "right_thresholds"],
    "prominence=(0.5, None)": ["prominences", "left_bases", "right_bases"],
    "width=1.5, wlen=700, rel_height=0.9": ["widths", "width_heights", "left_ips", "right_ips"],
}
GROUPS = [
    [f"get_window({window}, 33)" for window in WINDOWS],
    [f"get_window({window}, {n}, False)" for window in WINDOWS[-3:] for n in (1, 2, 20)],
    ["iirnotch(60, 30, 400)[0]", "iirnotch(0.3, 5)[1]", "iirnotch(3, 5)[1]"],
    ["lfilter_zi(*butter(5, 0.3))", "lfilter_zi([1, 2, 3], 2)", "lfilter([1], [0, 1], v)"],
    [f"lfilter(*butter({order}, 0.4), v)" for order in (1, 2, 3, 9)],
    [f"sosfilt(butter({order}, 0.4, output='sos'), v)" for order in (4, 6, 8, 10)],
    ["lfilter(*butter(4, 0.3), a, 0)", "lfilter([1, 2], [4, 1, 0, 0.5], z)", "lfilter(2, 4.0, i)"],
    ["lfilter([1, 2, 3, 4], 2, a, 0)", "lfilter(firwin(301, 0.2), [1], v)"],
    [f"lfilter(*butter(3, 0.4), d[:{n}], 0, d[:3] * 2)[{k}]" for n in (2, 9) for k in (0, 1)],
    ["filtfilt(*butter(3, 0.3), v)", "filtfilt(*iirnotch(0.2, 3), a, 0, 'even', 4)"],
    ["filtfilt([1, 2, 1, 5], 9, d, padtype=None)", "filtfilt([1], [1, -0.5], z, 1, 'constant')"],
    [f"filtfilt(*butter(3, 0.3), {x}, method='gust')" for x in ("v", "v[:50]", "z", "i", "d, 0")],
    [f"filtfilt(*butter(2, 0.05), v, method='gust', irlen={n})" for n in (20, 499, 500)],
    [f"filtfilt({b}, 2, v, method='gust')" for b in ("3.0", "[1, 2, 4]")],
    ["filtfilt(*butter(3, 0.3), v[:12])", "detrend(v)", "detrend(a, 0)", "detrend(z, 1, 'c')"],
    ["detrend(i)", "detrend(d, bp=[5, 30, 31])", "detrend(d[:1], 0)"],
    ["hilbert(v)", "hilbert(a, 21, 0)", "hilbert(i)", "hilbert(d, 1)", "hilbert(z)"],
    [f"oaconvolve(long, v[:{n}], '{m}')" for n in (130, 131) for m in ("full", "same", "valid")],
    ["oaconvolve(v[:200] * 1j, long)", "oaconvolve(long.reshape(-1, 1), d.T[:, :2], axes=0)"],
    [f"signal.correlate(z, z[:4, :5], '{mode}')" for mode in ("full", "same", "valid")],
    ["signal.correlate(v[:140], v, 'valid', 'direct')", "signal.convolve(a, a[:3, :3], 'same')"],
    ["signal.correlate(int32(i), i)", "signal.convolve(v > 2, v[:9] > 0)"],
    [f"welch(v, 3, nperseg={n}, average='median')[1]" for n in (16, 100, 999)],
    ["welch(a, window=hanning(9) + 1, detrend='linear')[1]", "welch(v, window=ones(1001))[1]"],
    [f"spectrogram(v, 2, nperseg=16, mode='{mode}')[2]" for mode in ("complex", "magnitude")],
    ["cos(spectrogram(z, nperseg=8, mode='angle', detrend=False)[2])"],
    ["spectrogram(z, nperseg=8, mode='phase', detrend=False, axis=0)[2]"],
    ["csd(v, long[:900], 2, nperseg=64)[1]", "csd(z, d, nperseg=8, average='median')[1]"],
    ["coherence(d, a + d, nperseg=6, axis=0)[1]", "coherence(v, v * v, 5, nperseg=31)[0]"],
    *(
        [PEAKS.format(x, given) + part for part in ("[0]", *(f"[1]['{n}']" for n in names))]
        for given, names in CONDITIONS.items()
        for x in ("cumsum(long)", "i.ravel() // 40")
    ),
    [f"find_peaks({x}, distance={n})[0]" for x in ("v", "v + arange(1000)/2") for n in (3.5, 90)],
    ["find_peaks(v, v * 0 + 1)[0]", "find_peaks(v[:2])[0]", "find_peaks(ones(9), 1)[0]"],
    ["find_peaks(where(v > 2, nan, v), prominence=1)[0]", "find_peaks(v, distance=0)[0]"],
    ["polyfit(v, v**3 + v, 3)", "polyfit(arange(9), d, 2, w=v[:9])", "polyfit(d[0], z[0], 0)"],
    [f"polyfit(v[:9], d, 2, full=True)[{k}]" for k in range(5)],
    [f"polyfit(v[:9], {y}, 2, cov={c})[1]" for y in ("d", "v[9:18]") for c in (1, "'unscaled'")],
    ["polyfit(v[:3], v[3:6], 2, cov=True)[1]", "polyfit(v, v * v, 1, None, False, v, True)[0]"],
    ["polyval([1, -2, 0.5], a)", "polyval([2, 1], int64(i))", "polyfit(v, long, 1)"],
    ["trapezoid(v)", "trapezoid(a, dx=0.5, axis=0)", "trapezoid(i, d)", "trapezoid(z, d[0])"],
    ["trapezoid(d[:1], axis=0)", "trapezoid(d[:0], axis=0)", "trapezoid(d[:2], axis=0)"],
    ["unwrap(v * 3)", "unwrap(d * 9, 5, 0, period=4)", "unwrap(i, period=50)"],
    ["unwrap(int64(i), period=7)", "unwrap(i // 20, period=4.0)", "unwrap(float32(v[:9] * 3))"],
    ["meshgrid(v[:3], i[0])[0]", "meshgrid(v[:3], i[0], [1, 2], indexing='ij', sparse=True)[1]"],
    ["d[ix_([1, 0, 1], d[0] > 0)]", "ix_([], [2])[0]", "ix_(i)[0]"],
    ["a.reshape(9, 8, 5)[ix_([1, 0], [2, -1, 0], [1, 1])]", "a[ix_(i[:, 0] % 9, i[0] % 40)]"],
    ["a.reshape(9, 8, 5)[:, [[2], [0]], [1, 0, 1]]", "a.reshape(9, 8, 5)[[[1], [0]], :, [3, 0]]"],
    ["d[[2, 0], [[1], [3], [0]]]", "d[[[[1], [0]], [[2], [2]]], [3, 1]]", "d[[1], [[0, 2]]]"],
    ["unravel_index(argmax(d), d.shape)", "unravel_index([7, 59], (3, 4, 5), 'F')"],
    ["unravel_index(i[0] - 200, (5, 5))", "[next_fast_len(1201), next_fast_len(1201, True)]"],
    # The dtype of narrower arguments depends on SciPy's version.
    ["erf(a)", "erfc(d * 9)", "erf(int32(i))", "float32(erf(i))", "float32(erfc(float16(a)))"],
    ["shift(d, 1.5)[3, 4]", "zoom(v, 1.5)[5]", "map_coordinates(d, [[1.5], [2.5]])[0]"],
    # Numbers that are computed.
    ["k = int(argmax(v[9:-9])); v[k : k + 19]", "zeros(sum(v > 2))", "arange(1, max(v), std(v))"],
    ["uniform_filter1d(v, int(max(v) * 3))", "roll(v, -argmax(v))", "v[: max(v)]"],
    ["sum(d, axis=argmax(v[:2]))", "[v, long][int(any(v > 2))]", "welch(v, max(v), nperseg=8)[0]"],
]


def signal_cases():
    rng = np.random.default_rng(25)
    inputs = {
        "v": noise(rng, 1000, "f8"),
        "long": noise(rng, 17001, "f8"),
        "a": (noise(rng, (9, 40), "f4"), {"chunks": (2, 40), **GZIP}),
        "d": noise(rng, (9, 40), "f8"),
        "z": noise(rng, (9, 40), "c16"),
        "i": noise(rng, (9, 40), "i2"),
    }
    for programs in GROUPS:
        names = set("".join(c if c.isalnum() else " " for c in " ".join(programs)).split())
        given = {name: inputs[name] for name in inputs if name in names}
        yield Case(programs[0], given, programs, 4000 if "a" not in given else 200, 1)
