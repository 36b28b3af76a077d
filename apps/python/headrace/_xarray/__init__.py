"""xarray on Headrace. Only `labels` and this module can be imported without xarray."""

import sys
from functools import cache
from importlib import import_module


@cache
def _install_hooks() -> None:
    import_module(".hooks", __package__)


def adapt() -> None:
    """Called before xarray can hold an `Array`, since the two may be imported in either order."""
    if "xarray" in sys.modules:
        _install_hooks()
