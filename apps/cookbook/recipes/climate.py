"""Daily temperatures in a netCDF-4 file for each year, each packed in its own way, as ERA5 is."""

import calendar
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np
from scipy import ndimage

from . import CORES, Array


def patches(rng: np.random.Generator, shape: tuple[int, int], across: int) -> Array:
    """A smooth random map, with about that many features from pole to pole."""
    field: Array = rng.standard_normal((across, 2 * across), "f4")
    for length in shape:
        steps = np.eye(len(field), dtype="f4")
        stretch = ndimage.zoom(steps, (length / len(steps), 1), mode="nearest")
        # With `@`, each process would start a thread for every core, and all would crawl.
        field = np.einsum("ij,jk->ki", stretch, field)
    return field


def write_year(folder: Path, rows: int, year: int) -> None:
    shape = (rows, 2 * rows)
    days = 365 + calendar.isleap(year)
    latitude = np.linspace(90, -90, rows, dtype="f4")
    north = np.sin(np.radians(latitude))[:, None]
    land = np.tanh(3 * patches(np.random.default_rng(0), shape, 7) - 1) / 2 + 0.5
    normal = 300 - 48 * north**2 - 4 * land + 0.03 * (year - 1991)
    rng = np.random.default_rng(year)

    with netCDF4.Dataset(folder / f"t2m_{year}.nc", "w") as f:
        f.Conventions = "CF-1.8"
        for name, values, units in (
            ("time", np.arange(days, dtype="i4") * 24 + 12, f"hours since {year}-01-01"),
            ("latitude", latitude, "degrees_north"),
            ("longitude", np.arange(2 * rows, dtype="f4") * 180 / rows, "degrees_east"),
        ):
            f.createDimension(name, len(values))
            f.createVariable(name, values.dtype, name)[:] = values
            f[name].units = units
        f["time"].calendar = "standard"
        t2m = f.createVariable(
            "t2m", "i2", tuple(f.dimensions), zlib=True, complevel=1,
            chunksizes=(1, *shape), fill_value=-32767,
        )  # fmt: skip
        t2m.setncatts({"units": "K", "long_name": "2 metre temperature"})
        t2m.setncatts(
            {"scale_factor": rng.uniform(0.003, 0.004), "add_offset": rng.uniform(265, 275)}
        )
        for day in range(days):
            season = -north * (4 + 16 * land) * float(np.cos(2 * np.pi * (day - 15) / days))
            weather = (1 + 3 * north**2) * patches(rng, shape, 12)
            lost = np.zeros(shape, bool)
            if rng.random() < 0.05:
                lost[:, rng.integers(2 * rows) :][:, : rows // 8] = True
            t2m[day] = np.ma.array(normal + season + weather, mask=lost)


def generate(folder: Path, size: int) -> None:
    years = int(np.clip(size // 2**26, 3, 32))
    rows = max(12, round((size / (years * 365 * 4)) ** 0.5))
    with ProcessPoolExecutor(CORES) as pool:
        list(pool.map(partial(write_year, folder, rows), range(1991, 1991 + years)))
