"""The options in force, and the engine that has them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from typing import Any

from . import _core

_current: ContextVar[dict[str, Any]] = ContextVar("headrace_options")
_thread = threading.local()
_OF_A_RUN = ("progress", "resume", "trace")


def current() -> dict[str, Any]:
    return _current.get({})


def engine() -> _core.Engine:
    """Each thread keeps the one that it used last, with its buffers and kernels."""
    wanted = {name: value for name, value in current().items() if name not in _OF_A_RUN}
    if getattr(_thread, "options", None) != wanted:
        _thread.engine, _thread.options = _core.Engine(wanted), wanted
    found: _core.Engine = _thread.engine
    return found


@contextmanager
def options(
    *,
    device: str | None = None,
    host_memory: int | str | None = None,
    device_memory: int | str | None = None,
    scratch: str | PathLike[str] | None = None,
    cache: str | PathLike[str] | None = None,
    strict: bool | None = None,
    overflow: str | None = None,
    trust_input: bool | None = None,
    threads: int | None = None,
    streams: int | None = None,
    tile: int | str | None = None,
    block_threads: int | None = None,
    resume: bool | None = None,
    progress: bool | None = None,
    trace: str | PathLike[str] | None = None,
) -> Iterator[None]:
    """The flags of `headrace eval`, for what is computed inside a `with` block.

    Blocks nest. By default there is a `progress` bar in terminals and notebooks.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    for name in ("host_memory", "device_memory", "tile"):
        if isinstance(given.get(name), str):
            given[name] = _core.parse_bytes(given[name])
    token = _current.set(current() | given)
    try:
        engine()  # A wrong option is reported here.
        yield
    finally:
        _current.reset(token)
