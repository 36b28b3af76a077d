"""What a run leaves for a later one to trust."""

import errno
import json
import os
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

JOB = 'program = "y = x - 1"\nforeach = "in*.h5"\ninputs.x = "{path}"\noutputs.y = "out/{name}"\n'


def statuses(hr, *flags, **options):
    lines = map(json.loads, hr("run", "job.toml", "--json", *flags, **options).stdout.splitlines())
    return [line["status"] for line in sorted(lines, key=lambda line: line["item"])]


@pytest.fixture
def finished(hr):
    for i in range(2):
        hr.put(f"in{i}.h5", "x", np.uint16([5 + i]))
    Path("job.toml").write_text(JOB)
    assert statuses(hr) == ["done"] * 2


def spoil_input():
    with h5py.File("in1.h5", "a") as f:
        f["x"][0] = 0


def test_a_failed_item_has_its_outdated_output_set_aside(hr, finished):
    spoil_input()
    assert statuses(hr, status=3) == ["skipped", "failed"]
    assert hr.value("y", y="out/*").tolist() == [4]
    assert [hr.get(path, "y").tolist() for path in Path("out").glob(".in1.h5.*")] == [[5]]


def test_an_output_comes_back_when_it_is_current_again(hr, finished):
    Path("job.toml").write_text(JOB.replace("x - 1", "x - 9"))
    assert statuses(hr, status=3) == ["failed"] * 2
    Path("job.toml").write_text(JOB)
    assert statuses(hr) == ["skipped"] * 2
    assert sorted(os.listdir("out")) == ["in0.h5", "in1.h5"]


def test_an_outdated_output_beside_other_data_stays(hr, finished):
    hr.put("out/in1.h5", "mine", [1])
    spoil_input()
    assert statuses(hr, status=3) == ["skipped", "failed"]
    assert hr.get("out/in1.h5", "mine") == [1]


@pytest.mark.parametrize("way", ["soft", "hard", "external", "virtual"])
def test_a_program_is_applied_in_place_once_through_any_link(hr, way):
    hr.put("a.h5", "x", [10])
    with h5py.File("a.h5" if way in ("soft", "hard") else "b.h5", "a") as f:
        place = f"{f.filename}:/link"
        if way == "virtual":
            layout = h5py.VirtualLayout((1,), "i8")
            layout[:] = h5py.VirtualSource("a.h5", "x", (1,))
            f.create_virtual_dataset("link", layout)
        elif way == "hard":
            f["link"] = f["x"]
        else:
            f["link"] = h5py.SoftLink("/x") if way == "soft" else h5py.ExternalLink("a.h5", "/x")
    Path("job.toml").write_text(
        f'program = "y = x * 2"\ninputs.x = "{place}"\noutputs.y = "a.h5:/x"'
    )
    for _ in range(3):
        hr("run", "job.toml", "--overwrite")
        assert hr.get("a.h5", "x") == [20]


IN_PLACE = 'program = "y = x - d"\ninputs = {d = "d.h5", x = "m.h5:/x"}\noutputs.y = "a.h5:/x"\n'


@pytest.fixture
def applied_in_place(hr):
    hr.put("a.h5", "x", [10])
    hr.put("d.h5", "d", [1])
    with h5py.File("m.h5", "w") as f:
        f["x"] = h5py.ExternalLink("a.h5", "/x")
    Path("job.toml").write_text(IN_PLACE)
    hr("run", "job.toml", "--overwrite")


def test_what_has_replaced_an_input_is_never_set_aside(hr, applied_in_place):
    os.rename("d.h5", "elsewhere")
    hr("run", "job.toml", "--overwrite", status=3)
    assert hr.get("a.h5", "x") == [9]


@pytest.mark.parametrize("change", ["touch", "comment"])
def test_a_harmless_change_does_not_apply_a_program_again(hr, applied_in_place, change):
    if change == "touch":
        os.utime("d.h5", (1, 1))
    else:
        Path("job.toml").write_text(IN_PLACE.replace("x - d", "x-d  # the dark"))
    assert "twice" in hr("run", "job.toml", "--overwrite", status=2).stderr
    assert hr.get("a.h5", "x") == [9]


def test_an_output_behind_a_link_is_set_aside_where_it_lies(hr, finished):
    os.rename("out/in1.h5", "real.h5")
    os.symlink("../real.h5", "out/in1.h5")
    Path("job.toml").write_text(JOB.replace("x - 1", "x - 9"))
    statuses(hr, status=3)
    assert not Path("real.h5").exists()
    Path("job.toml").write_text(JOB)
    assert statuses(hr, "--dry-run") == statuses(hr) == ["skipped"] * 2
    assert Path("out/in1.h5").is_symlink() and hr.get("real.h5", "y") == [5]


@pytest.mark.parametrize(
    "arguments", [("run", "job.toml"), ("eval", "y = 1", "-oy=y.h5", "--resume")]
)
def test_what_cannot_be_synced_does_not_count(hr, faulty, arguments):
    Path("job.toml").write_text('program = "y = 1"\noutputs.y = "y.h5"')
    hr(*arguments, env=faulty(sync=errno.EIO), status=4)
    assert not Path("y.h5").exists()
    hr("eval", "y = 1", "-oy=y.h5", env=faulty(sync=errno.EIO))


@pytest.mark.parametrize("like_nfs", [0, 1])
def test_a_run_that_fails_at_any_write_leaves_all_old_outputs(hr, faulty, like_nfs):
    outputs = ("-oy=a.h5", "-oy=b.h5", "--overwrite")
    hr("eval", "y = 1", *outputs)
    for writes in range(200):
        environment = faulty(writes=writes, like_nfs=like_nfs)
        failed = hr("eval", "y = 2", *outputs, env=environment, status=None).returncode != 0
        assert [hr.get(file, "y") for file in sorted(os.listdir())] == [1 if failed else 2] * 2
        if not failed:
            break
    assert 0 < writes < 199


def test_a_run_on_another_host_is_waited_for_though_its_lock_does_not_show(hr, faulty):
    holder = hr.start("eval", "y = sum(sin(arange(2**50)))", "-oy=a.h5", env=faulty(host=1))
    try:
        while len(files := set(os.listdir())) < 2:
            time.sleep(0.01)
        later = hr.start("eval", "y = 1", "-oy=a.h5", env=faulty(host=2), stderr=subprocess.PIPE)
        assert b"waiting" in later.stderr.readline()
        assert files <= set(os.listdir())
    finally:
        holder.terminate()
        holder.wait()
    assert later.wait(60) == 0
    assert hr.get("a.h5", "y") == 1
