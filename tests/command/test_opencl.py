"""The command with OpenCL's first device, which without a GPU is PoCL's."""

import json
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

OPENCL = ("--device", "opencl")


@pytest.fixture(autouse=True)
def x(hr):
    if not re.search(r"opencl:0 +ok", hr("doctor").stdout):
        pytest.skip("OpenCL has no device")
    data = np.random.default_rng(0).integers(0, 1000, (200, 32, 32))
    hr.put("x.h5", "x", data, chunks=(2, 32, 32), compression="lzf")
    return data


def test_a_program_runs_with_its_trace_and_within_its_budgets(hr, x):
    program = "y = median_filter(x, 3) - max(x, axis=0)"
    flags = ("--device-memory", "1MiB", "--host-memory", "4MiB", "--trace", "t.json")
    report = hr.json(program, "-i", "x=x.h5", "-o", "y=y.h5", *OPENCL, *flags)["report"]
    np.testing.assert_array_equal(hr.get("y.h5", "y"), ndimage.median_filter(x, 3) - x.max(0))
    assert report["device"] == "opencl:0"
    assert 0 < report["peak_device_bytes"] <= 2**20
    assert 0 < report["peak_host_bytes"] <= 4 * 2**20
    assert "kernel" in Path("t.json").read_text()


def test_the_plan_says_what_is_left_to_the_cpu(hr):
    program = "a = reshape(x, (-1, 32)); cholesky(float64(a.T) @ a)"
    plan = hr("eval", program, "-i", "x=x.h5", *OPENCL, "--explain").stdout
    assert "CLBlast" in plan
    assert "device  cpu, since opencl:0 lacks" in plan


def test_a_device_that_is_not_there_is_an_error(hr):
    assert "there is no opencl:99" in hr.refuses(4, "eval", "1", "--device", "opencl:99")
    Path("none").mkdir()
    bare = os.environ | {"OCL_ICD_VENDORS": str(Path("none").resolve())}
    bare.pop("OCL_ICD_FILENAMES", None)
    assert "no OpenCL driver" in hr.refuses(4, "eval", "1", *OPENCL, env=bare)
    assert "no OpenCL driver" in hr("doctor", env=bare).stdout


def test_a_run_resumes_on_the_kind_of_device_that_began_it(hr, faulty, x):
    command = ("eval", "y = x * 3", "-i", "x=x.h5", "-o", "y=y.h5", "--tile", "16KiB", "--resume")
    command += ("--compress", "lz4", "--chunks", "2,32,32", "--threads", "2", "--json")
    hr(*command, *OPENCL)  # So that the compiler's calls of the file system do not count below.
    os.remove("y.h5")
    hr(*command, *OPENCL, env=faulty(kill=55, signal=int(signal.SIGTERM)), status=143)
    for other in ("cpu", "cuda"):
        assert "planned for opencl" in hr(*command, "--device", other, status=4).stderr
    report = json.loads(hr(*command, "--device", "auto").stdout)["report"]
    assert report["resumed"] > 0
    assert report["device"] == "opencl:0"
    np.testing.assert_array_equal(hr.get("y.h5", "y"), x * 3)


def test_bench_measures_the_device(hr):
    result = json.loads(hr("bench", "--size=1M", "--scratch=.", *OPENCL, "--json").stdout)
    assert result["gpu"] == "opencl:0"
    rows = [row for row in result["throughputs"] if "load" in row["name"]]
    assert rows
    assert all(row["ceiling"] > 0 and row["reached"] > 0 for row in rows)


@pytest.mark.parametrize(
    ("device", "used", "line"),
    [
        ("cpu,opencl", "opencl:0,cpu", "cores   take axis"),
        ("opencl,opencl:0", "opencl:0,opencl:0", "GPUs    2, each"),
    ],
)
def test_devices_share_a_run_within_one_budget(hr, x, device, used, line):
    flags = ("-ix=x.h5", "--device", device, "--tile=16KiB", "--host-memory=8MiB", "--threads=2")
    arguments = ("y = x * 3; s = sum(x, axis=0)", "-oy=y.h5", "-os=y.h5", *flags)
    assert line in hr("eval", *arguments, "--explain").stdout
    report = hr.json(*arguments)["report"]
    assert report["device"] == used
    assert report["peak_host_bytes"] <= 8 * 2**20
    assert np.array_equal(hr.get("y.h5", "y"), x * 3)
    assert np.array_equal(hr.get("y.h5", "s"), x.sum(0))
    wraps = "y = uint16(x) - uint16(arange(len(x)) == 199)[:, None, None] * 2000"
    assert "wraps" in hr.refuses(3, "eval", wraps, "-oy=z.h5", *flags)


def test_the_plan_and_the_refusal_of_several_devices_are_those_of_the_run(hr):
    arguments = ("eval", "y = x + 1", "-ix=x.h5", "-oy=y.h5", "--compress=zstd", "--chunks=8,32,32")
    plan = hr(*arguments, "--device=opencl,cpu", "--tile=64KiB", "--resume", "--explain").stdout
    assert plan.startswith("device    opencl:0, as asked")
    arguments += ("--device=opencl,opencl,opencl",)
    refusal = hr.refuses(4, *arguments, "--host-memory=3MiB")
    assert "3 MiB of host memory" in refusal
    hr(*arguments, *re.search(r"(--host-memory) (\w+) would do", refusal).groups())
