"""What is generated from the command's definition, and what the manual says of it."""

import re
import subprocess
from pathlib import Path

import pytest

COMMANDS = ["eval", "run", "view", "ls", "bench"]
DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_everywhere(hr, command):
    flags = set(re.findall(r"^ +(?:-\w, ?)?\s*--([\w-]+)", hr(command, "--help").stdout, re.M)) - {
        "help"
    }
    assert flags
    manual = "".join(page.read_text() for page in DOCS.glob("*.md"))
    page = hr("manual").stdout.replace("\\-", "-")
    bash, zsh, fish = (hr("completion", shell).stdout for shell in ("bash", "zsh", "fish"))
    for flag in flags:
        assert all(f"--{flag}" in text for text in (manual, page, bash, zsh)), flag
        assert re.search(f"from {command}'.* -l {flag} ", fish)


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("vi", ["view"]),
        ("eval --ho", ["--host-memory"]),
        ("run job.toml --compress z", ["zstd"]),
        ("view --colors m", ["magma"]),
        ("eval --device = cp", ["cpu"]),
        ("completion f", ["fish"]),
        ("ls da", []),
    ],
)
def test_bash_completes(hr, line, wanted):
    words = ["headrace", *line.split()]
    script = hr("completion", "bash").stdout + (
        f"COMP_WORDS=({' '.join(words)}) COMP_CWORD={len(words) - 1}\n"
        f'_headrace headrace {words[-1]} {words[-2]}; echo "${{COMPREPLY[@]}}"'
    )
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == wanted
