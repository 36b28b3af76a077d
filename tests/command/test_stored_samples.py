"""What Headrace 0.1.0 stored still opens, whole. See samples.py."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import samples
from samples import COUNTS, PHYSICAL, STORED, X


@pytest.fixture(autouse=True)
def env(hr, faulty):
    shutil.copytree(Path(__file__).parent / "formats/0.1.0", ".", dirs_exist_ok=True)
    samples.date_inputs()
    return faulty(dated=samples.DATE)


@pytest.mark.parametrize(
    ("file", "want"),
    [
        ("plain.h5", X * 2),
        ("gzip.h5", X > 9),
        ("zstd.h5", X * np.complex64(1j)),
        ("lz4.h5", X.astype("f2")),
        ("bitshuffle.h5", X.astype("u2")),
        ("shards.h5", X + 1),
        ("labelled.nc", PHYSICAL),
        ("packed.nc", PHYSICAL),
    ],
)
def test_an_output_opens(hr, file, want):
    found = hr.value("concatenate([y[:1], decode_cf(y)[1:]])", y=f"{file}:/y")
    np.testing.assert_array_equal(found, want[:4], strict=True)


@pytest.mark.parametrize(
    ("file", "want"),
    [
        ("reducing.h5", X - X.mean(axis=0, dtype="f8").astype("f4")),
        ("sharding.h5", X * 3),
        ("scanning.h5", X.cumsum(axis=0)),
        ("decoding.nc", PHYSICAL + 1),
    ],
)
def test_a_checkpoint_resumes(hr, env, file, want):
    arguments = samples.command(file, *samples.CHECKPOINTS[file])
    found = hr.json(*arguments[1:], "--device", "auto", "--resume", env=env)
    assert found["warnings"] == []
    assert 0 < found["report"]["resumed"] < 1
    np.testing.assert_array_equal(hr.get(file, "y"), want, strict=True)


def test_a_resumed_eval_is_known_to_have_finished(hr, env):
    arguments = samples.command("resumed.h5", *samples.OUTPUTS["resumed.h5"])
    assert "finished before" in hr(*arguments, env=env).stderr


def rerun(hr, env, job, status=0):
    return json.loads(hr("run", f"{job}.toml", "--json", env=env, status=status).stdout)["status"]


@pytest.mark.parametrize("job", ["doubling", "drawing", "decoding", "selecting", "subtracting"])
def test_an_item_whose_result_still_holds_is_skipped(hr, env, job):
    before = os.stat(f"{job}.h5")
    assert [rerun(hr, env, job), rerun(hr, env, job)] == ["skipped"] * 2
    assert os.stat(f"{job}.h5").st_mtime_ns == before.st_mtime_ns


@pytest.mark.parametrize(
    ("job", "want"),
    [
        ("in_place", COUNTS - 8),
        ("by_link", COUNTS * 2),
        ("with_packed", COUNTS + STORED[0, 0, :3]),
    ],
)
def test_an_item_that_replaced_its_input_is_never_run_again(hr, env, job, want):
    assert rerun(hr, env, job) == "skipped"
    assert np.array_equal(hr.get(f"{job}.h5", "y"), want)


@pytest.mark.parametrize(("job", "want"), [("undecoded", PHYSICAL[0]), ("unordered", [1, 2])])
def test_an_item_whose_result_was_wrong_is_done_again(hr, env, job, want):
    assert [rerun(hr, env, job), rerun(hr, env, job)] == ["done", "skipped"]
    np.testing.assert_array_equal(hr.get(f"{job}.h5", "y"), want)


@pytest.mark.parametrize(("job", "status"), [("wrapping", 3), ("flipped", 2)])
def test_an_item_that_is_now_refused_has_its_output_set_aside(hr, env, job, status):
    before = Path(f"{job}.h5").read_bytes()
    hr("run", f"{job}.toml", env=env, status=status)
    assert [path.read_bytes() for path in Path().glob(f".{job}.h5.outdated-*")] == [before]
    assert not Path(f"{job}.h5").exists()


def test_a_checkpoint_whose_values_must_move_survives_another_stop(hr, faulty, env):
    arguments = (*samples.command("decoding.nc", *samples.CHECKPOINTS["decoding.nc"]), "--resume")
    hr(*arguments, env=faulty(dated=samples.DATE, kill=30, signal=15), status=143)
    assert "anew" not in hr(*arguments, env=env).stderr
    np.testing.assert_array_equal(hr.get("decoding.nc", "y"), PHYSICAL + 1)
