import itertools
import os
import shutil
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray


def store(hr, value, *flags, place="a.h5", shards=3, **options):
    program = f"y = arange(60).reshape(6, 10) + {value}"
    flags = ["-o", f"y={place}", "--shards", str(shards), "--overwrite", *flags]
    return hr("eval", program, *flags, **options)


def stored(hr, file="a.h5", name="y"):
    """The value that `store` was given, having checked every element."""
    y = hr.get(file, name)
    np.testing.assert_array_equal(y, np.arange(60).reshape(6, 10) + y[0, 0])
    return y[0, 0]


def folders():
    return sorted(Path().glob("*.shards-*"))


@pytest.mark.parametrize(
    "shape, flags, count",
    [
        ((67, 30, 50), [], 7),
        ((100003,), ["--tile", "4KiB"], 7),
        ((3, 1, 999), [], 6),
        ((1, 1, 2), [], 2),
        ((67, 30, 50), ["--chunks", "11,7,50"], 7),
        ((7, 30, 50), ["--chunks", "5,13,9", "--compress", "gzip"], 6),
        ((900, 900), ["--compress", "bitshuffle-lz4"], 4),
    ],
)
def test_shards_hold_what_one_file_would(hr, shape, flags, count):
    x = np.random.default_rng(1).normal(size=shape).astype("f4")
    hr.put("x.h5", "x", x)
    flags = ["-i", "x=x.h5", "-o", "y=a.h5:/g/y", "-o", "s=a.h5", "--shards", "7", *flags]
    hr("eval", "y = x * 2; s = max(x)", *flags, "--threads", "5")
    np.testing.assert_array_equal(hr.get("a.h5", "g/y"), x * 2)
    np.testing.assert_array_equal(hr.value("y", y="a.h5:/g/y"), x * 2)
    assert hr.get("a.h5", "s") == x.max()
    (folder,) = folders()
    assert len(os.listdir(folder)) == count
    with h5py.File(max(folder.iterdir())) as last:
        corner = tuple(slice(start, None) for start in last["data"].attrs["headrace_start"])
        np.testing.assert_array_equal(last["data"], x[corner] * 2)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "float32", "complex64"])
def test_a_missing_shard_is_an_error_here_and_nan_elsewhere(hr, dtype):
    hr("eval", f"y = ones(4, dtype={dtype})", "-o", "y=a.h5", "--shards", "2")
    assert hr.value("y", y="a.h5").tolist() == [1] * 4
    (folders()[0] / "001.h5").unlink()
    assert "001.h5" in hr.refuses(3, "eval", "sum(y)", "-i", "y=a.h5")
    y = hr.get("a.h5", "y")
    assert y.dtype == dtype and y[1] == 1
    assert np.isnan(y[2]) if y.dtype.kind in "fc" else y[2] == 0


@pytest.mark.parametrize("name", ["100%b.h5", 'a "b"\n\\é.h5', "n" * 231])
def test_shards_of_any_name_survive_a_move_and_are_replaced(hr, name):
    os.mkdir("here")
    store(hr, 1, place=f"here/{name}")
    os.rename("here", "there")
    assert stored(hr, f"there/{name}") == 1
    os.symlink(f"there/{name}", "link.h5")
    store(hr, 2, place="link.h5")
    assert stored(hr, f"there/{name}") == 2 and len(os.listdir("there")) == 2
    assert hr.value("y[0, 0]", y="link.h5") == 2


def test_xarray_opens_a_sharded_result(hr):
    t = xarray.DataArray(np.arange(12.0).reshape(4, 3), {"time": [2, 4, 6, 8]}, ("time", "x"))
    t.to_dataset(name="t").to_netcdf("in.nc")
    hr("eval", "y = t * 2", "-i", "t=in.nc:/t", "-o", "y=a.nc", "--shards", "2")
    with xarray.open_dataset("a.nc") as result:
        xarray.testing.assert_equal(result["y"], t * 2)
    assert len(folders()) == 1


def test_only_the_shards_of_what_is_replaced_go(hr):
    store(hr, 1)
    store(hr, 2, place="a.h5:/z")
    store(hr, 3, "-i", "unused=a.h5:/y")
    assert (stored(hr), stored(hr, name="z"), len(folders())) == (3, 2, 2)
    hr("eval", "y += 1", "-i", "y=a.h5:/y", "-o", "y=a.h5", "--overwrite")
    assert (stored(hr), stored(hr, name="z"), len(folders())) == (4, 2, 1)
    (folders()[0] / "notes.h5").touch()
    store(hr, 5, place="a.h5:/z", shards=1)
    assert os.listdir(folders()[0]) == ["notes.h5"]


@pytest.mark.parametrize("keep", [os.link, os.rename])
def test_shards_stay_for_another_name_of_the_file(hr, keep):
    store(hr, 1)
    keep("a.h5", "kept.h5")
    store(hr, 2)
    assert (stored(hr, "kept.h5"), stored(hr)) == (1, 2)


def test_replacing_a_copy_leaves_the_shards_of_the_original(hr):
    store(hr, 1)
    shutil.copy("a.h5", "copy.h5")
    store(hr, 2, place="copy.h5")
    assert (stored(hr), stored(hr, "copy.h5")) == (1, 2)


@pytest.mark.parametrize("linked", [False, True])
def test_shards_stay_for_another_name_of_the_dataset(hr, linked):
    store(hr, 1)
    with h5py.File("a.h5", "a") as f:
        f.__setitem__("kept", f["y"]) if linked else f.copy("y", "kept")
    store(hr, 2)
    assert (stored(hr, name="kept"), stored(hr)) == (1, 2)


def test_shards_stay_for_an_external_link(hr):
    store(hr, 1, shards=2)
    with h5py.File("a.h5", "a") as f:
        f["first"] = h5py.ExternalLink(f"{folders()[0]}/000.h5", "/data")
    store(hr, 2)
    assert hr.get("a.h5", "first")[0, 0] == 1


@pytest.mark.parametrize("path", ["/g/y", "/alias/y", "/soft/y"])
def test_shards_go_by_whichever_path_their_dataset_is_replaced(hr, path):
    store(hr, 1, place="a.h5:/g/y")
    with h5py.File("a.h5", "a") as f:
        f["alias"], f["soft"] = f["g"], h5py.SoftLink("/g")
    store(hr, 2, place=f"a.h5:{path}")
    assert stored(hr, name="g/y") == 2 and len(folders()) == 1


def test_shards_stay_for_a_link_that_is_made_during_the_run(hr):
    store(hr, 1)
    flags = ["-o", "y=a.h5", "--overwrite", "--shards", "2", "--compress", "gzip:9"]
    job = hr.start("eval", "y = sin(arange(2**22))", *flags)
    while len(folders()) < 2 and job.poll() is None:
        time.sleep(0.001)
    job.send_signal(signal.SIGSTOP)
    os.link("a.h5", "kept.h5")
    job.send_signal(signal.SIGCONT)
    assert job.wait(120) == 0
    assert not np.isnan(kept := hr.get("kept.h5", "y")).any() and kept.flat[1] != 0


def test_a_file_that_gets_a_dead_runs_inode_keeps_its_shards(hr, faulty):
    for step in itertools.count():
        store(hr, 1, shards=2)
        store(hr, 2, shards=2, env=faulty(kill=step), status=None)
        if any("replaces" in note.read_text() for note in Path().glob(".a.h5.*-shards")):
            break
    (temporary,) = Path().glob(".a.h5.headrace-" + "?" * 16)
    shutil.copyfile("a.h5", temporary)
    os.utime(temporary, (1, 1))
    os.rename(temporary, "a.h5")
    hr("eval", "z = 1", "-o", "z=other.h5")
    assert stored(hr) == 1


def test_a_missing_shard_of_integers_reads_as_their_fill_value(hr):
    store(hr, 1, "--attr", "y._FillValue=-999")
    (folders()[0] / "002.h5").unlink()
    assert hr.get("a.h5", "y")[:, 0].tolist() == [1, 11, 21, 31, -999, -999]


def test_shards_are_as_private_as_the_file_that_they_replace(hr):
    store(hr, 1)
    os.chmod("a.h5", 0o640)
    store(hr, 2)
    assert {part.stat().st_mode & 0o777 for part in folders()[0].iterdir()} == {0o640}


def test_a_glob_does_not_match_the_shards_of_an_output(hr):
    os.mkdir("day")
    hr.put("day/x.h5", "data", np.arange(4))
    for _ in range(2):
        hr("eval", "y = x", "-i", "x=*/*.h5", "-o", "y=a.h5", "--shards", "2", "--overwrite")
    assert hr.get("a.h5", "y").tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("faults", [{}, {"like_nfs": 1}])
@pytest.mark.parametrize("replacing", [False, True])
def test_a_kill_at_any_step_leaves_the_old_or_the_new_and_then_nothing_else(
    hr, faulty, faults, replacing
):
    seen = set()
    for step in itertools.count():
        os.mkdir(str(step))
        file = f"{step}/a.h5"
        if replacing:
            store(hr, 1, place=file, shards=2)
        done = store(hr, 2, place=file, shards=2, env=faulty(kill=step, **faults), status=None)
        value = stored(hr, file) if os.path.exists(file) else None
        if done.returncode == 0:
            break
        seen.add(value)
        hr("eval", "z = 1", "-o", f"z={file}")
        assert len(os.listdir(str(step))) == (2 if value else 1)
        assert value is None or stored(hr, file) == value
    assert value == 2 and seen == {1 if replacing else None, 2}


@pytest.mark.parametrize("compress", ["none", "lz4"])
def test_a_disk_that_fills_at_any_write_leaves_the_old_shards(hr, faulty, compress):
    store(hr, 1)
    before = set(os.listdir())
    for writes in itertools.count():
        flags = ["--compress", compress, "--chunks", "3,5"] if compress != "none" else []
        done = store(hr, 2, *flags, shards=2, env=faulty(writes=writes), status=None)
        if done.returncode == 0:
            break
        assert done.returncode == 4 and "No space left" in done.stderr
        assert stored(hr) == 1 and set(os.listdir()) == before
    assert writes > 8 and stored(hr) == 2 and len(os.listdir()) == 2


def test_what_cannot_be_sharded_is_refused(hr, few_descriptors):
    arguments = ["eval", "y = arange(999)", "--shards"]
    for count in ["0", "129"]:
        assert "128" in hr.refuses(2, *arguments, count, "-o", "y=a.h5")
    assert "too long" in hr.refuses(2, *arguments, "2", "-o", "y=" + "n" * 232)
    arguments = ["eval", "y = arange(999); z = y + 1", "--shards=128", "-oy=a.h5", "-oz=a.h5"]
    assert "open files" in hr.refuses(4, *arguments, **few_descriptors)


def test_explain_names_the_shards_and_makes_none(hr):
    assert "3 shards of (2, 10)" in store(hr, 1, "--explain").stdout
    assert os.listdir() == []
