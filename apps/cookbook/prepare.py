"""Fills a folder with a recipe's job file, and with made-up data of any size to run it on."""

import argparse
import importlib
import shutil
from pathlib import Path

RECIPES = Path(__file__).parent / "recipes"
NAMES = sorted(path.stem for path in RECIPES.glob("*.toml"))


def prepare(recipe: str, folder: Path, mib: float) -> None:
    folder.mkdir(parents=True)
    shutil.copy(RECIPES / f"{recipe}.toml", folder / "job.toml")
    importlib.import_module(f"recipes.{recipe}").generate(folder, int(mib * 2**20))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=NAMES)
    parser.add_argument("folder", type=Path, help="a new one")
    parser.add_argument("--mib", type=float, default=256, help="about this much data, decoded")
    given = parser.parse_args()
    if given.folder.exists():
        parser.error(f"{given.folder} exists; name a new folder")
    if not 1 <= given.mib < 2**40:
        parser.error("--mib must be 1 or more")
    prepare(given.recipe, given.folder, given.mib)
