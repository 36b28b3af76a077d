"""Lists of items and of files, and the table of a job's results."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

JOB = """program = "y = x * k; total = sum(y); ends = y[::2]; tag = x.attrs['tag']"
foreach = ["b.h5", "scans/*.h5", "./b.h5"]
params.k = 2
inputs.x = "{path}"
outputs.y = "done/{name}"
"""
ITEMS = ["b.h5", "scans/=1,2.h5", "scans/a.h5"]


@pytest.fixture
def job(hr):
    Path("job/scans").mkdir(parents=True)
    for i, name in enumerate(ITEMS):
        hr.put(f"job/{name}", "x", np.arange(3) + i, {"tag": " =A1" if i else 'say "b"'})
    Path("job/job.toml").write_text(JOB)
    return "job/job.toml"


def statuses(hr, *arguments, **options):
    lines = map(json.loads, hr("run", "--json", *arguments, **options).stdout.splitlines())
    return {line["item"]: line["status"] for line in lines}


def table():
    with open("t.csv", newline="") as file:
        return list(csv.reader(file))


def test_items_and_inputs_from_the_command_line(hr, job):
    assert statuses(hr, job, "job/scans/a.h5", str(Path("job/b.h5").absolute())) == {
        "scans/a.h5": "done",
        "b.h5": "done",
    }
    assert statuses(hr, job) == dict(zip(ITEMS, ["skipped", "done", "skipped"], strict=True))
    hr.put("other.h5", "x", np.ones(3), {"tag": ""})
    assert statuses(hr, job, "other.h5", "gone.h5", status=3) == {
        "../other.h5": "done",
        "../gone.h5": "failed",
    }
    hr.put("b.h5.new", "x", np.ones(3), {"tag": ""})
    hr("run", job, "-i", "x={name}.new", "job/b.h5")
    assert list(hr.get("job/done/b.h5", "y")) == [2, 2, 2]
    Path("link").symlink_to("job/scans")
    assert list(statuses(hr, job, "job/scans/a.h5", "link/a.h5")) == ["scans/a.h5"]
    assert "the same files" in hr.refuses(2, "run", job, "-i", "x=other.h5")
    Path(job).write_text(JOB.replace("{path}", "b.h5"))
    assert "the same files" in hr.refuses(2, "run", job, "other.h5")
    assert "does not have" in hr.refuses(2, "run", job, "-i", "nothing=other.h5")


def test_an_input_may_list_its_files(hr, job):
    for text in "job/scans/a.h5, job/b.h5:/x", '["job/scans/a*.h5:/x", "job/b.h5"]':
        assert list(hr.value("x + 0", x=text)) == [2, 3, 4, 0, 1, 2]
    assert hr.value("x + 0", "--stack", "x", x="job/b.h5,job/b.h5").shape == (2, 3)
    assert list(hr.value("x + 0", x="job/scans/=1,2.h5")) == [1, 2, 3]
    assert "gone.h5" in hr.refuses(3, "eval", "x", "-i", "x=job/b.h5,gone.h5")
    assert "one dataset" in hr.refuses(2, "eval", "x", "-i", "x=job/b.h5:/x,job/b.h5:/y")
    Path(job).write_text(JOB.replace('"{path}"', '["{path}", "scans/a.h5"]'))
    hr("run", job, "job/scans/=1,2.h5")
    assert list(hr.get("job/done/=1,2.h5", "y")) == [2, 4, 6, 4, 6, 8]


def test_the_table_has_skipped_items_too(hr, job):
    hr("run", job, "job/b.h5")
    written = Path("job/done/b.h5").stat()
    hr("run", job, "--table", "t.csv", "--part", "0/2")
    assert [row[1] for row in table()] == ["status", "done", "due", "done"]
    hr("run", job, "--table", "t.csv", "--part", "1/2")
    whole = [
        ["item", "status", "total", "ends[0]", "ends[1]", "tag"],
        ["b.h5", "done", "6", "0", "4", 'say "b"'],
        ["scans/=1,2.h5", "done", "12", "2", "6", "' =A1"],
        ["scans/a.h5", "done", "18", "4", "8", "' =A1"],
    ]
    assert table() == whole
    for lost in "t.csv", ".t.csv.results":
        Path(lost).unlink()
        assert set(statuses(hr, job, "--table", "t.csv", "--overwrite").values()) == {"skipped"}
        assert table() == whole
    assert Path("job/done/b.h5").stat().st_mtime_ns == written.st_mtime_ns
    hr("run", job, "--table", "t.csv", "job/scans/a.h5")
    assert table() == whole
    Path("job/scans/=1,2.h5").touch()
    hr("run", job, "--table", "t.csv", "--part", "0/2")
    assert [row[1] for row in table()] == ["status", "done", "due", "done"]
    Path("job/b.h5").write_text("damaged")
    hr("run", job, "--table", "t.csv", "--set", "k=1", status=3)
    assert [row[1:3] for row in table()[1:]] == [["failed", ""], ["done", "6"], ["done", "9"]]
    assert table()[0][-1] == "error" and "b.h5" in table()[1][-1]


def test_results_that_would_differ_are_not_made_up(hr):
    for program, output in (
        ("x = x * 2; s = sum(x)", "x.h5"),
        ("x = x + random.uniform(); s = sum(x)", "y.h5"),
    ):
        Path("x.h5").unlink(missing_ok=True)
        hr.put("x.h5", "x", np.ones(3))
        Path("j.toml").write_text(
            f"program = '{program}'\ninputs.x = 'x.h5'\noutputs.x = '{output}'"
        )
        hr("run", "j.toml", "--overwrite")
        hr("run", "j.toml", "--table", "t.csv")
        assert table() == [["item", "status"], ["", "done"]]


def test_a_failed_run_loses_no_result(hr):
    hr.put("x.h5", "x", np.arange(3))
    Path("j.toml").write_text(
        "program = 'status = max(x); x = x * 2'\ninputs.x = 'x.h5'\noutputs.x = 'x.h5'"
    )
    hr("run", "j.toml", "--overwrite", "--table", "t.csv")
    hr("run", "j.toml", "--table", "t.csv", "-i", "x=x.h5:/typo", status=3)
    assert table()[1][1] == "failed"
    hr("run", "j.toml", "--table", "t.csv")
    assert table() == [["item", "status", "status (result)"], ["", "done", "2"]]


def test_the_table_replaces_nothing_else(hr, job):
    hr("run", job, "--table", "t.csv")
    Path("job/other.toml").write_text(JOB)
    assert "not as this job" in hr.refuses(2, "run", "job/other.toml", "--table", "t.csv")
    assert "the log" in hr.refuses(2, "run", job, "--table", "l.csv", "--log", "l.csv")
    Path("t.csv").write_text("precious")
    assert "--overwrite" in hr.refuses(2, "run", job, "--table", "t.csv")
    assert ".csv" in hr.refuses(2, "run", job, "--table", "job/b.h5")
    assert Path("t.csv").read_text() == "precious"
