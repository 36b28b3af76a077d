import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import headrace as hr
import numpy as np
import pytest


def test_save(a, data):
    attrs = {"note": "é", "scale": np.float32(2), "big": [2**63, 1], "flag": True}
    report = hr.save(
        a[1:],
        Path("y.h5"),
        "/g/y",
        compress="gzip:1",
        chunks=(1, -1, -1),
        dims=("t", "row", "x"),
        attrs=attrs,
    )
    with h5py.File("y.h5") as f:
        np.testing.assert_array_equal(f["g/y"], data[1:])
        assert (f["g/y"].chunks, f["g/y"].attrs["scale"].dtype) == ((1, 20, 30), "f4")
    again = hr.open("y.h5", "/g/y")
    assert report.bytes_written > 0
    assert "(t: 11, row: 20, x: 30)" in repr(again)
    assert [again.attributes[name] for name in ("units", "note", "scale")] == ["K", "é", 2]
    with pytest.raises(ValueError, match="overwrite"):
        hr.save(a, "y.h5", "/g/y")


def test_compute_reads_once_for_all_its_results(a, data):
    into = np.empty_like(data)
    low, mean, report, _ = hr.compute(
        a.min(), a.mean(0), hr.Output(a + 1, "y.h5", "/y"), hr.Output(-a, into)
    )
    assert (low, report.passes) == (data.min(), 1)
    np.testing.assert_allclose(mean, data.mean(0), atol=1e-6)
    np.testing.assert_array_equal(into, -data)
    frozen = np.empty_like(data)
    frozen.flags.writeable = False
    for kind, memory in [
        (ValueError, into[1:]),
        (ValueError, into.astype("i4")),
        (TypeError, into[:, ::-1]),
        (TypeError, frozen),
    ]:
        with pytest.raises(kind):
            hr.compute(hr.Output(a, memory))


def test_options_nest(a):
    with hr.options(host_memory="3MiB", device="cpu"):
        with hr.options(threads=1):
            assert re.search(r"cpu, as asked.*3 MiB.*workers 1\n", hr.explain(a + 1), re.S)
        with pytest.raises(ValueError, match="no device"), hr.options(device="tpu"):
            pass
        with pytest.raises(hr.ResourceError, match="too little"), hr.options(host_memory=10):
            float(a.sum())
    assert "3 MiB" not in hr.explain(a + 1)


def test_warnings_are_pythons():
    with pytest.warns(RuntimeWarning, match="imaginary") as caught:
        np.asarray(hr.asarray(np.ones(2, "c8")).astype("f4"))
    assert caught[0].filename == __file__


def test_threads_run_at_once():
    both = threading.Barrier(2, timeout=30)

    def meet(tile):
        both.wait()
        return tile

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda n: int(hr.map_tiles(meet, np.full(1, n))), [3, 4])) == [3, 4]


def test_ctrl_c_stops_a_run_that_shows_its_progress():
    script = (
        "import headrace as hr\n"
        "with hr.options(progress=True, device='cpu'):\n"
        "    hr.save(hr.arange(2**55).sum(), 'y.h5', '/y')"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        shown = b""
        while b"GB/s" not in shown and job.poll() is None:
            shown += job.stderr.read1()
        job.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in job.communicate(timeout=60)[1]
    assert os.listdir() == []


def test_python_exits_while_a_daemon_thread_runs():
    script = """
import headrace as hr, threading
started = threading.Event()
endless = hr.map_tiles(lambda tile: started.set() or tile, hr.arange(2**45)).sum()
threading.Thread(target=float, args=[endless], daemon=True).start()
started.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_nvidias_wheels_are_found(tmp_path):
    (tmp_path / "nvidia/cu13/lib").mkdir(parents=True)
    script = "import headrace, os; print(os.environ['HEADRACE_LIBRARY_PATH'])"
    assert f"{tmp_path}/nvidia/cu13/lib" in subprocess.check_output(
        [sys.executable, "-c", script], text=True
    )


@pytest.mark.parametrize(
    "page", ["README.md", "docs/tutorial.md", "docs/python.md", "docs/kernels.md"]
)
def test_the_manuals_examples_run(page, data):
    shutil.copytree(Path(__file__).parents[2] / "data", "data")
    with h5py.File("in.h5", "w") as f:
        f["a"], f["b"] = data, data + 1
    examples = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / page).read_text(), re.S
    )
    scope = {"hr": hr, "a": hr.open("in.h5", "/a")}
    for example in examples:
        if "cupy" not in example:
            exec(example, scope)
    assert "y" in scope


def test_an_output_names_the_input_of_its_mask(a):
    hr.save(hr.arange(a.size).reshape(a.shape)[a > 0], "y.h5", "/y")
    assert hr.open("y.h5", "/y").attributes["headrace_inputs"] == "a.h5:/a"
