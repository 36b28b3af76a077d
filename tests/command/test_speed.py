"""What chooses and reports speed. Nothing here is timed."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from conftest import HEADRACE

RATES = {
    "version": 2,
    "thread_read": 3e9,
    "thread_write": 1e9,
    "file_write": 4e9,
    "upload": 2e10,
    "download": 2e10,
    "codecs": 1,
    "arithmetic": 10,
    "gpu_arithmetic": 0.001,
    "gpu_startup_seconds": 0.9,
}


@pytest.fixture
def own_cache(tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("HEADRACE_CACHE", str(cache))
    return cache


def test_explain_shows_both_estimates_from_the_measured_rates(hr, own_cache):
    def estimates():
        plan = hr("eval", "sum(sin(arange(2**30)))", "--device", "cpu", "--explain").stdout
        cpu, gpu, source = re.search(
            r"estimate +CPU (\S+) s, GPU (\S+) s.*from (\w+)", plan
        ).groups()
        return float(cpu), float(gpu), source

    cpu, _, source = estimates()
    assert source == "default"
    rates = own_cache / f"{socket.gethostname()}.rates"
    rates.write_text(json.dumps(RATES))
    assert estimates() == (pytest.approx(10 * cpu, 0.05), pytest.approx(1, 0.05), "measured")
    assert str(rates) in hr("doctor").stdout
    rates.write_text(json.dumps(RATES)[:30])
    assert estimates()[2] == "default"
    assert f"{rates} is damaged" in hr("doctor").stdout


def test_auto_says_why_it_leaves_a_large_job_on_the_cpu(hr, own_cache):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "", "HEADRACE_DEVICE": "auto"}
    hidden["OCL_ICD_VENDORS"] = str(own_cache)  # Which lists no driver.
    plan = hr("eval", "sum(sin(arange(2**40)))", "--explain", env=hidden).stdout
    assert re.match(r"device +cpu, since .*(driver|CUDA)", plan)


def test_bench_reports_every_ceiling_and_leaves_nothing(hr, own_cache):
    result = json.loads(hr("bench", "--size=1M", "--scratch=.", "--device=cpu", "--json").stdout)
    names = " ".join(row["name"] for row in result["throughputs"])
    assert all(word in names for word in ("read, cached", "shards", "encode", "decode, zstd"))
    assert all(row["ceiling"] > 0 and row["reached"] > 0 for row in result["throughputs"])
    for sweep in result["sweeps"]:
        assert [point["elements"] for point in sweep["points"]] == [2**n for n in range(10, 19)]
        assert {point["auto_device"] for point in sweep["points"]} == {"cpu"}
    assert "rates are not kept" in result["warnings"][0]
    assert os.listdir() == os.listdir(own_cache) == []


def test_bench_refuses_what_it_cannot_measure(hr):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert "1 MiB" in hr.refuses(2, "bench", "--size", "1K")
    assert "would fit" in hr.refuses(4, "bench", "--size", "1000T")
    assert "--scratch" in hr.refuses(4, "bench", "--scratch", "absent")
    arguments = ("--device=cuda", "--scratch=.", "--size=1M")
    assert "cuda cannot be used" in hr.refuses(4, "bench", *arguments, env=hidden)


def test_an_interrupted_bench_leaves_nothing(hr, own_cache):
    running = hr.start("bench", "--scratch=.", "--size=32M", stdout=subprocess.DEVNULL)
    while not os.listdir() and running.poll() is None:
        pass
    running.send_signal(signal.SIGINT)
    assert running.wait() == 128 + signal.SIGINT
    assert os.listdir() == []


def test_a_profiler_is_told_of_each_stage(hr):
    tool = Path(shutil.which(HEADRACE)).parent / "../lib/libheadrace_profiler.so"
    if not tool.exists():
        pytest.skip("this build has no CUDA toolkit, and so no NVTX")
    hr.put("a.h5", "a", range(100000))
    attached = os.environ | {"NVTX_INJECTION64_PATH": str(tool)}
    lines = hr(
        "eval", "y = a * 2", "-i", "a=a.h5", "-o", "y=y.h5", env=attached
    ).stderr.splitlines()
    assert {f"begin {stage}" for stage in ("plan", "read", "kernel", "write")} <= set(lines)
    assert 2 * lines.count("end") == len(lines)
