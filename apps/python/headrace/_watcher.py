"""Shows what a run reports while it goes."""

import sys
import warnings
from contextlib import AbstractContextManager
from typing import Any

from . import _options

QUIET_SECONDS = 0.5


def _outside_frames() -> int:
    """The level of the innermost caller that is not this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level


class Watcher(AbstractContextManager["Watcher"]):
    def __init__(self) -> None:
        self._bar: Any = None

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def warn(self, text: str) -> None:
        warnings.warn(text, RuntimeWarning, stacklevel=_outside_frames())

    def progress(self, fraction: float, count: int, seconds: float) -> None:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        if seconds < QUIET_SECONDS or not _options.current().get("progress", watched):
            return
        if self._bar is None:
            from tqdm.auto import tqdm

            self._bar = tqdm(
                total=1.0,
                initial=fraction,
                leave=False,
                bar_format="{percentage:3.0f}%|{bar}| {desc}, {remaining} left",
            )
        speed = f"{count / seconds / 1e9:.2f} GB/s" if count else "running"
        self._bar.set_description_str(speed, refresh=False)
        self._bar.update(fraction - self._bar.n)
