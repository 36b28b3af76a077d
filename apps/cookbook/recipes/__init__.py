"""Each recipe is a job file, and a module of the same name that makes up its data."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy.typing as npt

Array = npt.NDArray[Any]
CORES = len(os.sched_getaffinity(0))


def in_turn(make: Callable[[int], Array], count: int) -> Iterator[Array]:
    """make(0), make(1) and so on, made on all cores but never far ahead."""
    with ThreadPoolExecutor(CORES) as pool:
        for first in range(0, count, 4 * CORES):
            yield from pool.map(make, range(first, min(count, first + 4 * CORES)))
