"""Imaging on seeded shapes and chunks, with over ten times the budget. HEADRACE_DEVICE applies."""

import numpy as np
import pytest
from scipy import ndimage, signal
from skimage import data, measure, restoration, transform

BUDGET = ("--host-memory=6MiB", "--device-memory=6MiB", "--threads=2")


@pytest.fixture
def rng(layout_seed):
    return np.random.default_rng(layout_seed)


def put(hr, rng, name, values):
    chunks = tuple(int(rng.integers(min(n, 8), min(n, 60) + 1)) for n in values.shape)
    hr.put(f"{name}.h5", name, values, chunks=chunks)
    return f"{name}.h5"


def volume(rng, dtype="f4"):
    """Of 16 million elements."""
    return rng.random(tuple(rng.integers(250, 265, 3)), "f4").astype(dtype)


def relative_error(got, want):
    return np.linalg.norm(got - want) / np.linalg.norm(want)


@pytest.mark.parametrize(
    "call",
    [
        "rotate(x, 33, (0, 2), order=1, mode='reflect')",
        "shift(x, (0, 7.5, -300.25), mode='grid-wrap', order=1)",
        "affine_transform(x, [[1, 0.2, 0], [-0.2, 1, 0.1], [0, 0, 1.5]], -9, (99, 99, 99))",
    ],
)
def test_warps(hr, rng, call):
    x = volume(rng)
    got = hr.value(call, *BUDGET, x=put(hr, rng, "x", x))
    np.testing.assert_allclose(got, eval(f"ndimage.{call}"), atol=2e-6)


@pytest.mark.parametrize("kind", ["smooth", "scattered"])
def test_coordinates(hr, rng, kind):
    x = volume(rng)
    at = rng.uniform(-5, 270, (3, 5000))
    if kind == "smooth":
        at = np.indices((120, 130, 140)) * 2.0
        at += 4 * np.sin(at[::-1] / 30)
    inputs = {"x": put(hr, rng, "x", x), "at": put(hr, rng, "at", at)}
    got = hr.value("map_coordinates(x, at + 0.5, order=1, cval=7)", *BUDGET, **inputs)
    np.testing.assert_allclose(got, ndimage.map_coordinates(x, at + 0.5, order=1, cval=7), 1e-6)


@pytest.mark.parametrize(("level", "connectivity"), [(0.69, 1), (0.9, 3)])
def test_labels_whose_table_exceeds_the_budget(hr, rng, level, connectivity):
    x = volume(rng)
    want, count = ndimage.label(x > level, ndimage.generate_binary_structure(3, connectivity))
    program = f"y, n = label(x > {level}, generate_binary_structure(3, {connectivity}))"
    inputs = ("-i", f"x={put(hr, rng, 'x', x)}")
    assert hr.json(program, *inputs, "-o", "y=y.h5", *BUDGET)["results"] == {"n": count}
    assert np.array_equal(hr.get("y.h5", "y"), want)


def test_crowded_corners_cost_only_their_own_scratch(hr):
    x = np.zeros((128, 256, 512), bool)
    x[:32, :32, :256] = x[-32:, -32:, -256:] = np.indices((32, 32, 256)).sum(0) % 2
    hr.put("x.h5", "x", x)
    done = hr.json("k, n = label(x); s = sum(k)", "-i", "x=x.h5", *BUDGET)
    assert done["results"] == {"n": x.sum(), "s": ndimage.label(x)[0].sum()}
    assert done["report"]["bytes_written"] < 80 * x.sum()


def test_measurements_and_distances(hr, rng):
    x = ndimage.uniform_filter(volume(rng), 4)
    properties = ["area", "bbox", "centroid", "intensity_max"]
    want = measure.regionprops_table(ndimage.label(x > 0.62)[0], x, properties)
    place = put(hr, rng, "x", x)
    got = hr.value(f"regionprops_table(label(x > 0.62)[0], x, {properties})", *BUDGET, x=place)
    np.testing.assert_allclose(got, list(want.values()))
    got = hr.value("distance_transform_edt(x < 0.62)", *BUDGET, x=place)
    assert np.array_equal(got, ndimage.distance_transform_edt(x < 0.62))


def test_a_table_prints_its_columns_by_name(hr):
    results = hr.json("t = regionprops_table(label([[1, 0, 1], [1, 0, 0]])[0], None, ['area'])")
    assert results["results"] == {"t['area']": [2, 1]}


def test_deconvolution(hr, rng):
    x, psf = volume(rng) + 1, rng.random((5, 9, 8), "f4") / 180
    inputs = {"x": put(hr, rng, "x", x), "psf": put(hr, rng, "psf", psf)}
    got = hr.value("fftconvolve(x, psf)", *BUDGET, **inputs)
    np.testing.assert_allclose(got, signal.fftconvolve(x, psf), atol=1e-5)
    got = hr.value("richardson_lucy(x[:40], psf, 3)", *BUDGET, x="x.h5", psf="psf.h5")
    np.testing.assert_allclose(got, restoration.richardson_lucy(x[:40], psf, 3, False), 1e-4)


@pytest.mark.parametrize("mask", ["y > threshold_otsu(y)", "y.values > 0.5"])
def test_a_deconvolution_that_is_labelled_is_computed_once(hr, rng, mask):
    hr.put("x.h5", "x", rng.random((20, 60, 60), "f4"))
    sharpen = "y = richardson_lucy(x, ones((7, 7, 7)) / 343, 12)"
    flags = ("-i", "x=x.h5", "-o", "y=y.h5", "--overwrite")
    alone = hr.json(sharpen, *flags)["report"]["bytes_read"]
    both = hr.json(f"{sharpen}; _, n = label({mask})", *flags)["report"]
    assert both["bytes_read"] < alone + 7 * 20 * 60 * 60 * 4


def test_reconstruction_and_the_center(hr, rng):
    phantom = data.shepp_logan_phantom()
    degrees = np.arange(500) * 0.36
    sinogram = transform.radon(phantom, degrees)
    weights = rng.uniform(1, 2, 3)
    p = put(hr, rng, "p", np.float32(sinogram.T[:, None] * weights[:, None]))
    angles = "radians(arange(500) * 0.36)"
    got = hr.value(f"fbp(p, {angles})", *BUDGET, p=p)
    assert relative_error(got, transform.iradon(sinogram) * weights[:, None, None]) < 0.015
    for moved in (-21.3, 0, 8.75):
        off = f"shift(p[:, :3], (0, 0, {moved}))[:, :, 30:-30] + 9"
        found = hr.value(f"find_center({off}, {angles})", p=p)
        assert found == pytest.approx(170 + moved, abs=0.1)


def test_sirt_is_a_short_loop(hr):
    truth = ndimage.gaussian_filter(transform.resize(data.shepp_logan_phantom(), (48, 48)), 1)
    hr.put("v.h5", "v", truth[None])
    program = """
        angles = linspace(0, pi, 30, endpoint=False)
        p = project(v, angles)
        lengths = maximum(project(ones_like(v), angles), 1)
        x = zeros_like(v)
        for i in range(100):
            x = maximum(x + fbp((p - project(x, angles)) / lengths, angles, filter=None), 0)
    """
    hr("eval", program, "-i", "v=v.h5", "-o", "x=x.h5")
    assert relative_error(hr.get("x.h5", "x")[0], truth) < 0.05


def moved(picture, degrees, scale, rng):
    """A noisy frame, and the matrix that lays it on the picture."""
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    matrix = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    middle = np.array(picture.shape) / 2
    matrix[:2, 2] = middle - matrix[:2, :2] @ middle + rng.uniform(-20, 20, 2)
    frame = ndimage.affine_transform(picture, np.linalg.inv(matrix))
    return frame + rng.normal(0, 4, frame.shape), matrix


@pytest.mark.parametrize(
    ("model", "degrees", "scale"), [("translation", 0, 1), ("rigid", 130, 1), ("affine", -25, 0.8)]
)
def test_alignment(hr, rng, model, degrees, scale):
    picture = data.camera().astype("f8")
    frames, matrices = zip(*(moved(picture, degrees, scale, rng) for _ in range(2)), strict=True)
    inputs = {"f": put(hr, rng, "f", np.array(frames)), "r": put(hr, rng, "r", picture * 9 + 1e9)}
    got = hr.value(f"estimate_alignment(f, r, '{model}')", **inputs)
    points = [[128, 128, 384, 384], [128, 384, 128, 384], [1, 1, 1, 1]]
    assert np.abs((got - matrices) @ points).max() < 0.1
    aligned = hr.value(f"align(f, r, '{model}')", f="f.h5", r="r.h5")
    np.testing.assert_allclose(aligned[1], ndimage.affine_transform(frames[1], got[1]), atol=1e-9)


def test_hot_pixels_hide_no_features(hr):
    x = data.camera().astype("u2")
    x[50::120, 70::150] = 65535
    hr.put("x.h5", "x", x)
    assert hr.value("len(sift(x)[0])", x="x.h5") > 600


def test_features_of_an_image_beyond_the_budget(hr, rng):
    picture = ndimage.gaussian_filter(rng.standard_normal((1500, 1400)), 3)
    picture[700:720, 100:130] = np.nan
    x = put(hr, rng, "x", picture)
    program = """
        (a, d), (b, e) = sift(x), sift(x[1000:300:-1, 200:900].T)
        pairs = match_descriptors(d, e, max_ratio=0.7)
        a, b = a[pairs[:, 0]], b[pairs[:, 1]]
        right = sum(hypot(1000 - b[:, 1] - a[:, 0], 200 + b[:, 0] - a[:, 1]) < 1)
        counts = right, len(pairs), len(e)
    """
    budget = ("--host-memory=12MiB", "--device-memory=12MiB")
    right, matched, found = hr.json(program, "-i", f"x={x}", *budget)["results"]["counts"]
    assert right > 0.99 * matched > 0.7 * found > 1000


def test_bad_input_names_its_cause(hr):
    hr.put("f.h5", "f", np.stack([data.camera(), data.camera().T[::-1], data.brick()]))
    for status, program, words in [
        (3, "align(f, f[0], 'rigid')", "frame 2 cannot be aligned"),
        (3, "estimate_alignment(f[:2], f[0])", "frame 1 cannot be aligned"),
        (3, "estimate_alignment(f[:, :9], f[0])", "2 more frames"),
        (2, "align(f, f, 'rigid')", "(row, column)"),
        (2, "align(f, f[0], 'shear')", "'affine'"),
        (2, "fbp(f, [0, 1])", "3 projections"),
        (2, "fbp(f, [0, 1, 2], 600)", "from 0 to 511"),
        (2, "find_center(f, [0, 1, 2])", "opposite"),
        (3, "find_center(f * 0, [0, 1, pi])", "no column"),
        (3, "label(f > 99, output=uint8)", "cannot number"),
        (2, "label(f[0], [[1, 0, 0], [0, 1, 0], [0, 0, 0]])", "symmetric"),
        (3, "threshold_otsu(f / 0.0)", "NaN"),
        (2, "regionprops_table(f, properties=['intensity_mean'])", "intensity_image"),
        (3, "shift(f / 0.0, 0.5, output=uint8)", "NaN"),
    ]:
        assert words in hr.refuses(status, "eval", program, "-i", "f=f.h5"), program
    assert "radians(angles)" in hr("eval", "fbp(ones((180, 1, 9)), arange(180))").stderr
