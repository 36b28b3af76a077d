"""Writes the package's functions from the library's own table. Usage: generate.py PACKAGE"""

import importlib
import sys
from collections import defaultdict
from pathlib import Path

# Python has these itself, and the package has its own asarray.
LEFT_OUT = {"asarray", "complex", "float", "int", "len", "ndim", "shape", "size"}
HEADER = '''"""Generated from the library's table of functions."""

from typing import Any as _Any

from ._array import Array as _Array
from ._values import ABSENT as _ABSENT
from ._array import call_given as _call

__all__ = {names}
'''


def definition(name: str, parameters: str, gives_array: bool) -> str:
    words = parameters.split()
    declared = [
        word if word in "*/" else word.rstrip("?") + ": _Any" + " = _ABSENT" * word.endswith("?")
        for word in words
    ]
    names = [word.rstrip("?") for word in words if word not in "*/"]
    given = names if "/" in words else [f"{each}={each}" for each in names]
    result = "_Array" if gives_array else "_Any"
    return (
        f"\n\ndef {name.rpartition('.')[2]}({', '.join(declared)}) -> {result}:\n"
        f'    """Lazy `{name}`, which follows NumPy or SciPy where they have one."""\n'
        f"    result: {result} = _call({', '.join([repr(name), *given])})\n"
        "    return result\n"
    )


def main(package: Path) -> None:
    sys.path.insert(0, str(package))
    modules: dict[str, dict[str, str]] = defaultdict(dict)
    for name, parameters, gives_array in importlib.import_module("_core").functions():
        module, _, function = name.rpartition(".")
        if name not in LEFT_OUT:
            modules[module or "_functions"][function] = definition(name, parameters, gives_array)
    for module, functions in modules.items():
        text = HEADER.format(names=sorted(functions)) + "".join(functions.values())
        (package / f"{module}.py").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
