"""Checks the modules against their table in docs/architecture.md, and the seams between them."""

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
    "codecs": r"libdeflate|zstd|lz4|blosc|lzf|isa-l/",
    "libzip": r"zip\.h",
    "libcurl": r"curl/",
    "libtiff": r"tiff",
    "pugixml": r"pugixml",
    "TBB": r"oneapi/|tbb/",
    "xxHash": r"xxhash",
    "MPI": r"mpi\.h",
    "SLEEF": r"sleef",
    "Highway": r"hwy/",
    "CUDA": r"cuda[._/]|nvrtc|nvtx|cublas|cusolver|cufft|cub/|thrust/",
    "OpenCL": r"CL/|clblast|vkFFT",
    "JSON": r"nlohmann/",
    "TOML": r"toml",
    "libpng": r"png\.h",
    "FreeType": r"freetype/",
}
# What the code under src/ may name only in these places. Comments and strings do not count.
CONFINED = {
    r"\bH5[A-Z_]\w*|\bhid_t\b|\bhdf5::": ("io/formats/hdf5/",),
    r"\bcuda::|\bCU[a-z]\w+|\b(?:cu|cuda|nvrtc|nvcomp|cublas|cufft|cusolver)[A-Z]\w+": (
        "backends/cuda/",
        "backends/registry.cpp",
    ),
    r"\bopencl::|\bcl_\w+|\bCL_[A-Z]\w+|\bcl[A-Z]\w+": (
        "backends/opencl/",
        "backends/registry.cpp",
    ),
}
# These know an operation only by the contract in graph/kernel.hpp.
GENERIC = ("plan/", "exec/")
COMMENT_OR_STRING = r'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)\''


def read_table() -> dict[str, set[str]]:
    """The modules and libraries that each module may include."""
    text = (ROOT / "docs/architecture.md").read_text()
    modules: dict[str, set[str]] = {}
    allowed: dict[str, set[str]] = {}
    for name, uses, libraries in re.findall(
        r"^\| `([\w/]+)` \|[^|]*\|([^|]*)\|([^|]*)\|$", text, re.M
    ):
        # A row can only name rows above it, so there is no cycle.
        modules[name] = {name}.union(*(modules[used] for used in re.findall(r"[\w/]+", uses)))
        allowed[name] = modules[name] | {"fmt", *re.findall(r"\w+", libraries)}
    return allowed


def module_of(path: str, modules: set[str]) -> str:
    """The innermost that holds a path under src/, or else nothing."""
    return max((name for name in modules if path.startswith(name + "/")), key=len, default="")


def dependencies(file: Path, modules: set[str]) -> Iterator[tuple[str, str]]:
    """Each header of a module or of a library in the table, and whose it is."""
    for header in re.findall(r'^\s*#\s*include ["<](.*)[">]', file.read_text(), re.M):
        if header.startswith("headrace/"):
            if header.partition("/")[2] not in VOCABULARY and file.is_relative_to(ROOT / "src"):
                yield header, "engine"
        elif module := module_of(header, modules | {".."}):
            yield header, module
        else:
            yield from (
                (header, name) for name, start in LIBRARIES.items() if re.match(start, header)
            )


def sources(top: str) -> list[Path]:
    return sorted(
        file for file in (ROOT / top).rglob("*") if file.suffix in (".cpp", ".hpp", ".inc", ".cu")
    )


def wrong_includes(table: dict[str, set[str]]) -> Iterator[str]:
    for top, outside in {"src": None, "include": set[str](), "apps": {"fmt", "JSON"}}.items():
        for file in sources(top):
            module = module_of(str(file.relative_to(ROOT / top)), set(table))
            allowed = table.get(module, set()) if outside is None else outside
            for header, owner in dependencies(file, set(table)):
                # It has functors, which a user's nvcc compiles.
                is_exempt = file.name == "functors.hpp" and owner == "CUDA"
                is_registration = file == ROOT / "src/backends/registry.cpp" and "/" in owner
                if owner not in allowed and not is_exempt and not is_registration:
                    yield f"{file.relative_to(ROOT)} includes {header}, but may not use {owner}"


def wrong_names() -> Iterator[str]:
    texts = {str(file.relative_to(ROOT / "src")): file.read_text() for file in sources("src")}
    kernels = re.findall(
        r"class (\w+) final : public (?:graph::)?Kernel\b", "".join(texts.values())
    )
    if not kernels:
        yield "no kernel was found, so none could be looked for"
    for path, text in texts.items():
        code = re.sub(COMMENT_OR_STRING, "", text, flags=re.S)
        patterns = [pattern for pattern, places in CONFINED.items() if not path.startswith(places)]
        if path.startswith(GENERIC):
            patterns.append(rf"\bfn::\w+|\b(?:{'|'.join(kernels)})\b|[kK]ernel\S*name\(\) *[=!]=")
        for pattern in patterns:
            if found := re.search(pattern, code):
                yield f"src/{path} may not name {found[0]}"


def main() -> int:
    table = read_table()
    problems = [*wrong_includes(table), *wrong_names()]
    print("\n".join(problems) or f"the code follows the table of {len(table)} modules")
    return 1 if problems or not table else 0


if __name__ == "__main__":
    sys.exit(main())
