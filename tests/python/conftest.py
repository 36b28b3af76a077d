import h5py
import headrace as hr
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data():
    return np.random.default_rng(0).standard_normal((12, 20, 30), "f4")


@pytest.fixture
def a(data):
    with h5py.File("a.h5", "w") as f:
        f.create_dataset("a", data=data, chunks=(3, 20, 30), compression="gzip").attrs["units"] = (
            "K"
        )
    return hr.open("a.h5", "/a")


@pytest.fixture
def same():
    def check(got, wanted, tolerance=1e-5):
        assert isinstance(got, hr.Array)
        np.testing.assert_allclose(np.asarray(got), wanted, tolerance, tolerance, strict=True)

    return check
