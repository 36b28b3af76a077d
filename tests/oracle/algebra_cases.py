"""Products, factorisations and transforms. Each program is a case, and so a plan, of its own."""

import numpy as np
from case import GZIP, Case, noise
from names import NAMES
from program_cases import random_view

PRODUCTS = [
    "a @ b",
    "float32(a) @ float32(b)",
    "a.T @ a",
    "a @ a.T",
    "b.T @ a.T",
    "s @ s",
    "s.T @ s.T",
    "z.conj().T @ z",
    "z @ z.T.conj()",
    "z.T @ z",
    "complex64(z).conj() @ complex64(z).T",
    "z.T @ float32(a)",
    "float16(a[:, :9]) @ float16(b[:9])",
    "i @ i.T",
    "uint8(i.T) @ uint8(i)",
    "(a > 2) @ (b > 2)",
    "i.T @ a",
    "a @ b[:, 0]",
    "a[:, 1] @ a",
    "b[0] @ b[1]",
    "a[:, :1] @ b[:1]",
    "a[:0] @ b",
    "a[:, :0] @ b[:0]",
    "t @ t.mT",
    "t[:, None, :5] @ t[:3].mT",
    "t @ b[:24]",
    "a[:9, :20] @ t",
    "t @ t[0, 0]",
    "t[0, :, 0] @ t",
    "x.T @ x",
    "x[::2].T @ x[1::2, :3]",
    "c = x.T.copy() * 2; c @ c.T",
    "c = x - x.mean(axis=0); c.T @ c",
    "maximum(a @ b + b[0], 0)",
    "sum((2 * a) @ sin(b), axis=0)",
    "sum(abs(a @ b), axis=1)",
    "max(a.T @ a)",
    "(a @ b)[::-3, 5:].T",
    "(a @ b)[7, 8]",
    "(a @ b).reshape(-1)[::11]",
    "(a @ b)[:, None] + ones((3, 1))",
    "a @ b @ b.T @ a.T / 99",
    "p = a @ b; p - (a * a) @ b / 9 + p.mean()",
    "p = s @ s; p + p.T",
    "concatenate([a, a[:, ::-2]], 1) @ concatenate([b, b[:35]])",
    "concatenate([a @ b, b])",
    "uniform_filter(a, 3) @ cumsum(b, 0)",
    "cumsum(a, 1) @ uniform_filter(b, 3)",
    "uniform_filter(a @ b, (5, 3))",
    "cumsum(a @ b, 0)",
    "sort(a @ b)",
    "c = s * 1; c @= s; c",
    "dot(a, b)",
    "a.dot(2)",
    "dot(t, t[:2].mT)",
    "tensordot(t, t, ([0, 2], [0, 2]))",
    "tensordot(t, t.T, 1)",
    "tensordot(t, t[0])",
    "tensordot(t, b[:20], (1, 0))",
    "tensordot(b[0], i[0], 0)",
    "outer(a[:2], i[0])",
    "cov(a)",
    "cov(float32(x), rowvar=False, bias=True)",
    "cov(z, z[::-1] * 2, ddof=3)",
    "cov(z.T[:9].T, rowvar=False)",
    "cov(a[0], i[1, :1].repeat(70))",
    "cov(x[:, 0])",
    "corrcoef(a, rowvar=False)",
    "corrcoef(z[:9])",
    "corrcoef(b[0], b[1])",
    "a @ a",
    "a @ 2",
    "t @ t[:2].mT",
    "tensordot(t, t, 1)",
    "cov(t)",
]

MATRICES = [
    *(f"norm(a, {order})" for order in ("None", "'fro'", "'nuc'", 1, -1, 2, -2, "inf", "-inf", 3)),
    *(f"norm(z, {order}, 1)" for order in ("None", 0, 1, 2, 3, -1.5, "inf", "-inf", "'fro'")),
    *(f"norm(t, {order}, (2, 0), True)" for order in ("None", 1, "inf", 2)),
    "np.linalg.norm(i)",
    "norm(float32(t), keepdims=True)",
    "norm(a[0, :0], inf)",
    "norm(t, 1)",
    "eye(5, 7, -2, int8)",
    "eye(3) + eye(3, k=9)",
    *(f"diag({name}, {k})" for name in ("a", "b", "i[0]") for k in (0, 3, -60, 200)),
    "diag(t)",
    "t.diagonal(-1, 2, 0)",
    "trace(i)",
    "trace(t, 2, 1, 2, float32)",
    "tril(t, 2) - triu(t, -1)",
    "triu(i[0] > 0)",
    "diagonal(a[0])",
]

SMALL = "m = v[:5760].reshape(-1, 4, {0}, {0}) + 4 * eye({0})[::-1]; "
FACTORS = [
    *(SMALL.format(order) + each for order in (1, 3, 6) for each in ("inv(m)", "det(m)")),
    SMALL.format(2) + "solve(m, m[0, :, :, :1])",
    SMALL.format(4) + "slogdet(m * (arange(4) != 2))[0]",
    SMALL.format(3) + "m.transpose(0, 1, 3, 2) @ m[:, :1, :, 1:]",
    *(f"pinv({x})" for x in ("a", "b", "z", "i", "t", "float32(a)", "a[:0]", "zeros((2, 3))")),
    "pinv(concatenate([a[:, :5], a[:, :5]], 1), 1e-9)",
    "pinv(t, rtol=linspace(0.1, 0.7, 7))",
    "cholesky(s @ s.T + eye(83))",
    "cholesky(tril(s) + 40 * eye(83))",
    "cholesky(z.conj().T @ z + triu(ones((60, 60)), 1) * 1j, upper=False)",
    "cholesky(triu(z.conj().T @ z), upper=True)",
    "cholesky(float32(t @ t.mT + eye(20)))",
    "cholesky(stack([s @ s.T + eye(83), 4 * eye(83)]))",
    "cholesky([[4]])",
    "cholesky(s[:0, :0])",
    "cholesky(s)",
    "cholesky(eye(83) * (70 - arange(83)))",
    "cholesky(a)",
    "solve(s, a[:83])",
    "solve(s * 2 + 1, a[:83, 0])",
    "solve(float32(s), float32(s[:, :2]))",
    "solve(z[:60], b[:60])",
    "solve(s[:20, :20], t)",
    "solve(t[..., :20], b[:20, :3])",
    "solve(t[:, None, :, :20], t[:2, :, 20:])",
    "solve(stack([s, s.T]), s[0])",
    "solve(s, a[:83, :0])",
    "solve(s, a)",
    "solve(float16(s), s)",
    "inv(s)",
    "inv(i[:40])",
    "inv(t[..., 4:])",
    "inv(eye(83)[::-1] * 1j)",
    "inv([[2]])",
    "inv(s[:0, :0])",
    "inv(ones((4, 4)))",
    "inv(s * (arange(83) != 70))",
    *(f"slogdet({x})[{n}]" for x in ("s", "-s", "z[:60]", "t[..., :20]") for n in (0, 1)),
    "stack(slogdet(s * (arange(83) != 3)))",
    "slogdet(s[:0, :0]).logabsdet",
    "det(s / 5)",
    "det(float32(t[:, :3, :3]))",
    *(
        f"qr({x})[{n}]"
        for x in (
            "a",
            "b[:9]",
            "s",
            "x[:3001]",
            "z[:, :4]",
            "t.mT[..., :2]",
            "float32(x[:900, :1])",
        )
        for n in (0, 1)
    ),
    "qr(x, mode='r')",
    "qr(a, 'complete').Q",
    "qr(a, 'complete').R",
    "qr(a[:, :0], 'complete').Q",
    "q, r = qr(x[:2000, [0, 1, 1, 2]] * [1, 1, 1, 0]); q @ r",
    "qr(a[0])",
    *(f"svdvals({x})" for x in ("a", "s", "x", "x[:999].T", "z", "t", "float32(b)", "a[:0]")),
    *(
        f"u, w, v = svd({x}, False); (u * w[..., None, :]) @ v"
        for x in ("a", "s", "x[:2000]", "b[:5]", "z", "z.T", "t")
    ),
    "abs(svd(x[:2000], full_matrices=False).Vh)",
    "u = svd(a).U; u.T @ u",
    "v = svd(z[:9]).Vh; v @ v.conj().T",
    "svd(i, compute_uv=False)",
    "svd(where(a > 3, nan, a)).S",
    "eigvalsh(s)",
    "eigh(s, 'U').eigenvalues",
    "eigh(z[:60])[0]",
    "w, v = eigh(z[:60], 'U'); (v * w) @ v.conj().T",
    "w, v = eigh(float32(t[..., :20])); (v * w[:, None]) @ v.mT",
    "eigh(a)",
    *(
        f"lstsq({arguments})[{n}]"
        for arguments in (
            "x[:4000, :4], x[:4000, 4]",
            "z[:, :9], z[:, 9:12]",
            "float32(a[:, :3]), float32(a[:, 3:])",
            "b[:9], b[:9, :2]",
            "x[:300, [0, 1, 1]], x[:300, 2]",
            "a[:, :9] * 0.1 ** arange(9), a[:, 9], 3e-4",
        )
        for n in range(4)
    ),
    "lstsq(a, b)[0]",
]

TRANSFORMS = [
    *(f"{f}(t, axis={axis})" for f in ("fft", "ifft", "rfft", "irfft") for axis in (0, 1, 2)),
    *(f"{f}(z, {n}, 0, 'ortho')" for f in ("fft", "irfft") for n in (1, 2, 37, 64, 101)),
    *(f"{f}(float32(a), {n}, norm='forward')" for f in ("rfft", "ifft") for n in (1, 45, 128)),
    *(f"{f}{n}(t)" for f in ("fft", "ifft", "rfft", "irfft") for n in ("2", "n")),
    *(f"{f}n(t, (5, -1), (2, 0), 'ortho')" for f in ("fft", "rfft", "irfft")),
    *(f"{f}(v[:{n}])" for f in ("fft", "rfft") for n in (6000, 3645, 2 * 1009)),
    *(f"irfft(v[:3001] + 1j * v[-3001:], {n})" for n in (6000, 3645, 7000)),
    "ifft(complex64(v.reshape(2, 1000, 3)), axis=1)",
    "np.fft.fft(i)",
    "from numpy import fft; fft.rfft(a > 0)",
    "irfft(complex64(z))",
    "rfft(float16(a))",
    "irfft(float16(a))",
    "fft(a[:0])",
    "fft(a[:0], 4, 0)",
    "fftn(a, axes=())",
    "fft(a)[::2, 7]",
    "mean(abs(rfft(v.reshape(-1, 100) * hanning(100))) ** 2, axis=0)",
    "ifft2(fft2(a) * fft2(a[::-1]).conj()).real / 99",
    "fft(a @ b, axis=0) / 9",
    "rfft(a, axis=0) @ b / 9",
    "fftshift(fft2(t), (1, 2))",
    "ifftshift(s) - fftshift(s, 0)",
    *(f"{f}({n}, 0.3)" for f in ("fftfreq", "rfftfreq") for n in (1, 8, 9)),
    *(f"{f}({n})" for f in ("hanning", "hamming") for n in (0, 1, 2, 77)),
    "rfft(z)",
    "fft(a, 0)",
    "fft(a[:, :0])",
    "fft(a, axis=2)",
    "fft(a, norm='none')",
    "fftn(t, (2, 3), (0,))",
    "irfft(a[:, :1])",
]


def algebra_cases():
    rng = np.random.default_rng(6)
    inputs = {
        "a": (noise(rng, (97, 70), "f8"), {"chunks": (16, 30), **GZIP}),
        "b": noise(rng, (70, 130), "f8"),
        "s": (noise(rng, (83, 83), "f8"), {"chunks": (83, 5)}),
        "z": noise(rng, (97, 60), "c16"),
        "i": noise(rng, (97, 40), "i2"),
        "t": (noise(rng, (7, 20, 24), "f8"), {"chunks": (1, 20, 24), **GZIP}),
        # With 16 bits after the point, the long sums of products are exact in any order. Otherwise
        # NumPy's own rounding passes the tolerance.
        "x": (np.rint(noise(rng, (34000, 5), "f8") * 2**16) / 2**16, {"chunks": (1000, 5)}),
        "v": noise(rng, 6000, "f8"),
    }
    # The errors of a sum are those of its terms, and a solution's grow with the condition.
    for programs, ulps, scale in (
        (PRODUCTS, 16, 300),
        (MATRICES, 64, 1),
        (FACTORS, 100, 300),
        (TRANSFORMS, 16, 100),
    ):
        for program in programs:
            used = compile(program, "", "exec").co_names
            own = {name: value for name, value in inputs.items() if name in used}
            yield Case(
                program, own, [program], *((4, 4) if "float16" in program else (ulps, scale))
            )


def random_algebra_step(rng, text, shape):
    axis = rng.integers(len(shape))
    weights = "(arange({0} * {1}).reshape({0}, {1}) % 7 - 3.0)".format
    steps = [
        f"({text} @ {weights(shape[-1], rng.integers(1, 60))} % 5)",
        f"(tensordot({weights(shape[axis], rng.integers(1, 60))}, {text}, (0, {axis})) % 5)",
        f"rint(ifft(fft({text}, axis={axis}) * 2, axis={axis}).real)",
        f"rint(irfft(rfft({text}, {shape[axis] + 3}, {axis}), {shape[axis] + 3}, {axis}))",
        f"concatenate([{text}, flip({text}, {axis})], {axis})",
        f"maximum_filter({text}, 3)",
        f"({text} - {text}.max(axis={axis}, keepdims=True))",
        text + random_view(rng, shape),
    ]
    if len(shape) > 1 and max(shape[-2:]) < 150:
        steps += [f"({text}.mT @ {text} % 5)", f"({text} @ ({text} + 1).mT % 5)"]
    return rng.choice(steps)


def random_algebra_cases(count):
    """Of whole numbers, so that the results are exact."""
    for seed in range(count):
        rng = np.random.default_rng([6, seed])
        rank = rng.integers(1, 4)
        shape = tuple(int(n) for n in rng.integers(1, [0, 900, 120, 24][rank], rank))
        chunks = tuple(int(rng.integers(max(n // 8, 1), n + 1)) for n in shape)
        options = [{}, {"chunks": chunks}, {"chunks": chunks, **GZIP}][rng.integers(3)]
        data = noise(rng, shape, "i1").astype("f8")
        text = "a"
        for _ in range(rng.integers(1, 4)):
            shape = eval(text, NAMES | {"a": data}).shape
            if shape and 0 not in shape:
                text = random_algebra_step(rng, text, shape)
        yield Case(f"seed {seed}", {"a": (data, options)}, [text])
