"""Pictures of arrays of any size."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from . import _core, _options
from ._array import asarray
from ._watcher import Watcher


@dataclass(frozen=True)
class Picture:
    """A notebook shows it."""

    png: bytes = field(repr=False)

    def save(self, file: str | os.PathLike[str]) -> None:
        """It replaces no file but a PNG."""
        _core.save_picture(self.png, file)

    def _repr_png_(self) -> bytes:
        return self.png


def view(
    *arrays: Any,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    lines: bool = False,
    reduce: Literal["mean", "max", "min"] | None = None,
    range: tuple[float, float] | None = None,
    colors: Literal["viridis", "magma", "gray", "diverging"] | None = None,
    log: bool = False,
    logx: bool = False,
    logy: bool = False,
    size: tuple[int, int] | None = None,
) -> Picture:
    """Draws an array as an image or a line, as `headrace view` does, inside the budgets.

    Several arrays are lines, and a dictionary of them names each.
    """
    given = {key: value for key, value in locals().items() if value is not None}
    named: list[tuple[Any, Any]] = []
    for each in arrays:
        if isinstance(each, Mapping):
            named += each.items()
        else:
            unnamed = len(named) if len(arrays) > 1 else ""
            named.append((getattr(each, "name", None) or unnamed, each))
    subjects = [(str(name), asarray(array)._node) for name, array in named]
    with Watcher() as watcher:
        return Picture(_core.view(subjects, given, _options.engine(), watcher))
