import json
import os
from pathlib import Path

import numpy as np
import pytest

JOB = """
program = "y = (x - mean(dark, axis=0)) * gain; total = sum(y)"
foreach = "scans/*.h5"

[params]
gain = 2

[inputs]
x = "{path}:/x"
dark = "dark.h5"

[outputs]
y = "done/{stem}.h5:/y"
"""
NAMES = ["s2", "s10", "t [1] {dir} *"]


@pytest.fixture
def job(hr):
    Path("job/scans").mkdir(parents=True)
    for i, name in enumerate(NAMES):
        hr.put(f"job/scans/{name}.h5", "x", np.full(4, 10.0 + i))
    hr.put("job/dark.h5", "dark", np.full((5000, 4), 10.0))
    Path("job/job.toml").write_text(JOB)
    return "job/job.toml"


def entries(hr, *arguments, **options):
    lines = map(json.loads, hr("run", "--json", *arguments, **options).stdout.splitlines())
    return {Path(line["item"]).stem: line for line in lines}


def done(hr, *arguments):
    return {name for name, entry in entries(hr, *arguments).items() if entry["status"] == "done"}


def test_items_are_written_and_what_they_share_is_read_once(hr, job):
    found = entries(hr, job, "--set", "gain=3")
    for i, name in enumerate(NAMES):
        assert list(hr.get(f"job/done/{name}.h5", "y")) == [3 * i] * 4
        assert found[name]["results"] == {"total": 12 * i}
    assert sum(entry["report"]["bytes_read"] for entry in found.values()) < 1.1 * 5000 * 32


def test_a_rerun_redoes_only_what_has_changed(hr, job):
    assert done(hr, job) == set(NAMES)
    assert done(hr, job, "--threads", "1") == set()
    os.remove("job/scans/s2.h5")
    hr.put("job/scans/s2.h5", "x", np.full(4, 15.0))
    os.remove("job/done/s10.h5")
    assert done(hr, job) == {"s2", "s10"}
    assert hr.get("job/done/s2.h5", "y")[0] == 10
    assert done(hr, job, "--set", "gain=1") == set(NAMES)
    os.utime("job/dark.h5", (1, 1))
    assert done(hr, job, "--set", "gain=1") == set(NAMES)
    Path(job).write_text(JOB.replace("x - mean", "x + mean"))
    assert done(hr, job, "--set", "gain=1") == set(NAMES)


def test_a_dataset_that_no_job_wrote_is_not_replaced(hr, job):
    Path("job/done").mkdir()
    hr.put("job/done/s2.h5", "y", [7])
    assert "--overwrite" in hr("run", job, status=2).stderr
    assert list(hr.get("job/done/s2.h5", "y")) == [7]
    assert done(hr, job, "--overwrite") == {"s2"}


@pytest.mark.parametrize("place", ["{path}", "{path}:y"])
def test_a_job_replaces_its_own_input_only_if_told_and_only_once(hr, job, place):
    hr("run", job)
    Path("job/again.toml").write_text(
        f'program = "y = x * 2"\nforeach = "done/s10.h5"\n'
        f'inputs.x = "{place}"\noutputs.y = "{{path}}"'
    )
    assert "--overwrite" in hr("run", "job/again.toml", status=2).stderr
    assert done(hr, "job/again.toml", "--overwrite") == {"s10"}
    assert done(hr, "job/again.toml", "--overwrite") == set()
    assert list(hr.get("job/done/s10.h5", "y")) == [4] * 4


def test_items_may_share_an_output_file(hr, job):
    Path(job).write_text(JOB.replace("done/{stem}.h5:/y", "all.h5:/{stem}"))
    assert "waiting" not in hr("run", job).stderr
    assert [hr.get("job/all.h5", name)[0] for name in NAMES] == [0, 2, 4]
    assert done(hr, job) == set()
    assert "'g', which the job does not have" in hr.refuses(2, "run", job, "--set", "g=3")


def test_a_bad_item_is_logged_and_the_others_go_on(hr, job):
    Path("job/scans/s2.h5").write_text("not HDF5")
    message = hr("run", job, "--log", "logs/all.jsonl", status=3).stderr
    assert "scans/s2.h5" in message and "2 done, 0 up to date, 1 failed" in message
    hr("run", job, "--log", "logs/all.jsonl", status=3)
    log = [json.loads(line) for line in Path("logs/all.jsonl").read_text().splitlines()]
    assert sorted(e["status"] for e in log) == 2 * ["done"] + 2 * ["failed"] + 2 * ["skipped"]
    assert {(e["item"], e["exit_status"]) for e in log if "error" in e} == {("scans/s2.h5", 3)}


def test_parts_take_each_item_once_and_a_dry_run_writes_nothing(hr, job):
    assert hr("run", job, "--dry-run").stdout.count("run  scans/") == 3
    assert not Path("job/done").exists()
    assert done(hr, job, "--part", "1/2") == {"s10"}
    assert "skip scans/s10.h5" in hr("run", job, "--dry-run").stdout
    assert done(hr, job, "--part", "7/9") == set()
    assert done(hr, job, "--part", "0/2") == set(NAMES) - {"s10"}
    assert "from 0 to N - 1" in hr.refuses(2, "run", job, "--part", "2/2")


def test_a_job_as_windows_saves_it_is_the_same_job(hr, job):
    assert done(hr, job) == set(NAMES)
    Path(job).write_bytes(b"\xef\xbb\xbf" + JOB.replace("\n", "\r\n\r\n").encode())
    assert done(hr, job) == set()


def test_options_are_the_flags_of_eval_and_flags_override_them(hr):
    Path("p.py").write_text("y = full((4, 6), len(shape) + k)")
    Path("job.toml").write_text(
        'program_file = "p.py"\nparams = {shape = [1, 2], k = 0.5}\noutputs.y = "y.h5"\n'
        '[options]\ncompress = "lz4"\nchunks = [2, -1]\nhost_memory = "64MiB"\n'
        'dims.y = ["a", "b"]\nattr.y.units = "K"\n'
    )
    hr("run", "job.toml", "--compress", "gzip:5")
    assert (hr.get("y.h5", "y") == 2.5).all()
    y = json.loads(hr("ls", "y.h5", "--json").stdout)["datasets"][-1]
    assert (y["chunks"], y["filters"][-1], y["dims"]) == ([2, 6], "gzip:5", ["a", "b"])
    assert y["attrs"]["units"] == "K"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("foreach", "for_each", "line 3: 'for_each' is no key of a job; did you mean 'foreach'"),
        ("[inputs]", "[Inputs]", "did you mean 'inputs'"),
        ("[params]", "[options]\nthread = 2\n[params]", "did you mean 'threads'"),
        ("[params]", "[options]\nthreads = 0\n[params]", "line 6: --threads"),
        ("{stem}", "{steam}", "did you mean '{stem}'"),
        ("done/", "$SCRATCH/", "does not expand variables"),
        ("{stem}", "all", "would both write done/all.h5"),
        ("gain = 2", "gain = 2\nprogram_file = 'p'", "must come before the first line in brackets"),
        ("gain = 2", "gain = ", "job.toml, line 6"),
    ],
)
def test_a_wrong_job_is_refused_before_any_item(hr, job, old, new, message):
    Path(job).write_text(JOB.replace(old, new))
    assert message in hr.refuses(2, "run", job)
    assert not Path("job/done").exists()


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(("link", "target"), [("out/b", "../out/a/"), ("out/b/y.h5", "../a/y.h5")])
def test_two_spellings_of_one_output_are_refused(hr, link, target, exists):
    for name in "ab":
        hr.put(f"{name}.h5", "x", [1])
    Path(link).parent.mkdir(parents=True)
    os.symlink(target, link)
    if exists:
        Path("out/a").mkdir()
        hr.put("out/a/y.h5", "other", [1])
    Path("links.toml").write_text(
        'program = "y = x"\nforeach = "[ab].h5"\ninputs.x = "{path}"\n'
        'outputs.y = "./out/{stem}/../{stem}/y.h5"'
    )
    assert "would both write" in hr.refuses(2, "run", "links.toml")


@pytest.mark.parametrize("key", ["outputs.y", "inputs.x", "foreach", "options.scratch"])
def test_a_backslash_in_a_path_is_not_taken_for_an_escape(hr, key):
    Path("job.toml").write_text(f'program = "y = arange(3)"\n{key} = "out\\new.h5"')
    assert "backslash" in hr.refuses(2, "run", "job.toml")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('program = "y = arnge(3)"', "arange"),
        ('program = "z = arange(3)"', "'y'"),
        ('program = "y = arange(3)"\noptions.compress = "zip"', "cannot compress"),
    ],
)
def test_a_dry_run_checks_the_program(hr, line, words):
    Path("job.toml").write_text(f'{line}\noutputs.y = "new/y.h5"')
    assert words in hr.refuses(2, "run", "job.toml", "--dry-run")
    assert not Path("new").exists()


@pytest.mark.parametrize("flag", ["--compress=gzp", "--chunks=1;2"])
def test_a_mistyped_flag_sets_no_output_aside(hr, flag):
    Path("job.toml").write_text('program = "y = arange(3)"\noutputs.y = "y.h5"')
    hr("run", "job.toml")
    assert flag[:8] in hr.refuses(2, "run", "job.toml", flag)
