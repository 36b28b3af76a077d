"""Warps, objects, convolution, tomography and registration. Each program is a case of its own."""

import numpy as np
from case import GZIP, Case, noise
from scipy import ndimage

MODES = ["constant", "grid-constant", "nearest", "reflect", "mirror", "grid-wrap", "wrap"]
TURN = "[[0.91, 0.23, 0], [-0.23, 0.91, 0.13], [0, 0.02, 1.13]]"
EDGES = [f"order={order}, mode='{mode}', cval=2" for order in (0, 1, 3) for mode in MODES]

WARPS = [
    *(f"affine_transform(d[0], [[1.9, 0.7], [-0.6, 2.2]], (-40, -9.5), {e})" for e in EDGES),
    *(f"shift(d[1], (-2.5, 30), {edges})" for edges in EDGES),
    *(f"map_coordinates(d, c, {edges})" for edges in EDGES[::2]),
    *(f"zoom(d[2], (1.7, 0.4), grid_mode=True, {edges})" for edges in EDGES[1::3]),
    *(f"shift(d[3], 0.3, prefilter=False, {edges})" for edges in EDGES[14:]),
    *(f"spline_filter(d, mode='{mode}')" for mode in MODES),
    *(f"affine_transform({x}, {TURN}, (3.3, 1.7, -9.1), order=1, cval=3)" for x in "adiu"),
    *(f"affine_transform({x}, {TURN}, 1.1)" for x in "auz"),
    f"affine_transform(a + 1, {TURN}, -2.01, (30, 4, 9), order=1, mode='nearest') - 1",
    *(
        f"affine_transform(n, eye(2), {at}, order=1, mode='{mode}')"
        for at in (-2, 3)
        for mode in ("nearest", "constant")
    ),
    "affine_transform(d[0, 0], [0.37], 5.2, output=float32, order=1)",
    "affine_transform(d[0], [[0, -1, 18], [1, 0, 0], [0, 0, 1]], order=1)",
    "affine_transform(d[0], [[cos(pi), sin(pi), 18], [-sin(pi), cos(pi), 22]], order=1)",
    "affine_transform(d, m)",
    "affine_transform(u, m[:, :2], output_shape=(9, 40), order=1, mode='mirror')",
    "affine_transform(a, m[:, :2, :2], m[:, :2, 2], order=0)",
    "shift(d, 9 * m[:, 0, :2], mode='grid-wrap')",
    "shift(d, (0, 1.5, 0))",
    "shift(reshape(d[:20, :20, :20], (4, 5, 20, 20)), 0.7, order=1)",
    "shift(d > 0, 1.2, order=0)",
    "shift(d[:1, :1], 0.4, mode='reflect')",
    *(f"rotate(d, {angle}, order=1)" for angle in (33, 90, 180, -270)),
    "rotate(a, -12, (2, 0), reshape=False, mode='nearest')",
    "zoom(u, 1.5, order=1)",
    "zoom(i, (0.3, 1, 2), order=0)",
    "zoom(d, (1, 0.01, 0.05))",
    "spline_filter1d(u, axis=1, output=float32)",
    "downscale_local_mean(u, (2, 3, 4))",
    "downscale_local_mean(a, 5, cval=1)",
    "downscale_local_mean(d, (1, 100, 1))",
    "affine_transform(d, eye(5))",
    "shift(d, (1, 2))",
    "rotate(d[0, 0], 3)",
]

SOME = "k, count = label(b); index = arange(1, count + 1)"
TABLE = (
    "t = regionprops_table(label(b)[0] * 3, d, properties=['label', 'area', 'bbox', 'centroid', "
    "'centroid_weighted', 'intensity_min', 'intensity_max', 'intensity_mean', 'intensity_std', "
    "'extent', 'equivalent_diameter_area'])"
)
COLUMNS = ["area", "bbox-1", "bbox-5", "centroid-2", "centroid_weighted-0", "extent"]
STATISTICS = ["sum_labels", "mean", "variance", "standard_deviation", "minimum", "maximum"]
OBJECTS = [
    *(f"label(s > {level})[0]" for level in (0.3, 0.7)),
    *(f"label(s > 0.8, generate_binary_structure(3, {c}))[0]" for c in (2, 3)),
    "label(s > 0.5, [[[1, 0, 0]] * 3, [[0, 0, 0]] * 3, [[0, 0, 1]] * 3])[0]",
    "label(ravel(s) > 0.02, output=int64)[0]",
    "label(reshape(s, (-1, 780)) > 0.55, ones((3, 3)))[0]",
    "label(reshape(s, (40, 21, 10, 13, 4)) > 0.8)[0]",
    "label(s[0] > 2)[0]",
    "label(s[:0])[1]",
    "label(b, output=uint8)[0]",
    "label(b, ones((3, 3)))[0]",
    "bincount(ravel(label(b)[0]))",
    "binary_fill_holes(s > 0.25)",
    "binary_fill_holes(~b, ones((3, 3, 3)))",
    "binary_fill_holes(d < 0.5, [zeros((3, 3)), ones((3, 3)), zeros((3, 3))])",
    "binary_fill_holes(d[0, 0] > 0)",
    "binary_opening(b, iterations=2)",
    "binary_closing(b, ones((2, 3, 1)))",
    "remove_small_objects(b, max_size=9, connectivity=2)",
    "remove_small_objects(label(b)[0], max_size=20)",
    "distance_transform_edt(~b)",
    "distance_transform_edt(d < 3, sampling=(2.5, 0.3, 1))",
    "distance_transform_edt(s[0, 0] > 0.05)",
    *(f"threshold_otsu({x})" for x in ("a", "d * d", "u", "i", "ones(3)")),
    *(f"{SOME}; ndimage.{name}(d, k, index)" for name in (*STATISTICS, "median")),
    *(f"{SOME}; ndimage.{name}(u, k, [[3, 1], [0, 3]])" for name in STATISTICS),
    *(f"{SOME}; ndimage.{name}(d, k)" for name in (*STATISTICS, "median")),
    f"{SOME}; sum_labels(u, k, 2)",
    f"{SOME}; sum_labels(d, k * 10**6, [4 * 10**6, 7, 10**6])",
    f"{SOME}; array(center_of_mass(d + 5, k, index))",
    f"{SOME}; array(minimum_position(d, k, index))",
    f"{SOME}; array(extrema(d, k, index)[3])",
    f"{SOME}; ndimage.histogram(d, -1, 1, 5, k, 2)",
    "array(maximum_position(d))",
    f"{TABLE}; t['label']",
    f"{TABLE}; stack([{', '.join(f't[{name!r}]' for name in COLUMNS)}])",
    f"{TABLE}; stack([t['intensity_min'], t['intensity_max'], t['intensity_mean']])",
    f"{TABLE}; t['intensity_std'] + t['equivalent_diameter_area']",
]

CONVOLUTIONS = [
    *(
        f"fftconvolve(d, {weights}, '{mode}')"
        for mode in ("full", "same", "valid")
        for weights in ("w[:2, :3, :4]", "w", "w[:1]", "w[:, :, :1]")
    ),
    *(f"fftconvolve(w, d, '{mode}')" for mode in ("full", "same", "valid")),
    "fftconvolve(ravel(d), ravel(w), 'same')",
    "fftconvolve(z, w)",
    "fftconvolve(a, float32(w), 'same')",
    "fftconvolve(d, d[:, :9, :8], axes=(1, 2))",
    "fftconvolve(d[:1], w)",
    "fftconvolve(d, w[0])",
    "richardson_lucy(abs(d), abs(w) / 400, 3)",
    "richardson_lucy(abs(a[0]), abs(w[0, :3, :4]) / 9, 4, clip=True, filter_epsilon=0.3)",
]

ANGLES = "linspace(0.1, 3.2, 50)"
DIRECT = [
    *(f"fbp(p, {ANGLES}, filter={f!r})" for f in ("ramp", "shepp-logan", "cosine", "hann", None)),
    f"fbp(p[:, :, 1:], {ANGLES}, filter='hamming')",
    f"project(v, {ANGLES})",
    f"project(v[:, 1:, 1:], {ANGLES})",
    f"fbp(p, {ANGLES}[1:])",
]
FOURIER = [
    f"fbp(p, {ANGLES}, method='fourier')",
    f"fbp(p[:, :, 1:], {ANGLES} * -2, filter='cosine', method='fourier')",
    f"fbp(p, {ANGLES}, 22, method='fourier')",
    f"fbp(p, {ANGLES}, 22)",
]

MOVED = "moved = stack([shift(d[0], (2.3, -4.6), mode='grid-wrap'), roll(d[0], 5, 0) + d[1]])"
REGISTRATION = [
    f"{MOVED}; phase_cross_correlation(d[0], moved)[0]",
    f"{MOVED}; phase_cross_correlation(d[0], moved, upsample_factor=20)[0]",
    f"{MOVED}; phase_cross_correlation(d[0], moved[1], upsample_factor=5, normalization=None)[1]",
    "phase_cross_correlation(d, shift(d, 1.25, mode='grid-wrap'), upsample_factor=8)[0]",
    "phase_cross_correlation(d[0, 0], roll(d[0, 0], 3), upsample_factor=8)[0]",
    "match_descriptors(reshape(d, (-1, 23))[::3], reshape(a, (-1, 23)))",
    "match_descriptors(uint8(u[0]), uint8(u[1, :7]), cross_check=False, max_ratio=0.95)",
    "match_descriptors(d[0], d[1], max_distance=5.5)",
    "match_descriptors(d[0] > 0, d[1] > 0, max_distance=0.35)",
]


def imaging_cases():
    rng = np.random.default_rng(19)
    shape = (21, 26, 23)
    matrices = np.eye(3) + noise(rng, (21, 3, 3), "f8") * [[0.1, 0.1, 3], [0.1, 0.1, 3], [0, 0, 0]]
    y, x = np.ogrid[-20:20, -20:20]
    slices = ndimage.gaussian_filter(rng.random((5, 40, 40)) * (y * y + x * x < 150), (0, 1, 1))
    taper = np.exp(-((np.arange(40) - 21) ** 2) / 50)
    inputs = {
        "a": (noise(rng, shape, "f4"), {"chunks": (4, 9, 23), **GZIP}),
        "d": noise(rng, shape, "f8"),
        "i": noise(rng, shape, "i2"),
        "u": noise(rng, shape, "u2"),
        "z": noise(rng, shape, "c16"),
        "n": np.where(rng.random((9, 8)) < 0.1, np.nan, rng.random((9, 8))),
        "c": rng.uniform(-30, 60, (3, 17, 40)),
        "m": matrices,
        "b": ndimage.gaussian_filter(noise(rng, shape, "f8"), 1.2) > 0.1,
        "s": (rng.random((40, 42, 260), "f4"), {"chunks": (7, 20, 100)}),
        "w": noise(rng, (7, 8, 9), "f8"),
        "p": ndimage.gaussian_filter(rng.random((50, 5, 40)), (0, 0, 1.5)) * taper,
        "v": slices * (y * y + x * x < 300),
    }
    for programs, ulps, scale in (
        (WARPS, 500, 1),
        (OBJECTS, 2000, 1),
        (CONVOLUTIONS, 500, 30),
        (DIRECT, 100, 1),
        (FOURIER, 2**23 / 100, 0.1),
        (REGISTRATION, 500, 1),
    ):
        for program in programs:
            names = set("".join(c if c.isalnum() else " " for c in program).split())
            used = {name: value for name, value in inputs.items() if name in names}
            yield Case(program, used, [program], ulps, scale)
