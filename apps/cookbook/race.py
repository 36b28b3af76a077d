"""Times each recipe beside its peers, as whole processes, and checks that they agree."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from prepare import prepare
from recipes import Array

NAMES = ["climate", "detector", "signals", "stem", "tomography"]  # The recipes that have peers.
MODULES = {"numpy": "loops", "cupy": "loops", "dask": "with_dask"}
COORDINATES = {"angle", "row", "column", "month", "time", "latitude", "longitude", "frequency"}
STOPPED = 124  # What timeout ends with.
# A child starts with its parent's peak of memory, so it needs a small one.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Run:
    seconds: float
    mib: int  # Resident, at the peak.
    results: dict[str, Array] | None  # None if it was stopped at the limit.
    device: str  # Only Headrace says.


def sample(file: Path) -> dict[str, Array]:
    """Some rows of each result, without the signs that eigenvectors leave open."""
    with h5py.File(file) as f:
        return {
            name: abs(f[name][:: len(f[name]) // 4 + 1].astype("f8"))
            for name in set(f) - COORDINATES
        }


def device_of(file: Path) -> str:
    with h5py.File(file) as f:
        settings = next(f[name].attrs["headrace_settings"] for name in set(f) - COORDINATES)
        return str(json.loads(settings)["device"])


def run(who: str, recipe: str, folder: Path, budget: str, limit: float = 0) -> Run:
    """Leaves the folder as it was. A limit of 0 seconds is none."""
    inputs = set(folder.iterdir())
    command = ["headrace", "run", "job.toml", "--host-memory", budget]
    if who in MODULES:
        command = [sys.executable, "-c", f"from peers.{MODULES[who]} import {recipe}; {recipe}()"]
    paths = [str(Path(__file__).resolve().parent), *sys.path]
    done = subprocess.run(
        [sys.executable, "-S", "-c", METER, "timeout", "--foreground", str(limit), *command],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PEER": who},
        capture_output=True,
        text=True,
        check=True,
    )
    status, seconds, kib = map(float, done.stdout.split())
    if status not in (0, STOPPED):
        sys.exit(f"{who} failed:\n{done.stderr}")
    results, device = {}, ""
    for file in set(folder.iterdir()) - inputs:
        results.update(sample(file) if status == 0 else {})
        device = "" if who in MODULES else device_of(file)
        file.unlink()
    return Run(seconds, int(kib / 1024), results if status == 0 else None, device)


def compare(found: dict[str, Array], wanted: dict[str, Array]) -> None:
    for name in wanted:
        # Beyond that, the stop band holds only rounding errors.
        a, b = (
            np.minimum(each[name], 60 if name == "decibels" else np.inf) for each in (found, wanted)
        )
        np.testing.assert_allclose(a, b, 0, 2e-3 * np.nanmax(b), err_msg=name)


def race(recipe: str, scratch: Path, given: argparse.Namespace) -> None:
    prepare(recipe, scratch / "small", 16)
    for who in given.peers:  # Compiles CuPy's kernels, and caches the libraries.
        run(who, recipe, scratch / "small", given.host_memory)
    prepare(recipe, scratch / "large", given.mib)
    os.sync()
    ours = [run("headrace", recipe, scratch / "large", given.host_memory) for _ in range(3)]
    seconds = statistics.median(each.seconds for each in ours)
    mib = max(each.mib for each in ours)
    print(f"{recipe:10} headrace {seconds:7.2f} s {mib:6} MiB on {ours[0].device}", flush=True)
    for who in given.peers:
        peer = run(who, recipe, scratch / "large", given.host_memory, given.limit * seconds)
        ratio = f"{peer.seconds / seconds:5.1f}x" + ("" if peer.results else " or more")
        print(f"{recipe:10} {who:8} {peer.seconds:7.2f} s {peer.mib:6} MiB {ratio}", flush=True)
        if peer.results is not None and ours[0].results is not None:
            compare(peer.results, ours[0].results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", help=f"by default all: {', '.join(NAMES)}")
    parser.add_argument("--peers", nargs="*", choices=MODULES, default=["numpy", "dask"])
    parser.add_argument("--mib", type=float, default=1024, help="of input")
    parser.add_argument("--host-memory", default="128MiB", help="Headrace's budget")
    parser.add_argument(
        "--limit", type=float, default=0, help="stops a peer at this many times our time"
    )
    parser.add_argument(
        "--scratch", default=".", help="a folder with room for four times the input"
    )
    arguments = parser.parse_args()
    for name in arguments.recipes or NAMES:
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
            race(name, Path(folder), arguments)
