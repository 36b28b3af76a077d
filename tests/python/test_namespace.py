"""The rest of NumPy, the Array API, labels, pickles and iteration."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import h5py
import headrace as hr
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

EINSUMS = [
    "'ijk->', a", "'ijk->kj', a", "'ijk,k', a, b[0]", "'ijk,jk->i', a, b", "'ijk,lk', a, b",
    "'ijk,ilk->ijl', a, a[:, :7]", "'...k,...k->...', a, b", "'ii', b[:, :20]",
    "'iij->ji', a[:, :12]",
    "'i,j->ij', b[0], b[1]", "'ij,kj,kl->il', b, b, b", "'ijk,ijk->j', a, a[:1]",
    "'ijk,j', a > 0, b[:, 0]",
    "'ij,ij', (b > 0).astype('i4'), (b < 1).astype('i2')",
]  # fmt: skip
CALLS = [
    *(f"xp.einsum({each})" for each in EINSUMS),
    "xp.lib.stride_tricks.sliding_window_view(a, 4, axis=1)",
    "xp.lib.stride_tricks.sliding_window_view(b > 0, (3, 30))",
    "xp.lib.stride_tricks.sliding_window_view(a[None, :3] * 1j, (1, 2, 3, 2))"
    "[..., ::7, :, :, :, :]",
    "xp.nancumsum(xp.where(a > 1, np.nan, a), 1)", "xp.nancumprod(xp.where(b > 0, np.nan, b)[:2])",
    "xp.cross(a[..., :3], b[:, 3:6])", "xp.cross(a[:3], a[3:6], axis=0)",
    "xp.apply_along_axis(np.median, 1, a)", "xp.apply_along_axis(np.outer, 0, a[:3], [1, 2])",
    "xp.take_along_axis(a, xp.argsort(a, 1), 1)", "xp.meshgrid(b[0], b[1, :4], b[2, :2])[1]",
    "xp.stack(xp.unravel_index(xp.argmax(b, 0), (4, 5)))", "xp.broadcast_arrays(a, b)[1]",
    "xp.cumulative_sum(b, axis=1, include_initial=True)",
    "xp.cumulative_prod(b[0], include_initial=True)",
    "xp.unstack(a, axis=1)[3]", "xp.vecdot(a, b)", "xp.std(a, axis=0, correction=1)",
    "xp.unique_counts(xp.round(a)).counts", "xp.unique_inverse(xp.round(b)).inverse_indices",
    "xp.nextafter(b, b[0]) - b", "xp.empty_like(a)[:0]",
    "xp.linalg.matrix_power(b[:3, :3], 5)", "xp.linalg.matrix_power(b[:3, :3], -1)",
    "xp.linalg.matrix_rank(b.T @ b)", "xp.linalg.vector_norm(a, axis=(0, 2), keepdims=True, ord=1)",
    "xp.linalg.matrix_norm(a)", "xp.linalg.trace(a)", "xp.linalg.diagonal(a, offset=1)",
    "xp.fft.hfft(b + 1j, norm='ortho')", "xp.fft.ihfft(b)",
]  # fmt: skip


@pytest.mark.parametrize("code", CALLS)
@pytest.mark.parametrize("xp", [hr, np])
def test_functions_give_what_numpys_do(a, data, same, code, xp):
    wanted = eval(code, {"xp": np, "np": np, "a": data, "b": data[0]})
    same(eval(code, {"xp": xp, "np": np, "a": a, "b": a[0]}), wanted, 1e-4)


def test_it_is_an_array_api_namespace(a, data, same):
    xp = a.__array_namespace__()
    assert xp is hr and xp.__array_namespace_info__().default_device() == a.device
    assert xp.finfo(a).bits == 32 and xp.result_type(a, xp.float64) == xp.float64
    same(xp.ones(3, dtype=xp.int8, device=a.device).to_device(a.device), np.ones(3, "i1"))
    same(xp.sort(a, axis=0, descending=True), -np.sort(-data, 0))
    same(xp.argsort(a.round(), descending=True), np.argsort(-data.round(), stable=True))
    copied = xp.asarray(data, copy=True)
    data[:] = 0
    same(copied, np.asarray(a))
    with pytest.raises(ValueError, match="options"):
        xp.zeros(2, device="cuda")
    with pytest.raises(ValueError, match="subscripts"):
        xp.einsum("ij", a)


@pytest.fixture
def t():
    axes = {
        "time": xr.date_range("2001-01-01", periods=90),
        "lat": [10.5, 0, -10.5],
        "site": ["a", "b"],
    }
    t = xr.DataArray(np.arange(540.0).reshape(90, 3, 2), axes, name="t", attrs={"units": "<K>"})
    t.assign_coords(height=2.0).to_netcdf("t.nc")
    return hr.open("t.nc")


def test_an_array_selects_by_labels_and_shows_them(t, same):
    part = t.sel(time=slice(np.datetime64("2001-02-01"), "2001-02"), lat=slice(-0.5, 20), site="b")
    same(part, np.asarray(t)[31:59, :2, 1])
    same(part.coords["lat"], [10.5, 0])
    assert part.coords["site"] == "b" and float(part.coords["height"]) == 2
    same(t.isel({"site": 0}, time=slice(2)).mean("lat"), np.asarray(t)[:2, :, 0].mean(1))
    view = part._repr_html_()
    assert "&lt;K&gt;" in view and "t.nc" in view and "height" in view


def test_ls_lists_a_file(t):
    entry = {each.path: each for each in hr.ls("t.nc")}["/t"]
    assert (entry.dtype, entry.shape, entry.dims) == (
        "float64",
        (90, 3, 2),
        ("time", "lat", "site"),
    )
    assert entry.attributes["units"] == "<K>" and "lat: 3" in repr(entry)
    with pytest.raises(FileNotFoundError):
        hr.ls("absent.nc")


def test_any_array_pickles(a, t, data, same):
    long = a
    for _ in range(3000):
        long = long + 1
    changed = a * 2
    before = changed + 0
    changed[0] = data[1]
    drawn = hr.random.normal(size=5)
    arrays = [
        long,
        before,
        changed,
        drawn - hr.random.normal(size=5),
        a[a > 2],
        hr.linalg.qr(a[0]).R,
    ]
    arrays += [
        hr.map_tiles(np.negative, a.values),
        t.sel(lat=slice(0.0, 11)).coords["lat"],
        *a.mean((0, 1))[:2],
    ]
    for array in arrays:
        same(pickle.loads(pickle.dumps(array)), np.asarray(array), 0)
    assert len(pickle.dumps(a[1:] * 2)) < 2000


def test_a_pickle_keeps_the_files_that_a_pattern_matched(data, tmp_path, monkeypatch):
    np.save("p0.npy", data), np.save("p1.npy", data)
    pickled = pickle.dumps(hr.open("p*.npy"))
    np.save("p2.npy", data)
    monkeypatch.chdir("/")
    assert len(pickle.loads(pickled)) == 24
    np.save(tmp_path / "p1.npy", data[1:])
    with pytest.raises(hr.InputError, match="when it was pickled"):
        pickle.loads(pickled)


def test_workers_each_run_a_part(a, data):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert_array_equal(list(pool.map(np.asarray, [a[0] * 2, a[1] * 2])), data[:2] * 2)


def test_iterating_computes_a_small_result_once(a, data):
    seen = []
    means = hr.map_tiles(lambda tile: seen.append(tile.size) or tile, a).mean((1, 2))
    rows = iter(means)
    assert not seen
    assert [float(each * 1) for each in rows] == pytest.approx(data.mean((1, 2)), abs=1e-6)
    assert sum(seen) == data.size
    assert next(iter(a)).attributes["units"] == "K"


def test_save_packs_and_gives_the_file_attributes(a, data):
    hr.save(a, "p.h5", "p", pack="int16", file_attrs={"title": "packed"})
    with h5py.File("p.h5") as f:
        assert f["p"].dtype == "i2" and f.attrs["title"] == "packed"
    assert abs(np.asarray(hr.open("p.h5")) - data).max() < 1e-4
