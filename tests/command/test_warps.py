import numpy as np
from scipy import ndimage


def test_a_rotation_beyond_the_budget_takes_one_pass_and_no_scratch(hr):
    x = np.random.default_rng(0).random((1024, 1024), "f4")
    hr.put("x.h5", "x", x)
    cos, sin = np.cos(np.radians(6)), np.sin(np.radians(6))
    matrix, offset = np.array([[cos, -sin], [sin, cos]]).tolist(), [56.3, -50.7]
    program = f"y = affine_transform(x, {matrix}, {offset}, order=1)"
    arguments = (program, "-i", "x=x.h5", "-o", "y=y.h5", "--host-memory=4MiB", "--threads=2")
    assert "scratch" not in hr("eval", *arguments, "--device=cpu", "--explain").stdout
    assert hr.json(*arguments, "--device=cpu")["report"]["passes"] == 1
    assert np.array_equal(hr.get("y.h5", "y"), ndimage.affine_transform(x, matrix, offset, order=1))


def test_what_a_warp_lacks_is_refused(hr):
    for arguments, words in [
        ("eye(2), order=2", "0, 1 or 3"),
        ("eye(4)", "(4, 4)"),
        ("eye(2) * nan", "finite"),
        ("eye(2), mode='edge'", "'nearest'"),
        ("ones((2, 1, 2))", "2 matrices"),
    ]:
        assert words in hr.refuses(2, "eval", f"affine_transform(ones((3, 3)), {arguments})")
