"""Times each recipe beside its peers, as whole processes, and checks that they agree."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from prepare import NAMES, prepare

PEERS = ["loops", "with_dask"]


def timed(command: list[str], folder: Path, limit: float) -> tuple[float, int]:
    """Seconds, and the peak resident MiB. One that reaches the limit is stopped there."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent)}
    start = time.perf_counter()
    child = subprocess.Popen(
        ["timeout", str(limit), *command], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 124):
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def take_results(folder: Path, inputs: set[Path]) -> dict[str, "np.typing.NDArray[np.float64]"]:
    """Some rows of each, without the signs that eigenvectors leave open. The files are removed."""
    results = {}
    for path in set(folder.iterdir()) - inputs:
        with h5py.File(path) as f:
            results.update(
                {name: abs(data[:: len(data) // 4 + 1].astype("f8")) for name, data in f.items()}
            )
        path.unlink()
    return results


def race(recipe: str, folder: Path, given: argparse.Namespace) -> None:
    prepare(recipe, folder, given.mib)
    os.sync()
    inputs = set(folder.iterdir())
    ours = ["headrace", "run", "job.toml", "--host-memory", given.host_memory]
    runs = []
    for _ in range(3):
        runs.append(timed(ours, folder, given.limit))
        wanted = take_results(folder, inputs)
    best, memory = sorted(runs)[1]
    print(f"{recipe:10} headrace  {best:7.2f} s {memory:6} MiB", flush=True)
    for peer in PEERS:
        command = [sys.executable, "-c", f"from peers.{peer} import {recipe}; {recipe}()"]
        seconds, memory = timed(command, folder, given.limit)
        stopped = seconds >= given.limit
        print(
            f"{recipe:10} {peer:9} {seconds:7.2f} s {memory:6} MiB {seconds / best:5.1f}x",
            "or more" * stopped,
            flush=True,
        )
        for path in set(folder.iterdir()) - inputs if stopped else ():
            path.unlink()
        for name, values in take_results(folder, inputs).items():
            ours_too = wanted[name]
            if name == "decibels":  # The stop band holds only rounding errors.
                values, ours_too = (np.minimum(each, 60) for each in (values, ours_too))
            np.testing.assert_allclose(
                values, ours_too, 0, 2e-3 * np.nanmax(ours_too), err_msg=name
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", help=f"by default all: {', '.join(NAMES)}")
    parser.add_argument("--mib", type=float, default=1024, help="of input")
    parser.add_argument("--host-memory", default="128MiB", help="Headrace's budget")
    parser.add_argument("--limit", type=float, default=600, help="seconds for one run")
    parser.add_argument(
        "--scratch", default=".", help="a folder with room for five times the input"
    )
    arguments = parser.parse_args()
    for name in arguments.recipes or NAMES:
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
            race(name, Path(scratch, name), arguments)
