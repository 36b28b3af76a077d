"""Checks that each file compiles without the others of its unit. Usage: alone.py BUILD [SECONDS]

The order is random, so that runs which are cut short by the time do not leave out the same files.
"""

import json
import math
import os
import random
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def commands(build: Path) -> dict[str, list[str]]:
    """For each source of a unit, the flags of that unit."""
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if "/Unity/" in entry["file"]:
            flags = shlex.split(entry["command"].partition(" -o ")[0])[1:]
            for file in re.findall(r'#include "(.*)"', Path(entry["file"]).read_text()):
                found[file] = flags
    return found


def main(build: Path, seconds: float) -> int:
    files = commands(build)
    deadline = time.monotonic() + seconds

    def errors(file: str) -> str | None:
        if time.monotonic() > deadline:
            return None
        command = ["clang++", *files[file], "-w", "-fsyntax-only", file]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return done.stderr if done.returncode != 0 else ""

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(errors, random.sample(sorted(files), len(files))))
    failures = [text for text in outcomes if text]
    print(*failures, f"{len(failures)} of {len(files)} files do not compile alone", sep="\n")
    if None in outcomes:
        print(f"The time ran out before {outcomes.count(None)} of them were tried")
    return 1 if failures or not files else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else math.inf))
