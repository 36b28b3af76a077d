"""Programs as people write them, and seeded random ones."""

import numpy as np
from case import GZIP, Case, noise

EXACT = {
    "precedence": """
        -i**2 + 2**-1 | 2**3**2 | -2**2 | 7 - 3 - 2 | 7 // -2 | 7 % -2 | -7.5 // 2 | 1 / 3
        ~i & 3 ^ 1 << 2 | i * 2 < i + 5 | (i > 0) & ~(i > 9) | +i | 2**62 + 1 | 1 << 40 >> 3
        0x1f + 0o7 + 0b11 + 1_000 | 1e3 + .5 + 2. | 1.5j * 2j | True + True | True & False
        a * (1 / 3) | a * sqrt(4) | a ** 2 | abs(a) ** 0.5 | a ** -1 | i ** -1 | 1 / 0
        a - float(max(a)) | i + int(max(i)) | int(2.7) | (-1) ** 3 | 10**30 // 10**25
        complex(1, 2) | (i > 0) ** 2
    """,
    "indexing": """
        a[2] | a[-1, ::-1] | a[1:5:2, None, 3] | a[..., -1] | a[None, ..., None] | a[5:2]
        a[-100:100] | a[::-3, 8:1:-2, 4:] | a[::100] | a[2, 3, 4] | a[()] | a[:, :, ::-1][1:][:, 2]
        a[6] | a[0, 0, 0, 0] | a[..., ...] | a[::0] | a[1.5] | (a + b)[3:, 2, ::7] | max(a, 0)[2:4, ::5]
        (max(a, 0) - min(a, 0))[::-2, 3] | m = max(a, 1); m[1] + m[3] | a[: len(a) // 2]
    """,
    "shapes": """
        a.reshape(-1) | a.reshape(9, -1)[2:, ::4] | reshape(a, (2, 3, 3, 3, 50))[1, :, 2] | a.ravel()[5::7]
        (a + b).reshape(-1, 10)[::-1] | a[::2].reshape(-1)[3:] | a.reshape(7, -1) | a.reshape(-1, -1)
        a.reshape(3, 2, 3, 3, 25, 2).max(axis=(1, 3, 5)) | squeeze(b) | squeeze(b, 0) | b.squeeze(1)
        expand_dims(b, (0, -1)) | a.shape | a.shape[::-1] + (1,) | a.ndim + a.size + a.nbytes
        a.reshape(*a.shape[:2], 5, 10) | a[:0].reshape(0, 4) | a + i
    """,
    "creation": """
        arange(5) | arange(2, 11, 3) | arange(5, 0, -2) | arange(0, 1, 0.1) | arange(3, 1)
        arange(1, 9, 0.3, dtype=float32) | arange(200, dtype=uint8) | arange(60).reshape(3, 4, 5)[:, ::-1, 2]
        arange(60).reshape(6, 10)[::2].ravel() | (arange(3)[:, None] * arange(4)).ravel()[1:]
        linspace(0, 1, 7) | linspace(-3, 9.1) | linspace(0, 1, 5, endpoint=False) | linspace(2, 3, 1)
        linspace(0, 10, 4, dtype=int32) | linspace(min(a), max(a), 9) | linspace(0, 1, 0)
        zeros(3) | ones((2, 3), dtype="u1") | full((2, 2), 7) | full((2, 3), [1, 2, 3], float32)
        zeros_like(b) | ones_like(i, dtype=bool) | full_like(i, 2.7) | zeros((2, -1)) | zeros(())
        array([1, 2.5]) | array([[1, 2], [3, 4]], dtype=int8) | array([]) | array([[1], [2, 3]])
        array([min(a), 0, max(a)]) | array([b, -b, b]) | a[0, 0, :3] * [1, 2, 3] | array([300], uint8)
    """,
    "statements": """
        p, q = a[0], a[1]; p - q | (p, q), r = (1, 2), 3; p + q * r | p, q, r = b[:3]; q
        x = y = i; x - y | x = a + 0; x += 1; x | x = i + 0; x //= 3; x | x = i + 0; x /= 2; x
        x = a + 0; x *= float64(a); x | x = b + 0; x += a; x | n = 2; n **= 3; n | p, q = 1, 2, 3; p
        sum = a[0]; sum + 1 | s = [1, 2] * 2 + [3]; s | np.maximum(a, np.pi) | a.astype(i.dtype)
    """,
    "composites": """
        clip(a, -1, 0.5) | a.clip(0) | clip(i, None, 3) | clip(i, -10**6, 10**6) | clip(i, 0.5, 2)
        clip(a, b, 1) | round(a * 10) | round(a, 2) | round(i, -1) | i.round(1) | nan_to_num(a / (a > 0))
        nan_to_num(a * nan, nan=4) | isclose(a, a + 1e-6) | isclose(i, 3, atol=2) | allclose(a, a)
        divmod(i, 7) | (a * 1j).imag | a.real | isclose(nan, nan, equal_nan=True) | angle(-abs(i) - 1)
    """,
}
ROUNDED = """
    a - mean(a) | (a - a.mean(0)) / a.std(0) | sum((a - mean(a, axis=(0, 2), keepdims=True)) ** 2)
    sqrt(a*a + b*b) * sin(a) + exp(-b*b) | a.reshape(-1, 50).sum(axis=0) / a.shape[0] | angle(a + 1j * b)
    sum(a, 0) + sum(a, 1)[0] + sum(a, 2)[0, 0] | mean(max(a, axis=2), axis=0) | mean(a, axis=0)[5]
"""


def split(text):
    return [program.strip() for line in text.strip().splitlines() for program in line.split(" | ")]


OTHER_NAMES = """concat([i, i]) | permute_dims(a, (2, 0, 1)) | amax(a, 1) | amin(i) | around(a, 1)
asarray([1, 2.5]) | matrix_transpose(a) | matmul(i // 9, i // 9) | ndim(a) | shape(a) | size(a, 1)"""


def program_cases():
    rng = np.random.default_rng(4)
    inputs = {
        "a": (noise(rng, (6, 9, 50), "f4"), {"chunks": (4, 2, 16), **GZIP}),
        "b": noise(rng, (9, 1), "f4"),
        "i": noise(rng, 40, "i2"),
    }
    step = "u = u[1:, :-1] - u[:-1, 1:] + u[1:, 1:]; "
    yield Case("stencils", inputs, [f"u = a; {step * 4}{end}" for end in ("u", "max(u[::2], 0)")])
    yield Case("other names", inputs, split(OTHER_NAMES))
    for name, text in EXACT.items():
        yield Case(name, inputs, split(text))
    yield Case("several passes", inputs, split(ROUNDED), ulps=32, scale=4)
    large = {
        "a": (noise(rng, (40, 150, 201), "f4"), {"chunks": (3, 64, 201)}),
        "b": (noise(rng, (150, 201), "f4"), {"chunks": (50, 50), **GZIP}),
    }
    programs = [
        "a * exp(b)",
        "a - max(a, 0)",
        "argmax(a)",
        "mean(a, 0)",
        "mean(a, (1, 2))",
        "var(a, 1)",
    ]
    yield Case("large", large, programs, ulps=32, scale=4)


def random_view(rng, shape):
    """The text of a slice or a reshape of an array with this shape."""
    if rng.random() < 0.35:
        left, lengths = int(np.prod(shape)), []
        for _ in range(rng.integers(0, 4)):
            lengths.append(
                int(rng.choice([d for d in range(1, min(left, 200) + 1) if left % d == 0]))
            )
            left //= lengths[-1]
        return f".reshape({[int(n) for n in rng.permutation([*lengths, left])]})"
    items = []
    for length in shape:
        low, high = rng.integers(0, length // 3 + 1), length - rng.integers(0, length // 3 + 1)
        step = rng.choice([1, 1, 2, 3, 7])
        choices = [":", f"{low}:{high}:{step}", f"{high - 1}::-{step}", str(low), "None, :"]
        items.append(rng.choice(choices, p=[0.25, 0.35, 0.2, 0.1, 0.1]))
    return f"[{', '.join(items) or '...'}]"


def random_program(rng, scope):
    text = rng.choice(["a", "(a + b)", "(a - c)", "(b * c + arange(a.shape[-1]))"])
    for _ in range(rng.integers(1, 5)):
        shape = eval(text, scope).shape
        if rng.random() < 0.7 or not shape:
            text += random_view(rng, shape)
            continue
        function = rng.choice(["sum", "max", "argmin"])
        axes = tuple(int(axis) for axis in np.flatnonzero(rng.random(len(shape)) < 0.5))
        axis = rng.integers(len(shape)) if function == "argmin" else axes
        reduced = f"{text}.{function}(axis={axis}, keepdims=True)"
        text = rng.choice([reduced, f"({text} - {reduced})"])
    return text


def random_cases():
    """Integers, so that any wrong index shows."""
    for seed in range(60):
        rng = np.random.default_rng(seed)
        rank = rng.integers(1, 5)
        shape = tuple(int(n) for n in rng.integers(1, [0, 20000, 200, 40, 16][rank], rank))
        inputs = {}
        for name in "abc":
            own = tuple(n if name != "c" or rng.random() < 0.5 else 1 for n in shape)
            chunks = tuple(int(rng.integers(max(n // 12, 1), n + 1)) for n in own)
            options = [{}, {"chunks": chunks}, {"chunks": chunks, **GZIP}][rng.integers(3)]
            inputs[name] = (noise(rng, own, rng.choice(["i1", "i2", ">i4", "i8"])), options)
        scope = {name: data for name, (data, _) in inputs.items()} | {"arange": np.arange}
        yield Case(f"seed {seed}", inputs, [random_program(rng, scope) for _ in range(3)])
