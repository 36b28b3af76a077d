"""Makes the samples of the README and the tutorial, in this folder. All their values are made up.

It needs the packages of tests/requirements.txt.
"""

from pathlib import Path

import h5py
import netCDF4
import numpy as np

FOLDER = Path(__file__).parent
SIDE = 48
DARK_LEVEL = 100


def make_pair() -> None:
    with h5py.File(FOLDER / "pair.h5", "w") as file:
        file["a"] = np.arange(6 * 8 * 10, dtype="f4").reshape(6, 8, 10)
        file["b"] = np.full((6, 8, 10), 0.5, "f4")


def make_weather(year: int, rng: np.random.Generator) -> None:
    """Monthly temperatures, packed into 16 bits. One cell is missing in March."""
    lat, lon = np.arange(-75.0, 90, 15), np.arange(0.0, 360, 20)
    season = -np.cos(np.arange(12) * np.pi / 6)[:, None, None] * lat[:, None] / 5
    values = (
        300 - 40 * np.sin(np.radians(lat[:, None])) ** 2 + season + rng.normal(size=(12, 11, 18))
    )
    values = np.ma.array(values)
    values[2, 0, 0] = np.ma.masked
    axes = {
        "time": (14.0 + 30.4 * np.arange(12), f"days since {year}-01-01"),
        "lat": (lat, "degrees_north"),
        "lon": (lon, "degrees_east"),
    }
    with netCDF4.Dataset(FOLDER / f"weather_{year}.nc", "w") as file:
        for name, (points, units) in axes.items():
            file.createDimension(name, len(points))
            coordinate = file.createVariable(name, "f8", (name,))
            coordinate[:], coordinate.units = points, units
        t2m = file.createVariable("t2m", "i2", tuple(axes), fill_value=-32768)
        t2m.setncatts({"units": "K", "scale_factor": 0.01, "add_offset": 280.0})
        t2m[:] = values


def make_frames(name: str, brightness: float, rng: np.random.Generator) -> None:
    """A detector's counts of a ring, above its dark level."""
    y, x = np.ogrid[:SIDE, :SIDE]
    ring = np.exp(-((np.hypot(y - SIDE / 2, x - SIDE / 2) - 15) ** 2) / 8)
    frames = rng.poisson(DARK_LEVEL + brightness * ring, (8, SIDE, SIDE)).astype("u2")
    with h5py.File(FOLDER / name, "w") as file:
        file.create_dataset(
            "frames", data=frames, chunks=(1, SIDE, SIDE), compression="gzip", shuffle=True
        )


def main() -> None:
    rng = np.random.default_rng(0)
    make_pair()
    for year in (2001, 2002):
        make_weather(year, rng)
    make_frames("dark.h5", 0, rng)
    for number in (1, 2, 3):
        make_frames(f"scan_{number}.h5", 40 * number, rng)


if __name__ == "__main__":
    main()
