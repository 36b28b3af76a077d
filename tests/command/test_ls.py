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


def nexus(hr, **root):
    with h5py.File("n.nxs", "w") as f:
        f.attrs.update(root)
        f.create_group("entry").attrs.update(NX_class="NXentry", energy=12)
        f.create_group("entry/plot").attrs.update(NX_class="NXdata", signal="counts")
        f["entry/plot/counts"] = np.arange(4)
        f["entry/plot/angle"] = np.ones(4)
        f["entry/title"] = "a scan"
        f["entry/shortcut"] = h5py.SoftLink("/entry/plot")
        for i in range(9):
            f[f"lost/count{i}"] = h5py.ExternalLink("absent.h5", "/x")


def test_a_group_a_depth_and_a_tree(hr):
    nexus(hr)

    def first_words(*arguments):
        return [line.split()[0] for line in hr("ls", "--brief", *arguments).stdout.splitlines()[1:]]

    assert first_words("n.nxs:/entry/shortcut/") == [
        "/entry/shortcut/angle",
        "/entry/shortcut/counts",
    ]
    assert first_words("n.nxs:entry/title") == ["/entry/title"]
    assert first_words("n.nxs", "--depth", "1") == ["/entry/", "/lost/"]
    assert hr("ls", "n.nxs:/entry", "--tree").stdout.splitlines() == [
        "/entry/  NXentry",
        "├── plot/  NXdata",
        "│   ├── angle  float64 (4,)",
        "│   └── counts  int64 (4,)",
        "├── shortcut/  NXdata",
        "└── title  string ()",
    ]
    assert "nearest are: /entry/plot," in hr.refuses(3, "ls", "n.nxs:/entry/plots")
    warnings = hr("ls", "n.nxs").stderr.splitlines()
    assert len(warnings) == 4 and "6 more" in warnings[-1]
    hr("copy", "n.nxs:/entry/plot", "n.zarr:/a/b")
    assert first_words("n.zarr:/a", "-d", "1") == ["/a/b/"]
    assert first_words("n.zarr:/a", "-d", "2") == ["/a/b/angle", "/a/b/counts"]


def test_nexus_stands_for_its_default_signal(hr):
    nexus(hr, default="entry")
    assert list(hr.value("x + 0", x="n.nxs:/entry/plot")) == [0, 1, 2, 3]
    # Its link makes two groups of data, of which the entry names none.
    assert "name one" in hr.refuses(3, "eval", "x", "-i", "x=n.nxs")
    with h5py.File("n.nxs", "a") as f:
        f["entry"].attrs["default"] = "shortcut"
        f["entry/plot"].attrs["axes"] = "q"
        f["entry/plot/q"] = [100, 200, 300, 400]
        f["entry/plot/counts"].attrs["energy"] = 0
    assert "^300" in hr("view", "n.nxs").stdout
    assert hr.value("sum(x)", x="n.nxs") == 6
    assert hr.value("sum(x) + x.attrs['energy']", x="n.nxs:/entry") == 18
    with h5py.File("n.nxs", "a") as f:  # As older files have it.
        del f.attrs["default"], f["entry"].attrs["default"], f["entry/shortcut"]
        del f["entry/plot"].attrs["signal"]
        f["entry/plot/angle"].attrs["signal"] = "1"
    assert hr.value("sum(x)", x="n.nxs") == 4


def test_suggestions_open_and_the_nearest_is_first(hr):
    nexus(hr)
    message = hr.refuses(3, "eval", "x", "-i", "x=n.nxs:/lost/counts")
    assert "open are: /entry/plot/counts, /entry/plot/angle; 'headrace ls' shows 10" in message
