"""The daily temperatures of the climate recipe."""

from pathlib import Path

from . import climate


def generate(folder: Path, size: int) -> None:
    climate.generate(folder, size)
