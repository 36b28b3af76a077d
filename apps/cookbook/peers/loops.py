"""Loops over slabs from h5py, with CuPy if PEER is "cupy", and else with NumPy."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401 (it lets h5py read bitshuffle)
import numpy as np

ON_GPU = os.environ.get("PEER") == "cupy"
if ON_GPU:
    import cupy as xp
    from cupy import asnumpy as host
    from cupyx import empty_pinned as empty

    SLAB_BYTES, COPY = 2**27, {"blocking": True}  # The buffer is then filled again.
else:
    xp, host, empty = np, np.asarray, np.empty
    SLAB_BYTES, COPY = 2**23, {}


def scipy(module: str) -> Any:
    """Imported late, so that a recipe waits only for what it uses."""
    return import_module(f"cupyx.scipy.{module}" if ON_GPU else f"scipy.{module}")


def fetch(slab: Any) -> Any:
    """To the host, in C order. From a GPU, that is into pinned memory, which CuPy uses again."""
    slab = xp.ascontiguousarray(slab)
    return slab.get(out=empty(slab.shape, slab.dtype)) if ON_GPU else slab


def slabs(data: Any, start: int = 0, stop: int = -1, unit: int = 1) -> Iterator[tuple[int, Any]]:
    """Rows from `start` on, on the device. The next are read meanwhile, into a second buffer."""
    stop = len(data) if stop < 0 else stop
    step = max(1, SLAB_BYTES * len(data) // data.nbytes // unit) * unit
    buffers = [empty((step, *data.shape[1:]), data.dtype) for _ in range(2)]

    def read(first: int) -> Any:
        part = buffers[first // step % 2][: min(step, stop - first)]
        data.read_direct(part, np.s_[first : first + len(part)])
        return part

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(read, start)
        for first in range(start, stop, step):
            part = xp.array(coming.result(), **COPY)
            if first + step < stop:
                coming = reader.submit(read, first + step)
            yield first - start, part


def save(file: str, **arrays: Any) -> None:
    with h5py.File(file, "a") as f:
        f.update({name: host(array) for name, array in arrays.items()})


def tomography() -> None:
    ndimage = scipy("ndimage")
    detector = h5py.File("scan.nxs")["entry/instrument/detector"]
    frames, key = detector["data"], detector["image_key"][()]
    flat, dark = (
        sum(xp.asarray(frames[i], "f4") for i in np.flatnonzero(key == k))
        / np.sum(key == k, dtype="f4")
        for k in (1, 2)
    )
    picked = np.flatnonzero(key == 0)

    def absorption() -> Iterator[tuple[int, Any]]:
        for first, raw in slabs(frames, picked[0], picked[-1] + 1):
            around = ndimage.median_filter(raw, (1, 3, 3))
            clean = xp.where(raw.astype("f4") - around > 3000, around, raw)
            yield first, -xp.log(xp.maximum((clean - dark) / (flat - dark), 1e-6))

    profile = xp.asarray(
        sum(part.sum(0, dtype="f8") for _, part in absorption()) / len(picked), "f4"
    )
    rings = profile - ndimage.median_filter(profile, (1, 11))
    with h5py.File("sinograms.h5", "w") as f:
        out = f.create_dataset("sinograms", (len(rings), len(picked), rings.shape[1]), "f4")
        for first, part in absorption():
            out[:, first : first + len(part)] = fetch((part - rings).swapaxes(0, 1))


def climate() -> None:
    """The percentile needs only the warmest twentieth of the days, which is kept as they pass."""
    files = [h5py.File(path) for path in sorted(Path().glob("t2m_*.nc"))]
    total, shape = sum(len(f["t2m"]) for f in files), files[0]["t2m"].shape[1:]

    def days() -> Iterator[tuple[Any, Any]]:
        for f in files:
            since = np.datetime64(f["time"].attrs["units"].decode().split()[-1], "h")
            months = (since + f["time"][()]).astype("M8[M]").astype(int) % 12
            scale, offset = (
                xp.float32(f["t2m"].attrs[k][0]) for k in ("scale_factor", "add_offset")
            )
            for first, raw in slabs(f["t2m"]):
                t = xp.where(raw == -32767, xp.float32("nan"), raw * scale + offset)
                yield months[first : first + len(raw)], t

    sums, counts = xp.zeros((2, 12, *shape))
    kept = total // 20 + 2
    warm: list[Any] = []
    for months, t in days():
        for month in np.unique(months):
            part = t[xp.asarray(months == month)]
            sums[month] += xp.nansum(part, 0, dtype="f8")
            counts[month] += (~xp.isnan(part)).sum(0)
        warm.append(-xp.moveaxis(t, 0, -1))
        if sum(each.shape[-1] for each in warm) > 2 * kept:
            warm = [xp.sort(xp.concatenate(warm, -1))[..., :kept].copy()]
    top, rank = -xp.sort(xp.concatenate(warm, -1)), (counts.sum(0)[..., None] - 1) / 20
    above, below = (xp.take_along_axis(top, rank.astype(int) + i, -1) for i in (0, 1))
    climatology = (sums / counts).astype("f4")

    area = xp.cos(xp.radians(xp.asarray(files[0]["latitude"][()])))
    warming: list[float] = []
    with h5py.File("anomaly.nc", "w") as f:
        out = f.create_dataset("anomaly", (total, *shape), "f4")
        for months, t in days():
            t -= climatology[xp.asarray(months)]
            out[len(warming) : len(warming) + len(t)] = fetch(t)
            warming.extend(host(xp.nansum(t, 2) @ area / ((~xp.isnan(t)).sum(2) @ area)))
    p95 = (above + (below - above) * (rank % 1))[..., 0]
    save("summary.nc", climatology=climatology, p95=p95, warming=xp.asarray(warming))


def detector() -> None:
    entry = h5py.File("run_master.h5")["entry"]
    instrument = entry["instrument/detector"]
    good = xp.asarray(instrument["pixel_mask"][()] == 0)
    summed, counts = xp.zeros(good.shape, "u8"), []
    for name in sorted(set(entry["data"]) - {"data"}):
        for _, frames in slabs(entry["data"][name]):
            counts.append(xp.count_nonzero((frames > 12) & good, axis=(1, 2)))
            summed += frames[counts[-1] >= 10].sum(0, dtype="u8")
    y, x = xp.indices(good.shape)
    centre = [float(instrument[f"beam_center_{axis}"][()]) for axis in "yx"]
    ring = xp.hypot(y - centre[0], x - centre[1]).astype("i4")[good]
    radial = xp.bincount(ring, summed[good].astype("f8")) / xp.bincount(ring)
    lit = xp.concatenate(counts)
    save("hits.h5", lit=lit, hits=xp.flatnonzero(lit >= 10), summed=summed * good, radial=radial)


def stem() -> None:
    """The binned patterns stay in the device's memory, so the scan is read once."""
    cube = h5py.File("scan.emd")["datacube_root/datacube/data"]
    rows, columns, n, _ = cube.shape
    qy, qx = xp.indices((n, n)).reshape(2, -1) - (n - 1) / 2
    q = xp.hypot(qy, qx) / n
    weights = xp.stack([q < 0.14, q > 0.21, qy, qx, q * 0 + 1], 1).astype("f4")
    sums = xp.empty((rows, columns, 5), "f4")
    x = xp.empty((rows, columns, n * n // 16), "f4")
    gram = xp.zeros((x.shape[2], x.shape[2]))
    for first, raw in slabs(cube):
        part, at = raw.astype("f4"), np.s_[first : first + len(raw)]
        sums[at] = part.reshape(len(raw), columns, -1) @ weights
        lines: Any = sum(part[..., i::4, :] for i in range(4))
        x[at] = xp.sqrt(sum(lines[..., i::4] for i in range(4))).reshape(x[at].shape)
        wide = x[at].reshape(-1, len(gram)).astype("f8")
        gram += wide.T @ wide
    x = x.reshape(-1, len(gram))
    mean = x.mean(0, dtype="f8")
    top = xp.linalg.eigh(gram / len(x) - xp.outer(mean, mean))[1][:, :-7:-1].astype("f4")
    bright, dark, along_y, along_x, total = xp.moveaxis(sums, -1, 0)
    save("maps.h5", bright=bright, dark=dark, centre_y=along_y / total, centre_x=along_x / total)
    scores = (x @ top - mean @ top).T.reshape(6, rows, columns)
    save("maps.h5", components=top.T.reshape(6, n // 4, -1), scores=scores)


def signals() -> None:
    signal = scipy("signal")
    raw = h5py.File("session.nwb")["acquisition/ElectricalSeries/data"]
    halo, parts = 300, []
    held = xp.zeros((raw.shape[1], halo), "f4")
    for first, part in slabs(raw, unit=30000):
        end = xp.zeros((len(held), halo * (first + len(part) == len(raw))), "f4")
        held = xp.concatenate([held[:, -2 * halo :], part.T * xp.float32(0.195), end], 1)
        # The halos keep the rows apart, and some releases of CuPy fail on two axes.
        parts.append(signal.resample_poly(held.ravel(), 1, 30).reshape(len(held), -1)[:, 10:-10])
    slow = xp.concatenate(parts, 1)
    band = xp.asarray(
        import_module("scipy.signal").butter(4, [1, 200], "bandpass", output="sos", fs=1000)
    )
    power: Any = 0
    for first in range(0, len(slow), 16):
        lfp = slow[first : first + 16]
        lfp[:] = signal.sosfiltfilt(band, lfp.astype("f8"))
        power += signal.spectrogram(lfp, 1000, "hann", 512, 256)[2].sum(0) / len(slow)
    save("lfp.h5", lfp=slow.T)
    save("spectra.h5", spectrum=power.mean(1), decibels=10 * xp.log10(power))
