"""Moving windows, runs, trends and quantiles of groups, with plain forms of each."""

import numpy as np
from case import GZIP, Case, noise
from numpy.lib.stride_tricks import sliding_window_view


def floats(x):
    return x.dtype if x.dtype.kind == "f" else np.dtype("f8")


def rolling(x, window, statistic="mean", axis=0, center=False, min_periods=None, ddof=0):
    ahead = (window - 1) // 2 * center
    widths = [(0, 0)] * x.ndim
    widths[axis] = (window - 1 - ahead, ahead)
    windows = sliding_window_view(
        np.pad(x.astype("f8"), widths, constant_values=np.nan), window, axis
    )
    count = (~np.isnan(windows)).sum(-1)
    options = {"ddof": ddof} if ddof else {}
    found = (
        count if statistic == "count" else getattr(np, "nan" + statistic)(windows, -1, **options)
    )
    return np.where(count >= (min_periods or window), found, np.nan).astype(
        "f8" if statistic == "count" else floats(x)
    )


def run_length(x, axis=0):
    rows = np.moveaxis(x != 0, axis, 0).astype("i8")
    for i in range(1, len(rows)):
        rows[i] *= rows[i - 1] + 1
    return np.moveaxis(rows, 0, axis)


def ffill(x, axis=0, limit=None):
    age = run_length(np.isnan(x), axis)
    here = np.indices(x.shape)[axis]
    return np.take_along_axis(
        x,
        np.where(age <= (x.size if limit is None else limit), np.maximum(here - age, 0), here),
        axis,
    )


def trend(x, axis=0, times=None):
    def fit(line):
        known = ~np.isnan(line)
        at = np.arange(len(line)) if times is None else times
        return np.polyfit(at[known], line[known], 1) if known.sum() > 1 else np.full(2, np.nan)

    return tuple(
        np.moveaxis(np.apply_along_axis(fit, axis, x.astype("f8")), axis, 0).astype(floats(x))
    )


def group_quantile(x, labels, q, axis=None, size=None, skipna=False, window=1, wrap=True):
    axes = np.atleast_1d(range(labels.ndim) if axis is None else axis) % x.ndim
    rows = np.moveaxis(x, axes, range(len(axes))).astype(floats(x))
    first, end = labels[labels >= 0].min(), labels.max() + 1
    groups = []
    for label in range(size or end):
        near = np.arange(window) - window // 2 + label
        if wrap and window > 1:
            near = (near - first) % (end - first) + first if first <= label < end else []
        members = rows[np.isin(labels, near) & (labels >= 0)]
        if len(members) == 0:
            members = np.full((1, *members.shape[1:]), np.nan, members.dtype)
        groups.append((np.nanquantile if skipna else np.quantile)(members, q, axis=0))
    return np.stack(groups, axis=np.ndim(q) + min(axes)).astype(
        np.result_type(rows, np.array(q) if np.ndim(q) else q)
    )


CLIMATE = {
    "bfill": lambda x, axis=0, limit=None: np.flip(ffill(np.flip(x, axis), axis, limit), axis),
    "ffill": ffill,
    "group_median": lambda x, labels, **options: group_quantile(x, labels, 0.5, **options),
    "group_quantile": group_quantile,
    "longest_run": lambda x, axis=0: run_length(x, axis).max(axis),
    "rolling": rolling,
    "run_length": run_length,
    "sliding_window_view": sliding_window_view,
    "trend": trend,
}
STATISTICS = ["sum", "mean", "min", "max", "std", "var", "median", "count"]
PROGRAMS = [
    *(f"rolling(n, 7, '{each}', min_periods=2)" for each in STATISTICS),
    *(f"rolling(d, 18, '{each}', axis=-1, center=True)" for each in STATISTICS[:5]),
    "rolling(long, 700, 'sum', min_periods=1)",
    "rolling(long, 3000, 'max', center=True, min_periods=5)",
    "rolling(reshape(long, (-1, 2)), 300, 'std', ddof=1)",
    "rolling(where(d > 2.5, inf, where(d < -2.5, 1e30, d)), 3, axis=1)",
    "rolling(i, 1)",
    "rolling(d > 0, 4, 'sum', axis=1)",
    "rolling(long, 6, 'median', center=True)",
    "sliding_window_view(i, (3, 2), (0, 2))",
    "sliding_window_view(long, 5)",
    *(f"run_length(d > -1, {axis})" for axis in range(3)),
    "longest_run(long > 0)",
    "longest_run(i, 1)",
    "ffill(n)",
    "ffill(n, -1, limit=1)",
    "bfill(float64(n), 1)",
    "trend(n)[0]",
    "trend(d, 2, 1e6 + arange(70) ** 2)[0]",
    "trend(i, 1)[1]",
    "group_var(n, g, skipna=True)",
    "group_quantile(n, g, 0.9)",
    "group_quantile(float64(n), g, [0, 0.37, 1], skipna=True, size=14)",
    "group_quantile(d, g, 0.25, window=3)",
    "group_quantile(n, g, 0.8, window=5, wrap=False, skipna=True)",
    "group_quantile(i // 30, g, [0.1, 0.5])",
    "group_median(d, arange(70) % 9, axis=2)",
    "group_median(long, arange(2500) % 31)",
    "group_median(n, int64(d[:, :, 0] > 0), axis=(0, 1), skipna=True)",
    # These groups are so uneven that they are sorted.
    "group_quantile(float64(n), uneven, [0.3, 0.9], skipna=True)",
    "group_median(d, uneven, window=3)",
    "group_median(n, uneven, window=3, wrap=False)",
    "nextafter(n, d[0, 0, 0])",
    "nextafter(n, float32(d)) - n",
]


def climate_cases():
    rng = np.random.default_rng(23)
    shape = (47, 5, 70)
    gaps = np.where(rng.random(shape) < 0.1, np.nan, noise(rng, shape, "f4"))
    gaps[:, 0, 0] = gaps[1:, 0, 1] = gaps[5:20, 1] = np.nan
    inputs = {
        "n": (gaps, {"chunks": (1, 5, 70), **GZIP}),
        "d": noise(rng, shape, "f8"),
        "i": noise(rng, shape, "i2"),
        "long": noise(rng, 2500, "f8"),
        "g": np.where(np.arange(47) % 19 == 5, -1, np.arange(47) % 11 + 1),
        "uneven": np.maximum(np.arange(47) - 30, 2) - (np.arange(47) == 3) * 5,
    }
    for program in PROGRAMS:
        names = set("".join(c if c.isalnum() else " " for c in program).split())
        yield Case(
            program, {name: inputs[name] for name in inputs if name in names}, [program], 200, 1
        )
