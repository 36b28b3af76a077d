"""Runs clang-tidy on each unit of a build once. Usage: tidy.py BUILD [UNIT...]"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def unused_usings() -> list[str]:
    """clang-tidy's own check sees only a unit's first file, which here merely includes the rest."""
    findings = []
    for file in subprocess.check_output(["git", "ls-files", "*.cpp"], text=True).splitlines():
        text = Path(file).read_text()
        for name in re.findall(r"^ *using (?:\w+::)+(\w+);", text, re.M):
            if not re.search(rf"(?<![\w:]){name}\b", text):
                findings.append(f"{file}: the using-declaration of {name} is unused")
    return findings


def main(build: Path, chosen: list[str]) -> int:
    # The CPU's loops are compiled for several instruction sets, and one of them is enough here.
    commands = {
        entry["file"]: entry for entry in json.loads((build / "compile_commands.json").read_text())
    }
    files = [str(Path(name).resolve()) for name in chosen] or sorted(commands, reverse=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def passes(file: str) -> bool:
            command = ["clang-tidy", "--quiet", "-p", folder, "--extra-arg=-w", file]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                print(done.stdout + done.stderr, flush=True)
            return done.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            failures = list(pool.map(passes, files)).count(False)
    print(f"clang-tidy: {failures} of {len(files)} units have findings")
    unused = unused_usings()
    for finding in unused:
        print(finding)
    return min(failures + len(unused), 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
