"""Tells the library where NVIDIA's wheels keep what it loads on first use."""

import importlib.util
import os
from pathlib import Path

VARIABLE = "HEADRACE_LIBRARY_PATH"


def announce() -> None:
    spec = importlib.util.find_spec("nvidia")
    roots = [Path(root) for root in spec.submodule_search_locations or []] if spec else []
    found = [
        str(folder) for root in roots for folder in sorted(root.glob("*/lib*")) if folder.is_dir()
    ]
    known = os.environ.get(VARIABLE, "").split(":")
    if found:
        os.environ[VARIABLE] = ":".join(filter(None, dict.fromkeys(known + found)))
