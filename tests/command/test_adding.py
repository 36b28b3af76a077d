"""Outputs that go to a file that exists."""

import errno
import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

ENDLESS = ["eval", "y = sin(arange(2**34))", "--compress", "gzip:9", "-o"]


def start_writing(hr, file, **options):
    job = hr.start(*ENDLESS, f"y={file}", **options)
    while not any(Path().glob(f".{file}.headrace-" + "[0-9a-f]" * 16)):
        assert job.poll() is None
        time.sleep(0.01)
    return job


def test_all_else_is_kept_even_of_an_input(hr):
    with h5py.File("real.h5", "w", userblock_size=512) as f:
        f.create_dataset("g/x", data=np.arange(9), compression="lzf")
        f["g"].attrs["note"], f["link"] = "mine", h5py.SoftLink("/g/x")
    with open("real.h5", "r+b") as f:
        f.write(b"MATLAB")
    os.chmod("real.h5", 0o640)
    os.symlink("real.h5", "a.h5")
    hr("eval", "y = x * 2", "-i", "x=a.h5:/g/x", "-o", "y=a.h5:/g/y")
    hr("eval", "x += 1", "-i", "x=a.h5:/g/x", "-o", "x=a.h5:/g/x", "--overwrite", "--sync")
    with h5py.File("real.h5") as f:
        assert (f["link"][8], f["g/y"][8], f["g"].attrs["note"]) == (9, 16, "mine")
    assert Path("real.h5").read_bytes().startswith(b"MATLAB")
    assert os.path.islink("a.h5") and os.stat("real.h5").st_mode & 0o777 == 0o640
    assert sorted(os.listdir()) == ["a.h5", "real.h5"]


def test_what_is_never_replaced(hr):
    hr.put("a.h5", "g/x", [1])
    hr.put("other.h5", "x", [1])
    with h5py.File("a.h5", "a") as f:
        f["far"] = h5py.ExternalLink("other.h5", "/")
        assert "open for writing" in hr.refuses(4, "eval", "y = 2", "-o", "y=a.h5")
    before = Path("a.h5").read_bytes()
    assert "--overwrite" in hr.refuses(2, "eval", "y = 2", "-o", "y=a.h5:/g/x")
    for path, word in [("g", "never"), ("g/x/y", "not a group"), ("far/x", "another file")]:
        assert word in hr.refuses(2, "eval", "y = 2", "-o", f"y=a.h5:/{path}", "--overwrite")
    os.chmod("a.h5", 0o444)
    assert "read-only" in hr.refuses(4, "eval", "y = 2", "-o", "y=a.h5")
    assert Path("a.h5").read_bytes() == before


def test_a_large_copy_needs_permission(hr, faulty):
    hr.put("a.h5", "x", [1])
    os.truncate("a.h5", 2**30 + 1)
    arguments = ["eval", "y = 2", "-o", "y=a.h5"]
    assert "--allow-copy" in hr.refuses(4, *arguments, env=faulty(like_nfs=1))
    # A file that holds nothing else is not copied.
    hr("eval", "x = 2", "-o", "x=a.h5", "--overwrite", env=faulty(like_nfs=1))
    assert hr.get("a.h5", "x") == 2


@pytest.mark.parametrize("faults", [{}, {"flock": errno.ENOLCK, "like_nfs": 1}])
def test_runs_take_turns(hr, faulty, faults):
    options = {"env": faulty(**faults), "stderr": subprocess.PIPE}
    jobs = [hr.start("eval", f"y = {i}", "-o", f"y=a.h5:/{i}", **options) for i in range(8)]
    ends = [(job.communicate(timeout=120)[1], job.returncode) for job in jobs]
    assert [status for _, status in ends] == [0] * 8, ends
    assert [hr.get("a.h5", str(i)) for i in range(8)] == list(range(8))
    assert os.listdir() == ["a.h5"]


@pytest.mark.parametrize("faults", [{}, {"flock": errno.ENOLCK}])
def test_only_what_dead_runs_left_is_removed(hr, faulty, faults):
    environment = faulty(**faults)
    Path(".live.h5.headrace-checkpoint").touch()
    live = start_writing(hr, "live.h5", env=environment)
    try:
        live.send_signal(signal.SIGSTOP)
        kept = set(os.listdir())
        dead = start_writing(hr, "dead.h5", env=environment)
        dead.kill()
        dead.wait()
        hr("eval", "y = 1", "-o", "y=third.h5", env=environment)
        assert set(os.listdir()) == kept | {"third.h5"}

        waiting = hr.start("eval", "y = 1", "-o", "y=live.h5", env=environment, stderr=-1)
        assert b"waiting" in waiting.stderr.readline()
    finally:
        live.kill()
        live.wait()
    assert waiting.wait(60) == 0, waiting.stderr.read()
    assert sorted(os.listdir()) == [".live.h5.headrace-checkpoint", "live.h5", "third.h5"]


def test_a_claim_that_is_not_yet_signed_is_waited_for(hr, faulty):
    lock = Path(".a.h5.headrace-lock")
    lock.touch()
    arguments = ["eval", "y = 1", "-o", "y=a.h5"]
    job = hr.start(*arguments, env=faulty(flock=errno.ENOLCK), stderr=subprocess.PIPE)
    assert b"waiting" in job.stderr.readline()
    os.utime(lock, (0, 0))
    assert job.wait(60) == 0
    assert os.listdir() == ["a.h5"]


@pytest.mark.parametrize("compress", ["none", "lz4"])
def test_a_disk_that_fills_at_any_write_leaves_the_old_file(hr, faulty, compress):
    hr.put("a.h5", "x", [1])
    before = Path("a.h5").read_bytes()
    arguments = [
        "eval",
        "y = arange(2**18)",
        "-o",
        "y=a.h5",
        "--dims",
        "y=i",
        "--compress",
        compress,
    ]
    for writes in range(200):
        job = hr.start(*arguments, env=faulty(writes=writes), stderr=subprocess.PIPE, text=True)
        message = job.communicate(timeout=120)[1]
        assert os.listdir() == ["a.h5"]
        if job.returncode == 0:
            break
        assert job.returncode == 4 and "No space left" in message, message
        assert Path("a.h5").read_bytes() == before
    assert writes > 3
    np.testing.assert_array_equal(hr.get("a.h5", "y"), np.arange(2**18))
