import copy
import gc
import inspect
import weakref

import h5py
import headrace as hr
import numpy as np
import pytest
import xarray as xr
from scipy import ndimage


@pytest.mark.parametrize(
    "text",
    [
        "2 - a * 0.5 ** 2",
        "a[0] @ a[1].T",
        "np.ones(30) / a",
        "np.float64(2) * a",
        "(a > 0) & ~(a > 1)",
        "abs(-a) // 0.25 % 3",
        "a[::-2, None, np.int64(3), ...]",
        "a[a > 1]",
        "a[[5, 0, -1], :, np.arange(3)]",
        "a[: 10**30]",
        "np.mean(np.sin(a), axis=(0, 2), keepdims=True)",
        "np.add.reduce(a)",
        "np.maximum(a, [0] * 30)",
        "a.astype(np.int16)",
        "np.concatenate([a, np.ones((1, 20, 30), 'f4')])",
        "a.reshape(-1, 30).std(0, ddof=1)",
        "a.transpose(2, 0, 1).cumsum(1)",
        "np.linalg.svd(a[0], full_matrices=False).S",
        "np.fft.rfft(a, axis=0).imag",
        "np.histogram(a, 5, (-1, 1))[0]",
        "np.where(a > 0, a, 0)",
        "np.percentile(a, [5, 50], axis=0)",
        "np.zeros_like(a, dtype=bool)",
        "np.clip(a, None, 1)",
    ],
)
def test_numpy_code_stays_lazy_and_agrees(a, data, same, text):
    same(eval(text, {"np": np, "a": a}), eval(text, {"np": np, "a": data}), 1e-4)


def test_functions_come_from_the_table(a, data, same):
    same(
        hr.ndimage.gaussian_filter(a, sigma=1, mode="wrap"),
        ndimage.gaussian_filter(data, 1, mode="wrap"),
    )
    same(hr.sum(hr.arange(5)), np.int64(10))
    assert hr.random.uniform(size=(2, 3), seed=1).shape == (2, 3)
    assert list(inspect.signature(hr.std).parameters) == ["a", "axis", "dtype", "ddof", "keepdims"]
    for name, _, _ in hr._core.functions():
        if name not in ("complex", "float", "int", "len", "ndim", "shape", "size"):
            assert callable(eval(f"hr.{name}")), name


def test_metadata_computes_nothing():
    x = hr.zeros((10**6, 10**6), "f4")
    assert repr(x) == "<headrace.Array float32 (1000000, 1000000), 3.64 TiB>"
    assert (np.shape(x), np.result_type(x, np.int64), len(x)) == (x.shape, np.float64, 10**6)
    assert "1000000" in hr.explain(x + 1)


def test_assignment_changes_one_array(data, same):
    original = data.copy()
    x = hr.asarray(data)
    before = copy.copy(x)
    x[x < 0] = 0
    x += np.float64(1)
    same(x, np.maximum(original, 0) + 1)
    same(before, original, 0)


@pytest.mark.parametrize(
    "view", ["x", "x.T", "x[::-1, 3:, ::7]", "x[:, 5]", "np.broadcast_to(x[0], (2, 20, 30))"]
)
def test_numpy_arrays_are_borrowed(data, same, view):
    values = eval(view, {"np": np, "x": data})
    lazy = hr.asarray(values)
    data += 1
    same(lazy, values, 0)


def test_other_memory_is_copied_or_refused(data, same):
    records = np.array([(1, 2.5), (3, 4.5)], "u1, f8")
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(9), 3)
    for values in (
        data.astype(">f4"),
        records["f1"],
        windows,
        np.ones(3, "f2"),
        np.ones((0, 2)),
        [[1, 2]],
        np.array([True]),
    ):
        same(hr.asarray(values), np.asarray(values).astype(np.asarray(values).dtype.name), 0)
    for values in (np.array(["x"]), np.ma.masked_less(data, 0), {}, np.ones(2, "g")):
        with pytest.raises(TypeError):
            hr.asarray(values)


def test_borrowed_memory_lives_as_long_as_an_array_needs_it():
    values = np.arange(5)
    alive, lazy = weakref.ref(values), hr.asarray(values) + 1
    del values
    gc.collect()
    assert lazy.tolist() == [1, 2, 3, 4, 5]
    assert alive() is not None
    del lazy
    assert alive() is None


@pytest.mark.parametrize(
    "options", [{"mode": "r"}, {"mode": "r+"}, {"mode": "r+", "driver": "core"}]
)
def test_open_h5py_datasets(data, same, options):
    with h5py.File("b.h5", "w") as f:
        f["group/b"], f["one"] = data, np.int8(3)
    with h5py.File("b.h5", **options) as f, hr.options(tile="4KiB"):
        same(hr.asarray(f["group/b"])[2:, ::3] * f["one"], data[2:, ::3] * 3)


def test_an_h5py_dataset_whose_file_was_replaced(a, data, same):
    with h5py.File("a.h5") as f:
        hr.save(a + 1, "a.h5", "/a", overwrite=True)
        same(hr.asarray(f["a"]), data, 0)


def test_dlpack(a, data, same):
    class Foreign:
        __dlpack__, __dlpack_device__ = data.T.__dlpack__, data.T.__dlpack_device__

    np.testing.assert_array_equal(np.from_dlpack(a + 1), data + 1)
    same(hr.from_dlpack(Foreign()), data.T, 0)


def test_as_the_data_of_xarray(a, data, same):
    def work(values):
        x = xr.DataArray(values, dims=("t", "y", "x"), coords={"t": np.arange(12) * 10})
        anomaly = (x - x.mean("t")).where(x > 0).sel(t=slice(20, 90)).transpose("x", ...)
        return (
            (np.sqrt(abs(anomaly)).fillna(0) * xr.DataArray(np.arange(20), dims="y")).sum("y")
            + x.std()
            + x.max()
        )

    same(work(a).data, work(data).values, 1e-4)
    assert "headrace.Array" in repr(work(a))


def test_errors_are_ordinary(a):
    for kind, mistake in [
        (FileNotFoundError, lambda: hr.open("absent*.h5")),
        (OSError, lambda: hr.open("a.h5", "/b")),
        (ValueError, lambda: a + np.ones(7)),
        (ValueError, lambda: bool(a > 0)),
        (IndexError, lambda: a[12]),
        (TypeError, lambda: np.kron(a, a)),
        (TypeError, lambda: np.add(a, 1, out=np.empty(a.shape))),
        (TypeError, lambda: a + "text"),
    ]:
        with pytest.raises(kind):
            mistake()


def test_the_conjugate_of_booleans_is_numpys():
    mask = np.array([True, False])
    assert hr.asarray(mask).conj().dtype == mask.conj().dtype
    assert hr.conj(mask).dtype == np.conj(mask).dtype


def test_pinv_is_in_python_too():
    a = np.random.default_rng(0).normal(size=(5, 3))
    assert np.allclose(np.asarray(hr.linalg.pinv(a)), np.linalg.pinv(a))
    assert isinstance(np.linalg.pinv(hr.asarray(a)), hr.Array)


def test_a_table_of_regions_is_a_dict():
    labels, count = hr.ndimage.label(np.array([[1, 0, 1], [1, 0, 0]]))
    table = hr.imaging.regionprops_table(labels, properties=["area", "centroid"])
    assert int(count) == 2
    columns = {name: column.tolist() for name, column in table.items()}
    assert columns == {"area": [2, 1], "centroid-0": [0.5, 0], "centroid-1": [0, 2]}


def test_a_loop_of_thousands_of_steps():
    y, want = hr.arange(5.0), np.arange(5.0)
    for _ in range(3000):
        y, want = y * 0.5 + y.mean() + 1 - y.max(), want * 0.5 + want.mean() + 1 - want.max()
    np.testing.assert_allclose(y, want)
