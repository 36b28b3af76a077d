"""Python's and NumPy's values, as the extension takes them."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core


class Default:
    """Stands for a parameter that is left to the library, and shows what that then takes."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


def default(text: str) -> Any:
    return Default(text)


ON_GPU = (2, 13)  # DLPack's codes for CUDA's plain and managed memory.


def dtype_name(dtype: DTypeLike) -> str:
    return np.dtype(dtype).name


def refuse_masked(values: Any) -> None:
    if isinstance(values, np.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask; use x.filled(nan) or x.data")


def require_numbers(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biufc" or dtype.char in "gG":
        raise TypeError(f"Headrace has no dtype {dtype}")


def borrow(values: Any) -> _core.Node:
    """Copies only what is not a slice or transpose of numbers in this machine's format."""
    refuse_masked(values)
    if hasattr(values, "__dlpack_device__") and not isinstance(values, np.ndarray):
        return _core.borrow(values.__dlpack__())
    array = np.asarray(values)
    require_numbers(array.dtype)
    if array.ndim == 0:
        return _core.number(array.item(), array.dtype.name)
    if array.dtype.isnative and not any(step % array.itemsize for step in array.strides):
        try:
            return _core.borrow(array)
        except _core.ProgramError:
            pass
    return _core.borrow(array.astype(array.dtype.name, order="C"))


def clamped(part: slice) -> slice:
    limit = 2**62
    bounds = (part.start, part.stop, part.step)
    return slice(*(n if n is None else max(-limit, min(operator.index(n), limit)) for n in bounds))


@dataclass(frozen=True)
class Labels:
    """A slice whose ends are labels."""

    ends: tuple[Any, ...]


def label(value: Any) -> Any:
    """Dates become strings, to the second."""
    if isinstance(value, slice):
        return Labels(tuple(map(label, (value.start, value.stop, value.step))))
    if isinstance(value, (list, tuple)) or (
        isinstance(value, np.ndarray) and value.dtype.kind in "MOU" and value.ndim == 1
    ):
        return list(map(label, value))
    if isinstance(value, np.datetime64) or hasattr(value, "isoformat"):
        return str(value).partition(".")[0]
    return value


def require_device(device: str | None) -> None:
    if device not in (None, "auto"):
        raise ValueError(
            f"a lazy array is on no device; compute it under options(device={device!r})"
        )


def to_attribute(value: Any) -> _core.Attribute:
    array = np.asarray(value)
    if array.dtype.kind in "SU":
        texts = [t.decode() if isinstance(t, bytes) else t for t in array.ravel().tolist()]
        return _core.Attribute(texts, array.shape, "float64")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"an attribute holds text or real numbers, not {value!r}")
    numbers = array.astype("i8") if array.dtype.kind == "b" else array
    return _core.Attribute(numbers.ravel().tolist(), array.shape, array.dtype.name)


def to_attributes(attributes: Mapping[Any, Any]) -> dict[str, _core.Attribute]:
    return {str(name): to_attribute(value) for name, value in attributes.items()}


class AppliedError(KeyError, _core.ProgramError):
    """An attribute was asked for that decoding has applied."""


class Attributes(dict[str, Any]):
    """A dataset's attributes, less those that were applied to its values."""

    def __init__(self, node: _core.Node) -> None:
        super().__init__(from_attributes(node.attrs))
        self._applied = node.applied

    def __missing__(self, name: str) -> Any:
        if name not in self._applied:
            raise KeyError(name)
        raise AppliedError(
            f"the attribute {name} has been applied to the values already; "
            "raw(x) has it, with the stored numbers"
        )


def from_attribute(attribute: _core.Attribute) -> Any:
    values = attribute.values
    if values and isinstance(values[0], str):
        return values if attribute.shape else values[0]
    return np.array(values, attribute.dtype).reshape(attribute.shape)[()]


def from_attributes(attributes: Mapping[str, _core.Attribute]) -> dict[str, Any]:
    return {name: from_attribute(each) for name, each in attributes.items()}
