"""Writing Zarr that others read, all or nothing."""

import collections
import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import tensorstore
import xarray
import zarr
from arrays import assert_same, random_array

pytestmark = pytest.mark.filterwarnings("ignore")


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("seed", range(30))
def test_others_read_what_is_written(hr, seed):
    rng = np.random.default_rng(seed)
    x = random_array(rng, ranks=(0, 3), longest=25)
    x = x[:0] if seed == 9 else x
    np.save("x.npy", x)
    version = 2 + (seed % 3 > 0)
    compress = rng.choice(["", "none", "gzip:1", "zstd:7", "lz4", "bitshuffle-lz4"])
    flags = ["--zarr-format", str(version), *(["--compress", compress] if compress else [])]
    chunks = rng.integers(1, 9, x.ndim)
    if x.ndim and seed % 4:
        flags += ["--chunks", ",".join(map(str, chunks))]
    if x.ndim and seed % 3 == 2:
        flags += ["--shard-shape", ",".join(map(str, chunks * rng.integers(1, 4, x.ndim)))]
    hr("eval", "y = x", "-i", "x=x.npy", "-o", "y=a.zarr/:/g/y", "--tile", "2KiB", *flags)
    assert_same(zarr.open("a.zarr")["g/y"][...], x)
    spec = {"driver": "zarr3"[: 2 + version], "kvstore": f"file://{Path.cwd()}/a.zarr/g/y/"}
    assert_same(tensorstore.open(spec).result().read().result(), x)
    assert_same(hr.value("y", y="a.zarr"), x)


@pytest.fixture(params=[2, 3])
def climate(hr, request):
    coords = {"time": xarray.date_range("2001", periods=4), "site": ["a", "b"]}
    t = xarray.DataArray([[0, 1.5], [np.nan, 3], [4, 5], [6, 7]], coords, name="t")
    packing = {"dtype": "i2", "scale_factor": np.float32(0.5), "_FillValue": -9}
    t.to_netcdf("t.nc", encoding={"t": packing})
    t.to_dataset().assign_attrs(odd=np.nan).to_zarr("a.zarr", zarr_format=request.param)
    return t, ("--zarr-format", str(request.param))


def test_a_new_store_opens_in_xarray_as_its_input_does(hr, climate):
    t, version = climate
    outputs = ("-o", "y=b.zarr", "-o", "m=b.zarr", "-o", "k=b.zarr", *version)
    hr("eval", "y = t[1:]; m = nanmean(t); k = arange(5)", "-i", "t=t.nc", *outputs)
    found = xarray.open_zarr("b.zarr", consolidated=True)
    xarray.testing.assert_equal(found["y"], t[1:])
    assert (found["y"].encoding["dtype"], found["k"].dims) == ("i2", ("dim_0",))
    assert found["m"] == pytest.approx(t.mean())
    assert_same(hr.value("y * 1", y="b.zarr:y"), t[1:].astype("f4" if "2" in version else "f8"))


def test_adding_shares_what_is_equal_and_leaves_the_rest_untouched(hr, climate):
    t, _ = climate
    before = contents("a.zarr")
    hr("eval", "y = t * 2", "-i", "t=a.zarr:t", "-o", "y=a.zarr")
    assert "time_1" in hr("eval", "z = t[::-1]", "-i", "t=t.nc", "-o", "z=a.zarr").stderr
    found = xarray.open_zarr("a.zarr", consolidated=True)
    assert set(found.variables) == {"t", "y", "z", "time", "time_1", "site"}
    xarray.testing.assert_equal(found["y"], t * 2)
    xarray.testing.assert_equal(found["z"], t[::-1].rename(time="time_1"))
    assert np.isnan(found.attrs["odd"])
    after = contents("a.zarr")
    assert {file.name for file in before if before[file] != after[file]} <= {
        "zarr.json",
        ".zmetadata",
    }
    assert all(before[file] == after[file] for file in before if len(file.parts) > 2)


def test_results_and_their_own_coordinates_are_replaced_together(hr, climate):
    t, version = climate
    for first in [0, 2]:
        flags = ("-i", "t=t.nc", "-o", "y=b.zarr", "--overwrite", *version)
        assert hr("eval", f"y = t[{first}:]", *flags).stderr == ""
        xarray.testing.assert_equal(xarray.open_zarr("b.zarr"), t[first:].to_dataset(name="y"))
        assert os.stat("b.zarr").st_mode & 0o777 == 0o750 or first == 0
        os.chmod("b.zarr", 0o750)


def test_nothing_is_replaced_unasked(hr, climate):
    zarr.open_group("a.zarr").create_group("g")
    os.symlink("g", "a.zarr/link")
    Path("file.zarr").write_text("notes")
    before = contents(".")
    other = str(5 - int(climate[1][1]))
    for place, flags, words in [
        ("a.zarr:t", (), "--overwrite"),
        ("a.zarr:g", ("--overwrite",), "never replaced"),
        ("a.zarr:/", ("--overwrite",), "never replaced"),
        ("a.zarr:t/y", ("--overwrite",), "not a group"),
        ("a.zarr:link/y", (), "is a link"),
        ("a.zarr:time", ("--overwrite",), "dimension of other arrays"),
        ("a.zarr:zarr.json", (), "cannot be the name"),
        ("a.zarr", ("--zarr-format", other), "version"),
        ("file.zarr", ("--overwrite",), "not a Zarr store"),
        ("b.zarr", ("--chunks", "3", "--shard-shape", "4"), "do not divide"),
        ("b.zarr", ("--zarr-format", "2", "--shard-shape", "4"), "no shards"),
        ("b.PNG", (), "view --png"),
        ("b.h5", ("--pyramid",), ".zarr"),
    ]:
        assert words in hr.refuses(2, "eval", "y = arange(9)", "-o", f"y={place}", *flags)
    assert contents(".") == before


def test_a_failure_leaves_the_store_as_it_was(hr, climate, faulty):
    before = contents("a.zarr")
    flags = ("-i", "t=t.nc", "-o", "y=a.zarr:t", "-o", "z=a.zarr:g/z", "--overwrite")
    for writes in range(100):
        done = hr("eval", "y = t + 1; z = y", *flags, env=faulty(writes=writes), status=None)
        if done.returncode == 0:
            break
        assert (done.returncode, contents("a.zarr")) == (4, before)
        assert sorted(os.listdir()) == ["a.zarr", "t.nc"]
    assert 8 < writes < 99


@pytest.mark.parametrize("like_nfs", [0, 1])
def test_a_kill_at_any_step_leaves_the_old_array_or_the_new(hr, climate, faulty, like_nfs):
    t, _ = climate
    shutil.copytree("a.zarr", "old.zarr")
    flags = ("-i", "t=t.nc", "-o", "y=a.zarr:t", "--overwrite", "--chunks", "3,2", "--threads", "1")
    command = ("eval", "y = t + 1", *flags)
    low, high = 0, 512
    while high - low > 1:  # The last calls are those that publish.
        middle = (low + high) // 2
        done = hr(*command, env=faulty(kill=middle, like_nfs=like_nfs), status=None)
        low, high = (low, middle) if done.returncode == 0 else (middle, high)
    seen = set()
    for calls in range(high - 24, high + 8):
        hr("eval", "z = 1", "-o", "z=z.npy", "--overwrite")
        shutil.rmtree("a.zarr")
        shutil.copytree("old.zarr", "a.zarr")
        hr(*command, env=faulty(kill=calls, like_nfs=like_nfs), status=None)
        if like_nfs:
            hr("eval", "z = 1", "-o", "z=z.npy", "--overwrite")
        found = xarray.open_zarr("a.zarr", chunks=None)["t"]
        seen.add(step := int(found[0, 0]))
        xarray.testing.assert_equal(found, t + step)
    assert seen == {0, 1}


@pytest.mark.parametrize("replacing", [False, True])
def test_kills(hr, pytestconfig, replacing):
    old, new = np.arange(999), np.arange(2**21) * 3
    zarr.create_array("old.zarr", name="kept", data=old)
    if replacing:
        zarr.create_array("old.zarr", name="y", data=old, chunks=(100,))
    zarr.consolidate_metadata("old.zarr")

    def start(shards):
        shutil.rmtree("a.zarr", ignore_errors=True)
        shutil.copytree("old.zarr", "a.zarr")
        flags = ["-o", "y=a.zarr", "--overwrite", "--chunks", "16384", "--shard-shape", shards]
        return hr.start("eval", "y = arange(2**21) * 3", *flags), time.monotonic()

    job, began = start("16384")
    assert job.wait() == 0
    span = time.monotonic() - began
    dice, seen = random.Random(replacing), collections.Counter()
    while seen.total() < pytestconfig.getoption("kills") // 2:
        job, _ = start(dice.choice(["16384", "262144"]))
        time.sleep(dice.uniform(0, span))
        job.kill()
        killed = job.wait() != 0
        group = zarr.open_group("a.zarr", mode="r")
        assert_same(group["kept"], old)
        state = "new" if "y" in group and group["y"].shape == new.shape else "old"
        if replacing or state == "new":
            assert_same(group["y"], new if state == "new" else old)
        seen[state] += killed
        hr("eval", "z = 1", "-o", "z=a.zarr")
        assert sorted(os.listdir()) == ["a.zarr", "old.zarr"]
    print(dict(seen))


def halved(x, shape):
    for axis, length in enumerate(shape):
        if length != x.shape[axis]:
            pairs = np.minimum(np.arange(2 * length), x.shape[axis] - 1)
            x = (x.take(pairs[::2], axis) * 1.0 + x.take(pairs[1::2], axis)) / 2
    return x


def check_pyramid(x, shapes):
    group = zarr.open_group("a.zarr")
    (image,) = group.attrs.get("ome", group.attrs)["multiscales"]
    levels = [group[each["path"]][...] for each in image["datasets"]]
    assert [level.shape for level in levels] == shapes
    assert_same(levels[0], x)
    for larger, smaller in zip(levels, levels[1:], strict=False):
        wanted = halved(larger.astype("f8"), smaller.shape)
        np.testing.assert_allclose(smaller, wanted if x.dtype.kind == "f" else wanted.round(), 1e-6)
    return image


@pytest.mark.parametrize(
    ("dtype", "flags", "shapes"),
    [
        ("i2", (), [(70, 131, 260), (35, 66, 130), (35, 33, 65), (35, 33, 33)]),
        ("u1", ("--zarr-format", "2"), [(2, 1, 3, 129, 1100), (2, 1, 3, 65, 550)]),
        ("f4", ("--chunks", "1,16,-1", "--shard-shape", "2,64,-1"), [(67, 99, 65), (67, 50, 33)]),
    ],
)
def test_a_pyramid_takes_one_pass(hr, dtype, flags, shapes):
    if dtype == "u1":
        shapes = shapes + [(2, 1, 3, 33, n) for n in (275, 138, 69, 35)]
    x = np.random.default_rng(0).normal(0, 900, shapes[0]).astype("i8").astype(dtype)
    np.save("x.npy", x)
    arguments = ("y = x", "-i", "x=x.npy", "-o", "y=a.zarr", "--pyramid", *flags)
    report = hr.json(*arguments)["report"]
    assert (report["passes"], report["bytes_read"]) == (1, x.nbytes)
    hr("eval", *arguments, "--overwrite")
    image = check_pyramid(x, shapes)
    assert "".join(axis["name"] for axis in image["axes"]) == "tczyx"[-x.ndim :]
    scale, shift = image["datasets"][1]["coordinateTransformations"]
    assert (scale["scale"][-1], shift["translation"][-1]) == (2, 0.5)
    assert_same(hr.value("x", x="a.zarr"), x)
    hr("copy", "a.zarr", "b.zarr")
    shutil.rmtree("a.zarr")
    os.rename("b.zarr", "a.zarr")
    assert check_pyramid(x, shapes) == image


@pytest.mark.parametrize("flags", [(), ("--shard-shape", "8,32,130"), ("--pyramid",)])
def test_stops_and_kills_resume_to_the_same_values(hr, faulty, flags):
    x = np.random.default_rng(0).normal(size=(100, 32, 130))
    hr.put("x.h5", "x", x, chunks=(2, 32, 130))
    options = ("--chunks", "2,32,130", "--tile", "16KiB", "--threads", "2", "--resume", "--json")
    command = ("eval", "y = x * 2", "-i", "x=x.h5", "-o", "y=a.zarr:/", *options, *flags)
    for turn in range(60):
        number = [signal.SIGTERM, signal.SIGKILL][turn % 2]
        done = hr(*command, env=faulty(kill=90 + 25 * turn, signal=int(number)), status=None)
        assert "anew" not in done.stderr
        if Path("a.zarr").exists():
            break
    assert turn > 0
    assert json.loads(hr(*command).stdout if done.returncode else done.stdout)["report"]["resumed"]
    assert_same(hr.value("y", y="a.zarr"), x * 2)
    if "--pyramid" in flags:
        check_pyramid(x * 2, [x.shape, (50, 32, 65), (50, 32, 33)])


def test_a_pyramid_keeps_a_descending_coordinate(hr):
    lat = xarray.DataArray(np.arange(70.0)[::-1], dims="lat", attrs={"units": "degrees"})
    t = xarray.DataArray(np.arange(140.0).reshape(70, 2), {"lat": lat}, ("lat", "x"), "t")
    t.to_netcdf("t.nc")
    hr("eval", "y = t", "-i", "t=t.nc", "-o", "y=a.zarr", "--pyramid")
    hr("eval", "t = y", "-i", "y=a.zarr", "-o", "t=back.nc")
    assert_same(xarray.load_dataset("back.nc")["lat"], lat)


def test_a_job_sees_a_coordinate_change_and_sets_outdated_outputs_aside(hr):
    xarray.DataArray(np.ones((2, 2)), {"x": [1, 2]}, ("x", "y"), "t").to_zarr("a.zarr")
    job = 'program="y=t*g; z=y"\nparams.g=1\ninputs.t="a.zarr:/t"\n'
    Path("table.toml").write_text(job + 'outputs.y="y.csv"')
    Path("image.toml").write_text(job + 'outputs.z="z.zarr"\noptions.pyramid=true')
    hr("run", "table.toml")
    hr("run", "image.toml")
    zarr.open("a.zarr/x", mode="r+")[:] = [7, 8]
    hr("run", "table.toml", "--overwrite")
    assert Path("y.csv").read_text().split()[1].startswith("7,")
    Path("a.zarr/t/c/0/0").write_bytes(b"damaged")
    assert "outdated" in hr("run", "image.toml", "--set", "g=2", status=3).stderr
    assert not Path("z.zarr").exists()
    if os.listxattr("y.csv"):
        assert "outdated" in hr("run", "table.toml", "--set", "g=2", status=3).stderr
    assert "a.zarr:/y" in hr.refuses(2, "eval", "y = 1", "-o", "y=a.zarr/y")
