import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

INPUT = ("-i", "x=x.h5")
SMALL = ("--tile", "16KiB", "--threads", "2", "--host-memory", "2MiB")
PACKED = ("--compress", "lz4", "--chunks", "2,32,32")
PROGRAM = "z = x - mean(x, axis=0); y = z / std(z) + random.uniform(size=x.shape, seed=1)"
FOLDER = Path("y.h5.headrace-resume")


@pytest.fixture(autouse=True)
def x(hr):
    data = np.random.default_rng(0).normal(size=(200, 32, 32))
    hr.put("x.h5", "x", data, chunks=(2, 32, 32), compression="lzf")
    return data


def command(program=PROGRAM, flags=PACKED):
    return ("eval", program, *INPUT, "-o", "y=y.h5", *SMALL, *flags, "--resume", "--json")


@pytest.fixture
def stop(hr, faulty):
    """Runs until a signal comes after so many calls of the file system."""

    def run(calls, arguments=None, number=signal.SIGTERM, status=143):
        environment = faulty(kill=calls, signal=int(number))
        return hr(*(arguments or command()), env=environment, status=status)

    return run


def uninterrupted(hr, arguments):
    hr(*(each.replace("y.h5", "whole.h5") for each in arguments if each != "--resume"))
    return hr.get("whole.h5", "y").tobytes()


def latest():
    return max(FOLDER.glob("*.synced"), key=lambda path: int(path.stem))


@pytest.mark.parametrize(
    ("program", "flags"),
    [
        (PROGRAM, PACKED),
        (PROGRAM, ("--shards", "3")),
        ("y = cumsum(gaussian_filter(x, 1), axis=0)", PACKED),
        ("y = sort(x, axis=None)", ("--scratch", ".")),
    ],
)
def test_stops_and_kills_change_no_bit(hr, stop, program, flags):
    arguments = command(program, flags)
    for turn in range(40):
        number = [signal.SIGTERM, signal.SIGKILL, signal.SIGUSR1][turn % 3]
        done = stop(10 + 9 * turn, arguments, number, status=None)
        if Path("y.h5").exists():
            break
        assert done.returncode in (128 + number, -signal.SIGKILL), done.stderr
        # Shards take their last form one by one, and a kill between two ends the checkpoint.
        follows_kill_among_shards = "--shards" in flags and turn % 3 == 2
        assert "anew" not in done.stderr or (follows_kill_among_shards and "missing" in done.stderr)
    assert turn > 0
    assert hr.get("y.h5", "y").tobytes() == uninterrupted(hr, arguments)
    assert done.returncode != 0 or not list(Path().glob("*resume"))


def test_a_resumed_run_reads_less_and_keeps_its_threads_and_seeds(hr, stop):
    program = "r = random.uniform(size=32); y = 0 * x + r"
    stop(80, command(program))
    report = json.loads(hr(*command(program), "--threads", "1").stdout)["report"]
    assert 0.2 < report["resumed"] < 1
    assert report["bytes_read"] < 0.8 * os.path.getsize("x.h5")
    y = hr.get("y.h5", "y")
    assert (y == y[0, 0]).all()
    assert not FOLDER.exists()


@pytest.mark.parametrize("change", ["program", "input", "layout", "torn", "lost"])
def test_a_checkpoint_that_does_not_suit_is_not_used(hr, stop, change):
    stop(60)
    arguments = command()
    if change == "program":
        arguments = command(PROGRAM.replace("seed=1", "seed=2"))
    elif change == "input":
        os.utime("x.h5", (1, 1))
    elif change == "layout":
        arguments = command(flags=())
    else:
        for path in FOLDER.glob("*.synced" if change == "torn" else "*.kept"):
            os.truncate(path, path.stat().st_size // 2)
    done = hr(*arguments)
    assert "starting anew" in done.stderr
    assert json.loads(done.stdout)["report"]["resumed"] == 0
    assert hr.get("y.h5", "y").tobytes() == uninterrupted(hr, arguments)


def test_a_torn_checkpoint_falls_back_to_the_one_before(hr, stop):
    stop(50)
    stop(50)
    damaged = bytearray(latest().read_bytes())
    damaged[-40] ^= 1
    latest().write_bytes(damaged)
    assert json.loads(hr(*command()).stdout)["report"]["resumed"] > 0
    assert hr.get("y.h5", "y").tobytes() == uninterrupted(hr, command())


def test_a_full_disk_or_a_small_budget_loses_no_checkpoint(hr, stop, faulty):
    stop(60)
    assert "No space" in hr(*command(), env=faulty(writes=25), status=4).stderr
    assert str(FOLDER) in hr(*command(), "--host-memory", "64KiB", status=4).stderr
    assert json.loads(hr(*command()).stdout)["report"]["resumed"] > 0
    assert hr.get("y.h5", "y").tobytes() == uninterrupted(hr, command())


def test_a_run_that_was_killed_as_it_ended_has_nothing_left_to_do(hr):
    hr(*command())
    before = os.stat("y.h5")
    assert json.loads(hr(*command()).stdout)["report"]["resumed"] == 1
    assert "--overwrite" in hr.refuses(2, *command("y = x + 1"))
    assert "--overwrite" in hr.refuses(2, *(each for each in command() if each != "--resume"))
    Path("job.toml").write_text('program = "y = arange(3)"\noutputs.y = "y.h5"')
    assert "--overwrite" in hr.refuses(2, "run", "job.toml")
    os.utime("x.h5", (1, 1))
    assert "--overwrite" in hr.refuses(2, *command())
    assert os.stat("y.h5").st_mtime_ns == before.st_mtime_ns


def test_a_run_that_left_only_some_outputs_or_prints_is_done_again(hr, x):
    arguments = (*command("y = x + 1; z = x * 2; sum(y)"), "-o", "z=z.h5")
    first = json.loads(hr(*arguments).stdout)["results"]
    assert json.loads(hr(*arguments).stdout)["results"] == first != {}
    os.remove("z.h5")
    hr(*arguments)
    assert np.array_equal(hr.get("z.h5", "z"), x * 2)


IN_PLACE = ("-i", "x=x.h5:/x", "-o", "x=x.h5", "--overwrite", "--resume")


def test_a_finished_run_is_not_applied_to_its_own_result(hr, x):
    arguments = ("eval", "m = max(x); x = x + 1", *IN_PLACE, "-o", "m=m.h5")
    hr(*arguments)
    assert "finished before" in hr(*arguments).stderr
    os.remove("m.h5")
    assert "applied twice" in hr.refuses(2, *arguments)
    printing = ("eval", "x = x * 2; sum(x)", *IN_PLACE)
    hr(*printing)
    assert "applied twice" in hr.refuses(2, *printing)
    assert np.array_equal(hr.get("x.h5", "x"), (x + 1) * 2)


def test_another_input_from_the_replaced_file_makes_another_run(hr, x):
    hr.put("x.h5", "one", 1)
    hr.put("x.h5", "five", 5)
    for name in ("one", "five"):
        hr("eval", "x = x - d", *IN_PLACE, "-i", f"d=x.h5:/{name}")
    assert np.array_equal(hr.get("x.h5", "x"), x - 1 - 5)


def test_a_checkpoint_of_format_1_is_resumed(hr):
    """That folder is what a release left. Never make it anew: migrate it."""
    shutil.copytree(Path(__file__).parent / "formats/checkpoint-1", FOLDER)
    program = "x = arange(20000) ** 2 % 7; y = x - max(x); s = sum(x * y)"
    flags = ("--compress", "gzip", "--chunks", "500", "--device", "auto")
    found = hr.json(program, "-o", "y=y.h5", *flags, "--resume")
    assert found["warnings"] == []
    assert found["report"]["resumed"] > 0
    x = np.arange(20000) ** 2 % 7
    assert found["results"] == {"s": np.sum(x * (x - 4))}
    assert np.array_equal(hr.get("y.h5", "y"), x - 4)


@pytest.mark.parametrize("flags", [PACKED, ()])
def test_damaged_values_of_a_checkpoint_never_reach_the_result(hr, stop, flags):
    arguments = command("y = x + 1", flags)
    stop(80, arguments)
    largest = max(FOLDER.glob("*.kept"), key=lambda path: path.stat().st_size)
    values = bytearray(largest.read_bytes())
    values[30_000] ^= 1
    largest.write_bytes(values)
    assert "damaged" in hr(*arguments).stdout
    assert hr.get("y.h5", "y").tobytes() == uninterrupted(hr, arguments)


def test_a_checkpoint_of_format_2_is_resumed(hr):
    """Never make that folder anew. A change that cannot read it needs a migration."""
    shutil.copytree(Path(__file__).parent / "formats/checkpoint-2", FOLDER)
    program = "x = arange(20000) ** 2 % 7; y = cumsum(maximum_filter(x - max(x), 3)); s = sum(y)"
    flags = ("--compress", "gzip", "--chunks", "500", "--device", "auto")
    found = hr.json(program, "-o", "y=y.h5", *flags, "--resume")
    assert found["warnings"] == []
    assert found["report"]["resumed"] > 0
    y = np.cumsum(ndimage.maximum_filter(np.arange(20000) ** 2 % 7 - 4, 3))
    assert found["results"] == {"s": y.sum()}
    assert np.array_equal(hr.get("y.h5", "y"), y)


@pytest.mark.parametrize("suffix", ["tif", "mrc", "csv"])
def test_other_formats_resume_to_the_same_bytes(hr, stop, suffix):
    program = "y = float32(x * 2).reshape(-1, 64)"
    arguments = ("eval", program, "-i", "x=x.h5", "-o", f"y=y.{suffix}", "--tile", "16KiB")
    arguments += ("--threads", "2", "--resume", "--json")
    hr(*arguments)
    wanted = Path(f"y.{suffix}").read_bytes()
    os.remove(f"y.{suffix}")
    stop(60, arguments)
    assert json.loads(hr(*arguments).stdout)["report"]["resumed"] > 0
    assert Path(f"y.{suffix}").read_bytes() == wanted
