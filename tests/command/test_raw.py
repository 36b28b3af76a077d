from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same

X = np.arange(24, dtype=">u2").reshape(2, 3, 4)


def test_bytes_are_read_as_they_are_described(hr):
    for name in ["a1.raw", "a2.raw"]:
        Path(name).write_bytes(b"II*\0" + X.tobytes())
    assert_same(hr.value("x", x="a1.raw:dtype=>u2,shape=-1x3x4,offset=4"), X)
    assert_same(hr.value("x", x="a1.raw:/Offset=4, shape=5, dtype=>U2"), X.ravel()[:5])
    assert_same(hr.value("x", x="a?.raw:dtype=>u2,offset=4"), np.tile(X.ravel(), 2))


@pytest.mark.parametrize(
    ("description", "status", "words"),
    [
        ("dtype=u2,shape=5x5", 3, "takes 50 bytes, but the file has 48"),
        ("dtype=u2,shape=4x5", 3, "takes 40 bytes"),
        ("dtype=u2,shape=-1x5", 3, "takes 40 bytes"),
        ("dtype=u2,offset=50", 3, "the file has -2"),
        ("dtype=u2,shape=4,6", 2, "shape=-1x512x512"),
        ("dtype=u2,shape=-1x-1", 2, "several"),
        ("shape=24", 2, "dtype is missing"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(hr, description, status, words):
    X.tofile("a.raw")
    assert words in hr.refuses(status, "eval", "x", "-i", f"x=a.raw:{description}")
