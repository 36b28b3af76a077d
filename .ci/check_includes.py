"""Checks every #include against the table of modules in docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The public headers that hold only plain types, which every module may use.
VOCABULARY = {
    f"{name}.hpp" for name in ("attribute", "error", "inspect", "options", "text", "tile", "types")
}
LIBRARIES = {
    "fmt": r"fmt/",
    "HDF5": r"hdf5|H5",
    "codecs": r"libdeflate|zstd|lz4|blosc|lzf",
    "TBB": r"oneapi/|tbb/",
    "xxHash": r"xxhash",
    "MPI": r"mpi\.h",
    "SLEEF": r"sleef",
    "Highway": r"hwy/",
    "CUDA": r"cuda[._]|nvrtc|nvtx|cublas|cusolver|cufft",
}


def read_table() -> dict[str, set[str]]:
    """The modules and libraries that each module may include."""
    text = (ROOT / "docs/architecture.md").read_text()
    modules: dict[str, set[str]] = {}
    allowed: dict[str, set[str]] = {}
    for name, uses, libraries in re.findall(
        r"^\| `(\w+)` \|[^|]*\|([^|]*)\|([^|]*)\|$", text, re.M
    ):
        # A row can only name rows above it, so there is no cycle.
        modules[name] = {name}.union(*(modules[used] for used in re.findall(r"\w+", uses)))
        allowed[name] = modules[name] | {"fmt", *re.findall(r"\w+", libraries)}
    return allowed


def dependencies(file: Path, modules: set[str]) -> Iterator[tuple[str, str]]:
    """Each header of a module or of a library in the table, and whose it is."""
    for header in re.findall(r'^\s*#\s*include ["<](.*)[">]', file.read_text(), re.M):
        folder, _, rest = header.partition("/")
        if folder == "headrace":
            if rest not in VOCABULARY and file.is_relative_to(ROOT / "src"):
                yield header, "api"
        elif folder in modules or folder == "..":
            yield header, folder
        else:
            yield from (
                (header, name) for name, start in LIBRARIES.items() if re.match(start, header)
            )


def main() -> int:
    table = read_table()
    problems = []
    for top, outside in {"src": None, "include": set[str](), "apps": {"fmt"}}.items():
        for file in sorted((ROOT / top).rglob("*")):
            if file.suffix not in (".cpp", ".hpp", ".inc", ".cu"):
                continue
            path = file.relative_to(ROOT)
            allowed = table.get(path.parts[1], set()) if outside is None else outside
            problems += [
                f"{path} includes {header}, but may not use {owner}"
                for header, owner in dependencies(file, set(table))
                if owner not in allowed
            ]
    print("\n".join(problems) or f"includes follow the table of {len(table)} modules")
    return 1 if problems or not table else 0


if __name__ == "__main__":
    sys.exit(main())
