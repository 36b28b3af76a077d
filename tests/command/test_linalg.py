"""Linear algebra and transforms beyond the budget, against LAPACK and NumPy."""

import os
import re

import h5py
import numpy as np
import pytest
import xarray as xr
from numpy.linalg import norm
from scipy import linalg

BUDGET = 2 << 20
TIGHT = ("--host-memory", str(BUDGET))
CONDITIONS = [1e1, 1e13]


def conditioned(rng, rows, columns, condition):
    u, v = (np.linalg.qr(rng.standard_normal((n, columns)))[0] for n in (rows, columns))
    return u * np.geomspace(1, 1 / condition, columns) @ v


def results(hr, program, names, *flags, **inputs):
    """The named variables, having checked the budget and that no scratch is left."""
    for name, data in inputs.items():
        hr.put("in.h5", name, data)
        flags += ("-i", f"{name}=in.h5:/{name}")
    outputs = [word for name in names for word in ("-o", f"{name}=out.h5")]
    report = hr.json(program, *outputs, *TIGHT, *flags)["report"]
    assert report["peak_host_bytes"] <= BUDGET
    assert sorted(os.listdir()) == ["in.h5", "out.h5"]
    return [hr.get("out.h5", name) for name in names]


@pytest.fixture
def rng(layout_seed):
    return np.random.default_rng([6, layout_seed])


@pytest.mark.parametrize("condition", CONDITIONS)
def test_square_residuals_are_near_lapacks(hr, rng, condition):
    n = rng.integers(600, 700)
    a, b = conditioned(rng, n, n, condition), rng.standard_normal((n, 3))
    p = conditioned(rng, n, n, condition**0.5)
    p = p @ p.T
    program = "c = cholesky(p); x = solve(a, b); i = inv(a)"
    c, x, i = results(hr, program, "cxi", "--threads", "2", a=a, b=b, p=p)
    for got, lapacks, residual in [
        (c, np.linalg.cholesky(p), lambda c: norm(c @ c.T - p)),
        (x, np.linalg.solve(a, b), lambda x: norm(a @ x - b) / norm(x)),
        (i, np.linalg.inv(a), lambda i: norm(a @ i - np.eye(n)) / norm(i)),
    ]:
        assert residual(got) <= 10 * residual(lapacks)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_tall_residuals_are_near_lapacks(hr, rng, condition):
    n = rng.integers(10, 40)
    a = conditioned(rng, 4 * BUDGET // 8 // n, n, condition)
    b = a @ np.ones(n)
    program = "q, r = qr(a); u, s, v = svd(a, False); x = lstsq(a, b, 1e-15)[0]"
    q, r, u, s, v, x = results(hr, program, "qrusvx", a=a, b=b)
    for got, lapacks, residual in [
        ((q, r), np.linalg.qr(a), lambda q, r: norm(q @ r - a)),
        ((q, r), np.linalg.qr(a), lambda q, _: norm(q.T @ q - np.eye(n))),
        ((u, s, v), np.linalg.svd(a, False), lambda u, s, v: norm(u * s @ v - a)),
        ((u, s, v), np.linalg.svd(a, False), lambda u, *_: norm(u.T @ u - np.eye(n))),
        ([x], [linalg.lstsq(a, b, 1e-15)[0]], lambda x: norm(a @ x - b)),
    ]:
        assert residual(*got) <= 10 * residual(*lapacks)


def test_complete_factors_of_dependent_columns_agree(hr, rng):
    a = rng.standard_normal((200, 6))
    a[:, 1] = a[:, 0]
    hr.put("a.h5", "a", a)
    program = """q, r = qr(a, 'complete'); u, s, v = svd(a)
errors = [q @ r - a, u[:, :6] * s @ v - a, q.T @ q - eye(200), u.T @ u - eye(200)]
y = norm(errors[0]) + norm(errors[1]) + norm(errors[2]) + norm(errors[3])"""
    flags = ["-i", "a=a.h5", "--tile", "64"]
    assert hr("eval", "--explain", program, *flags).stdout.count("qr_r(") > 1
    assert hr.json(program, *flags)["results"]["y"] < 1e-11


def test_a_wide_qr_beyond_the_budget(hr, rng):
    a = rng.standard_normal((40, 30000))
    for got, wanted in zip(results(hr, "q, r = qr(a)", "qr", a=a), np.linalg.qr(a), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-11, strict=True)


def test_a_batch_of_small_matrices_is_not_planned_one_by_one(hr):
    arguments = ["eval", "--explain", "sum(det(random.normal(size=(2000, 400, 400))))"]
    assert hr(*arguments, "--host-memory", "5MiB").stdout.count("= lu(") == 1


@pytest.mark.parametrize("program", ["t @ t[:32]", "rfft(t)", "uniform_filter(t, 3)"])
def test_the_budget_that_a_refusal_names_gives_blocks_worth_their_turns(hr, program):
    hr.put("t.h5", "t", np.ones((200000, 32), "f4"), chunks=(20000, 32), compression="lzf")
    arguments = ["eval", "--explain", f"y = {program}", "-i", "t=t.h5", "-o", "y=y.h5"]
    enough = re.search(r"--host-memory (\w+) would do", hr.refuses(4, *arguments, *TIGHT))[1]
    plan = hr(*arguments, "--host-memory", enough).stdout
    assert max(map(int, re.findall(r"blocks  (\d+) of", plan))) < 200


def test_pivots_are_sought_in_every_panel(hr, rng):
    order = rng.permutation(600)
    a = np.eye(600)[order] + 1e-20 * np.eye(600)
    x, sign = results(hr, "x = solve(a, arange(600)); s = slogdet(a).sign", "xs", a=a)
    np.testing.assert_allclose(x[order], np.arange(600), atol=1e-12)
    assert sign == np.linalg.slogdet(a).sign


@pytest.mark.parametrize("shape", [(9000, 130), (130, 9000), (1100, 1000)])
def test_truncated_svd_finds_the_leading_part(hr, rng, shape):
    strong = rng.standard_normal((shape[0], 6)) * 0.7 ** np.arange(6)
    a = (strong @ rng.standard_normal((6, shape[1])) + 0.01 * rng.standard_normal(shape)).astype(
        "f4"
    )
    u, s, v = results(hr, "u, s, v = truncated_svd(a, 4, seed=1)", "usv", a=a)
    wanted = np.linalg.svd(a, False)
    np.testing.assert_allclose(s, wanted.S[:4], rtol=1e-5, strict=True)
    np.testing.assert_allclose(u * s @ v, wanted.U[:, :4] * s @ wanted.Vh[:4], atol=1e-3)


@pytest.mark.parametrize(
    "program", ["fft(a)", "rfft(a, 700000)", "irfft(a)", "rfftn(a.reshape(75, 80, 100))"]
)
def test_transforms_beyond_the_budget(hr, rng, program):
    a = rng.standard_normal(600000)[: 450001 if program == "irfft(a)" else None]
    (y,) = results(hr, f"y = {program}", "y", a=a)
    wanted = eval(program, vars(np.fft) | {"a": a})
    assert y.dtype == wanted.dtype and norm(y - wanted) < 2e-15 * norm(wanted)


@pytest.mark.parametrize("layout", [{}, {"chunks": (700, 50), "compression": "gzip"}])
@pytest.mark.parametrize("rows", [9000, 40000])
def test_a_gram_matrix_reads_its_operand_once(hr, layout, rows):
    x = np.random.default_rng(0).standard_normal((rows, 100), "f4")
    hr.put("x.h5", "x", x, **layout)
    flags = ["-i", "x=x.h5", "-o", "y=y.h5", "--host-memory", "3MiB", "--threads", "1"]
    report = hr.json("y = (x + 1).T @ (x + 1)", *flags)["report"]
    y = hr.get("y.h5", "y")
    np.testing.assert_allclose(y, (x + 1.0).T @ (x + 1), rtol=1e-5)
    np.testing.assert_array_equal(y, y.T)
    with h5py.File("x.h5") as f:
        assert report["bytes_read"] < 1.03 * f["x"].id.get_storage_size()


@pytest.mark.parametrize("chunks", [(700, 8), (2500, 4), (10000, 8)])
@pytest.mark.parametrize(
    "program", ["x[9:].T @ x[9:]", "qr(x[9:], 'r')", "lstsq(x, arange(len(x)))[0]"]
)
def test_blocks_of_rows_follow_compressed_chunks(hr, chunks, program):
    x = np.random.default_rng(0).standard_normal((300000, 8))
    hr.put("x.h5", "x", x, chunks=chunks, compression="lzf")
    flags = ["-i", "x=x.h5", "-o", "y=y.h5", "--host-memory", "12MiB", "--threads", "2"]
    report = hr.json(f"y = {program}", *flags)["report"]
    wanted = eval(program, vars(np.linalg) | {"x": x, "arange": np.arange})
    np.testing.assert_allclose(hr.get("y.h5", "y"), wanted, rtol=1e-9, atol=1e-8)
    assert report["bytes_read"] < 1.1 * x.nbytes


def test_a_product_fills_its_budget_and_reads_what_it_explains(hr):
    hr.put("a.h5", "a", np.ones((1024, 1024)))
    hr.put("b.h5", "b", np.ones((1024, 1024)))
    arguments = ["y = sum(exp(a - 1) @ b - 1000)", "-i", "a=a.h5", "-i", "b=b.h5"]
    arguments += ["--host-memory", "4MiB", "--threads", "1"]
    reply = hr.json(*arguments)
    assert reply["results"] == {"y": 24 << 20}
    assert reply["report"]["passes"] == 1
    plan = hr("eval", "--explain", *arguments).stdout
    rows, columns = map(
        int, re.search(r"blocks .* of \((\d+), (\d+)\), each summed", plan).groups()
    )
    assert rows * columns * 8 > (4 << 20) / 4
    reads = -(-1024 // rows) + -(-1024 // columns)
    assert reply["report"]["bytes_read"] <= reads * (8 << 20)


@pytest.mark.parametrize("order", [3, 700])
@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("inv(a)", "singular"),
        ("solve(a, a[0])", "singular"),
        ("cholesky(a - 0.5 * eye(len(a)))", "not positive definite"),
        ("svdvals(log(a[:, :2]))", "NaN or infinity"),
    ],
)
def test_a_matrix_without_such_factors_is_bad_input(hr, order, program, words):
    hr.put("a.h5", "a", np.diag(np.arange(order)[::-1]))
    assert words in hr.refuses(3, "eval", f"y = {program}", "-i", "a=a.h5", "-o", "y=y.h5", *TIGHT)


def test_what_cannot_be_split_names_the_budget_that_will_do(hr):
    program = "eigh(ones((500, 500)))[0][-1] / 500"
    message = hr.refuses(4, "eval", program, *TIGHT)
    assert "eigh must hold a matrix of 500 x 500" in message
    enough = re.search(r"--host-memory (\w+) would do", message)[1]
    assert hr.json(program, "--host-memory", enough)["results"]["result"] == pytest.approx(1)


def test_a_complete_u_is_refused_only_if_it_is_used(hr):
    program = "u, s, v = svd(ones((90000, 2)))\n"
    assert "full_matrices=False" in hr.refuses(4, "eval", program + "sum(u)", *TIGHT)
    reply = hr.json(program.replace("u,", "_,") + "s[0] ** 2", *TIGHT)
    assert reply["results"]["result"] == pytest.approx(180000)


def test_a_transform_keeps_the_other_axes_labels(hr):
    coordinates = {"channel": [7, 9], "time": np.arange(8.0)}
    xr.DataArray(np.ones((2, 8)), coordinates, name="v").to_netcdf("v.nc")
    hr("eval", "y = abs(fft(v))", "-i", "v=v.nc:/v", "-o", "y=y.nc")
    y = xr.load_dataset("y.nc").y
    assert y.dims[0] == "channel" and list(y.channel) == [7, 9] and "time" not in y.coords


def test_a_shift_takes_the_coordinate_along(hr):
    frequencies = np.fft.fftfreq(7)
    xr.DataArray(2 * frequencies, {"f": frequencies}, name="v").to_netcdf("v.nc")
    hr("eval", "y = fftshift(v)", "-i", "v=v.nc:/v", "-o", "y=y.nc")
    y = xr.load_dataset("y.nc").y
    np.testing.assert_array_equal(y.f, np.sort(frequencies))
    np.testing.assert_array_equal(y, 2 * y.f)


def test_the_same_settings_give_the_same_bits(hr):
    a = "a = random.normal(size=(400, 400), seed=1); "
    program = a + "x = sum(inv(a) @ a); y = sum(qr(a.reshape(-1, 10)).Q); z = sum(abs(fft2(a)))"
    replies = [hr.json(program, "--threads", "3", *TIGHT)["results"] for _ in range(3)]
    assert replies[0] == replies[1] == replies[2]


@pytest.mark.parametrize("length", [9, 64, 131, 254, 255])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_lines_of_a_transform_do_not_mix(hr, length, dtype):
    a = np.random.default_rng(length).normal(size=(31, length)).astype(dtype)
    a[10, 3], a[21] = np.nan, a[21] * 1e12
    hr.put("a.h5", "a", a)
    others = np.delete(np.arange(31), [10, 21])
    for call in ("rfft(a)", "fft(a)", f"irfft(a, {length})", "rfft(a.T, axis=0).T"):
        want = eval(f"np.fft.{call}")[others]
        np.testing.assert_allclose(hr.value(call, a="a.h5")[others], want, atol=1e-4)


@pytest.mark.parametrize("call", ["a @ a", "inv(a)", "slogdet(a)[1]", "abs(qr(a)[1])"])
def test_matrices_of_a_batch_do_not_mix(hr, call):
    a = np.random.default_rng(0).normal(size=(8, 5, 5))
    a[2, 1, 1], a[5] = np.nan, a[5] * 1e30
    hr.put("a.h5", "a", a)
    others = [0, 1, 3, 4, 6, 7]
    want = eval(call, vars(np.linalg) | {"a": a[others], "abs": abs})
    np.testing.assert_allclose(hr.value(call, a="a.h5")[others], want, atol=1e-9)


@pytest.mark.parametrize("length", [100_003, 2 * 100_003])
def test_a_long_transform_of_a_prime_length(hr, length):
    x = np.random.default_rng(0).standard_normal(length, "f4")
    hr.put("x.h5", "x", x)
    found = hr.value("ifft(x * 1j)", *TIGHT, x="x.h5")
    np.testing.assert_allclose(found, np.fft.ifft(x * 1j), atol=1e-8, rtol=0, strict=True)
