from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

_Path: TypeAlias = str | PathLike[str]
Buffer: TypeAlias = tuple[int, str, list[int], list[int]]  # Address, dtype, start and shape.
_TileCode: TypeAlias = Callable[[list[Buffer], list[Buffer], int], None]

class Error(Exception): ...
class ProgramError(Error, ValueError): ...
class InputError(Error, OSError): ...
class ResourceError(Error, RuntimeError): ...

class Attribute:
    values: list[Any]
    shape: list[int]
    dtype: str
    def __init__(self, values: list[Any], shape: Sequence[int], dtype: str, /) -> None: ...

class Node:
    shape: list[int]
    dtype: str
    dims: list[str]
    attrs: dict[str, Attribute]
    applied: list[str]
    values: Node
    units: str
    files: list[Path]
    seeds: list[int]
    def coords(self) -> list[tuple[str, Node | Attribute]]: ...

class DatasetInfo:
    path: str
    type: str
    shape: list[int] | None
    chunks: list[int]
    filters: list[str]
    stored_bytes: int
    problem: str
    unlimited: list[int]
    dims: list[str]
    attributes: dict[str, Attribute]

class Listing:
    datasets: list[DatasetInfo]
    groups: list[GroupInfo]

class GroupInfo:
    path: str
    attributes: dict[str, Attribute]

class Output:
    @staticmethod
    def to_file(array: Node, file: _Path, dataset: str, options: dict[str, Any], /) -> Output: ...
    @staticmethod
    def verbatim(
        values: Node | Attribute, file: _Path, dataset: str, options: dict[str, Any], /
    ) -> Output: ...
    @staticmethod
    def to_memory(array: Node, address: int, on_gpu: bool, /) -> Output: ...

class Engine:
    def __init__(self, options: dict[str, Any], /) -> None: ...
    def run(
        self, outputs: list[Output], watcher: object, trace: _Path | None, resume: bool
    ) -> dict[str, Any]: ...
    def explain(self, outputs: list[Output], watcher: object, /) -> str: ...

def as_input(stored: Node, attrs: dict[str, Attribute], /) -> Node: ...
def with_labels(array: Node, labels: dict[str, Any], /) -> Node: ...
def list_datasets(file: _Path, /) -> list[DatasetInfo]: ...
def list_part(file: _Path, path: str, depth: int, /) -> Listing: ...
def list_groups(file: _Path, /) -> list[GroupInfo]: ...
def read_texts(file: _Path, dataset: DatasetInfo, /) -> Attribute: ...
def find_files(pattern: _Path, /) -> list[Path]: ...
def view(
    named: list[tuple[str, Node]], options: dict[str, Any], engine: Engine, watcher: Any, /
) -> bytes: ...
def save_picture(png: bytes, file: _Path, /) -> None: ...
def version() -> str: ...
def parse_bytes(text: str, /) -> int: ...
def format_bytes(count: int, /) -> str: ...
def number(value: complex, dtype: str | None) -> Node: ...
def call(
    name: str, args: list[Any], kwargs: dict[str, Any], engine: Engine, watcher: object, /
) -> Any: ...
def run_job(
    file: _Path,
    parameters: list[str],
    items: list[str],
    inputs: list[str],
    flags: dict[str, list[str]],
    part: str,
    dry_run: bool,
    log: _Path,
    cache: _Path,
    watcher: object,
    /,
) -> list[str]: ...
def functions() -> list[tuple[str, str, str]]: ...
def open(
    files: _Path | Sequence[_Path], dataset: str, stack: bool, allow_missing: bool, /
) -> Node: ...
def copies(
    source: _Path,
    target: _Path,
    dataset: str,
    to: str,
    exclude: list[str],
    options: dict[str, Any],
    /,
) -> list[Output]: ...
def borrow(memory: object) -> Node: ...
def locate(memory: object) -> tuple[int, bool, str, list[int]]: ...
def empty_on_gpu(like: Node, ordinal: int, /) -> Any: ...
def map_tiles(
    inputs: list[Node],
    cpu: _TileCode | None,
    cuda: _TileCode | None,
    name: str,
    dtypes: list[str],
    halo: list[int],
    boundary: int | None,
    cval: float,
    whole: list[int],
    lengths: list[int],
    drop: list[int],
    bytes_per_element: int,
) -> list[Node]: ...
def call_source(
    parameters: list[str],
    body: str,
    name: str,
    dtype: str | None,
    result: str | None,
    preamble: str,
    arguments: list[Node],
) -> Node: ...
