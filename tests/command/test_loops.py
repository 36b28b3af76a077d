"""What loops cost, and how they go on after a stop. HEADRACE_DEVICE applies."""

import json
import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

RELAXING = """
y, steps = x, 0
target = gaussian_filter(x, 2)
while True:
    new = y + 0.1 * (target - y)
    steps += 1
    if max(abs(new - y)) < limit:
        break
    y = new
"""
INPUTS = ("-i", "x=x.h5", "-o", "y=y.h5")


@pytest.fixture
def x(hr):
    values = np.random.default_rng(0).random((64, 128, 128))
    hr.put("x.h5", "x", values)
    return values


def relaxed(x, limit):
    names = {"x": x, "limit": limit, "gaussian_filter": ndimage.gaussian_filter, "max": np.max}
    exec(RELAXING, names)
    return names["y"], names["steps"]


@pytest.mark.parametrize("budget", ["256MiB", "4MiB"])
def test_a_while_computes_each_iteration_once(hr, x, budget):
    flags = (f"--host-memory={budget}", f"--device-memory={budget}")
    done = hr.json(f"limit = 1e-3\n{RELAXING}", *INPUTS, *flags)
    want, steps = relaxed(x, 1e-3)
    np.testing.assert_allclose(hr.get("y.h5", "y"), want, rtol=1e-13)
    assert done["results"]["steps"] == steps
    report = done["report"]
    assert report["passes"] < 3 * steps
    assert max(report["peak_host_bytes"], report["peak_device_bytes"]) <= int(budget[:-3]) << 20
    if budget == "256MiB":
        assert report["bytes_written"] < 1.1 * x.nbytes


@pytest.mark.parametrize(
    "body",
    [
        "y = y / 2 + step(y) / 2",
        "pair = (pair[1], (pair[0] + pair[1]) / 2); y = step(pair[0])",
        "total = total + max(label(gaussian_filter(x, 1) > 0.4 + i / 300)[0])",
    ],
)
def test_a_loop_reads_in_proportion_to_its_length(hr, x, body, few_descriptors):
    def bytes_read(count):
        program = (
            "def step(y):\n  y = laplace(y) / 9 + y\n  if max(y) > 0:\n    return y\n"
            f"x = x[:11]; y = x; pair = (x, x); total = 0\nfor i in range({count}): {body}\n"
            "pair = sum(y) + total"
        )
        return hr.json(program, "-i", "x=x.h5", "--host-memory=4MiB", **few_descriptors)["report"][
            "bytes_read"
        ]

    assert bytes_read(280) < 13 * bytes_read(28)


@pytest.mark.parametrize(("frames", "count", "most_passes"), [(2, 1000, 1001), (64, 24, 12)])
def test_steps_that_go_through_scratch_share_their_passes(hr, x, frames, count, most_passes):
    program = f"y = x[:{frames}]\nfor i in range({count}):\n    y = y + 0.1 * laplace(y)"
    budgets = ("--host-memory=15MiB", "--device-memory=15MiB")
    assert hr.json(program, *INPUTS, *budgets)["report"]["passes"] <= most_passes
    want = x[:frames]
    for _ in range(count):
        want = want + 0.1 * ndimage.laplace(want)
    np.testing.assert_allclose(hr.get("y.h5", "y"), want)


def test_a_plan_alone_computes_no_condition(hr, x):
    program = f"limit = 0\n{RELAXING}    last = label(y > 0)[0]\nsecond = bincount(ravel(last))[2]"
    assert "pass 1" in hr("eval", program, *INPUTS, "--explain").stdout


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_while_goes_on_from_its_journal(hr, x, how):
    program = RELAXING.replace("0.1", "0.01").replace("< limit", "== 0 or steps == 600")
    arguments = ("eval", program, *INPUTS, "--json")
    whole = json.loads(hr(*arguments).stdout)
    want = hr.get("y.h5", "y")
    os.remove("y.h5")
    process = hr.start(*arguments, "--resume", stdout=subprocess.DEVNULL)
    journal = Path("y.h5.headrace-resume-loops/journal-1")
    while process.poll() is None and not (journal.exists() and journal.stat().st_size > 0):
        time.sleep(0.01)
    process.send_signal(how)
    assert process.wait() != 0
    assert len(list(journal.parent.iterdir())) <= 9
    rest = json.loads(hr(*arguments, "--resume").stdout)
    assert rest["results"] == whole["results"]
    assert rest["report"]["passes"] < whole["report"]["passes"]
    assert np.array_equal(hr.get("y.h5", "y"), want)
    assert sorted(os.listdir()) == ["x.h5", "y.h5"]


def test_a_journal_of_format_1_is_resumed(hr):
    """Never make that folder anew. A change that cannot read it needs a migration."""
    shutil.copytree(Path(__file__).parent / "formats/journal-1", "y.h5.headrace-resume-loops")
    program = "y = arange(8200) % 7\nwhile max(y) < 16:\n    y = maximum_filter(y, 3) + 1"
    rest = hr.json(program, "-o", "y=y.h5", "--resume")
    whole = hr.json(program, "-o", "y=whole.h5", "--resume")
    assert rest["warnings"] == []
    assert rest["report"]["passes"] < whole["report"]["passes"]
    assert np.array_equal(hr.get("y.h5", "y"), np.full(8200, 16))


@pytest.mark.parametrize(
    ("header", "words"),
    [("for i in range(3000):", b" of 3000"), ("while max(y) < 9:", b"iteration ")],
)
def test_the_bar_shows_iterations(hr, x, header, words):
    reader, terminal = pty.openpty()
    program = f"y = x\n{header}\n    y = gaussian_filter(y, 1)"
    process = hr.start("eval", program, *INPUTS, stderr=terminal)
    os.close(terminal)
    shown = b""
    try:
        while words not in shown:
            shown += os.read(reader, 4096)
    finally:
        process.kill()
        process.wait()
        os.close(reader)
    assert b"iteration " in shown
