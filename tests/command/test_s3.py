"""Buckets: reading, globs, credentials, and writing all or nothing."""

import collections
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest
import s3fs
import tifffile
import xarray
import zarr
from arrays import assert_same
from conftest import HEADRACE
from servers import KEY, SECRET, Front, seaweed

pytestmark = [
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed"),
]
X = np.random.default_rng(0).normal(size=(24, 64, 128))
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("s3")) as address:
        endpoint = "http://{}:{}".format(*address)
        options = {"use_listings_cache": False, "config_kwargs": {"proxies": {}}}
        files = s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=endpoint, **options)
        files.mkdir("data")
        files.mkdir("public")
        yield address, files


class Bucket:
    """A prefix of this test's own, which the command reaches through a front."""

    def __init__(self, files, front):
        self.files, self.front = files, front
        self.prefix = f"data/{next(NUMBERS)} é+&"

    def __truediv__(self, name):
        return f"s3://{self.prefix}/{name}"

    def objects(self):
        return {key[len(self.prefix) + 1 :] for key in self.files.find(self.prefix)}

    def uploads(self):
        found = self.files.list_multipart_uploads("data")
        return [each for each in found if f"data/{each['Key']}".startswith(self.prefix)]

    def zarr(self, name):
        return zarr.storage.FsspecStore.from_url(
            self / name, storage_options=self.files.storage_options
        )


@pytest.fixture
def s3(hr, offline, store, monkeypatch):
    address, files = store
    np.save("x.npy", X)
    os.mkdir("scratch")
    with Front(address) as front:
        monkeypatch.setenv("AWS_ENDPOINT_URL", front.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        monkeypatch.setenv("HEADRACE_SCRATCH", os.path.abspath("scratch"))
        yield Bucket(files, front)


def write(program, place, *flags):
    return ("eval", program, "-i", "x=x.npy", "-o", f"y={place}", *flags)


def local_leftovers():
    return [path for path in Path("scratch").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--zarr-format", "2", "--chunks", "5,64,50"),
        ("--chunks", "2,32,64", "--shard-shape", "8,64,128"),
    ],
)
def test_zarr_is_written_for_others_and_read_back(hr, s3, flags):
    report = hr.json(*write("y = x", s3 / "a.zarr:/g/y", *flags)[1:])["report"]
    assert report["bytes_sent"] > report["bytes_written"] > 0
    hr(*write("y = x[0]", s3 / "a.zarr"))
    group = zarr.open_consolidated(s3.zarr("a.zarr"), mode="r")
    assert_same(group["g/y"][...], X)
    assert_same(group["y"][...], X[0])
    assert_same(hr.value("y", y=s3 / "a.zarr:/g/y"), X)
    assert "/g/y" in hr("ls", s3 / "a.zarr").stdout
    assert all(key.startswith("a.zarr/") for key in s3.objects()) and not local_leftovers()


def test_a_copy_and_a_pyramid_go_to_a_bucket(hr, s3):
    data = xarray.Dataset({"t": (("x", "s"), np.eye(2))}, {"x": [5, 6], "s": ["a", "b"]}, {"n": 1})
    data.to_netcdf("a.nc")
    hr("copy", "a.nc", s3 / "a.zarr")
    xarray.testing.assert_identical(xarray.open_zarr(s3.zarr("a.zarr"), chunks=None).load(), data)
    hr("copy", s3 / "a.zarr", s3 / "b.nc")
    s3.files.get(s3 / "b.nc", "b.nc")
    xarray.testing.assert_identical(xarray.load_dataset("b.nc"), data)
    hr(*write("y = x", s3 / "image.zarr", "--pyramid"))
    assert zarr.open(s3.zarr("image.zarr"), mode="r")["1"].shape == (24, 64, 64)
    assert "one step" in hr.refuses(
        2, *write("y = x", s3 / "image.zarr", "--pyramid", "--overwrite")
    )


def test_replacing_swaps_an_array_or_is_refused(hr, s3):
    for turn, chunks in enumerate(["8,64,128", "12,64,64", "24,64,128"]):
        hr(*write(f"y = x + {turn}", s3 / "a.zarr", "--chunks", chunks, "--overwrite"))
        assert_same(zarr.open_consolidated(s3.zarr("a.zarr"), mode="r")["y"][...], X + turn)
    assert s3.objects() == {"a.zarr/zarr.json", "a.zarr/y/zarr.json", "a.zarr/y/c/0/0/0"}
    assert "--overwrite" in hr.refuses(2, *write("y = x", s3 / "a.zarr"))
    hr(*write("y = x", s3 / "b.zarr", "--zarr-format", "2"))
    assert "one step" in hr.refuses(2, *write("y = x", s3 / "b.zarr", "--overwrite"))
    s3.files.pipe(s3 / "a.zarr/notes/0", b"mine")
    before = s3.objects()
    assert "never replaced" in hr.refuses(2, *write("y = x", s3 / "a.zarr:/notes", "--overwrite"))
    s3.front.fault = lambda method, path: (200, {"ETag": '"1"'}, b"") if method == "PUT" else None
    assert "ignores the conditions" in hr.refuses(4, *write("y = x", s3 / "a.zarr", "--overwrite"))
    assert s3.objects() == before


@pytest.mark.parametrize("replacing", [False, True])
def test_a_failure_of_any_write_leaves_the_bucket_as_it_was(hr, s3, replacing):
    hr(*write("y = x[:2]", s3 / ("a.zarr" if replacing else "a.zarr:/other")))
    before = {key: s3.files.cat(s3 / key) for key in s3.objects()}
    for failing in range(99):
        turns = itertools.count()
        s3.front.fault = lambda method, _, n=failing, turns=turns: (
            403 if method == "PUT" and next(turns) == n else None
        )
        done = hr(
            *write("y = x", s3 / "a.zarr", "--chunks", "8,64,128", "--overwrite"), status=None
        )
        if done.returncode == 0:
            break
        assert done.returncode == 4 and s3 / "a.zarr" in done.stderr
        assert {key: s3.files.cat(s3 / key) for key in s3.objects()} == before
    assert 6 < failing < 20


def test_kills_leave_the_old_array_or_the_new(hr, s3, pytestconfig):
    dice, state, seen = random.Random(0), None, collections.Counter()
    for turn in range(pytestconfig.getoption("kills")):
        place = f"{turn // 3}.zarr"
        state = state if turn % 3 else None
        turns, last = itertools.count(), dice.randrange(14 if state is None else 27)
        started = threading.Event()

        def kill(method, path, turns=turns, last=last, started=started):
            if method != "GET" and next(turns) == last:
                started.wait()
                job.kill()  # noqa: B023

        s3.front.fault = kill
        flags = (
            "--overwrite",
            "--chunks",
            "3,64,128",
            "--shard-shape",
            dice.choice(["3,64,128", "6,64,128"]),
        )
        job = hr.start(*write(f"y = x + {turn}", s3 / place, *flags[: dice.choice([3, 5])]))
        started.set()
        status = job.wait()
        assert status in (0, -9)
        s3.front.settle()
        if s3.files.exists(s3 / f"{place}/y/zarr.json"):
            found = zarr.open_group(s3.zarr(place), mode="r")["y"][...]
            is_new = np.array_equal(found, X + turn)
            assert is_new or np.array_equal(found, X + state)
            state = turn if is_new else state
        else:
            assert state is None
        seen[status, state == turn] += 1
        s3.front.fault = lambda *_: None
        if turn % 3 == 2:
            hr(*write("y = x", s3 / place, "--overwrite", "--chunks", "24,64,128"))
            assert len([key for key in s3.objects() if key.startswith(place)]) == 3
    print(seen)
    assert (-9, False) in seen


def test_another_hosts_run_is_waited_for(hr, s3):
    s3.files.pipe(s3 / "a.zarr.headrace-lock", b'{"holder": "another"}')
    job = hr.start(*write("y = x", s3 / "a.zarr"), stderr=subprocess.PIPE, text=True)
    assert s3 / "a.zarr" in job.stderr.readline()
    assert s3.objects() == {"a.zarr.headrace-lock"}
    s3.files.rm(s3 / "a.zarr.headrace-lock")
    assert job.wait(60) == 0


def test_single_files_are_uploaded_added_to_and_replaced(hr, s3):
    hr(*write("y = x", s3 / "a.h5"))
    hr(*write("y = x[0]", s3 / "a.h5:/first"))
    assert s3 / "a.h5:/y" in hr.refuses(2, *write("y = x", s3 / "a.h5"))
    with s3.files.open(s3 / "a.h5") as stream, h5py.File(stream) as file:
        assert_same(file["y"], X)
        assert_same(file["first"], X[0])
    hr(*write("y = x", s3 / "a.tif"))
    hr(*write("y = x + 1", s3 / "a.tif", "--overwrite"))
    with s3.files.open(s3 / "a.tif") as stream:
        assert_same(tifffile.imread(stream), X + 1)

    def intrude(method, path):
        if method == "PUT":
            s3.files.pipe(s3 / "b.npy", b"theirs")

    s3.front.fault = intrude
    assert "another program" in hr.refuses(4, *write("y = x", s3 / "b.npy"))
    assert s3.files.cat(s3 / "b.npy") == b"theirs" and not local_leftovers()


def test_a_large_file_goes_in_parts(hr, s3):
    command = ("eval", "y = arange(2**22 + 9)", "-o", f"y={s3 / 'a.npy'}")
    late = (200, {}, b"<Error><Code>InternalError</Code></Error>")
    for word, fault in [("partNumber=2", 500), ("?uploadId", late)]:
        s3.front.fault = lambda method, path, w=word, f=fault: (
            f if w in path and method != "DELETE" else None
        )
        assert s3 / "a.npy" in hr.refuses(4, *command)
        assert not s3.objects() and not s3.uploads()
    s3.front.fault = lambda method, path: job.kill() if "partNumber=2" in path else None
    job = hr.start(*command)
    assert job.wait() == -9 and s3.uploads()
    s3.front.settle()
    faults = iter(["lost"])
    s3.front.fault = lambda method, path: (
        next(faults, None) if method == "POST" and "uploadId" in path else None
    )
    hr(*command)
    assert not s3.uploads() and not local_leftovers()
    assert_same(hr.value("y[-9:]", y=s3 / "a.npy"), np.arange(9) + 2**22)


@pytest.mark.parametrize("name", ["a.zarr", "a.h5"])
def test_a_stopped_run_resumes(hr, s3, name):
    hr(*write("y = tile(x, (4, 1, 1))", s3 / "x.zarr", "--chunks", "1,64,128"))
    flags = (
        "--resume",
        "--json",
        "--chunks",
        "1,64,128",
        "--host-memory",
        "4MiB",
        "--threads",
        "1",
    )
    command = ("eval", "y = x * 2", "-i", f"x={s3 / 'x.zarr'}", "-o", f"y={s3 / name}", *flags)
    s3.front.fault = lambda method, path: job.terminate() if "x.zarr/y/c/60/" in path else None
    job = hr.start(*command)
    assert job.wait() == 128 + signal.SIGTERM
    assert not any(key.startswith(name) for key in s3.objects())
    assert not any(SECRET.encode() in file.read_bytes() for file in local_leftovers())
    s3.front.fault = lambda method, path: (
        403 if method == "PUT" and path.endswith(("json", "h5")) else None
    )
    hr(*command, status=4)
    s3.front.fault = lambda *_: None
    assert json.loads(hr(*command).stdout)["report"]["resumed"] > 0
    assert_same(hr.value("y", y=s3 / name), np.tile(X, (4, 1, 1)) * 2)
    assert json.loads(hr(*command).stdout)["report"]["passes"] == 0 and not local_leftovers()


def test_ranks_write_to_a_bucket(hr, s3):
    if "MPI ok" not in " ".join(hr("doctor").stdout.split()):
        pytest.skip("this build has no MPI")
    launch = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3", HEADRACE]
    outputs = ("-o", f"z={s3 / 'a.h5'}", "--chunks", "2,64,128", "--mpi", "--overwrite")
    for turn, flags in enumerate([(), ("--shard-shape", "12,64,128")]):
        command = write(f"y = x + {turn}; z = y", s3 / "a.zarr", *outputs, *flags)
        subprocess.run([*launch, *command], check=True, timeout=120)
        assert_same(zarr.open(s3.zarr("a.zarr"), mode="r")["y"][...], X + turn)
        assert_same(hr.value("z", z=s3 / "a.h5"), X + turn)


def test_globs_and_jobs(hr, s3):
    for i in (1, 2, 10):
        hr(*write(f"y = x[{i}:{i + 1}]", s3 / f"in/day{i}/f.h5"))
        hr(*write(f"y = x[{i}:{i + 1}]", s3 / f"in/f{i}.zarr"))
    s3.files.pipe({s3 / f"in/f{i}.txt": b"" for i in range(1001)})
    assert_same(hr.value("x", x=s3 / "in/day*/f.h5"), X[[1, 2, 10]])
    assert_same(hr.value("x", x=s3 / "in/f*.zarr:/y"), X[[1, 2, 10]])
    assert "no object matches" in hr.refuses(3, "eval", "x", "-i", f"x={s3 / '*.nc'}")
    job = f'program="y=x*2"\nforeach="{s3 / "in/*.zarr"}"\ninputs.x="{{path}}:/y"\n'
    Path("j.toml").write_text(job + f'outputs.y="{s3 / "out/{stem}.h5"}"')
    for status in ("done", "skipped"):
        lines = hr("run", "j.toml", "--json").stdout.splitlines()
        assert [json.loads(line)["status"] for line in lines] == [status] * 3
    assert_same(hr.value("x", x=s3 / "out/*.h5"), X[[1, 2, 10]] * 2)
    assert "NoSuchBucket" in hr.refuses(3, "eval", "x", "-i", "x=s3://absent/a.zarr")


def test_credentials_come_as_the_aws_tools_take_them(hr, s3, monkeypatch):
    s3.files.put("x.npy", s3 / "x.npy")
    s3.files.put("x.npy", "public/x.npy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrongsecret")
    message = hr.refuses(3, "ls", s3 / "x.npy")
    assert "SignatureDoesNotMatch" in message and "wrongsecret" not in message
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "only one" in hr.refuses(2, "ls", s3 / "x.npy")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    hr("ls", "s3://public/x.npy")
    assert "Authorization" not in s3.front.log[-1][2]
    assert "no AWS credentials" in hr.refuses(3, "ls", s3 / "x.npy")
    Path("keys.json").write_text(json.dumps({"AccessKeyId": KEY, "SecretAccessKey": SECRET}))
    keys = f"AWS_ACCESS_KEY_ID = {KEY}\r\naws_secret_access_key={SECRET}\r\n"
    Path("credentials").write_text("\ufeff[default]\r\n# Mine\r\n" + keys)
    Path("config").write_text(
        "[profile lab]\nregion = eu-north-1\nservices = near\ncredential_process = cat keys.json\n"
        f"[services near]\ns3 =\n  endpoint_url = {s3.front.url}/\n[profile role]\nrole_arn = x\n"
    )
    hr("ls", s3 / "x.npy")
    monkeypatch.setenv("AWS_PROFILE", "role")
    assert "credential_process" in hr.refuses(2, "ls", s3 / "x.npy")
    monkeypatch.setenv("AWS_PROFILE", "lba")
    assert "'lba'" in hr.refuses(2, "ls", s3 / "x.npy")
    monkeypatch.setenv("AWS_PROFILE", "lab")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    hr("ls", s3 / "x.npy")
    assert "/eu-north-1/s3/" in s3.front.log[-1][2]["Authorization"]
    moved = iter([(301, {"x-amz-bucket-region": "ap-south-1"}, b"")])
    s3.front.fault = lambda *_: next(moved, None)
    hr("ls", s3 / "x.npy")
    assert "/ap-south-1/s3/" in s3.front.log[-1][2]["Authorization"]


def test_a_job_is_not_applied_twice_for_want_of_an_answer(hr, s3, monkeypatch):
    hr(*write("y = x", s3 / "a.zarr"))
    place = s3 / "a.zarr:/y"
    Path("j.toml").write_text(f'program="y=x*2"\ninputs.x="{place}"\noutputs.y="{place}"')
    assert "--overwrite" in hr("run", "j.toml", status=2).stderr
    hr("run", "j.toml", "--overwrite")
    monkeypatch.setenv("HEADRACE_ATTEMPTS", "1")
    for failing in range(12):
        turns = itertools.count()
        s3.front.fault = lambda *_, n=failing, turns=turns: 503 if next(turns) == n else None
        assert hr("run", "j.toml", "--overwrite", status=None).returncode in (0, 3, 4)
    s3.front.fault = lambda *_: None
    assert_same(hr.value("y", y=place), X * 2)


@pytest.mark.parametrize(
    ("flags", "last"), [(("--pyramid",), "a.zarr/0/zarr.json"), ((), "a.zarr/y/zarr.json")]
)
def test_the_next_run_mends_what_a_kill_has_half_published(hr, s3, flags, last):
    def kill(method, path):
        if method == "PUT" and path.endswith(last):
            job.kill()
            return 500

    s3.front.fault = kill
    job = hr.start(*write("y = x", s3 / "a.zarr", *flags))
    assert job.wait() == -9
    s3.front.settle()
    s3.front.fault = lambda *_: None
    hr(*write("y = x", s3 / "a.zarr", *flags))
    assert_same(zarr.open_consolidated(s3.zarr("a.zarr"), mode="r")["0" if flags else "y"][...], X)
    assert all(key.startswith("a.zarr/") for key in s3.objects())


def test_a_swap_that_may_yet_happen_keeps_both_sets_of_chunks(hr, s3):
    command = write("y = x", s3 / "a.zarr", "--overwrite", "--chunks", "24,64,128")
    hr(*command)
    s3.front.fault = lambda method, path: 500 if method == "PUT" and "y/zarr" in path else None
    hr(*command, status=4)
    assert {"a.zarr/y/c/0/0/0", "a.zarr/y/0.0.0"} <= s3.objects()


def test_a_name_that_exists_is_no_glob(hr, s3):
    hr(*write("y = x", s3 / "a[1].zarr"))
    hr(*write("y = -x", s3 / "a1.zarr"))
    assert_same(hr.value("y", y=s3 / "a[1].zarr"), X)
    assert "a1.zarr:/z" in hr.refuses(2, *write("y = x", s3 / "a1.zarr/z"))
