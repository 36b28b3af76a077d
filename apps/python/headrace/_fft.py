"""What the Array API standard has in `fft` besides the library's functions."""

from typing import Any

from numpy.typing import DTypeLike

from ._array import Array, asarray, call, in_python

__all__ = ["fftfreq", "hfft", "ihfft", "next_fast_len", "rfftfreq"]
_OPPOSITE = {None: "forward", "backward": "forward", "forward": "backward"}


@in_python("fft.")
def hfft(a: Any, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """The real spectrum of a signal of which `a` is one half."""
    return asarray(call("fft.irfft", asarray(a).conj(), n, axis, _OPPOSITE.get(norm, norm)))


@in_python("fft.")
def ihfft(a: Any, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """The inverse of `hfft`."""
    return asarray(call("fft.rfft", a, n, axis, _OPPOSITE.get(norm, norm))).conj()


def fftfreq(
    n: int, d: Any = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Array:
    """The frequency of each element of `fft`."""
    return asarray(call("fft.fftfreq", n, d), dtype, device=device)


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` on whose transform is fast."""
    return int(call("fft.next_fast_len", target, real))


def rfftfreq(
    n: int, d: Any = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Array:
    """The frequency of each element of `rfft`."""
    return asarray(call("fft.rfftfreq", n, d), dtype, device=device)
