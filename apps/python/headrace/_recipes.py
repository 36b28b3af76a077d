"""How each array was made, so that another process can make it again."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    function: Callable[..., Any]
    args: Any
    kwargs: Any


@dataclass(frozen=True, eq=False, slots=True)
class Recipe:
    step: Any  # A `Step`, or in a pickle its number.
    path: tuple[Any, ...]  # The keys that lead to the array in that one's result.


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_mapped(item, change) for item in value)
    if type(value) is dict:
        return {key: _mapped(item, change) for key, item in value.items()}
    if type(value) is slice:
        return slice(*map(change, (value.start, value.stop, value.step)))
    return change(value)


def _arrays_in(result: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    if hasattr(type(result), "_recipe"):
        yield result, path
    elif isinstance(result, (tuple, Mapping)):
        for key, item in result.items() if isinstance(result, Mapping) else enumerate(result):
            yield from _arrays_in(item, (*path, key))


def record(result: Any, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Notes that this call gives the result, which it returns. An array may change, so the step
    holds the recipe that each argument has now."""

    def frozen(value: Any) -> Any:
        return value._recipe if hasattr(type(value), "_recipe") else value

    step = Step(function, _mapped(args, frozen), _mapped(kwargs, frozen))
    for array, path in _arrays_in(result):
        array._recipe = Recipe(step, path)
    return result


def flattened(recipe: Recipe) -> tuple[list[Step], Recipe]:
    """Each step once, after those that it needs. Nothing nests, however long the chain."""
    numbers: dict[Step, int] = {}
    steps: list[Step] = []
    pending = [recipe.step]

    def numbered(value: Any) -> Any:
        if not isinstance(value, Recipe):
            return value
        if value.step not in numbers:
            pending.append(value.step)
        return Recipe(numbers.get(value.step), value.path)

    while pending:
        step, waiting = pending[-1], len(pending)
        flat = Step(step.function, _mapped(step.args, numbered), _mapped(step.kwargs, numbered))
        if len(pending) == waiting and numbers.setdefault(pending.pop(), len(steps)) == len(steps):
            steps.append(flat)
    return steps, numbered(recipe)


def rebuilt(steps: list[Step], recipe: Recipe) -> Any:
    results: list[Any] = []

    def made(value: Any) -> Any:
        if not isinstance(value, Recipe):
            return value
        found = results[value.step]
        for key in value.path:
            found = found[key]
        return found

    for step in steps:
        results.append(step.function(*_mapped(step.args, made), **_mapped(step.kwargs, made)))
    return made(recipe)
