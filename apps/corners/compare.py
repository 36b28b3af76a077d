"""Times ordinary programs beside h5py with NumPy and SciPy, and checks that they agree.

Each runs three ways: with the default budget, with a tenth of its input, and with that same budget
on a tenth of the data.
"""

import argparse
import functools
import json
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import peer
from inputs import inputs, write
from programs import PROGRAMS

# A child starts with its parent's peak of memory, so it needs a small one.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
PROCESS_MIB = 64  # What the program and its libraries may take beside the budget.


def metered(command: list[str], folder: Path) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-S", "-c", METER, *command]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@functools.cache
def start_seconds() -> float:
    """What loading the command's libraries takes. The peer's imports are not timed either."""
    runs = [metered(["headrace", "--version"], Path()) for _ in range(20)]
    return min(float(each.stdout.split()[-2]) for each in runs)


def touch_memory(mib: float) -> None:
    """A virtual machine may have handed its free pages back, and takes long to get them again."""
    np.ones(int(mib * 2**20), "u1")


@dataclass
class Run:
    seconds: float
    mib_over: float  # Resident, beyond the budget.
    mib_read: float


class Data:
    """A folder of inputs, each of which is written when it is first needed."""

    def __init__(self, folder: Path, mib: float) -> None:
        self.folder = folder / f"{mib:g}"
        self.folder.mkdir(exist_ok=True)
        self.inputs = inputs(mib)
        self.mib = mib

    def files(self, program: str) -> dict[str, list[Path]]:
        names = set(re.findall(r"\w+", program)) & set(self.inputs)
        for name in names:
            if not any(self.folder.glob(f"{name}-*")):
                write(name, self.inputs[name], self.folder)
        return {name: sorted(self.folder.glob(f"{name}-*")) for name in names}

    def command(self, program: str) -> list[str]:
        command = ["headrace", "eval", program, "--device", "cpu"]
        for name, files in self.files(program).items():
            command += ["-i", f"{name}={files[0].name if len(files) == 1 else name + '-*.h5'}"]
        return [*command, "-o", "y=ours.h5"]

    def run(self, program: str, budget_mib: float = 0) -> Run:
        """A budget that is refused gives way to the one that the refusal names."""
        flags = ["--host-memory", f"{int(budget_mib * 1024)}KiB"] if budget_mib else []
        (self.folder / "ours.h5").unlink(missing_ok=True)
        command = [*self.command(program), "--json", *flags]
        touch_memory(8 * self.mib)
        done = metered(command, self.folder)
        if named := re.search(r"--host-memory (\d+)MiB would do", done.stderr):
            return self.run(program, int(named[1]))
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip())
        printed, measured = done.stdout.splitlines()[-2:]
        report = json.loads(printed)["report"]
        seconds, kib = map(float, measured.split())
        budget_mib = budget_mib or report["peak_host_bytes"] / 2**20
        return Run(seconds - start_seconds(), kib / 1024 - budget_mib, report["bytes_read"] / 2**20)

    def estimate(self, program: str) -> float:
        done = metered([*self.command(program), "--explain", "--overwrite"], self.folder)
        found = re.search(r"estimate +(?:CPU )?([\d.]+) s", done.stdout)
        return float(found[1]) if found else 0

    def check(self, program: str) -> None:
        with h5py.File(self.folder / "ours.h5") as a, h5py.File(self.folder / "peer.h5") as b:
            found, wanted = a["y"][()], b["y"][()]
        if found.shape != wanted.shape:
            raise RuntimeError(f"the shape is {found.shape}, not {wanted.shape}")
        found, wanted = (np.ravel(each)[:: each.size // 10**5 + 1] for each in (found, wanted))
        slack = 2e-3 * np.nanmax(abs(wanted)) if wanted.dtype.kind in "fc" else 0
        if "random." not in program and not np.allclose(found, wanted, 0, slack, equal_nan=True):
            raise RuntimeError("the values differ")


def race(line: str, large: Data, small: Data, given: argparse.Namespace) -> dict[str, float]:
    program, _, other = line.partition(" | ")
    files = large.files(program)
    turns = range(given.repeats)
    times = []
    for _ in turns:
        (large.folder / "peer.h5").unlink(missing_ok=True)
        touch_memory(8 * given.mib)
        times.append(peer.run(other or program, files, large.folder / "peer.h5"))

    def best(data: Data, budget_mib: float = 0) -> Run:
        return min((data.run(program, budget_mib) for _ in turns), key=lambda run: run.seconds)

    ample = best(large)
    large.check(program)
    tight = best(large, given.mib / 10)
    large.check(program)
    return {
        "peer s": min(times),
        "ratio": min(times) / ample.seconds,
        "tight": min(times) / tight.seconds,
        "MiB over": max(ample.mib_over, tight.mib_over),
        "MiB read": tight.mib_read,
        "growth": tight.seconds / best(small, given.mib / 10).seconds,
        "estimate": large.estimate(program) / ample.seconds,
    }


def summarise(rows: list[dict[str, float]]) -> None:
    print(f"{len(rows)} programs, with a median ratio of", end=" ")
    print(f"{statistics.median(row['ratio'] for row in rows):.1f}")
    for words, count in (
        ("slower than the peer", sum(row["ratio"] < 1 for row in rows)),
        ("over twice as slow in a tight budget", sum(row["tight"] < 0.5 for row in rows)),
        (f"over {PROCESS_MIB} MiB beyond it", sum(row["MiB over"] > PROCESS_MIB for row in rows)),
        ("growing over 15 times", sum(row["growth"] > 15 for row in rows)),
        ("estimated within 2x", sum(0.5 <= row["estimate"] <= 2 for row in rows)),
    ):
        print(f"{count:4} {words}")


def main(folder: Path, given: argparse.Namespace) -> None:
    large, small = Data(folder, given.mib), Data(folder, given.mib / 10)
    rows: list[dict[str, float]] = []
    failures = 0
    for line in (each for each in PROGRAMS if re.search(given.pattern, each)):
        try:
            rows.append(race(line, large, small, given))
        except RuntimeError as error:
            failures += 1
            print(f"FAILED {line[:80]}: {error}", flush=True)
            continue
        if len(rows) == 1:
            print(*(f"{name:>8}" for name in rows[0]))
        print(*(f"{value:8.2f}" for value in rows[-1].values()), line[:80], flush=True)
    summarise(rows)
    sys.exit(failures > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="takes only programs that match")
    parser.add_argument("--mib", type=float, default=160, help="of each input")
    parser.add_argument("--repeats", type=int, default=2, help="of which the fastest counts")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps them for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=".") as temporary:
        main(arguments.inputs or Path(temporary), arguments)
