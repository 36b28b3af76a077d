"""Dask arrays over h5py's datasets, on its threaded scheduler."""

from pathlib import Path
from typing import Any

import dask
import dask.array as da
import h5py
import hdf5plugin  # noqa: F401 (it lets h5py read bitshuffle)
import numpy as np
import scipy  # It imports a module when that is first used.

dask.config.set({"array.chunk-size": "16MiB"})


def lazy(data: Any, rows: Any = "auto") -> Any:
    return da.from_array(data, (rows, *data.shape[1:]))


def save(file: str, **arrays: Any) -> None:
    da.to_hdf5(file, {name: da.asarray(array) for name, array in arrays.items()}, chunks=None)


def tomography() -> None:
    detector = h5py.File("scan.nxs")["entry/instrument/detector"]
    frames, key = lazy(detector["data"]), detector["image_key"][()]
    flat, dark = dask.compute(*(frames[key == k].astype("f4").mean(0) for k in (1, 2)))

    def correct(raw: Any) -> Any:
        around = scipy.ndimage.median_filter(raw, (1, 3, 3))
        clean = np.where(raw.astype("f4") - around > 3000, around, raw)
        return -np.log(np.maximum((clean - dark) / (flat - dark), 1e-6))

    absorption = frames[key == 0].map_blocks(correct, dtype="f4")
    profile = absorption.mean(0).compute()
    rings = profile - scipy.ndimage.median_filter(profile, (1, 11))
    save("sinograms.h5", sinograms=(absorption - rings).swapaxes(0, 1))


def climate() -> None:
    files = [h5py.File(path) for path in sorted(Path().glob("t2m_*.nc"))]
    years, dates = [], []
    for f in files:
        raw = lazy(f["t2m"], 32)
        scale, offset = (np.float32(f["t2m"].attrs[k][0]) for k in ("scale_factor", "add_offset"))
        years.append(da.where(raw == -32767, np.float32("nan"), raw * scale + offset))
        dates.append(
            np.datetime64(f["time"].attrs["units"].decode().split()[-1], "h") + f["time"][()]
        )
    months = np.concatenate(dates).astype("M8[M]").astype(int) % 12
    t = da.concatenate(years)

    # All the days would not fit, so the percentile is taken from the warmest twentieth.
    means = da.stack([da.nanmean(t[months == month], 0, dtype="f8") for month in range(12)])
    warm = da.topk(da.where(da.isnan(t), np.float32("-inf"), t), len(t) // 20 + 2, 0, 4)
    means, top, count = dask.compute(means, warm, (~da.isnan(t)).sum(0, keepdims=True))
    rank = (count - 1) / 20
    above, below = (np.take_along_axis(top, rank.astype(int) + i, 0) for i in (0, 1))

    climatology = means.astype("f4")
    month_of = da.from_array(months[:, None, None], (t.chunks[0], 1, 1))
    anomaly = da.map_blocks(lambda x, m: x - climatology[m.ravel()], t, month_of, dtype="f4")
    area = np.cos(np.radians(files[0]["latitude"][()]))
    warming = da.nansum(anomaly, 2) @ area / ((~da.isnan(anomaly)).sum(2) @ area)
    found = np.empty(len(t))
    with h5py.File("anomaly.nc", "w") as f:
        da.store([anomaly, warming], [f.create_dataset("anomaly", t.shape, "f4"), found])
    p95 = (above + (below - above) * (rank % 1))[0]
    save("summary.nc", climatology=climatology, p95=p95, warming=found)


def detector() -> None:
    entry = h5py.File("run_master.h5")["entry"]
    instrument = entry["instrument/detector"]
    good = instrument["pixel_mask"][()] == 0
    frames = da.concatenate([lazy(entry["data"][k]) for k in sorted(set(entry["data"]) - {"data"})])
    lit = frames.map_blocks(
        lambda f: np.count_nonzero((f > 12) & good, axis=(1, 2)), drop_axis=(1, 2), dtype=int
    )
    sums = da.map_blocks(
        lambda f, n: f[n.ravel() >= 10].sum(0, keepdims=True),
        frames,
        lit[:, None, None],
        chunks=(1, *good.shape),
        dtype="u8",
    )
    lit, summed = dask.compute(lit, sums.sum(0) * good)
    y, x = np.indices(good.shape)
    centre = [instrument[f"beam_center_{axis}"][()] for axis in "yx"]
    ring = np.hypot(y - centre[0], x - centre[1]).astype("i4")[good]
    radial = np.bincount(ring, summed[good].astype("f8")) / np.bincount(ring)
    save("hits.h5", lit=lit, hits=np.flatnonzero(lit >= 10), summed=summed, radial=radial)


def stem() -> None:
    cube = lazy(h5py.File("scan.emd")["datacube_root/datacube/data"], 1).astype("f4")
    rows, columns, n, _ = cube.shape
    qy, qx = np.indices((n, n)).reshape(2, -1) - (n - 1) / 2
    q = np.hypot(qy, qx) / n
    weights = np.stack([q < 0.14, q > 0.21, qy, qx, q * 0 + 1], 1).astype("f4")
    sums = cube.reshape(-1, n * n).map_blocks(np.dot, weights, chunks=(columns, 5), dtype="f4")

    def binned(part: Any) -> Any:
        lines: Any = sum(part[..., i::4, :] for i in range(4))
        return np.sqrt(sum(lines[..., i::4] for i in range(4))).reshape(columns, -1)

    size = n * n // 16
    x = cube.map_blocks(binned, drop_axis=(2, 3), chunks=(columns, size), dtype="f4")
    grams = x.astype("f8").map_blocks(lambda a: (a.T @ a)[None], new_axis=2, chunks=(1, size, size))
    sums, gram, mean = dask.compute(sums, grams.mean(0) / columns, x.mean(0, dtype="f8"))
    top = np.linalg.eigh(gram - np.outer(mean, mean))[1][:, :-7:-1].astype("f4")
    scores = x.map_blocks(np.dot, top, chunks=(columns, 6), dtype="f4").compute() - mean @ top
    bright, dark, along_y, along_x, total = sums.T.reshape(5, rows, columns)
    save("maps.h5", bright=bright, dark=dark, centre_y=along_y / total, centre_x=along_x / total)
    save("maps.h5", components=top.T.reshape(6, n // 4, -1), scores=scores.T.reshape(6, rows, -1))


def signals() -> None:
    data = h5py.File("session.nwb")["acquisition/ElectricalSeries/data"]
    raw = da.overlap.overlap(da.from_array(data, data.chunks), {0: 300}, {0: 0})

    def decimate(part: Any) -> Any:
        return scipy.signal.resample_poly(part.T * np.float32(0.195), 1, 30, axis=1)[:, 10:-10].T

    slow = raw.map_blocks(decimate, chunks=(1000, raw.chunks[1]), dtype="f4").compute()
    band = scipy.signal.butter(4, [1, 200], "bandpass", output="sos", fs=1000)
    lfp = da.from_array(slow, (-1, 4), name=False).map_blocks(
        lambda part: scipy.signal.sosfiltfilt(band, part, axis=0).astype("f4"), dtype="f4"
    )
    each = lfp.map_blocks(
        lambda part: scipy.signal.spectrogram(part, 1000, "hann", 512, 256, axis=0)[2].sum(
            1, keepdims=True
        ),
        new_axis=2,
        chunks=(257, 1, len(slow) // 256 - 1),
        meta=np.empty((0, 0, 0), "f4"),
    )
    power = np.empty(each.shape[::2])
    da.store([lfp, each.sum(1) / slow.shape[1]], [slow, power])
    save("lfp.h5", lfp=slow)
    save("spectra.h5", spectrum=power.mean(1), decibels=10 * np.log10(power))
