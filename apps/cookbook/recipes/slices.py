"""The scan of the tomography recipe, with its axis off the middle of the detector."""

from pathlib import Path

from . import tomography


def generate(folder: Path, size: int) -> None:
    tomography.generate(folder, size, axis=0.05)
