"""Inputs over HTTP, from a server that misbehaves on request."""

import json
import os
import random
import re
import shutil
import ssl
import subprocess
import threading
import time
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
import xarray
import zarr
from arrays import assert_same
from scipy import ndimage
from servers import Front

pytestmark = pytest.mark.filterwarnings("ignore")
X = np.random.default_rng(0).normal(size=(48, 128, 128)).astype("f4")
CHUNKS = (1, 128, 128)
WRITERS = {
    "gzip.h5": lambda hr, name: hr.put(name, "x", X, chunks=CHUNKS, compression="gzip"),
    "chunks.h5": lambda hr, name: hr.put(name, "x", X, chunks=(2, 16, 16)),
    "flat.h5": lambda hr, name: hr.put(name, "x", X),
    "three.nc": lambda hr, name: xarray.DataArray(X).to_netcdf(name, format="NETCDF3_64BIT"),
    "a.npy": lambda hr, name: np.save(name, X),
    "a.tif": lambda hr, name: tifffile.imwrite(name, X, compression="zlib"),
    "a.mrc": lambda hr, name: mrcfile.write(name, X),
    "a.zarr": lambda hr, name: zarr.create_array(name, data=X, chunks=CHUNKS),
    "no suffix": lambda hr, name: zarr.create_array(name, data=X, chunks=CHUNKS, zarr_format=2),
    "shards.zarr": lambda hr, name: zarr.create_array(
        name, data=X, chunks=(1, 64, 64), shards=(8, 128, 128)
    ),
}


@pytest.fixture
def web(offline):
    with Front() as server:
        yield server


def put(hr, web, name):
    WRITERS[name](hr, name)
    return f"{web.url}/{name}"


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_is_read_and_a_slice_fetches_little(hr, web, name):
    url = put(hr, web, name)
    assert_same(hr.value("x[31]", x=url), X[31])
    assert web.sent < X.nbytes / 4 or name in ("chunks.h5", "a.tif")  # Their structure is spread.
    assert_same(hr.value("x.T[::3]", "--host-memory", "4MiB", x=url), X.T[::3])
    np.testing.assert_allclose(
        hr.value("gaussian_filter(x, 1)", x=url), ndimage.gaussian_filter(X, 1), atol=1e-5
    )
    assert "(48, 128, 128)" in hr("ls", url).stdout


def test_zip_files_raw_bytes_large_chunks_and_absent_ones(hr, web):
    put(hr, web, "a.zarr")
    shutil.make_archive("a", "zip", "a.zarr")
    assert_same(hr.value("x", x=f"{web.url}/a.zip"), X)
    X.tofile("a.bin")
    assert_same(hr.value("x", x=f"{web.url}/a.bin:dtype=f4,shape=48x128x128"), X)
    large = zarr.create_array(
        "b.zarr", shape=(200, 128, 128), chunks=(96, 128, 128), dtype="f4", fill_value=7
    )
    large[:48] = X
    assert_same(hr.value("x", x=f"{web.url}/b.zarr"), large[...])


def test_a_group_is_listed_from_its_consolidated_metadata(hr, web):
    data = xarray.Dataset({"t": ("x", [1.0, 2])}, {"x": [5, 6]})
    for version in (2, 3):
        data.to_zarr(f"{version}.zarr", zarr_format=version)
        hr("copy", f"{web.url}/{version}.zarr", f"{version}.nc")
        xarray.testing.assert_identical(xarray.load_dataset(f"{version}.nc"), data)
    data.to_zarr("bare.zarr", consolidated=False)
    assert "name an array" in hr.refuses(3, "ls", f"{web.url}/bare.zarr")
    assert_same(hr.value("t", t=f"{web.url}/bare.zarr:/t"), data["t"])
    assert "cannot list" in hr.refuses(2, "eval", "x", "-i", f"x={web.url}/*.nc")
    assert "only read" in hr.refuses(2, "eval", "y = 1", "-o", f"y={web.url}/y.h5")


@pytest.mark.parametrize("name", ["gzip.h5", "a.npy", "a.zarr", "shards.zarr"])
def test_requests_are_merged_counted_and_predicted(hr, web, name):
    arguments = ("sum(x)", "-i", f"x={put(hr, web, name)}")
    report = hr.json(*arguments)["report"]
    assert 0 < len(web.log) - report["requests"] < 4
    assert 0.8 * X.nbytes < report["bytes_received"] < 1.05 * X.nbytes
    assert report["requests"] <= (50 if name == "a.zarr" else 20)
    plan = hr("eval", *arguments, "--explain").stdout
    assert int(re.search(r"about (\d+) requests", plan)[1]) == pytest.approx(
        report["requests"], abs=8
    )


def test_one_worker_keeps_many_requests_in_flight_on_few_connections(hr, web):
    zarr.create_array("a.zarr", data=X, chunks=(1, 32, 32))
    together = threading.Barrier(32, timeout=60)
    turns = iter(range(32))

    def meet(method, path):
        if "/c/" in path and next(turns, None) is not None:
            together.wait()

    web.fault = meet
    assert_same(hr.value("x", "--threads", "1", x=f"{web.url}/a.zarr"), X)
    assert not together.broken
    assert len(web.clients) < len(web.log) / 4


@pytest.mark.parametrize("name", ["gzip.h5", "a.tif", "a.zarr", "shards.zarr"])
def test_passing_faults_change_no_bit(hr, web, monkeypatch, pytestconfig, name):
    monkeypatch.delenv("HEADRACE_ATTEMPTS")
    monkeypatch.setenv("HEADRACE_TIMEOUT", "1")
    url = put(hr, web, name)
    arguments = ("std(x, axis=0)", "--threads", "2", "--host-memory", "4MiB")
    wanted = hr.value(*arguments, x=url)
    for seed in range(pytestconfig.getoption("seeds")):
        dice = random.Random(seed)
        faults = [500, 503, 429, "short", "lost", "stall"]
        web.fault = lambda *_, dice=dice, faults=faults: (
            dice.choice(faults) if dice.random() < 0.1 else None
        )
        assert hr.value(*arguments, x=url).tobytes() == wanted.tobytes()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (403, "403"),
        (500, "3 attempts"),
        ("short", "3 attempts"),
        ("shifted", "another range"),
        ((200, {}, b""), "empty"),
    ],
)
def test_a_failure_is_never_the_fill_value(hr, web, fault, words):
    url = put(hr, web, "a.zarr")
    web.fault = lambda method, path: fault if "/c/9/" in path else None
    message = hr.refuses(3, "eval", "y = x", "-i", f"x={url}", "-o", "y=y.h5")
    assert "c/9/0/0" in message and url in message and words in message


def test_no_failure_drops_a_files_packing_or_coordinates(hr, web, monkeypatch):
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # libhdf5 1.10 leaks after a failed read.
    with h5py.File("a.h5", "w") as file:
        x = file.create_dataset("x", data=np.arange(9, dtype="i2"))
        file["gap"] = np.zeros(2**15)
        file["t"] = np.arange(9.0)
        file["t"].make_scale("t")
        x.dims[0].attach_scale(file["t"])
        file["other gap"] = np.zeros(2**15)
        x.attrs.update({f"note{i}": "a" * 3000 for i in range(3)} | {"scale_factor": 2.0})
    arguments = ("eval", "y = x * 1", "-i", f"x={web.url}/a.h5:/x", "-o", "y=y.h5")
    hr(*arguments)
    os.remove("y.h5")
    for failing in range(len(web.log)):
        turns = iter(range(99))
        web.fault = lambda *_, failing=failing, turns=turns: 403 if next(turns) >= failing else None
        assert "403" in hr.refuses(3, *arguments)


def test_a_server_that_ignores_ranges_serves_only_small_objects(hr, web):
    web.fault = lambda *_: "no ranges"
    np.save("large.npy", np.zeros(2**21))
    assert "ignores" in hr.refuses(3, "eval", "x[9]", "-i", f"x={web.url}/large.npy")
    assert_same(hr.value("x", x=put(hr, web, "gzip.h5")), X)
    assert_same(hr.value("x", x=put(hr, web, "shards.zarr")), X)
    assert_same(hr.value("x", x=put(hr, web, "a.zarr")), X)


@pytest.mark.parametrize(
    ("name", "part"), [("gzip.h5", ""), ("a.zarr", "/zarr.json"), ("a.zarr", "/c/47/0/0")]
)
def test_an_object_that_changes_is_an_error(hr, web, name, part):
    url = put(hr, web, name)
    turns = iter(range(9999))

    def change(method, path):
        if next(turns) == 4:
            time.sleep(1.1 * ("/c/" in part))
            os.utime(name + part)

    web.fault = change
    flags = ("--host-memory", "1MiB", "--threads", "1")
    assert "changed" in hr.refuses(3, "eval", "sum(x)", "-i", f"x={url}", *flags)


def test_an_array_that_is_made_anew_with_the_same_metadata_has_changed(hr, web):
    url = put(hr, web, "a.zarr")
    text, dates = Path("a.zarr/zarr.json").read_bytes(), iter(range(10, 60))

    def anew(method, path):
        headers = {"ETag": '"same"', "Last-Modified": f"Thu, 01 Jan 2026 00:00:{next(dates)} GMT"}
        return 200, headers, text

    web.fault = lambda method, path: anew(method, path) if path.endswith("zarr.json") else 404
    assert "changed" in hr.refuses(3, "eval", "sum(x)", "-i", f"x={url}")


def test_a_job_knows_whether_its_remote_input_has_changed(hr, web):
    url = put(hr, web, "a.zarr")
    Path("j.toml").write_text(f'program="y=x*2"\ninputs.x="{url}?sig=opensesame"\noutputs.y="y.h5"')
    assert [json.loads(hr("run", "j.toml", "--json").stdout)["status"] for _ in "ab"] == [
        "done",
        "skipped",
    ]
    zarr.open("a.zarr")[7] = 1
    hr("run", "j.toml")
    assert (hr.get("y.h5", "y")[7] == 2).all()


def test_secrets_are_sent_and_never_shown(hr, web, faulty):
    put(hr, web, "gzip.h5")
    url = web.url.replace("//", "//me:opensesame@") + "/gzip.h5?to=http://a/b&sig=opensesame"
    flags = ("-o", "y=y.h5", "--trace", "trace.json", "--resume")
    shown = [
        hr("eval", "y = x", "-i", f"x={url}:/x", *flags),
        hr("eval", "x", "-i", f"x={url}", "--explain"),
        hr("view", url + ":/x", status=None),
        hr("ls", url),
        hr("eval", "x", "-i", f"x={url}:/absent", status=3),
        hr("eval", "x", "-i", url, status=2),
        hr("eval", "y = 1", "-o", f"y={url}", status=2),
        hr("copy", url, "copy.zarr"),
        hr("ls", url, url, status=2),
        hr("run", url, status=2),
        hr("eval", "1", "--trace", url, status=2),
        hr("eval", "x", "-i", f"x={web.url}/gzip.h5:/x?sig=opensesame", status=2),
    ]
    assert all(
        path.endswith("&sig=opensesame") and "Authorization" in sent for _, path, sent in web.log
    )
    web.fault = lambda method, path: (403, {}, f"<Error><Url>{path}</Url></Error>".encode())
    shown.append(hr("ls", url, status=3))
    assert not any("opensesame" in done.stdout + done.stderr for done in shown)
    assert not any(
        b"opensesame" in file.read_bytes() for file in Path().rglob("*") if file.is_file()
    )


def test_links_and_redirects_stay_on_their_host(hr, web):
    os.mkdir("in")
    hr.put("in/beside.h5", "x", [1, 2])
    hr.put("private.h5", "x", [3, 4])
    np.array([5, 6]).tofile("private.bin")
    with Front() as other:
        targets = {
            "beside": "beside.h5",
            "local": os.path.abspath("private.h5"),
            "up": "../../private.h5",
            "other": f"{other.url}/private.h5",
        }
        with h5py.File("in/a.h5", "w") as file:
            for name, target in targets.items():
                file[f"link_{name}"] = h5py.ExternalLink(target, "/x")
                layout = h5py.VirtualLayout((2,), "i8")
                layout[:] = h5py.VirtualSource(target, "x", (2,))
                file.create_virtual_dataset(f"virtual_{name}", layout)
            file.create_dataset(
                "bytes", (2,), "i8", external=[(os.path.abspath("private.bin"), 0, 16)]
            )
        for kind in ("link", "virtual"):
            assert_same(hr.value("x", x=f"{web.url}/in/a.h5:/{kind}_beside"), [1, 2])
            for name in ("local", "up", "other"):
                hr.refuses(3, "eval", "x", "-i", f"x={web.url}/in/a.h5:/{kind}_{name}")
            hr.refuses(3, "eval", "x", "-i", f"x=a.h5:/{kind}_other", cwd="in")
        hr.refuses(3, "eval", "x", "-i", f"x={web.url}/in/a.h5:/bytes")
        moves = {"/near.h5": "/private.h5", "/far.h5": f"{other.url}/private.h5"}
        web.fault = lambda _, path: (302, {"Location": moves[path]}, b"") if path in moves else None
        assert_same(hr.value("x", x=f"{web.url}/near.h5"), [3, 4])
        assert other.url in hr.refuses(3, "ls", f"{web.url}/far.h5")
        assert other.log == []


def test_certificates_are_verified(hr, offline):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    names = "-keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), *names.split()], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    with Front(context=context) as web:
        url = put(hr, web, "a.npy")
        assert "certificate" in hr.refuses(3, "ls", url)
        assert_same(hr.value("x", x=url, env=os.environ | {"CURL_CA_BUNDLE": "cert.pem"}), X)


def test_a_signal_ends_a_wait_for_the_server(hr, web):
    url = put(hr, web, "a.zarr")
    stalled = threading.Event()
    web.fault = lambda method, path: "/c/" in path and (stalled.set() or "stall") or None
    job = hr.start(
        "eval", "sum(x)", "-i", f"x={url}", env=os.environ | {"HEADRACE_TIMEOUT": "9999"}
    )
    assert stalled.wait(60)
    job.terminate()
    assert job.wait(60) == 143


def test_a_device_with_its_own_queues_reads_ahead_too(hr, web):
    if hr("eval", "sum(arange(9))", "--device", "opencl", status=None).returncode:
        pytest.skip("there is no OpenCL device")
    assert_same(
        hr.value("x * 2", "--device", "opencl", "--tile", "256KiB", x=put(hr, web, "gzip.h5")),
        X * 2,
    )
    assert len(web.log) < 12
