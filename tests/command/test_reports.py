"""Flags, and what the command prints."""

import json
import os
from pathlib import Path

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("program", "printed"),
    [
        ("t = float32(0.1); n = uint64(2**64 - 1)", "t = 0.1\nn = 18446744073709551615"),
        ("x = 2; x * 1.0", "result = 2.0"),
        ("z = array([1 - 2j]); b = 1 < 2", "z = [1-2j]\nb = True"),
        ("d = ones(2, 'u1').dtype; e = zeros((0, 3))", "d = uint8\ne = []"),
        ("m = arange(4).reshape(2, 2) * 5", "m = [[ 0,  5],\n     [10, 15]]"),
        (
            "v = int8(arange(2**40 + 3))",
            "v = [0, 1, 2, ..., 0, 1, 2]  # int8 (1099511627779,)",
        ),
        (
            "m = arange(2000).reshape(2, -1)",
            "m = [[   0,    1,    2, ...,  997,  998,  999],\n"
            "     [1000, 1001, 1002, ..., 1997, 1998, 1999]]  # int64 (2, 1000)",
        ),
    ],
)
def test_printing(hr, program, printed):
    assert hr("eval", program).stdout == printed + "\n"


def test_json(hr):
    reply = hr.json("x = array([[nan, inf], [-inf, 0.5]]); z = 2j; w = uint8([255]); b = 1 > 2")
    assert reply["results"] == {
        "x": [["nan", "inf"], ["-inf", 0.5]],
        "z": {"real": 0, "imag": 2},
        "w": [255],
        "b": False,
    }
    assert reply["warnings"] == []
    assert set(reply["report"]) >= {"device", "seconds", "passes", "bytes_read", "bytes_written"}
    assert "-o y=FILE" in hr.refuses(2, "eval", "y = arange(10**6)", "--json")


def test_warnings_go_to_stderr_and_strict_makes_them_errors(hr):
    done = hr("eval", "y = sum(ones(3, complex64).astype(int8))")
    assert (done.stdout, done.stderr.count("imaginary")) == ("y = 3\n", 1)
    assert "imaginary" in hr.refuses(2, "eval", "ones(3, complex64).astype(int8)", "--strict")


def test_a_value_that_wraps_around_is_an_error_that_shows_the_cast(hr):
    hr.put("a.h5", "frames", np.uint16([[9, 5]]))
    hr.put("a.h5", "dark", np.uint16([6, 6]))
    inputs = {"frames": "a.h5:frames", "dark": "a.h5:dark"}
    flags = [f"-i{name}={place}" for name, place in inputs.items()]
    message = hr.refuses(3, "eval", "y = frames - dark", *flags, "-o", "y=y.h5")
    assert "frames - dark" in message and "int32(frames)" in message
    assert hr.value("frames - dark", "--overflow", "wrap", **inputs).tolist() == [[3, 65535]]
    assert hr.json("(frames - dark)[:, 0]", *flags)["warnings"] == []


def test_program_file_and_parameters(hr):
    Path("p.py").write_bytes("\ufeff# größe\r\ns = sum(arange(n)) * k\r\n".encode())
    assert hr.json("-f", "p.py", "--set", "n=5", "--set", "k=0.5")["results"] == {"s": 5}
    assert "absent.py" in hr.refuses(3, "eval", "-f", "absent.py")


def test_explain(hr):
    hr.put("a.h5", "a", np.ones((64, 64)), chunks=(8, 64), compression="gzip")
    hr.put("a.h5", "b", np.ones((64, 64), int), scaleoffset=0)
    arguments = ["y = a - mean(a) + b", "-i", "a=a.h5:a", "-i", "b=a.h5:b", "-o", "y=y.h5"]
    plan = hr("eval", *arguments, "--explain").stdout
    assert all(word in plan for word in ["pass 2 of 2", "mean(in0", "gzip:4", "H5Dread", "tiles"])
    assert os.listdir() == ["a.h5"]


def test_trace(hr):
    for _ in range(2):  # A trace may replace a trace.
        hr("eval", "sum(arange(2**20))", "--trace", "t.json")
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    assert {"plan", "pass", "kernel"} <= {event["name"] for event in events}


def test_a_refusal_names_a_budget_that_works(hr):
    hr.put("a.h5", "a", np.ones((2, 1 << 18)), chunks=(1, 1 << 18), compression="gzip")
    arguments = ["s = sum(a)", "-i", "a=a.h5", "--host-memory", "1MiB"]
    words = hr.refuses(4, "eval", *arguments).split()
    enough = words[words.index("--host-memory") + 1]
    assert hr.json(*arguments, "--host-memory", enough)["results"] == {"s": 1 << 19}


def test_the_environment_sets_defaults_that_flags_override(hr):
    environment = os.environ | {"HEADRACE_HOST_MEMORY": "1", "HEADRACE_THREADS": "3"}
    assert "--host-memory" in hr.refuses(4, "eval", "sum(arange(9))", env=environment)
    plan = hr("eval", "sum(arange(2**30))", "--host-memory", "1G", "--explain", env=environment)
    assert "workers 3" in plan.stdout


def test_cuda_never_falls_back(hr):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert "cuda cannot be used" in hr.refuses(4, "eval", "1", "--device", "cuda", env=hidden)
    assert hr.json("1", env=hidden)["report"]["device"] == "cpu"
    assert "CUDA" in hr("doctor", env=hidden).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["evaluate"],
        ["eval"],
        ["eval", "1", "2"],
        ["eval", "1", "--nonsense"],
        ["eval", "1", "--device", "gpu"],
        ["eval", "1", "--host-memory", "lots"],
        ["eval", "1", "--threads", "0"],
        ["eval", "1", "--block-threads", "100"],
        ["eval", "a", "-i", "a.h5"],
    ],
)
def test_wrong_commands(hr, arguments):
    assert hr.refuses(2, *arguments)
