import os
import signal
from pathlib import Path

import numpy as np
import pytest

DTYPES = ["?", "i1", "u2", ">i4", "u8", "f2", ">f4", "f8", "c8", ">c16"]


@pytest.mark.parametrize("seed", range(20))
def test_what_numpy_wrote_is_read_and_written_as_numpy_does(hr, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(seed > 0, 70, rng.integers(seed == 0, 4))
    x = (rng.random(shape) * 100 - 20).astype("i8").astype(DTYPES[seed % 10])
    x = np.array(x, order="CF"[seed // 10])
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, x, version=(seed % 3 + 1, 0))
    view = "[::-2].T" if x.ndim else ""
    hr("eval", f"y = x{view}", "-i", "x=x.npy", "-o", "y=y.npy", "--tile", "2KiB")
    found, wanted = np.load("y.npy"), np.array(eval(f"x{view}"), x.dtype.newbyteorder("="))
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
    assert found.tobytes() == wanted.tobytes()


def test_files_are_known_by_their_contents_and_join_with_others(hr):
    hr.put("part1.NPY", "x", np.arange(3))
    with open("part2.dat", "wb") as file:
        np.save(file, np.arange(3, 5))
    assert hr.json("y = x", "-i", "x=part*")["results"] == {"y": [0, 1, 2, 3, 4]}
    assert "int64" in hr("ls", "part2.dat").stdout


def test_a_packed_input_is_stored_decoded(hr):
    hr.put("x.h5", "x", np.int16([1, 2, -9]), attrs={"scale_factor": 0.5, "_FillValue": -9})
    hr("eval", "y = x[::-1]", "-i", "x=x.h5", "-o", "y=y.npy")
    assert np.array_equal(np.load("y.npy"), [np.nan, 1, 0.5], equal_nan=True)


@pytest.mark.parametrize(
    ("values", "cut", "words"),
    [
        (np.array([{}], object), 0, "pickled objects"),
        (np.zeros(2, "i4,f4"), 0, "records"),
        (np.array(["text"]), 0, "<U4"),
        (np.zeros(9), 1, "truncated"),
        (np.zeros(0), 100, "truncated"),
    ],
)
def test_what_is_no_array_of_numbers_is_refused(hr, values, cut, words):
    np.save("x.npy", values)
    os.truncate("x.npy", os.path.getsize("x.npy") - cut)
    assert words in hr.refuses(3, "eval", "sum(x)", "-i", "x=x.npy")


def test_nothing_is_replaced_or_dropped_in_silence(hr):
    store = ("eval", "y = arange(3); z = y", "-o", "y=y.npy")
    assert "no names, attributes" in hr(*store, "--attr", "y.units=K").stderr
    assert "--overwrite" in hr.refuses(2, *store)
    assert "only one array" in hr.refuses(2, *store, "-o", "z=y.npy", "--overwrite")
    hr(*store, "--overwrite")
    Path("y.npy").write_text("notes")
    assert "not a .npy" in hr.refuses(2, *store, "--overwrite")


def test_a_job_skips_an_output_that_is_up_to_date_and_sets_aside_one_that_is_not(hr):
    np.save("x.npy", np.arange(3))
    Path("job.toml").write_text('program = "y = x + 1"\ninputs.x = "x.npy"\noutputs.y = "y.npy"')
    assert "1 done" in hr("run", "job.toml").stderr
    assert "1 up to date" in hr("run", "job.toml").stderr
    assert np.load("y.npy").tolist() == [1, 2, 3]
    Path("x.npy").write_text("damaged")
    assert "y.npy is outdated" in hr("run", "job.toml", status=3).stderr


def test_a_run_goes_on_from_its_checkpoint(hr, faulty):
    hr.put("x.h5", "x", np.arange(200_000), chunks=(1000,), compression="lzf")
    command = ("eval", "y = x * 2", "-i", "x=x.h5", "-o", "y=y.npy", "--tile", "8KiB", "--resume")
    hr(*command, env=faulty(kill=80, signal=int(signal.SIGTERM)), status=143)
    assert hr.json(*command[1:])["report"]["resumed"] > 0
    assert np.array_equal(np.load("y.npy"), np.arange(200_000) * 2)


def test_items_cannot_share_a_file(hr):
    for name in "ab":
        np.save(f"{name}.npy", np.arange(3))
    lines = ['program = "y = x"', 'foreach = "?.npy"', 'inputs.x = "{path}"']
    Path("job.toml").write_text("\n".join([*lines, 'outputs.y = "all.npy:/{stem}"']))
    assert "would both write all.npy" in hr.refuses(2, "run", "job.toml")
