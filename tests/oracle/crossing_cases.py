"""Work that crosses tiles. Each program is a case, and so a plan, of its own."""

import numpy as np
from case import GZIP, Case, noise
from names import NAMES
from program_cases import random_view

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
SOS = "butter(3, [0.1, 0.3], 'bandpass', output='sos')"

STENCILS = [
    *(f"gaussian_filter(a * 2, (1, 0, 2), mode='{mode}', cval=3) - a" for mode in MODES),
    *(f"gaussian_filter(v[:7], 6, mode='{mode}')" for mode in MODES),
    *(f"median_filter(u, (3, 2, 3), mode='{mode}', cval=7, origin=(1, 0, -1))" for mode in MODES),
    *(f"ndimage.convolve(i, k, mode='{mode}', cval=-2, origin=(0, -1, 1))" for mode in MODES),
    *(f"{name}_filter(a, (4, 1, 2), origin=(1, 0, 0))" for name in ("minimum", "maximum")),
    *(f"{name}_filter(i, footprint=k > 0)" for name in ("minimum", "maximum", "median")),
    *(f"{name}_filter1d(u, 4, 1, origin=-1)" for name in ("minimum", "maximum", "uniform")),
    "gaussian_filter(u, 1.5)",
    "gaussian_filter(i, 1, output=float32, truncate=2)",
    "gaussian_filter(d, 1.2, order=(1, 0, 2), mode=('wrap', 'mirror', 'nearest'))",
    "gaussian_filter(z, (1, 2), axes=(2, 0), radius=3)",
    "gaussian_filter(a, 0)",
    "gaussian_filter1d(v, 30, order=3)",
    "uniform_filter(i, (2, 5, 3))",
    "uniform_filter(d, 5, mode='wrap')",
    "median_filter(a, 3)",
    "median_filter(d, 5, axes=(1, 2))",
    "median_filter(int8(i), (9, 1, 1))",
    "median_filter(v[:1500], 1101)",
    "median_filter(a > 0, 3)",
    "ndimage.correlate(d, ones((3, 3)) / 9, axes=(0, 2))",
    "ndimage.correlate(u, [[[1, -3]]])",
    "convolve1d(i, [1, 2, 3, 4], 0, origin=1)",
    "correlate1d(d, [1, -1, 0.5], mode='constant')",
    "hypot(sobel(a, 0), sobel(a))",
    "sobel(u, 1)",
    "laplace(i)",
    "laplace(d, mode='constant', cval=1)",
    "binary_erosion(a > -1)",
    "binary_erosion(a > -2, k > 0, border_value=1, origin=(0, 0, -1))",
    "binary_dilation(a > 2, k > 0, iterations=2, mask=i > -50)",
    "binary_dilation(a[0] > 2, ones((2, 4)))",
    "gaussian_filter(a, 1)[5:, ::-2, 3].T",
    "gaussian_filter(a, 1).reshape(-1)[::7]",
    "sum(median_filter(i, 3), axis=(0, 2))",
    "g = uniform_filter(d); g - mean(g, axis=0)",
    "g = maximum_filter(i[:, :19, :19], 3); g + g.transpose(0, 2, 1) - g[::-1]",
    "d - gaussian_filter(d[0], 2)",
    "scipy.ndimage.gaussian_filter(a[:0], 1)",
    *(
        f"{name}_filter1d(v, 401, mode='{mode}', cval=1, origin=9)"
        for name in ("uniform", "maximum")
        for mode in MODES
    ),
    "minimum_filter(i, (2, 169, 1))",
    "maximum_filter(d, (65, 1, 70), mode='mirror')",
    "uniform_filter(a, (40, 1, 33), mode='nearest')",
    "median_filter(a, (7, 9, 1), origin=(2, -1, 0))",
    "median_filter(int64(i), (1, 9, 11), mode='constant', cval=4)",
    "median_filter(u[0], footprint=abs(arange(21) - 9)[:, None] + abs(arange(25) - 12) < 13)",
    "median_filter(float32(w).reshape(400, 100)[:, :9], (90, 1))",
    "convolve1d(v, hanning(700) / 350, mode='mirror', origin=30)",
    "gaussian_filter1d(w.reshape(-1, 20), 45, 0, order=1)",
    "uniform_filter(u, (1, 200, 3))",
    "median_filter(z, 3)",
    "uniform_filter(a, 3, origin=2)",
    "gaussian_filter(a, (1, 2))",
]

LAYOUT = [
    "transpose(i)",
    "i.transpose(1, 0, 2) + 1",
    "i.T[::2].reshape(-1, 3)",
    "swapaxes(z, 0, -1)",
    "moveaxis(u, (0, 1), (2, 0))",
    "flip(i, (0, 2))",
    "roll(i, 5, 0) - roll(i, (-3, 100), (1, 2))",
    "roll(i, 77)",
    "concatenate([i, u[::2], a[:0]])",
    "concatenate([i, i[..., :3]], -1).sum(axis=0)",
    "concatenate([i, v], None)",
    "concatenate(i[:3])",
    "stack([i, -i, i], 2)",
    "stack([1, 2.5])",
    "repeat(i, 3, 1)",
    "repeat(i[0], 2)",
    "repeat(i, abs(i[:, 0, 0]) % 3, 0)",
    "tile(i[0], (2, 1, 3))",
    "broadcast_to(i[:, :1], (2, 21, 4, 23))",
    *(
        f"pad(i[:9, :2], ((2, 3), (5, 0), (1, 30)), '{mode}')"
        for mode in ("constant", "edge", "reflect", "symmetric", "wrap")
    ),
    "pad(a, 2, constant_values=(7, 8))",
    "pad(v, (0, 3), 'edge')",
    "diff(i, axis=0)",
    "diff(a, 3)",
    "diff(a > 0, axis=1)",
    "diff(i, prepend=0, append=i[..., :2])",
    "gradient(a, axis=0)",
    "gradient(array([0, 1, inf, 9, 16, nan, 2, 3]), arange(8))",
    "gradient(i, 0.5, edge_order=2)",
    "gradient(d, 2, arange(19) ** 2, axis=(0, 1))",
    "gradient(d, arange(23.0) ** 1.5, axis=2, edge_order=2)",
    "transpose(i, (0, 1))",
    "concatenate([i, i[0]])",
    "stack([i, i[1:]])",
    "pad(i, -1)",
    "gradient(i[:1])",
]

SCANS = [
    *(f"cumsum({x}, axis={axis})" for x in "idz" for axis in (0, 1, 2, None)),
    "cumsum(u > 50)",
    "cumsum(u, dtype=uint8)",
    "cumprod(i, 0)",
    "cumprod(1 + d / 10, 1)",
    "cumsum(cumsum(i, 0), 2)",
    "flip(cumsum(flip(i, 0), 0), 0)",
    "cumsum(i, 0)[-1] + cumsum(i, 0)[3::5].sum(axis=0)",
    "cumsum(i, 0)[::-1]",
    "cumsum(v)[2000::3]",
    "diff(cumsum(i, 1), axis=1).max(axis=2)",
    *(f"sosfilt({SOS}, {x})" for x in ("a, 0", "d", "z, 1", "v", "i // 50, 0")),
    f"sosfiltfilt({SOS}, v)",
    f"sosfiltfilt({SOS}, a)",
    *(f"sosfiltfilt({SOS}, d, 0, {kind}, 9)" for kind in ("'odd'", "'even'", "'constant'", None)),
    f"sosfiltfilt({SOS}, d, 0)",
    *(
        f"resample_poly(v, {up}, {down})"
        for up, down in [(1, 12), (3, 2), (7, 1), (160, 147), (2, 2)]
    ),
    "resample_poly(a, 2, 3)",
    "resample_poly(z, 2, 7, axis=1, cval=1.0)",
    "resample_poly(z, 1, 2, axis=1, window='hann')",
    "resample_poly(i, 3, 4, axis=2, window=[0.25, 0.5, 0.5, 0.25], cval=5)",
    "uniform_filter(resample_poly(resample_poly(v, 2, 3), 5, 7), 9)",
    *(
        f"butter({order}, {edges}, '{kind}', output='{form}', fs=100)"
        for order in (1, 2, 5)
        for form in ("sos", "ba")
        for kind, edges in [("low", 10), ("high", 40), ("band", [5, 42]), ("bandstop", [8, 12])]
    ),
    "firwin(31, 0.3)",
    "firwin(15, 0.3, window=('tukey', 0.6))",
    *(f"welch(v, 50)[{part}]" for part in range(2)),
    *(f"spectrogram(v, 50, nperseg=99)[{part}]" for part in range(3)),
    "welch(a, nperseg=8, noverlap=5, nfft=11, axis=0, scaling='spectrum')[1]",
    "welch(z, 2, 'boxcar', 6, 0, detrend=False)[1]",
    "spectrogram(d, 2, 'hann', 7, return_onesided=False, axis=1)[2]",
    "welch(v, nperseg=8, noverlap=8)[1]",
    "firwin(20, [10, 20], pass_zero=False, window='blackman', fs=100)",
    "firwin(21, [0.1, 0.2, 0.7], pass_zero=False, window=('kaiser', 7), scale=False)",
    "firwin(11, 0.4, pass_zero='highpass', window='bartlett')",
    "firwin(10, 0.4, pass_zero=False)",
    "butter(2, 1.5)",
]

ORDER = [
    *(
        f"{name}(w.reshape(-1, {length}), 1)"
        for name in ("sort", "median")
        for length in (2, 5, 100)
    ),
    "argsort(n[:3], axis=0, kind='stable')",
    "argsort(round(d[:, :7]), axis=1, kind='stable')",
    "isin(i, [3, -7, 100, 3])",
    "isin(round(n, 1), float32([0.5, nan, -0.0, 2.5]))",
    "isin(int64(w * 1e3) << 40, int64(v * 1e3) << 40)",
    "isin(int32(w * 3e4), int32(w[::2] * 2e4))",
    "isin(int16(w * 9), [-3, -7, -1])",
    "isin(uint8(abs(w) * 9), [3, 7, 300])",
    "isin(uint64(abs(w) * 9) + uint64(2**62), array([1, 4, 7]) + 2**62)",
    "isin(round(w, 4), round(w[::2] + 1, 4))",
    *(f"sort({x}, axis={axis})" for x in "ain" for axis in (0, -1, None)),
    *(f"sort({x}, None)" for x in ("u", "int8(i)", "a > 0", "float16(n)", "int64(i) << 50")),
    *(f"argsort({x}, axis={axis}, kind='stable')" for x in "ain" for axis in (1, None)),
    "argsort(round(d), None, kind='stable')",
    "sort(w)[::-5]",
    "sort(zeros(5000))",
    *(
        f"unique({x})"
        for x in ("i", "round(n)", "int32(i) * 99", "int64(i) << 40", "a > 0", "a[:0]")
    ),
    *(f"unique({x}, True, True, True)[{part}]" for x in ("u", "round(n, 1)") for part in (1, 2, 3)),
    *(
        f"searchsorted(sort({x}, None), n, '{side}')"
        for x in ("i", "n", "v[:5]")
        for side in ("left", "right")
    ),
    "searchsorted(sort(w), v)",
    *(
        f"{name}({x}, axis={axis})"
        for name, x in [("median", "a"), ("median", "i"), ("nanmedian", "n")]
        for axis in (0, (0, 2), None)
    ),
    "median(n, axis=1, keepdims=True)",
    "median(w)",
    "median(where(w > 3, nan, w))",
    "median(a[:0])",
    "nanmedian(where(w > 1, nan, float32(w)))",
    "median(int8(w * 20))",
    "median(reshape(w, (2, -1)), axis=1)",
    "nanquantile(reshape(where(w > 1, nan, w), (2, -1)), [0.1, 0.7], axis=1)",
    "percentile(w, [0, 1, 50, 99.9, 100])",
    "percentile(int32(w * 1e6), [25, 75])",
    "quantile(a, 0.25, axis=2)",
    "quantile(a, [[0.1, 0.2], [0.5, 1]], axis=(1, 2), keepdims=True)",
    "quantile(d, linspace(0, 1, 50))",
    "nanpercentile(n, [30, 60], axis=1)",
    *(
        f"quantile(i, [0.125, 0.33], axis=0, method='{method}')"
        for method in ("lower", "higher", "nearest", "midpoint")
    ),
    "quantile(a, 1.5)",
    "quantile(a, abs(v[:50]))",
]

SELECTION = [
    "y = i.copy(); y[3, 4] = 1; y[2:9, 3, 5:] = u[2:9, 0, 5:]; y[..., 7] = 2; y[3] = y[2] + 1; y",
    "y = a * 2; y[0] = 1; y[1, 2] = 5; y[1:3] = 0; y[2, 2, 2] = y[2, 2, 1] - y[9, 0, 0]; y.ravel()",
    "y = d * 1; y[0, 0] = 1; y[:, 3] = 2; y[5] = 3; gaussian_filter(y, 1)",
    *(
        f"y = {each}.ravel() * 1; y[int64(abs(v) * 900)] = {each}.ravel()[:3001]; y"
        for each in "uad"
    ),
    "y = w > 0; y[int64(v * 900)] = v > 0.5; y",
    "w[int64(w * 5000)]",
    "d[[3, 5, 7]][:, [0, 1, 5]]",
    "a[a > 1]",
    "(i * 2)[u > 200]",
    "z[i[:, :, 0] > 0]",
    "i[:, i[0] > 0]",
    "i[i[:, 0, 0] > 0].mean(axis=0)",
    "reshape(w, (40, -1))[w[:40] > 0]",
    "w[w > mean(w)]",
    "a[1:, i[0, :, 0] > 0, 2]",
    "a[i[:, 0, 0] > 0, :, 2]",
    "nonzero(i > 100)",
    "where(v > 1)[0]",
    "flatnonzero(u)",
    "i[[5, 0, 5, -1]]",
    "(i + u)[:, [[1, 2], [0, -1]]]",
    "i[..., argsort(v[:23])]",
    "i[[1, 2], :, [[3], [4]]]",
    "i[:, [1, 2], [3, 4]]",
    "i[0, :, [1, 2]]",
    "i[None, [3, 1]]",
    "i[nonzero(a > 2)]",
    "i[[]]",
    "i[argmax(i[:, 0, 0])]",
    "v[i]",
    "w[argsort(w)]",
    "reshape(w, (40, -1))[u[0, 0] % 40][:, ::-3]",
    "reshape(w, (40, -1))[[3, 4, 5, 9]].reshape(-1)[5::7]",
    "take(i, [3, 900])",
    "take(maximum_filter(i, 3), [2, 1], axis=1)",
    "take_along_axis(a, argsort(i, 0, kind='stable'), 0)",
    "a[a < 0] = 0; a",
    "i[2:-2:3, ::-1, 4] = 9.7; i",
    "i[None, 3, ::-2] = u[0, :10]; i",
    "a[:, 1:5] += d[:, :4, :1]; a",
    "a[a > 1] = d[a > 1]; a",
    "a[a > 1] *= 2; a",
    "i[i[:, 0, 0] > 0] = u[0]; i",
    "i[:, [3, 1, 3]] = u[:, :3]; i",
    "i[0, :, [1, 2]] = u[:2, :, 0]; i",
    "d[[7, 2, 7]] = d[:3]; d",
    "i[i > 500] = i[i > 500]; i",
    "isin(i, [3, -7, 100])",
    "isin(n, n[:2], invert=True)",
    "interp(n, sort(v[:30]), v[30:60], left=-9)",
    "interp(i, [0], [2])",
    "interp(v, [-inf, -1, 0, 1, inf], [0, 1, inf, inf, -inf])",
    "isin(int32(w * 9999), int32(w[::2] * 9999))",
    "searchsorted(sort(w), v[:3]) + take_along_axis(argsort(w), arange(3), 0)",
    "histogram2d(v, v, array([3, 4]))[0]",
    "i[i > 0] = nan; i",
    "u[0] = -1.5; u",
    "d[0] = 1j; d",
    "concatenate([v, v], dtype=int32)",
    *(f"digitize(i, {bins}, {right})" for bins in ([-5, 0, 50], [50, 0, -5]) for right in (0, 1)),
    *(
        f"histogram({arguments})[{part}]"
        for part in (0, 1)
        for arguments in [
            "a",
            "n, 64, (-2, 2)",
            "i, 7, weights=u",
            "u, [0, 10, 15, 100]",
            "d, 5, density=True, weights=d * d",
            "w, 3000",
            "ones(4)",
        ]
    ),
    *(
        f"histogram2d(v, v[::-1] ** 2, {arguments})[0]"
        for arguments in ["5", "[3, 4], [[-1, 1], [0, 2]], True", "[[0, 1, 3], 2], weights=v"]
    ),
    "bincount(ravel(u))",
    "bincount(ravel(u), ravel(a), 200)",
    "bincount(int64(abs(w) * 3000))",
    "average(a, 0)",
    "average(i, (2, 0), u[:, 0].T + 1, keepdims=True)",
    "average(d, 1, arange(19), returned=True)[1]",
    "ptp(u, 1)",
    "i[[21]]",
    "v[int64(i) * 50]",
    "i[v]",
    "i[v > 0]",
    "i[i > 0] = [1, 2]; i",
    "histogram(n)",
    "digitize(a, [1, 3, 2])",
    "bincount(ravel(i))",
    "average(a, 0, zeros(21))",
]

STATISTICS = ("sum", "mean", "min", "max", "std", "count")
GROUPS = [
    *(f"group_{name}({x}, arange(21) % 6 * 2 - 1, axis=0)" for name in STATISTICS for x in "ai"),
    *(f"group_{name}(n, u[0].T // 20, axis=(2, 1), size=8, skipna=True)" for name in STATISTICS),
    "group_mean(n, u[0, :, 0] % 3, axis=1)",
    "group_sum(z, i // 10)",
    "group_mean(reshape(w, (40, -1)), arange(1000) * 7 % 1000, axis=1)",
    "m = arange(21) % 12; d - group_mean(d, m, axis=0)[m]",
    "group_sum(gaussian_filter(d, 1), arange(19) // 4, axis=1)",
    "group_sum(a, arange(21), size=5)",
    "group_sum(a, arange(20), axis=0)",
]


def crossing_cases():
    rng = np.random.default_rng(5)
    shape = (21, 19, 23)
    inputs = {
        "a": (noise(rng, shape, "f4"), {"chunks": (1, 19, 23), **GZIP}),
        "d": noise(rng, shape, "f8"),
        "i": (noise(rng, shape, "i2"), {"chunks": (4, 5, 6), **GZIP}),
        "u": (noise(rng, shape, "u1"), {"chunks": (21, 3, 23)}),
        "z": noise(rng, shape, "c16"),
        "n": np.where(rng.random(shape) < 0.1, np.nan, noise(rng, shape, "f4")).astype("f4"),
        "k": noise(rng, (3, 2, 4), "i1") // 30,
        "v": (noise(rng, 3001, "f8"), {"chunks": (100,), **GZIP}),
        "w": noise(rng, 40000, "f8"),
    }
    inputs["n"][:, 0, 0] = np.nan
    for program in STENCILS + LAYOUT + SCANS + ORDER + SELECTION + GROUPS:
        used = compile(program, "", "exec").co_names
        own = {name: value for name, value in inputs.items() if name in used}
        yield Case(program, own, [program], ulps=64, scale=50 if "cumsum(" in program else 1)


def random_step(rng, text, shape):
    axis = rng.integers(len(shape))
    size = tuple(int(n) for n in rng.integers(1, 4, len(shape)))
    picks = rng.integers(-shape[axis], shape[axis], rng.integers(1, 9)).tolist()
    mode = f"mode='{rng.choice(MODES)}'"
    steps = [
        f"uniform_filter({text}, {size}, {mode})",
        f"median_filter({text}, {size}, {mode})",
        f"({text} - maximum_filter({text}, {size}, {mode}))",
        f"correlate1d({text}, [1, -2, 0, 1], {axis}, {mode})",
        f"transpose({text}, {rng.permutation(len(shape)).tolist()})",
        f"roll({text}, {rng.integers(-9, 9)}, {axis})",
        f"concatenate([{text}, flip({text}, {axis})], {axis})",
        f"pad({text}, (1, 2), '{rng.choice(['constant', 'edge', 'symmetric', 'wrap'])}')",
        f"cumsum({text}, {axis})",
        f"sort({text}, {axis})",
        f"argsort({text}, {axis}, kind='stable')",
        f"take({text}, {picks}, {axis})",
        f"group_max({text}, arange({shape[axis]}) % 5, {axis})",
        f"({text} + {text}.sum(axis={axis}, keepdims=True))",
        f"{text}[{text} % 3 > 0]",
        text + random_view(rng, shape),
        text + random_view(rng, shape),
    ]
    return rng.choice(steps)


def random_crossing_program(rng, scope):
    """Of integers, so that any wrong index shows."""
    text = "int64(a)"
    for _ in range(rng.integers(1, 5)):
        shape = eval(text, NAMES | scope).shape
        if shape and 0 not in shape:
            text = random_step(rng, text, shape)
    return text


def random_crossing_cases(count):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        rank = rng.integers(1, 4)
        shape = tuple(int(n) for n in rng.integers(1, [0, 5000, 90, 24][rank], rank))
        chunks = tuple(int(rng.integers(max(n // 12, 1), n + 1)) for n in shape)
        options = [{}, {"chunks": chunks}, {"chunks": chunks, **GZIP}][rng.integers(3)]
        data = noise(rng, shape, "i2")
        programs = [random_crossing_program(rng, {"a": data}) for _ in range(1 + seed % 2)]
        yield Case(f"seed {seed} {programs}", {"a": (data, options)}, programs)
