import headrace as hr
import numpy as np
import pytest
from scipy import ndimage

cupy = pytest.importorskip("cupy")


def test_cupy_arrays_in_and_out(a, data, same):
    there = cupy.asarray(data)
    same(hr.asarray(there)[::2] + hr.asarray(there.T).T[::2], 2 * data[::2], 0)
    assert "cuda:0" in hr.explain(hr.asarray(there) + 1)
    into = cupy.zeros_like(there)
    hr.compute(hr.Output(a * there, into))
    np.testing.assert_array_equal(into.get(), data * data)
    np.testing.assert_array_equal(cupy.from_dlpack((a + 1).to_gpu()).get(), data + 1)


def test_torch_tensors_in_and_out(a, data, same):
    torch = pytest.importorskip("torch")
    for device in ("cpu", "cuda"):
        same(a + torch.from_numpy(data).to(device), 2 * data, 0)
    np.testing.assert_array_equal(torch.from_dlpack(a + 1), data + 1)
    np.testing.assert_array_equal(torch.from_dlpack((a + 1).to_gpu()).cpu(), data + 1)


@pytest.mark.parametrize("tile", ["4KiB", "1MiB"])
def test_kernels_on_the_gpu(a, data, same, tile):
    from cupyx.scipy.ndimage import maximum_filter

    with hr.options(tile=tile):
        same(
            hr.map_tiles(lambda x: maximum_filter(x, 3), a, halo=1, tiles="cupy"),
            ndimage.maximum_filter(data, 3),
            0,
        )
        with pytest.raises(ZeroDivisionError):
            np.asarray(hr.map_tiles(lambda x: 1 / 0, a, tiles="cupy"))
    with hr.options(device="cuda"):
        same(hr.Function("x, k", "return k * sin(x);")(a, 2), 2 * np.sin(data))
        with pytest.raises(ValueError, match="no code for a GPU"):
            np.asarray(hr.map_tiles(np.sin, a))
