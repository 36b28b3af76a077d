import inspect
import json
import os
import pathlib
import subprocess

import h5py
import headrace as hr
import numpy as np
import pytest

JOB = """program = "y = x * gain; top = max(x)"
foreach = "scans/*.h5"
params.gain = 2
inputs.x = "{path}"
outputs.y = "out/{stem}.h5"
"""


@pytest.fixture
def job(tmp_path):
    folder = tmp_path / "a [b]"
    (folder / "scans").mkdir(parents=True)
    for i in range(3):
        hr.save(np.arange(4) + i, folder / f"scans/{i}.h5", "x")
    (folder / "job.toml").write_text(JOB)
    return folder / "job.toml"


def statuses(items):
    return [item.status for item in items]


def test_a_job_runs_and_is_then_up_to_date_for_the_command_too(job):
    before = os.getcwd()
    assert statuses(hr.run_job(job, dry_run=True)) == ["due"] * 3
    assert not (job.parent / "out").exists()
    items = hr.run_job(job, log=job.parent / "log")
    assert [(item.item, item.results) for item in items] == [
        (f"scans/{i}.h5", {"top": 3 + i}) for i in range(3)
    ]
    assert items[0].report.bytes_written == 32
    assert len((job.parent / "log").read_text().splitlines()) == 3
    assert os.getcwd() == before
    command = [os.environ["HEADRACE"], "run", job, "--json"]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    assert [json.loads(line)["status"] for line in lines] == ["skipped"] * 3


def test_parameters_and_options_replace_the_files(job):
    options = {"compress": "gzip", "chunks": (2,), "attr": {"y": {"units": "K", "n": np.int8(3)}}}
    with hr.options(host_memory="64MiB"):
        (item,) = hr.run_job(job, {"gain": np.float32(0.5)}, part=(1, 3), **options)
    with h5py.File(job.parent / "out/1.h5") as file:
        y = file["y"]
        assert np.array_equal(y, (np.arange(4) + 1) / 2)
        assert (y.compression, y.chunks, y.attrs["units"], y.attrs["n"]) == ("gzip", (2,), "K", 3)
    assert item.report.peak_host_bytes <= 64 << 20
    with pytest.raises(hr.ProgramError, match="did you mean 'compress'"):
        hr.run_job(job, compres="gzip")


def test_a_failed_item_raises_after_the_others_have_run(job):
    (job.parent / "scans/1.h5").write_text("damaged")
    with pytest.raises(hr.InputError, match="1 of 3 items failed.*scans/1.h5"):
        hr.run_job(job)
    assert statuses(hr.run_job(job, check=False)) == ["skipped", "failed", "skipped"]


def test_a_stopped_save_goes_on_from_its_checkpoint(tmp_path):
    y = hr.sort(hr.random.uniform(size=3_000_000, seed=1))
    small = {"host_memory": "4MiB", "threads": 1, "device": "cpu"}

    def stop(*_):
        raise KeyboardInterrupt

    with hr.options(resume=True, **small):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(hr._watcher.Watcher, "progress", stop)
            hr.save(y, tmp_path / "y.h5", "y")
        assert hr.save(y, tmp_path / "y.h5", "y").resumed > 0
    assert np.array_equal(*hr.compute(hr.open(tmp_path / "y.h5"), y))


def test_functions_show_their_defaults_and_are_in_the_reference():
    assert inspect.signature(hr.isclose).parameters["rtol"].default.__repr__() == "1e-05"
    assert hr.linalg.det.__doc__ == "The determinant."
    page = (pathlib.Path(__file__).parents[2] / "docs/functions.md").read_text()
    for name, _, summary in hr._core.functions():
        assert f"`{name.rpartition('.')[2]}" in page
        assert summary.replace("|", "\\|") in page


def test_results_are_whole_and_are_numbers(tmp_path):
    (tmp_path / "job.toml").write_text('program = "a = arange(2000); b = [inf, 1] * array(1 + 0j)"')
    (item,) = hr.run_job(tmp_path / "job.toml")
    assert item.results["a"] == list(range(2000))
    assert item.results["b"][0].real == np.inf
    assert item.results["b"][1] == 1


def test_stamps_and_checkpoints_hold_however_the_job_is_named(job):
    hr.save(hr.random.uniform(size=3_000_000, seed=1), job.parent / "x.h5", "x")
    lines = ['program = "y = sort(x) + k[0]"', 'inputs.x = "x.h5"', 'outputs.y = "y.h5"']
    job.write_text("\n".join([*lines, f'inputs.k = "{job.parent}/scans/1.h5"']))
    small = {"host_memory": "4MiB", "threads": 1, "device": "cpu", "resume": True}

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(hr._watcher.Watcher, "progress", stop)
        hr.run_job(job, **small)
    command = [os.environ["HEADRACE"], "run", job, "--json", "--resume"]
    line = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (line["warnings"], line["report"]["resumed"] > 0) == ([], True)
    for name in (job, os.path.relpath(job)):
        assert statuses(hr.run_job(name)) == ["skipped"]
