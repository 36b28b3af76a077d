import headrace as hr
import numpy as np
import pytest
import tifffile
import zarr


def test_zarr_takes_its_options(a, data, same):
    hr.save(a, "a.zarr", "/a", chunks=(2, 10, 30), shard_shape=(4, 20, 30))
    assert zarr.open("a.zarr")["a"].shards == (4, 20, 30)
    same(hr.open("a.zarr", "/a"), data)
    hr.save(a, "image.zarr", pyramid=True, zarr_format=2)
    assert zarr.open("image.zarr").attrs["multiscales"][0]["version"] == "0.4"


def test_a_file_of_one_array_needs_no_name(a, data, same):
    hr.save(a * 2, "a.tif")
    assert np.array_equal(tifffile.imread("a.tif"), data * 2)
    same(hr.open("a.tif"), data * 2)


def test_raw_bytes(data, same):
    data.astype(">f4").tofile("a.bin")
    same(hr.open("a.bin", dtype=">f4", shape=(-1, 20, 30), offset=2400), data[1:])
    with pytest.raises(TypeError, match="dtype"):
        hr.open("a.bin", shape=(3,))


def test_copy_file(a, data):
    assert hr.copy_file("a.h5", "a.zarr", to="/g", compress="gzip").bytes_written > 0
    copy = zarr.open("a.zarr")["g/a"]
    assert np.array_equal(copy, data) and copy.attrs["units"] == "K"
    hr.copy_file("a.h5", "b.zarr", exclude="a@units")
    assert "units" not in zarr.open("b.zarr")["a"].attrs
    with pytest.raises(TypeError, match="chunk"):
        hr.copy_file("a.h5", "c.zarr", chunk=3)


def test_a_url_is_no_missing_file_and_keeps_its_secret(monkeypatch):
    monkeypatch.setenv("HEADRACE_ATTEMPTS", "1")
    monkeypatch.setenv("no_proxy", "*")
    with pytest.raises(hr.InputError, match="http://query@127.0.0.1:1/a.h5: ") as caught:
        hr.open("http://127.0.0.1:1/a.h5?sig=opensesame")
    assert "opensesame" not in str(caught.value)
