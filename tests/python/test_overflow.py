"""Integers that wrap around, against Python's own integers."""

import itertools
import math
import operator
import random

import headrace as hr
import numpy as np
import pytest
from scipy import ndimage

A, B = np.array([[40000, 9, 50], [7, 8, 9]], "u2"), np.array([[10, 10, 10], [1, 2, 3]], "u2")


def both(text, **arrays):
    """The lazy array, and what exact integers give."""
    wide = {
        name: each.astype("i8" if each.dtype.kind in "iu" else each.dtype)
        for name, each in arrays.items()
    }
    lazy = {name: hr.asarray(each) for name, each in arrays.items()}
    return (
        eval(text, {"np": np, "nd": hr.ndimage} | lazy),
        eval(text, {"np": np, "nd": ndimage} | wide),
    )


@pytest.mark.parametrize(
    "text",
    [
        "np.where(a > b, a - b, 0)",
        "(a > b) * (a - b)",
        "(a > b) * np.sqrt(abs(a - b) / 2)",
        "(a - b) * np.where(a > b, 1, np.nan)",
        "(a > b) & (a - b > 5)",
        "(a < b) | (a - b > 5)",
        "a - b + 100",
        "(a - b) ** 2 % 4",
        "(a - b) & 255",
        "(a - b)[:, 1:].astype('i2')",
        "np.diff(a) != 0",
        "np.diff(a.astype('u8'))[1] + 1",
        "(a - b)[a > b].mean()",
        "(a - b)[:, [0, 2]]",
        "(a - b).sum(axis=1)[1]",
        "np.where((a > b).all(axis=0), (a - b).sum(axis=0), 0)",
        "np.cumsum(a - b, axis=1)[:, 0]",
        "np.sort(a - b)[1]",
        "np.concatenate([a - b, b])[1:]",
        "nd.maximum_filter1d(a - b, 2, axis=1)[:, 0]",
        "nd.uniform_filter1d((a - b) * 1.0, 3, axis=0)[:, ::2]",
        "((a - b) * 1.0 @ np.ones((3, 2)))[1]",
        "abs(np.fft.fft(a - b))[1]",
        "b @ b.T",
        "nd.sobel(b, axis=0, output='i2')",
    ],
)
def test_a_program_that_is_right_runs(text):
    lazy, exact = both(text, a=A, b=B)
    np.testing.assert_allclose(np.asarray(lazy), exact)


@pytest.mark.parametrize(
    "text",
    [
        "a - b",
        "-b",
        "a + a",
        "a * b",
        "b ** 5",
        "np.square(a)",
        "np.diff(a)",
        "a @ a.T",
        "np.dot(a[0], b[0])",
        "np.outer(a, b)",
        "a.astype('u4') - b",
        "a.astype('u8') - b + 0",
        "np.ptp(np.array([-100, 100], 'i1') + b[0, 0].astype('i1') * 0)",
        "np.maximum(a - b, 0)",
        "a - b > 5",
        "(a - b) // 2",
        "np.where(a < b, a - b, 0)",
        "np.where(a - b > 5, 1, 0)",
        "(a - b)[a < b]",
        "(a - b)[:, [1]]",
        "(a - b).sum(axis=1)[0]",
        "np.median(a - b)",
        "np.cumsum(a - b, axis=1)[:, 2]",
        "np.sort(a - b)[0, 0]",
        "np.roll(a - b, 1)[0, 2]",
        "nd.maximum_filter1d(a - b, 2, axis=1)[:, 2]",
        "nd.gaussian_filter((a - b) * 1.0, 1)",
        "nd.sobel(a)",
        "nd.laplace(b)",
        "((a - b) * 1.0 @ np.ones((3, 2)))[0]",
        "np.histogram(a - b, 4)[0]",
        "np.take(np.arange(70000), a - b)",
    ],
)
def test_a_wrap_that_reaches_the_result_is_an_error(text):
    scope = {"np": np, "nd": hr.ndimage, "a": hr.asarray(A), "b": hr.asarray(B)}
    with pytest.raises(hr.InputError, match="wraps around"):
        np.asarray(eval(text, scope))
    with hr.options(overflow="wrap"):
        want = eval(text, {"np": np, "nd": ndimage, "a": A, "b": B})
        np.testing.assert_allclose(np.asarray(eval(text, scope)), want)


def test_what_is_assigned_must_fit():
    y = hr.asarray(A)
    y[1] = y[1].astype("i4") - B[1]
    assert y.tolist() == [[40000, 9, 50], [6, 6, 6]]
    y[:] = y.astype("i4") - B
    with pytest.raises(hr.InputError, match="wraps around"):
        np.asarray(y)


def test_only_the_last_value_for_an_index_is_checked():
    a, b = hr.asarray(np.uint16([1, 9, 7])), hr.asarray(np.uint16([2, 4, 1]))
    for values in (a - b, (a - b)[[0, 1, 1]], hr.concatenate([(a - b)[:2], a[2:]])):
        y = hr.zeros(3, "u2")
        y[hr.asarray([2, 0, 2])] = values
        assert y.tolist() == [5, 0, values[2].item()]
    y[hr.asarray([1, 0, 0])] = a - b
    with pytest.raises(hr.InputError, match="wraps around"):
        np.asarray(y)


def test_a_dtype_that_was_asked_for_is_named_as_the_cause():
    x = hr.asarray(np.arange(9) * 50)
    with pytest.raises(hr.InputError, match="wider `output`"):
        np.asarray(hr.ndimage.correlate1d(x, [1, 1, 1], output="u1"))
    y = hr.zeros(9, "u1")
    y[:] = x
    with pytest.raises(hr.InputError, match="assigned to a wider dtype"):
        np.asarray(y)


def test_groups_skip_what_their_labels_skip():
    a, b = hr.asarray(A), hr.asarray(B)
    labels = np.where(A > B, [[0], [1]], -1)
    assert hr.group_sum(a - b, labels).tolist() == [40030, 18]
    assert hr.group_sum(a - b, labels * 0 + [[0], [1]])[1].item() == 18
    for result in (hr.group_sum(a - b, abs(labels)), hr.group_sum(a - b, abs(labels))[1]):
        with pytest.raises(hr.InputError, match="wraps around"):
            result.tolist()


def test_an_update_is_checked_in_its_own_dtype():
    x = hr.asarray(np.array([200], "u1"))
    x += hr.asarray(np.array([100], "u2"))
    with pytest.raises(hr.InputError, match="uint8"):
        x.item()


def test_a_nan_is_not_cast_to_zero():
    x = hr.asarray(np.array([1.5, np.nan]))
    table = hr.asarray(np.array([10.0, 20.0]))
    assert np.where(np.isnan(x), -1, table[x.astype("i4")]).tolist() == [20, -1]
    assert hr.histogram(x, 2, (0, 2))[0].tolist() == [0, 1]
    assigned = hr.zeros(2, "i2")
    assigned[:] = x
    smoothed = hr.ndimage.uniform_filter(x, 3, output="i4")
    for result in (x.astype("i8"), table[x.astype("i4")], assigned, smoothed, x.sum(dtype="i4")):
        with pytest.raises(hr.InputError, match="NaN"):
            result.tolist()
    with hr.options(overflow="wrap"):
        assert x.astype("i8").tolist() == [1, 0]


def expression(rng, depth):
    """Of the steps after which a result is wrong exactly if it differs from the true one."""
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(["a", "b", "c", "a[::-1]", "b[:1]"])
    x, y = expression(rng, depth - 1), expression(rng, depth - 1)
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} + 3)", "(-{})", "np.where(a > b, {}, {})"]
    return rng.choice([*forms, "((b > c) * {})", "({} - {})"]).format(x, y)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2"])
def test_random_arithmetic_is_refused_exactly_if_it_is_wrong(dtype):
    rng, outcomes = random.Random(dtype), set()
    most = np.iinfo(dtype).max
    for _ in range(150):
        text = rng.choice(["{}", "({}).sum()", "({}) > 4", "({}) * 0.5"]).format(expression(rng, 2))
        top = rng.choice([5, int(most**0.5), most])
        arrays = {name: np.array([rng.randint(0, top) for _ in range(3)], dtype) for name in "abc"}
        exact = eval(
            text, {"np": np} | {name: each.astype(object) for name, each in arrays.items()}
        )
        lazy = eval(text, {"np": np} | {name: hr.asarray(each) for name, each in arrays.items()})
        wrapped = eval(text, {"np": np} | arrays)
        inner = text.removesuffix(".sum()")
        is_right = np.array_equal(wrapped, exact) and np.array_equal(
            eval(inner, {"np": np} | arrays),
            eval(inner, {"np": np} | {name: each.astype(object) for name, each in arrays.items()}),
        )
        outcomes.add(is_right)
        if is_right:
            assert np.array_equal(np.asarray(lazy), exact), text
        else:
            with pytest.raises(hr.InputError):
                np.asarray(lazy)
                pytest.fail(f"{text} of {arrays}")
    assert outcomes == {True, False}


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2"])
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul])
def test_one_value_among_many_wraps_exactly_beyond_the_range(dtype, operation):
    least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    root = math.isqrt(most)
    edges = {least, least + 1, least // 2, max(least, -1), 0, 1, 2, root, root + 1, most // 2, most}
    for number, (x, y) in enumerate(itertools.product(edges, edges)):
        a, b = np.zeros((2, 9001), dtype)
        a[number * -73], b[number * -73] = x, y
        result = operation(hr.asarray(a), hr.asarray(b)).sum()
        if least <= operation(x, y) <= most:
            assert result.item() == operation(x, y)
        else:
            with pytest.raises(hr.InputError, match="wraps around"):
                result.item()
