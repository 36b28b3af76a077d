"""Virtual datasets, against what libhdf5 reads from them."""

import os

import h5py
import numpy as np
import pytest
from h5py import h5d, h5p, h5s, h5t
from numpy.testing import assert_array_equal

FORMAT = {"libver": ("v110", "v110")}


def save(layout, file="v.h5"):
    with h5py.File(file, "a", **FORMAT) as f:
        f.create_virtual_dataset("v", layout, fillvalue=-1)


def check(hr, parallel=True):
    v = hr.get("v.h5", "v")
    for program in ["v", "v[::-3]", "v.ravel()[1::7]"]:
        assert_array_equal(hr.value(program, v="v.h5:v"), eval(program, {"v": v}))
    assert ("one thread" not in hr.explain("v.h5:v")) == parallel


def source(hr, name, shape, dtype="i4", **options):
    values = np.random.default_rng(list(name.encode())).integers(0, 100, shape).astype(dtype)
    hr.put(name, "x", values, **options)
    return h5py.VirtualSource(name.replace("%", "%%"), "x", shape)


def test_interleaved_frames_with_gaps_between_modules(hr):
    layout = h5py.VirtualLayout((12, 11, 6), "i4")
    for i in range(3):
        layout[i::3, :5] = source(hr, f"top {i}%.h5", (4, 5, 6), chunks=(1, 5, 6), compression=1)
        layout[i::3, 6:] = source(hr, f"bottom{i}.h5", (8, 5, 7), ">i2")[::2, :, 1:]
    save(layout)
    check(hr)


def test_reshaped_overlapping_and_nested_sources(hr):
    inner = h5py.VirtualLayout((24,), "i4")
    inner[:20] = source(hr, "a.h5", (4, 5), chunks=(3, 3))
    save(inner, "inner.h5")
    hr.put("v.h5", "own", np.arange(6, dtype="i4"))
    # libhdf5 fills nothing if the mappings' sizes add up to the whole, so these do not.
    layout = h5py.VirtualLayout((6, 6), "i4")
    layout[2:] = h5py.VirtualSource("inner.h5", "v", (24,))
    layout[2] = h5py.VirtualSource(".", "own", (6,))
    save(layout)
    check(hr)


def test_what_only_libhdf5_can_convert(hr):
    layout = h5py.VirtualLayout((6,), "i2")
    layout[[0, 1, 4]] = source(hr, "a.h5", (3,), "f8")
    save(layout)
    check(hr, parallel=False)
    os.remove("a.h5")
    assert "a.h5" in hr.refuses(3, "eval", "v", "-i", "v=v.h5")


@pytest.mark.parametrize("regular", [True, False])
def test_more_narrowed_sources_than_descriptors(hr, regular, few_descriptors):
    layout = h5py.VirtualLayout((300, 5), "f4")
    for i in range(300):
        layout[i, slice(3) if regular else [0, 1, 4]] = source(hr, f"{i}.h5", (3,), "f8")
    save(layout)
    if regular:
        assert_array_equal(hr.value("v", v="v.h5", **few_descriptors), hr.get("v.h5", "v"))
    else:
        assert "ulimit -n" in hr.refuses(4, "eval", "sum(v)", "-i", "v=v.h5", **few_descriptors)


def test_a_prefix_relative_to_the_file(hr):
    os.makedirs("run/parts")
    hr.put("run/parts/a.h5", "x", [4, 5])
    layout = h5py.VirtualLayout((2,), "i8")
    layout[:] = h5py.VirtualSource("a.h5", "x", (2,))
    save(layout, "run/v.h5")
    environment = os.environ | {"HDF5_VDS_PREFIX": "${ORIGIN}/parts"}
    assert list(hr.value("v", v="run/v.h5", env=environment)) == [4, 5]


def save_endless(hr, numbered):
    for i in range(3):
        source(hr, f"p{i}.h5", (2 if numbered else 5, 4), maxshape=(None, 4))
    creation = h5p.create(h5p.DATASET_CREATE)
    for i in range(1 if numbered else 3):
        here, there = (h5s.create_simple((n, 4), (h5s.UNLIMITED, 4)) for n in (0, 2))
        here.select_hyperslab((i, 0), (h5s.UNLIMITED, 1), (3, 1), (2 if numbered else 1, 4))
        if not numbered:
            there.select_hyperslab((0, 0), (h5s.UNLIMITED, 1), (1, 1), (1, 4))
        creation.set_virtual(here, b"p%b.h5" if numbered else b"p%d.h5" % i, b"x", there)
    with h5py.File("v.h5", "w", **FORMAT) as f:
        h5d.create(f.id, b"v", h5t.STD_I32LE, here, creation)


@pytest.mark.parametrize("numbered", [False, True])
def test_mappings_without_an_end(hr, numbered):
    save_endless(hr, numbered)
    assert len(hr.get("v.h5", "v")) == (8 if numbered else 15)
    check(hr)


def test_numbered_sources_do_not_end_at_a_fault(hr):
    save_endless(hr, numbered=True)
    os.rename("p1.h5", "aside.h5")
    assert "p1.h5" in hr.refuses(3, "eval", "sum(v)", "-i", "v=v.h5")
    os.rename("aside.h5", "p1.h5")
    os.truncate("p2.h5", 1000)
    assert "p2.h5" in hr.refuses(3, "eval", "sum(v)", "-i", "v=v.h5")


@pytest.mark.parametrize("fault", ["file", "dataset", "elements", "bytes"])
def test_a_missing_source_is_an_error_unless_allowed(hr, fault):
    os.mkdir("run")
    layout = h5py.VirtualLayout((2, 3), "i8")
    for i in range(2):
        hr.put(f"run/{i}.h5", "x", np.arange(4) + 4 * i, compression="lzf")
        layout[i] = h5py.VirtualSource(f"{i}.h5", "x", (4,))[1:]
    save(layout, "run/v.h5")
    arguments = ["y = v", "-i", "v=run/v.h5"]
    assert hr.json(*arguments)["results"] == {"y": [[1, 2, 3], [5, 6, 7]]}
    os.truncate("run/1.h5", 1500) if fault == "bytes" else os.remove("run/1.h5")
    if fault in ("dataset", "elements"):
        hr.put("run/1.h5", "x" if fault == "elements" else "other", np.arange(3))
    assert "1.h5" in hr.refuses(3, "eval", *arguments)
    arguments.append("--allow-missing-sources")
    if fault == "bytes":  # Damage is not absence.
        assert "truncated" in hr.refuses(3, "eval", *arguments)
    else:
        rest = [1, 2, -1] if fault == "elements" else [-1, -1, -1]
        assert hr.json(*arguments)["results"]["y"][1] == rest


def test_a_circle(hr):
    layout = h5py.VirtualLayout((2,), "i4")
    layout[:] = h5py.VirtualSource(".", "v", (2,))
    save(layout)
    assert "circle" in hr.refuses(3, "eval", "v", "-i", "v=v.h5:v")
