"""Checks that each file compiles without the others of its unit. Usage: alone.py BUILD"""

import json
import os
import re
import shlex
import subprocess
import sys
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


def main(build: Path) -> int:
    files = commands(build)

    def errors(file: str) -> str:
        # Clang reads a file in half the time that GCC takes.
        command = ["clang++", *files[file], "-w", "-fsyntax-only", file]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return done.stderr if done.returncode != 0 else ""

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = [text for text in pool.map(errors, files) if text]
    print(*failures, f"{len(failures)} of {len(files)} files do not compile alone", sep="\n")
    return 1 if failures or not files else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
