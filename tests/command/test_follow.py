"""Files that another program is writing, in SWMR mode."""

import json
import re
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import ndimage

PROGRAM = """
clean = gaussian_filter((x - dark) / (dark + 1), (0, 1, 1))
steps = x[1:] - x[:-1]
counts = sum(x[:, 2:], axis=(1, 2)) / monitor
average = mean(x, axis=0); spread = std(x, ddof=1); peak = max(x, axis=0)
holes = nanvar(where(x > 3, x, nan), axis=0)
levels = bincount(ravel(int64(x)), minlength=99)
share = x[:, 0] / len(x) + x[-1, 0]
anomaly = x - mean(x, axis=0)
"""


def expected(x, dark, monitor):
    return {
        "clean": ndimage.gaussian_filter((x - dark) / (dark + 1), (0, 1, 1)),
        "steps": x[1:] - x[:-1],
        "counts": x[:, 2:].sum((1, 2)) / monitor,
        "average": x.mean(0),
        "spread": x.std(ddof=1),
        "peak": x.max(0),
        "holes": np.nanvar(np.where(x > 3, x, np.nan), 0),
        "levels": np.bincount(x.astype("i8").ravel(), minlength=99),
        "share": x[:, 0] / len(x) + x[-1, 0],
        "anomaly": x - x.mean(0),
    }


class Writer:
    def __init__(self, depth=1):
        self.file = h5py.File("a.h5", "w", libver=("v110", "v110"))
        self.rng = np.random.default_rng(0)
        options = {"maxshape": (None, 16, 16), "chunks": (depth, 8, 16), "compression": "gzip"}
        self.x = self.file.create_dataset("x", (0, 16, 16), "f8", **options)
        self.monitor = self.file.create_dataset(
            "monitor", (0,), "f8", maxshape=(None,), chunks=(1,)
        )
        self.dark = self.file.create_dataset("dark", data=np.zeros((16, 16)), chunks=True)
        self.file.swmr_mode = True

    def add(self, count):
        for dataset in [self.x, self.monitor]:
            dataset.resize(len(dataset) + count, 0)
            dataset.flush()
            dataset[-count:] = 1 + self.rng.poisson(4, dataset[-count:].shape)
            dataset.flush()


def follow(hr, program, *flags):
    inputs = [f"-i{name}=a.h5:/{name}" for name in ("x", "dark", "monitor")]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return hr.start("eval", program, *inputs, "--follow", "--json", *flags, **options)


def await_rest(job):
    """Until it has slept a few times with nothing written in between, or has ended."""
    last, naps = None, 0
    while naps < 6 and job.poll() is None:
        folder = Path(f"/proc/{job.pid}")
        written = (folder / "io").read_text().split()[3]
        is_asleep = "sleep" in (folder / "wchan").read_text()
        naps = naps + is_asleep if written == last else 0
        last = written
        time.sleep(0.06)


def test_an_input_is_read_as_far_as_it_went_and_is_no_output(hr):
    writer = Writer()
    writer.add(5)
    np.testing.assert_array_equal(hr.value("x", x="a.h5:/x"), writer.x)
    assert "open for writing" in hr.refuses(4, "eval", "y = 1", "-o", "y=a.h5")
    writer.file.close()


@pytest.mark.parametrize("depth", [1, 4])
def test_following_gives_the_results_of_the_whole_file(hr, depth):
    writer = Writer(depth)
    job = follow(hr, PROGRAM, *(f"-o{name}=y.h5" for name in re.findall(r"(\w+) = ", PROGRAM)))
    for turn, count in enumerate([1, 9, 2, 7, 11]):
        writer.add(count)
        if turn == 2:
            writer.dark[...] = writer.rng.random((16, 16))
            writer.dark.flush()
        await_rest(job)
    wanted = expected(writer.x[...], writer.dark[...], writer.monitor[...])
    writer.file.close()
    output, errors = job.communicate(timeout=100)
    assert (job.returncode, errors) == (0, "")
    assert json.loads(output)["report"]["passes"] > 20
    for name, values in wanted.items():
        np.testing.assert_allclose(hr.get("y.h5", name), values, 1e-11, 1e-12, err_msg=name)


def test_frames_that_were_done_ahead_are_not_read_again(hr):
    writer = Writer()
    writer.add(30)
    program = "y = median_filter(x - dark, (1, 3, 3)); m = mean(x)"
    job = follow(hr, program, "-o", "y=y.npy")
    await_rest(job)
    x, (_, _, first, _) = writer.x[...], writer.x.id.get_chunk_info(0)
    with open("a.h5", "r+b") as file:
        file.seek(first)
        file.write(bytes(9))
    writer.file.close()
    assert json.loads(job.communicate(timeout=100)[0])["results"]["m"] == pytest.approx(x.mean())
    np.testing.assert_array_equal(np.load("y.npy"), ndimage.median_filter(x, (1, 3, 3)))


def test_mistakes_show_before_the_writer_ends(hr):
    writer = Writer()
    writer.add(5)
    hr.put("y.h5", "y", 1)
    job = follow(hr, "y = x + 1", "-o", "y=y.h5")
    assert "--overwrite" in job.communicate(timeout=100)[1]
    job = follow(hr, "y = x[7] + 1")
    assert "waits for more" in job.stderr.readline()
    job.terminate()
    assert job.wait() == 143
    writer.file.close()


def test_chunks_that_are_allocated_early_are_not_taken_for_written(hr):
    early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    with h5py.File("a.h5", "w", libver=("v110", "v110")) as file:
        x = file.create_dataset("x", (9, 4), "f4", maxshape=(None, 4), chunks=(1, 4), dcpl=early)
        file.swmr_mode = True
        job = hr.start("eval", "sum(x)", "-ix=a.h5", "--follow", stdout=subprocess.PIPE)
        await_rest(job)
        x[...] = 1
    assert b"36" in job.communicate(timeout=100)[0]


def test_a_link_leads_to_a_growing_file_and_a_job_waits_for_it(hr):
    writer = Writer()
    writer.add(5)
    with h5py.File("master.h5", "w", libver=("v110", "v110")) as file:
        file["x"] = h5py.ExternalLink("a.h5", "/x")
    Path("j.toml").write_text('program="y=x*2"\ninputs.x="master.h5:/x"\noutputs.y="y.h5"')
    hr("run", "j.toml")
    job = hr.start("run", "j.toml", "--follow")
    await_rest(job)
    writer.add(4)
    wanted = writer.x[...] * 2
    writer.file.close()
    assert job.wait(100) == 0
    np.testing.assert_array_equal(hr.get("y.h5", "y"), wanted)
