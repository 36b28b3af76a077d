import os

import headrace as hr
import numpy as np
import pytest
from scipy import ndimage, signal


def test_a_function_from_source(a, data, same):
    softplus = hr.Function("x, k", "return log1p(exp(k * x)) / k;")
    same(softplus(a, 2.0), np.log1p(np.exp(2 * data)) / 2)
    with pytest.raises(ValueError, match="return x \\+ absent"):
        np.asarray(hr.Function("x", "return x + absent;")(a))


def test_a_missing_compiler_is_named(a, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(hr.ResourceError, match="no-such-compiler"), hr.options(device="cpu"):
        np.asarray(hr.Function("x", "return x;")(a))


@pytest.mark.parametrize("options", [{}, {"tile": "2KiB"}, {"host_memory": "2MiB"}])
def test_scipy_runs_tile_by_tile(a, data, same, options):
    def rank(x, mode="reflect"):
        return ndimage.percentile_filter(x, 30, (3, 5, 1), mode=mode)

    with hr.options(**options):
        same(hr.map_tiles(rank, a, halo=(1, 2, 0)), rank(data), 0)
        same(hr.map_tiles(rank, a, halo={0: 1, -2: 2}, boundary="wrap"), rank(data, "wrap"), 0)
        shorter = hr.map_tiles(
            lambda x, w: signal.resample(x * w, 5), a, data[0], whole=0, lengths=5
        )
        same(shorter, signal.resample(data * data[0], 5))
        index = np.arange(data.size).reshape(data.shape)
        same(
            hr.map_tiles(lambda _, tile: index[tile.slices], a, dtype=int, halo=1, with_tile=True),
            index,
            0,
        )


def test_what_the_function_raises_comes_out_and_leaves_nothing(a):
    class Mine(Exception):
        pass

    def fail(_):
        raise Mine

    for kind, function in [
        (Mine, fail),
        (ValueError, lambda x: x[1:]),
        (TypeError, lambda x: x * 1j),
    ]:
        with pytest.raises(kind):
            hr.save(hr.map_tiles(function, a), "y.h5", "/y")
    assert os.listdir() == ["a.h5"]


def test_the_function_may_compute_too(a, data, same):
    same(hr.map_tiles(lambda x: np.asarray(hr.asarray(x) + 1), a), data + 1)


def test_a_result_loses_nothing_silently(same):
    x = np.full((4, 4), 200, "u1")
    same(hr.map_tiles(lambda t: t.astype("i8") - 1, x), x - 1, 0)
    for function in (lambda t: t.astype("u8") * 2, lambda t: np.ma.masked_less(t, 1)):
        with pytest.raises(TypeError):
            np.asarray(hr.map_tiles(function, x))


def test_a_whole_axis_may_be_padded(a, data, same):
    smooth = hr.map_tiles(
        lambda t: ndimage.uniform_filter(t, 3), a, whole=np.int64(0), halo=1, boundary="wrap"
    )
    same(smooth, ndimage.uniform_filter(data, 3, mode="wrap"))


@pytest.mark.parametrize("dtype", ["i1", "i4", "u4", "i8"])
@pytest.mark.parametrize(
    ("body", "want"),
    [
        ("return a / b; // A comment's / is none.", lambda a, b: a // b),
        ("a /= b; return a /* and / here */ * ('/' / 47);", lambda a, b: a // b),
        ("return a % b + 1'0 % 5;", np.fmod),
        ("a %= b; return a + T(0.5 / 2);", np.fmod),
    ],
)
def test_a_function_divides_integers_by_zero_as_numpy_does(dtype, body, want):
    a = np.array([7, 7, np.iinfo(dtype).min, 0], dtype)
    b = np.array([2, 0, -1, 0]).astype(dtype)
    with np.errstate(all="ignore"):
        assert hr.Function("a, b", body)(a, b).tolist() == want(a, b).tolist()


@pytest.mark.parametrize("tile", [None, 2000])
def test_map_tiles_drops_an_axis_and_gives_several_results(a, data, same, tile):
    def extremes(x):
        return x.max(1), x.argmax(1)

    top, where = hr.map_tiles(extremes, a, drop=1, dtype=("f4", "i8"), halo={0: 1})
    with hr.options(tile=tile):
        same(where, data.argmax(1))
        both = hr.compute(top - top.mean(), where[::2])
    np.testing.assert_allclose(both[0], data.max(1) - data.max(1).mean(), atol=1e-5)
    np.testing.assert_array_equal(both[1], data.argmax(1)[::2])
    same(hr.map_tiles(np.median, a[0], drop=(0, 1)), np.median(data[0]))
    halves = hr.map_tiles(lambda x: x[:, ::2].sum(0), a, whole=1, lengths=10, drop=0)
    same(halves, data[:, ::2].sum(0))
    with pytest.raises(ValueError, match="a tuple of 2"):
        hr.compute(*hr.map_tiles(np.sin, a, dtype=["f4", "f4"]))
