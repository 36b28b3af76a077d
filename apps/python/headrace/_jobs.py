"""Job files."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from . import _core, _options
from ._runs import Report
from ._watcher import Watcher

_ERRORS = {2: _core.ProgramError, 3: _core.InputError, 4: _core.ResourceError}


@dataclass(frozen=True)
class Item:
    """What became of one item of a job. It has the fields of a line of `headrace run --log`."""

    item: str
    outputs: list[str]
    status: Literal["done", "skipped", "failed", "due"]
    results: dict[str, Any] = field(default_factory=dict)
    report: Report | None = None
    plan: str | None = None
    error: str | None = None
    exit_status: int = 0


def _number(value: Any) -> Any:
    """Undoes how JSON spells the numbers that it lacks."""
    if isinstance(value, list):
        return list(map(_number, value))
    if isinstance(value, dict):
        return complex(_number(value["real"]), _number(value["imag"]))
    return float(value) if value in ("nan", "inf", "-inf") else value


def _item(line: str) -> Item:
    fields = json.loads(line)
    fields["results"] = {name: _number(each) for name, each in fields.get("results", {}).items()}
    if "report" in fields:
        del fields["report"]["ranks"]
        fields["report"] = Report(**fields["report"], warnings=fields.pop("warnings"))
    return Item(**fields)


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's, which the language reads."""
    if isinstance(value, (list, tuple)):
        return type(value)(map(_plain, value))
    return value.tolist() if isinstance(value, (np.generic, np.ndarray)) else value


def _flag_values(name: str, value: Any) -> list[str]:
    """What the command line would give the flag, each time."""
    if name in ("scratch", "table", "trace"):
        return [os.path.abspath(os.path.expanduser(value))]
    if name == "dims":
        return [
            f"{output}={axes if isinstance(axes, str) else ','.join(axes)}"
            for output, axes in value.items()
        ]
    if name == "attr":
        return [
            f"{output}.{key}={json.dumps(_plain(each))}"
            for output, attributes in value.items()
            for key, each in attributes.items()
        ]
    return list(map(str, value if isinstance(value, (list, tuple)) else [value]))


def _paths(given: Any) -> list[str]:
    listed = [given] if isinstance(given, (str, os.PathLike)) else given
    return [os.fspath(each) for each in listed]


def run_job(
    file: str | os.PathLike[str],
    params: Mapping[str, Any] | None = None,
    *,
    items: Iterable[str | os.PathLike[str]] | None = None,
    inputs: Mapping[str, Any] | None = None,
    part: tuple[int, int] | None = None,
    dry_run: bool = False,
    log: str | os.PathLike[str] | None = None,
    check: bool = True,
    **options: Any,
) -> list[Item]:
    """Runs the items of a job file that are not up to date, as `headrace run` does.

    params: change the job's own.
    items: files or globs, in the place of its `foreach`.
    inputs: change the job's own. Each is FILE:/DATASET, or a list of those.
    part: (I, N) takes every Nth item, from the Ith.
    check: if any item has failed, raises its error once the others have run.
    options: take the place of the file's, as do those of an enclosing `options` block.
    """
    given = {
        name: value
        for name, value in _options.current().items()
        if name not in ("progress", "cache")
    } | options
    listed = [] if items is None else _paths(items)
    if items is not None and not listed:
        return []
    places = {name: _paths(each) for name, each in (inputs or {}).items()}
    if not all(places.values()):
        raise ValueError("an input must list at least one file")
    with Watcher() as watcher:
        lines = _core.run_job(
            file,
            [f"{name}={_plain(value)!r}" for name, value in (params or {}).items()],
            listed,
            [f"{name}={json.dumps(each)}" for name, each in places.items()],
            {name: _flag_values(name, value) for name, value in given.items() if value is not None},
            "" if part is None else f"{part[0]}/{part[1]}",
            dry_run,
            log or "",
            os.path.abspath(cache) if (cache := _options.current().get("cache")) else "",
            watcher,
        )
    outcomes = list(map(_item, lines))
    failed = [item for item in outcomes if item.status == "failed"]
    if check and failed:
        raise _ERRORS.get(failed[0].exit_status, _core.Error)(
            f"{len(failed)} of {len(outcomes)} items failed; "
            f"the first is {failed[0].item}: {failed[0].error}"
        )
    return outcomes
