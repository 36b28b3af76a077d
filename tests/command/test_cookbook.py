"""Each recipe, at a small size, against the plain way to do the same in memory."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

ROOT = Path(__file__).parents[2]
COOKBOOK = ROOT / "apps/cookbook"


@pytest.fixture
def cook(hr, monkeypatch):
    def run(recipe, mib=4):
        prepare = [sys.executable, COOKBOOK / "prepare.py", recipe, "work", "--mib", str(mib)]
        subprocess.run(prepare, check=True)
        hr("run", "work/job.toml", "--strict", "--host-memory", "8MiB")
        monkeypatch.chdir("work")

    return run


def test_tomography(hr, cook):
    cook("tomography")
    frames = hr.get("scan.nxs", "entry/instrument/detector/data").astype("f8")
    key = hr.get("scan.nxs", "entry/instrument/detector/image_key")
    raw, flat, dark = frames[key == 0], frames[key == 1].mean(0), frames[key == 2].mean(0)
    around = ndimage.median_filter(raw, (1, 3, 3))
    assert (raw - around > 3000).any()
    absorption = -np.log((np.where(raw - around > 3000, around, raw) - dark) / (flat - dark))
    profile = absorption.mean(0)
    wanted = absorption - profile + ndimage.median_filter(profile, (1, 11))
    found = xr.load_dataset("sinograms.h5", engine="netcdf4").sinograms
    assert_allclose(found, wanted.transpose(1, 0, 2), atol=1e-5)
    assert_allclose(found.angle, np.linspace(0, 180, len(raw), endpoint=False))


def test_slices(hr, cook):
    cook("slices")
    volume = hr.get("slices.h5", "volume")
    size = volume.shape[2]
    assert hr.get("slices.h5", "center") == pytest.approx((size - 1) / 2 * 1.05, abs=0.3)
    # The first row has the cylinder alone, which absorbs 0.4 across the detector's width.
    radius = np.hypot(*(np.indices((size, size)) - size // 2)) / (size / 2)
    assert_allclose(np.median(volume[0][radius < 0.8]) * (size - 1), 0.4, rtol=0.03)


def test_drift(hr, cook):
    cook("drift")
    true = hr.get("film.h5", "true_matrices")
    assert_allclose(hr.get("summary.h5", "drift"), true[:, :2, 2], atol=0.15)
    assert hr.get("summary.h5", "sharp").std() > 1.5 * hr.get("summary.h5", "blurred").std()


def test_cells(hr, cook):
    cook("cells", mib=1)
    labels = hr.get("cells.h5", "labels")
    assert labels.max() == hr.get("stack.h5", "true_count")
    assert_array_equal(hr.get("table.h5", "volumes"), np.bincount(labels.ravel())[1:])
    numbers = np.arange(labels.max()) + 1
    assert_allclose(hr.get("table.h5", "centres"), ndimage.center_of_mass(labels, labels, numbers))


def test_chirps(hr, cook):
    cook("chirps")
    events = np.loadtxt("events.csv", delimiter=",", skiprows=1)
    assert_allclose(events[:, 0], hr.get("strain.hdf5", "true_times"), rtol=0, atol=0.02)
    assert (events[:, 1] > 12).all()
    frequency, power = signal.welch(hr.get("search.h5", "white"), 4096, average="median")
    assert_allclose(power[(frequency > 100) & (frequency < 450)] * 4096 / 2, 1, rtol=0.2)


def test_climate(cook):
    cook("climate")
    t = xr.concat([xr.load_dataset(f).t2m for f in sorted(Path().glob("t2m_*.nc"))], "time")
    assert t.isnull().any()
    climatology = t.groupby("time.month").mean()
    anomaly = (t.groupby("time.month") - climatology).drop_vars("month")
    wanted = {
        "climatology": climatology,
        "p95": t.quantile(0.95, "time").drop_vars("quantile"),
        "warming": anomaly.weighted(np.cos(np.radians(t.latitude))).mean(["latitude", "longitude"]),
    }
    xr.testing.assert_allclose(xr.load_dataset("summary.nc"), xr.Dataset(wanted), 0, 1e-4)
    xr.testing.assert_allclose(xr.load_dataset("anomaly.nc").anomaly, anomaly, 0, 1e-4)


def test_heatwaves(hr, cook):
    cook("heatwaves", mib=2)
    hr("run", "job.toml", "--set", "window=1", "--overwrite")
    t = xr.concat([xr.load_dataset(f).t2m for f in sorted(Path().glob("t2m_*.nc"))], "time")
    days = t.astype("f4").groupby("time.dayofyear")
    hot = days > days.quantile(0.9).astype("f4")
    found = xr.load_dataset("heatwaves.nc")
    spells, _ = ndimage.label(hot, np.pad(np.ones((3, 1, 1)), [(0, 0), (1, 1), (1, 1)]))
    lengths = hot.copy(data=np.bincount(spells.ravel())[spells] * hot.values)
    assert found.days.sum() > 0
    assert_array_equal(found.days, (lengths >= 3).resample(time="YS").sum())
    assert_array_equal(found.longest, lengths.max("time"))


def test_detector(hr, cook):
    cook("detector")
    frames = hr.get("run_master.h5", "entry/data/data")
    with h5py.File("run_master.h5") as f:
        detector = {name: data[()] for name, data in f["entry/instrument/detector"].items()}
    good = detector["pixel_mask"] == 0
    lit = (frames[:, good] > 12).sum(1)
    assert 0.05 < np.mean(lit >= 10) < 0.3
    summed = np.where(good, frames[lit >= 10].sum(0), 0)
    y, x = np.indices(good.shape)
    ring = np.hypot(y - detector["beam_center_y"], x - detector["beam_center_x"]).astype(int)[good]
    assert_array_equal(hr.get("hits.h5", "lit"), lit)
    assert_array_equal(hr.get("hits.h5", "hits"), np.flatnonzero(lit >= 10))
    assert_array_equal(hr.get("hits.h5", "summed"), summed)
    with np.errstate(invalid="ignore"):
        radial = np.bincount(ring, summed[good]) / np.bincount(ring)
    assert_allclose(hr.get("hits.h5", "radial"), radial)


def test_stem(hr, cook):
    cook("stem")
    cube = hr.get("scan.emd", "datacube_root/datacube/data").astype("f8")
    with h5py.File("maps.h5") as f:
        found = {name: data[()] for name, data in f.items()}
    qy, qx = np.indices((32, 32)) - 15.5
    q = np.hypot(qy, qx) / 32
    assert_array_equal(found["bright"], cube[..., q < 0.14].sum(-1))
    assert_array_equal(found["dark"], cube[..., q > 0.21].sum(-1))
    for name, offset in ("centre_y", qy), ("centre_x", qx):
        assert_allclose(found[name], (cube * offset).sum((2, 3)) / cube.sum((2, 3)), atol=1e-6)
    x = np.sqrt(cube.reshape(-1, 8, 4, 8, 4).sum((2, 4))).reshape(-1, 64)
    u, s, vh = np.linalg.svd(x - x.mean(0), full_matrices=False)
    components = found["components"].reshape(6, 64)
    sign = np.sign((components * vh[:6]).sum(1, keepdims=True))
    assert_allclose(components * sign, vh[:6], atol=1e-4)
    assert_allclose(found["scores"].reshape(6, -1) * sign, (u * s).T[:6], atol=1e-3)


def test_signals(hr, cook):
    cook("signals")
    raw = hr.get("session.nwb", "acquisition/ElectricalSeries/data")
    band = signal.butter(4, [1, 200], "bandpass", output="sos", fs=1000)
    lfp = signal.sosfiltfilt(band, signal.resample_poly(raw * 0.195, 1, 30), axis=0)
    assert_allclose(hr.get("lfp.h5", "lfp"), lfp, atol=1e-3)
    found = xr.load_dataset("spectra.h5", engine="netcdf4")
    power = signal.welch(lfp, 1000, nperseg=512, axis=0)[1].mean(1)
    assert_allclose(found.spectrum, power, rtol=1e-3, atol=1e-9)
    assert abs(found.spectrum.idxmax() - 8) < 1
    frequency, time, each = signal.spectrogram(lfp.T, 1000, "hann", 512, 256)
    assert_allclose(found.frequency, frequency)
    assert_allclose(found.time, time)
    assert_allclose(10 ** (found.decibels / 10), each.mean(0), rtol=1e-3, atol=1e-7)
