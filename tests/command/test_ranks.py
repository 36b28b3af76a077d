import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
import zarr
from conftest import HEADRACE
from scipy import ndimage

PROGRAM = """
anomaly = x - mean(x, axis=0)
smooth = gaussian_filter(x, 1)
spread = std(x)
peak = argmax(x, axis=0)
counts, edges = histogram(x, 20)
groups = group_mean(x, arange(len(x)) % 7, axis=0)
ordered = sort(x, axis=None)
"""
INPUT = ("-i", "x=x.h5")


@pytest.fixture(autouse=True)
def x(hr):
    if "MPI ok" not in " ".join(hr("doctor").stdout.split()) or not shutil.which("mpirun"):
        pytest.skip("this build has no MPI")
    data = np.random.default_rng(0).normal(size=(101, 64, 64))
    hr.put("x.h5", "x", data, chunks=(1, 64, 64), compression="gzip", compression_opts=1)
    return data


def added_to_ours(environment):
    return [f"{name}={value}" for name, value in dict(environment).items() - os.environ.items()]


def mpirun(ranks, *arguments, status=0, environment=()):
    launch = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks)]
    done = subprocess.run(
        [*launch, "env", *added_to_ours(environment), HEADRACE, *arguments, "--mpi"],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert status in (None, done.returncode), done.stderr
    return done


@pytest.mark.parametrize(
    ("ranks", "flags"),
    [(1, "--compress=lz4"), (2, "--shards=2"), (3, "--compress=none"), (7, "--compress=lz4")],
)
def test_ranks_agree_with_numpy(hr, x, ranks, flags):
    wanted = {
        "anomaly": x - x.mean(0),
        "smooth": ndimage.gaussian_filter(x, 1),
        "spread": x.std(),
        "peak": x.argmax(0),
        "counts": np.histogram(x, 20)[0],
        "groups": [x[k::7].mean(0) for k in range(7)],
        "ordered": np.sort(x, axis=None),
    }
    outputs = [f"-o{name}=y.h5" for name in wanted]
    mpirun(ranks, "eval", PROGRAM, *INPUT, *outputs, "--tile", "64KiB", flags)
    for name, values in wanted.items():
        np.testing.assert_allclose(hr.get("y.h5", name), values, atol=1e-12, err_msg=name)
    with h5py.File("y.h5") as f:
        assert f["anomaly"].is_virtual == ("shards" in flags)
    assert "shards" in flags or sorted(os.listdir()) == ["x.h5", "y.h5"]


def test_ranks_read_no_more_than_one_and_speak_once(hr):
    alone = hr.json("sum(x > 0)", *INPUT)
    shared = json.loads(mpirun(3, "eval", "sum(x > 0)", *INPUT, "--json").stdout)
    assert shared["results"] == alone["results"]
    assert shared["report"]["bytes_read"] == alone["report"]["bytes_read"]
    assert shared["report"]["ranks"] == 3


def test_explain_says_what_runs_on_one_rank():
    program = "y = sort(x, axis=None); m = max(abs(x))"
    flags = ("-o", "y=y.h5", "--host-memory", "2MiB", "--explain")
    plan = mpirun(2, "eval", program, *INPUT, *flags).stdout
    assert "it uses scratch" in plan


def test_a_rank_that_fails_ends_the_job_with_no_output():
    with h5py.File("x.h5", "a") as f:
        f["x"].id.write_direct_chunk((100, 0, 0), b"damaged")
    message = mpirun(3, "eval", "y = x + 1", *INPUT, "-oy=y.h5", "--tile=64KiB", status=3).stderr
    assert "rank 2: x.h5:/x: the chunk at (100, 0, 0)" in message
    assert [path.name for path in Path().iterdir()] == ["x.h5"]


def test_ranks_share_out_items(hr):
    for i in range(5):
        hr.put(f"in{i}.h5", "x", [i])
    Path("in3.h5").write_text("not HDF5")
    Path("job.toml").write_text(
        'program = "y = x + 1"\nforeach = "in*.h5"\ninputs.x = "{path}"\noutputs.y = "out/{name}"'
    )
    assert (
        "4 done, 0 up to date, 1 failed"
        in mpirun(2, "run", "job.toml", "--resume", status=3).stderr
    )
    assert [hr.get(f"out/in{i}.h5", "y")[0] for i in (0, 1, 2, 4)] == [1, 2, 3, 5]


def test_a_stopped_rank_leaves_a_checkpoint_for_its_item(hr, x, faulty):
    hr.put("a.h5", "x", x[:1])
    hr.put("b.h5", "x", np.tile(x, (8, 1, 1)))
    Path("job.toml").write_text(
        'program = "y = x + 1"\nforeach = "[ab].h5"\ninputs.x = "{path}"\noutputs.y = "out/{name}"'
    )
    run = ("run", "job.toml", "--resume", "--compress=lz4", "--chunks=1,16,64", "--tile=8KiB")
    mpirun(2, *run, status=138, environment=faulty(kill=2000, signal=10))
    assert list(Path("out/b.h5.headrace-resume").glob("*.synced"))
    assert "going on from a checkpoint" in mpirun(2, *run).stderr
    assert np.array_equal(hr.get("out/b.h5", "y"), np.tile(x, (8, 1, 1)) + 1)


def test_a_value_that_wraps_on_any_rank_ends_the_job():
    program = "y = uint16(x > -9) - uint16(arange(len(x)) == 100)[:, None, None] * 2"
    assert "wraps" in mpirun(2, "eval", program, *INPUT, "-oy=y.h5", status=3).stderr
    assert os.listdir() == ["x.h5"]


def test_ranks_write_one_npy_file(hr, x):
    mpirun(3, "eval", "y = x * 2; s = sum(x, 0)", *INPUT, "-o", "y=y.npy", "-o", "s=s.npy")
    assert np.array_equal(np.load("y.npy"), x * 2)
    assert np.allclose(np.load("s.npy"), x.sum(0))


@pytest.mark.parametrize("flags", [(), ("--chunks", "8,32,64", "--shard-shape", "64,64,64")])
def test_ranks_write_zarr_and_read_it(hr, x, flags):
    mpirun(3, "eval", "y = x * 2; s = sum(x, 0)", *INPUT, "-oy=y.zarr", "-os=y.zarr", *flags)
    assert np.array_equal(zarr.open("y.zarr")["y"], x * 2)
    assert np.allclose(zarr.open("y.zarr")["s"], x.sum(0))
    mpirun(2, "copy", "y.zarr", "y.h5")
    assert np.array_equal(hr.get("y.h5", "y"), x * 2)


def test_ranks_write_tiff_mrc_and_csv(hr, x):
    outputs = ("-oy=y.tif", "-oz=z.mrc", "-os=s.csv")
    mpirun(3, "eval", "y = float32(x); z = y; s = x[:, 0]", *INPUT, *outputs)
    assert np.array_equal(tifffile.imread("y.tif"), x.astype("f4"))
    assert np.array_equal(mrcfile.read("z.mrc"), x.astype("f4"))
    assert np.array_equal(np.loadtxt("s.csv", delimiter=",", skiprows=1), x[:, 0])


RESUMED = (
    "eval",
    "z = x - mean(x, axis=0); y = z / std(z) + random.uniform(size=x.shape, seed=1)",
    *INPUT,
    "--tile=8KiB",
    "--threads=1",
)


def stop_ranks(faulty, arguments, calls, number=signal.SIGUSR1):
    faults = faulty(kill=calls, signal=int(number))
    return mpirun(3, *arguments, "--resume", status=None, environment=faults)


@pytest.mark.parametrize(
    ("output", "flags"),
    [
        ("y.h5", ("--compress=lz4", "--chunks=1,16,64")),
        ("y.h5", ("--shards=2",)),
        ("y.zarr", ("--chunks=1,16,64", "--shard-shape=8,64,64")),
    ],
)
def test_ranks_that_are_stopped_and_killed_give_the_same_bits(hr, faulty, output, flags):
    mpirun(3, *RESUMED, *flags, f"-oy=whole{output}")
    arguments = (*RESUMED, *flags, f"-oy={output}")
    for calls, number in [(40, signal.SIGUSR1), (40, signal.SIGKILL), (60, signal.SIGUSR1)]:
        done = stop_ranks(faulty, arguments, calls, number)
        assert done.returncode == 128 + number, done.stderr
        assert "anew" not in done.stderr
    report = json.loads(mpirun(3, *arguments, "--resume", "--json").stdout)["report"]
    assert 0 < report["resumed"] < 1
    same = hr.json("all(a == b)", f"-ia={output}:/y", f"-ib=whole{output}:/y")["results"]
    assert same == hr.json("all(x == x)", *INPUT)["results"]
    assert not list(Path().glob("*resume"))


def test_ranks_go_on_only_from_what_all_of_them_have(hr, faulty):
    arguments = (*RESUMED, "-oy=y.h5")
    mpirun(3, *RESUMED, "-oy=whole.h5")
    for calls in (40, 60):
        stop_ranks(faulty, arguments, calls)
    refusal = mpirun(2, *arguments, "--resume", status=4).stderr
    assert "it is planned for 3 ranks, not 2" in refusal
    kept = shutil.copytree("y.h5.headrace-resume", "kept")
    max(Path("y.h5.headrace-resume/rank-1").glob("*.synced")).unlink()
    assert mpirun(3, *arguments, "--resume").stderr.count("going on from a checkpoint") == 1
    assert hr.get("y.h5", "y").tobytes() == hr.get("whole.h5", "y").tobytes()

    os.remove("y.h5")
    shutil.rmtree(Path(kept, "rank-2"))
    os.rename(kept, "y.h5.headrace-resume")
    assert "not every rank has its part" in mpirun(3, *arguments, "--resume").stderr
    assert hr.get("y.h5", "y").tobytes() == hr.get("whole.h5", "y").tobytes()


def test_ranks_copy_chunks_as_they_are_stored(hr, x):
    for name, data in [("large", x), ("small", x[:4])]:
        hr.put("a.h5", name, data, chunks=(1, 64, 64), shuffle=True, compression="gzip")
    mpirun(2, "copy", "a.h5", "b.h5")
    assert np.array_equal(hr.get("b.h5", "large"), x)
    assert np.array_equal(hr.get("b.h5", "small"), x[:4])


def test_a_signal_to_one_rank_stops_all_with_its_status(faulty):
    arguments = (*RESUMED, "-oy=y.h5", "--resume")
    second = ("-n", "1", "env", *added_to_ours(faulty(kill=60, signal=10)), HEADRACE, *arguments)
    mpirun(1, *arguments, "--mpi", ":", *second, status=138)
    assert list(Path("y.h5.headrace-resume/rank-1").glob("*.synced"))
