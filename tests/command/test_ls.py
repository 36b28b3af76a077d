"""`headrace ls`."""

import json

import h5py
import numpy as np


def test_the_table(hr):
    hr.put("a.h5", "g/t", np.zeros((4, 6), ">f4"), chunks=(2, 3), shuffle=True, compression=7)
    hr.put("a.h5", "n", np.arange(512), {"units": "m"})
    rows = [" ".join(line.split()) for line in hr("ls", "a.h5").stdout.splitlines()]
    assert rows[0] == "dataset shape dtype chunks filters stored"
    assert rows[1].startswith("/g/t (4, 6) float32 (2, 3) shuffle, gzip:7")
    assert rows[2:] == ["/n (512,) int64 - - 4 KiB", 'units = "m"']
    assert "units" not in hr("ls", "--brief", "a.h5").stdout


def test_json(hr):
    attrs = {"gain": np.float32(0.1), "on": True, "m": [[1, 2], [3, 4]], "s": np.bytes_("old")}
    hr.put("a.h5", "g/t", np.zeros(3, [("a", "i2"), ("b", "f4")]), attrs | {"bad": np.nan})
    with h5py.File("a.h5", "a") as f:
        f["g"].attrs["names"] = ["α", "β"]
        f["g/loop"] = f["g"]
        f["nothing"] = h5py.Empty("f4")
    listed = json.loads(hr("ls", "--json", "a.h5").stdout)
    table, nothing = listed["datasets"]
    assert (table["path"], table["dtype"], table["members"]) == ("/g/t", "compound", ["a", "b"])
    assert table["attrs"] == attrs | {"gain": 0.1, "s": "old", "bad": "nan"}
    assert nothing["shape"] is None
    assert {"path": "/g", "attrs": {"names": ["α", "β"]}} in listed["groups"]


def test_nothing_from_a_file_controls_the_terminal(hr):
    trick = "\x1b[2J\x9b\u202e"
    hr.put("a.h5", f"g{trick}/d{trick}", np.zeros(1, [(trick, "i1")]), {trick: trick})
    with h5py.File("a.h5", "a") as f:
        f[f"g{trick}"].attrs[trick] = np.bytes_(b"\xff\x1b")
        f["gone"] = h5py.ExternalLink(trick, trick)
    listed = hr("ls", "a.h5")
    refusal = hr.refuses(3, "eval", "x + 1", "-i", f"x=a.h5:/g{trick}/d{trick}")
    assert not set(trick[0] + trick[-2:]) & set(listed.stdout + listed.stderr + refusal)
    assert "\\x1b[2J" in listed.stdout
