"""A case for every row of the tables, on every dtype."""

import re
from pathlib import Path

import numpy as np
from case import NAMES, Case, noise

OPS = Path(__file__).parents[2] / "src/ops"
# Rows with a vector routine are transcendental, and so are these.
ROUNDED = {"hypot", "logaddexp", "rad2deg", "deg2rad"}
# On complex numbers these take several steps, which NumPy may fuse or order differently.
ROUNDED_IF_COMPLEX = {"abs", "divide", "multiply", "reciprocal", "sign", "sqrt", "square"}


def specials(dtype):
    """Sixteen values at which functions tend to go wrong."""
    if dtype.kind == "b":
        return np.arange(16) % 2 == 0
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        small = [0, 1, 2, 3, 7, 8, 31, 64, -1, -2, -7, -64]
        edges = [info.min, info.min + 1, info.max - 1, info.max]
        return np.concatenate([np.array(small).astype(dtype), np.array(edges, dtype)])
    if dtype.kind == "c":
        axes = [0, 0.5, -0.5, 2, -2, 3, 0.5j, -0.5j, 2j, -2j]
        return np.array([*axes, 1 + 1j, 1 - 1j, -3 + 4j, 1e-3 + 1e-3j, 7 - 0.1j, -0.1 - 7j], dtype)
    info = np.finfo(dtype)
    edges = [info.max, -info.max, info.smallest_subnormal, np.log(info.max) + 0.25]
    return np.array(
        [0, -0.0, 1, -1, 0.5, -1.5, 2.5, 3, 1e4, np.inf, -np.inf, np.nan, *edges], dtype
    )


def operands():
    """a_T and b_T for each dtype T: every pair of special values, and then noise."""
    rng, inputs = np.random.default_rng(1), {}
    for name in NAMES:
        values = specials(np.dtype(name))
        inputs[f"a_{name}"] = np.concatenate([np.repeat(values, 16), noise(rng, 101, name)])
        inputs[f"b_{name}"] = np.concatenate([np.tile(values, 16), noise(rng, 101, name)])
    return inputs


def call(function, arity, first, second):
    a, b = f"a_{first}", f"b_{second}"
    if function == "power" and second.startswith("int"):
        b = f"({b} & 63)"  # NumPy refuses negative exponents; docs/language.md defines them.
    if function == "reciprocal" and first[0] in "biu":
        a = f"({a} | True)"  # NumPy leaves 1 // 0 undefined.
    return f"{function}({', '.join(['a_bool', a, b] if arity == 3 else [a, b][:arity])})"


def function_cases():
    table = (OPS / "functions.def").read_text()
    inputs = operands()
    for name, arity, vector in re.findall(
        r'^HR_FUNCTION\((\w+), (\d), \w+, "\w+", (\w+)', table, re.M
    ):
        calls = [call(name, int(arity), dtype, dtype) for dtype in NAMES]
        rounded = vector == "SLEEF" or name in ROUNDED
        yield Case(name, inputs, calls[:-2], ulps=4 if rounded else 0, scale=name == "logaddexp")
        ulps = 64 if name == "power" else 8 if rounded or name in ROUNDED_IF_COMPLEX else 0
        yield Case(
            f"{name} of complex", inputs, calls[-2:], ulps=ulps, scale=name in ("log1p", "expm1")
        )
    for alias, name in re.findall(r"^HR_ALIAS\((\w+), (\w+)\)", table, re.M):
        arity = int(re.search(rf"^HR_FUNCTION\({name}, (\d)", table, re.M)[1])
        dtype = "uint16" if "bitwise" in alias else "float32"
        yield Case(alias, inputs, [call(alias, arity, dtype, dtype)], ulps=4)


def promotion_cases():
    inputs, rng = operands(), np.random.default_rng(2)
    for function, arity in [("add", 2), ("less", 2), ("equal", 2), ("copysign", 2), ("where", 3)]:
        for half in (NAMES[:7], NAMES[7:]):
            calls = [call(function, arity, a, b) for a in half for b in NAMES]
            yield Case(f"{function} of {half[0]} to {half[-1]} and any", inputs, calls)
    numbers = ["True", "3", "-3", "300", "2**63", "-2**70", "0.1", "2j", "float32(0.1)", "int8(3)"]
    for symbol in ["+", "<", "!="]:
        programs = [f"a_{name} {symbol} {number}" for name in NAMES for number in numbers]
        yield Case(f"{symbol} with numbers", inputs, programs)
    yield Case("numbers first", inputs, [f"{n} >= a_{name}" for name in NAMES for n in numbers])

    plain = {f"a_{name}": noise(rng, 300, name) for name in NAMES}
    quotients = [f"a_{name} / 3" for name in NAMES]
    angles = [f"arctan2(a_{name}, {n})" for name in NAMES for n in ("2", "0.5")]
    yield Case("floats from integers", plain, quotients + angles, ulps=4)
    # A float becomes an integer only where NumPy defines that: within the range.
    casts = [
        f"{'abs' if a[0] in 'fc' and b[0] == 'u' else ''}(a_{a}).astype({b})"
        for a in NAMES
        for b in NAMES
    ]
    yield Case("casts", plain, casts, ulps=2)
    halves = np.arange(1 << 16).astype("u2").view("f2")
    ordered = np.sort(halves[np.isfinite(halves)].astype("f8"))
    ties = (ordered[1:] + ordered[:-1]) / 2
    around = np.concatenate([ties, np.nextafter(ties, 1e9), np.nextafter(ties, -1e9), [65520, 1e9]])
    programs = ["float32(h)", "signbit(h)", "float16(x)", "float16(float32(x))"]
    yield Case("every float16", {"h": halves, "x": around}, programs)


def reduction_cases():
    rng, shape = np.random.default_rng(3), (5, 7, 141)
    inputs = {f"a_{name}": noise(rng, shape, name) for name in NAMES}
    holed = {f"n_{name}": noise(rng, shape, name) for name in NAMES[-5:]}
    for values in holed.values():
        values[rng.random(shape) < 0.01] = np.nan
        values[1, 2, 3] = np.inf if values.dtype.kind == "f" else 9
    inputs |= holed
    inputs["empty"] = np.zeros((0, 3), "f4")
    inputs["nans"] = np.array([[np.nan, np.nan], [np.nan, 1]])
    for name in re.findall(r"^HR_REDUCTION\((\w+)", (OPS / "reductions.def").read_text(), re.M):
        arrays = [key for key in inputs if key[1] == "_"]
        if "prod" in name:  # Long products of floats leave NumPy's narrower range.
            arrays = [f"{key}[:3, :2, :3]" if key[2] in "fc" else key for key in arrays]
        # NumPy adds float16 along an outer axis in float16, which is far less accurate.
        rounded = re.search("sum|prod|mean|var|std", name)
        tolerance = {"ulps": 32, "scale": 4} if rounded else {}
        for axis in ["None", "0", "-1"]:
            yield Case(
                f"{name} over {axis}",
                inputs,
                [f"{name}({x}, axis={axis})" for x in arrays],
                **tolerance,
            )
        x, whole = "a_float64[:, :, :9]", "a_int16[:, :, :9]"
        options = [
            f"{name}({x}, axis=1, keepdims=True)",
            f"{name}({x}, axis=(0, 2))",
            f"{name}({x}, axis=())",
            f"{name}({x}, axis=3)",
            f"{name}({x}, axis=(1, 1))",
            f"{name}({x}, axis=1, ddof=1)",
            f"{name}({x}, axis=0, ddof=5)",
            f"{name}({whole}, axis=0, dtype=float32)",
            f"{name}({x}[0, 0, 0])",
            f"{name}(empty, axis=0)",
            f"{name}(empty, axis=1)",
            f"{name}(nans, axis=1)",
        ]
        if re.search("sum|prod", name):
            options.append(f"{name}({whole}, axis=0, dtype=int8)")
        yield Case(f"{name} with options", inputs, options, **tolerance)
