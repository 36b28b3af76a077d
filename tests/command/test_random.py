"""Random arrays, against the generator's definition and SciPy's distributions."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

N = 10**6
UNLIKELY = 1e-4


def philox(counter, key):
    x = [counter >> shift & 0xFFFFFFFF for shift in (0, 32, 64, 96)]
    k = [key & 0xFFFFFFFF, key >> 32]
    for _ in range(10):
        p, q = divmod(x[0] * 0xD2511F53, 2**32), divmod(x[2] * 0xCD9E8D57, 2**32)
        x = [q[0] ^ x[1] ^ k[0], q[1], p[0] ^ x[3] ^ k[1], p[1]]
        k = [(k[0] + 0x9E3779B9) % 2**32, (k[1] + 0xBB67AE85) % 2**32]
    return x[1] << 32 | x[0]


@pytest.mark.parametrize("seed", [0, 2**64 - 3])
def test_values_are_philox_of_seed_and_index(hr, seed):
    # The known answers that its authors publish.
    assert philox(0, 0) == 0xE169C58D_6627E8D5
    assert philox(2**128 - 1, 2**64 - 1) == 0x41C83B0E_408F276D
    options = f"size=(2**20, 2**30), seed={seed}"
    numbers = [3 * 2**30 + i for i in range(70)]
    for dtype, bits in [("float32", 24), ("float64", 53)]:
        wanted = np.array([(philox(i, seed) >> 64 - bits) / 2**bits for i in numbers], dtype)
        got = hr.value(f"random.uniform({options}, dtype={dtype})[3, :70]")
        assert_array_equal(got, wanted, strict=True)
    got = hr.value(f"random.integers(2**64, {options}, dtype=uint64)[3, :70]")
    assert got.tolist() == [philox(3 << 64 | i, seed) for i in numbers]


@pytest.mark.parametrize("call", ["normal(", "poisson(30,", "integers(7,"])
def test_tiles_and_threads_make_no_difference(hr, call):
    whole = hr.value(f"random.{call} size=60000, seed=1)").reshape(200, 300)
    part = f"random.{call} size=(200, 300), seed=1)[::-3, 5:]"
    assert_array_equal(hr.value(part, "--tile", "1KiB", "--threads", "3"), whole[::-3, 5:])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("call", "law"),
    [
        ("uniform(-2, 5", stats.uniform(-2, 7)),
        ("uniform(high=3", stats.uniform(0, 3)),
        ("uniform(0.5", stats.uniform(0.5, 0.5)),
        ("normal(1, 3", stats.norm(1, 3)),
        ("lognormal(1, 0.5", stats.lognorm(0.5, scale=np.e)),
    ],
)
def test_continuous_distributions(hr, call, law, dtype):
    x = hr.value(f"random.{call}, size={N}, dtype={dtype}, seed=1)")
    assert x.dtype == dtype
    assert stats.kstest(x, law.cdf).pvalue > UNLIKELY


@pytest.mark.parametrize(
    ("call", "law"),
    [
        ("integers(-3, 4, dtype=int8", stats.randint(-3, 4)),
        *[(f"poisson({mean}", stats.poisson(mean)) for mean in [0.05, 3, 9.99, 10, 17, 1e3, 1e9]],
    ],
)
def test_discrete_distributions(hr, call, law):
    x = hr.value(f"random.{call}, size={N}, seed=1)")
    edges = np.unique(law.ppf([1e-4, 1e-3, *np.linspace(0.01, 0.99, 99), 0.999]))
    edges = edges[law.sf(edges) > 0]
    wanted = N * np.diff([0, *law.cdf(edges), 1])
    assert stats.chisquare(np.bincount(np.searchsorted(edges, x)), wanted).pvalue > UNLIKELY


def test_a_wide_range_of_integers_has_no_bias(hr):
    # Without rejection, every third value of this range would come twice as often.
    x = hr.value(f"random.integers(3 * 2**62, size={N}, dtype=uint64, seed=1)")
    assert stats.chisquare(np.bincount((x % 3).astype(int))).pvalue > UNLIKELY
    assert stats.kstest(x / (3 * 2.0**62), "uniform").pvalue > UNLIKELY


def test_parameters_may_be_arrays(hr):
    x = hr.value("random.poisson([0, 4, 400], size=(10000, 3), seed=1)")
    np.testing.assert_allclose(x.mean(0), [0, 4, 400], rtol=0.02)
    assert_array_equal(hr.value("random.normal([[1], [2]], [0, 0, 0])"), [[1] * 3, [2] * 3])
    assert hr.value("random.uniform()").shape == ()
    assert hr.value("random.poisson(size=(0, 3))").shape == (0, 3)


def test_without_a_seed_each_call_differs_but_an_array_stays_itself(hr):
    program = """
        from numpy.random import uniform
        x, y = uniform(size=99), np.random.uniform(size=99)
        shared = sum(x == y); kept = any(x == max(x)); first = x[0]"""
    one, other = (hr.json(program)["results"] for _ in range(2))
    assert (one["shared"], one["kept"]) == (0, True)
    assert one["first"] != other["first"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("rand(3)", "uniform"),
        ("normal(0, -1)", "deviation"),
        ("normal(ones(3), size=2)", "broadcast"),
        ("normal(1j)", "real"),
        ("uniform(dtype=int8)", "float32 or float64"),
        ("uniform(seed=-1)", "seed"),
        ("uniform(seed=0.5)", "seed"),
        ("uniform(size=-1)", "negative"),
        ("uniform(size=1e3)", "the float 1000"),
        ("seed(3)", "seed=1"),
        ("poisson(nan)", "lam"),
        ("poisson(dtype=bool)", "bool"),
        ("integers(3, 3)", "low < high"),
        ("integers(257, dtype=uint8)", "uint8"),
        ("integers(2.5)", "integers"),
    ],
)
def test_mistakes(hr, call, words):
    assert words in hr.refuses(2, "eval", f"random.{call}").splitlines()[0]


@pytest.mark.parametrize(
    "call",
    ["poisson([1, -1])", "poisson([1, nan])", "normal(0, [1, -1])"],
)
def test_a_parameter_out_of_range_is_an_error(hr, call):
    assert "negative" in hr.refuses(3, "eval", f"y = random.{call}", "-o", "y=y.h5")


def test_uniform_never_gives_high(hr):
    x = hr.value("random.uniform(2**24, 2**24 + 2, size=999, dtype=float32)")
    assert set(x) == {2**24}


def test_a_drawn_seed_is_recorded_and_draws_the_same_again(hr):
    (seed,) = hr.json("y = random.normal(size=9)", "-o", "y=y.h5")["report"]["seeds"]
    with h5py.File("y.h5") as f:
        assert np.ravel(f["y"].attrs["headrace_seeds"]).tolist() == [seed]
        assert_array_equal(hr.value(f"random.normal(size=9, seed={seed})"), f["y"])
