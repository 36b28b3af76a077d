"""Writes the package's functions from the library's registry. Usage: generate.py PACKAGE"""

import importlib
import re
import sys
from collections import defaultdict
from pathlib import Path

# Python has these itself, and the package has its own asarray.
LEFT_OUT = {"asarray", "complex", "float", "int", "len", "ndim", "shape", "size"}
RESULTS = {"": "_Array", "tuple": "tuple[_Array, ...]", "any": "_Any"}
HEADER = '''"""Generated from the library's registry of functions."""

from typing import Any as _Any

from ._array import Array as _Array
from ._array import call_given as _call
from ._values import default as _default

__all__ = {names}
'''


def declaration(parameter: str) -> str:
    name, _, default = parameter.partition("=")
    if name in "*/":
        return name
    return f"{name}: _Any" + (f" = _default({default!r})" if default else "")


def definition(name: str, signature: str, summary: str) -> str:
    listed, _, gives = signature.partition(" -> ")
    parameters = re.split(r", (?![^(]*\))", listed)
    names = [each.partition("=")[0].lstrip("*") for each in parameters if each not in "*/"]
    given = names if "/" in parameters else [f"{each}={each}" for each in names]
    declared = ", ".join(map(declaration, parameters))
    return (
        f"\n\ndef {name.rpartition('.')[2]}({declared}) -> {RESULTS[gives]}:\n"
        f"    {summary + '.'!r}\n"
        f"    result: {RESULTS[gives]} = _call({', '.join([repr(name), *given])})\n"
        "    return result\n"
    )


def main(package: Path) -> None:
    sys.path.insert(0, str(package))
    modules: dict[str, dict[str, str]] = defaultdict(dict)
    for name, signature, summary in importlib.import_module("_core").functions():
        module, _, function = name.rpartition(".")
        if name not in LEFT_OUT:
            modules[module or "_functions"][function] = definition(name, signature, summary)
    for module, functions in modules.items():
        text = HEADER.format(names=sorted(functions)) + "".join(functions.values())
        if (package / f"_{module}.py").exists():  # What is written in Python.
            text += f"\n\nfrom ._{module} import *  # noqa\n"
        (package / f"{module}.py").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
