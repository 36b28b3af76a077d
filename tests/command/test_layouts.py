"""Types and layouts that need more than one dataset to show. The rest are in oracle/."""

import ctypes
import os

import h5py
import numpy as np
import pytest
from h5py import h5d, h5p, h5s, h5t
from numpy.testing import assert_array_equal

LAYOUTS = [{}, {"chunks": (7,)}, {"chunks": (7,), "compression": "gzip", "shuffle": True}]
INNER = [("u", "u1"), ("v", ">f8")]
RECORD = [("n", ">i2"), ("name", "S3"), ("m", "f4", (2, 3)), ("in", INNER), ("z", "c8")]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("more", [[], [("note", h5py.string_dtype())]])
def test_members_of_a_compound_type(hr, layout, more):
    table = np.zeros(30, RECORD + more)
    table["n"], table["z"] = np.arange(30) - 9, np.arange(30) * 1j
    table["m"], table["in"]["v"] = np.arange(180).reshape(30, 2, 3), np.arange(30) / 4
    if more:
        table["note"] = "text"
    hr.put("a.h5", "t", table, **layout)
    for program in ['t["n"]', 't["m"][::-4, 1]', 't["in"]["v"]', 't[3:20:2]["z"]']:
        assert_array_equal(hr.value(program, t="a.h5:t"), eval(program, {"t": table}))
    assert "did you mean 'name'" in hr.refuses(2, "eval", 't["nam"]', "-i", "t=a.h5:t")
    assert "string" in hr.refuses(3, "eval", 't["name"]', "-i", "t=a.h5:t")
    assert "n, name, m" in hr.refuses(3, "eval", "t + 1", "-i", "t=a.h5:t")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("part", ["<f4", ">f8"])
def test_complex_numbers_as_matlab_stores_them(hr, layout, part):
    pairs = np.array([(i, -2 * i) for i in range(20)], [("real", part), ("imag", part)])
    hr.put("a.mat", "z", pairs, **layout)
    assert_array_equal(hr.value("z", z="a.mat"), np.arange(20) * (1 - 2j))


@pytest.mark.skipif(not hasattr(h5t, "COMPLEX_IEEE_F32LE"), reason="h5py lacks HDF5 2's complex")
@pytest.mark.parametrize("stored", ["F32LE", "F64BE"])
def test_complex_numbers_as_hdf5_2_stores_them(hr, stored):
    z = np.arange(5) * (1 - 2j)
    with h5py.File("a.h5", "w", libver="latest") as f:
        kind = getattr(h5t, f"COMPLEX_IEEE_{stored}")
        dataset = h5d.create(f.id, b"z", kind, h5s.create_simple((5,)))
        dataset.write(h5s.ALL, h5s.ALL, z, h5t.NATIVE_DOUBLE_COMPLEX)
    if hr.has_hdf5_2():
        assert_array_equal(hr.value("z", z="a.h5"), z)
    else:
        assert "needs HDF5 2" in hr.refuses(3, "eval", "z", "-i", "z=a.h5:z")


def test_links_lead_from_the_file_that_holds_them(hr):
    os.makedirs("run/parts")
    hr.put("run/parts/p.h5", "x", np.arange(50), chunks=(9,), compression="lzf")
    with h5py.File("run/m.h5", "w") as f:
        f["outer"] = h5py.ExternalLink("parts/p.h5", "/")
        f["g/soft"] = h5py.SoftLink("/outer/x")
        f["circle"] = h5py.SoftLink("/circle")
    assert_array_equal(hr.value("x", x="run/m.h5:/g/soft"), np.arange(50))
    assert "/circle" in hr.refuses(3, "eval", "x", "-i", "x=run/m.h5:/circle")


@pytest.mark.parametrize("fault", ["missing", "truncated"])
def test_external_storage(hr, fault):
    x = np.arange(60, dtype=">i4").reshape(6, 10)
    hr.put("a.h5", "x", x, external=[("one.raw", 13, 90), ("two.raw", 0, h5py.h5f.UNLIMITED)])
    os.mkdir("moved")
    for name in ["a.h5", "one.raw", "two.raw"]:
        os.rename(name, f"moved/{name}")
    assert_array_equal(hr.value("x[1:, ::-1]", x="moved/a.h5"), x[1:, ::-1])
    os.remove("moved/two.raw") if fault == "missing" else os.truncate("moved/two.raw", 100)
    assert "two.raw" in hr.refuses(3, "eval", "sum(x)", "-i", "x=moved/a.h5")


def test_a_paged_file(hr):
    with h5py.File("a.h5", "w", fs_strategy="page", fs_page_size=4096, libver=("v110",) * 2) as f:
        f.create_dataset("x", data=np.arange(5000), chunks=(64,), compression="gzip")
    assert_array_equal(hr.value("x", x="a.h5"), np.arange(5000))


def test_edge_chunks_that_are_stored_unfiltered(hr):
    x = np.arange(23 * 37, dtype="i4").reshape(23, 37)
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_chunk((5, 8))
    creation.set_shuffle()
    creation.set_deflate(1)
    # h5py does not wrap this call, but links the library that has it.
    set_options = ctypes.CDLL(h5py.defs.__file__).H5Pset_chunk_opts
    assert set_options(ctypes.c_int64(creation.id), 2) == 0
    with h5py.File("a.h5", "w", libver=("v110",) * 2) as f:
        dataset = h5d.create(f.id, b"x", h5t.STD_I32LE, h5s.create_simple(x.shape), creation)
        dataset.write(h5s.ALL, h5s.ALL, x)
    with h5py.File("a.h5") as f:
        assert f["x"].id.get_chunk_info_by_coord((20, 0)).size == 160
    assert_array_equal(hr.value("x", x="a.h5"), x)


@pytest.mark.parametrize("filters", [{}, {"compression": "gzip"}])
def test_tiny_chunks_in_any_order_of_the_file(hr, filters):
    x = np.full((300, 100), -1, "i4")
    with h5py.File("a.h5", "w", rdcc_nbytes=0) as f:
        stored = f.create_dataset("x", x.shape, x.dtype, chunks=(2, 3), fillvalue=-1, **filters)
        for row in np.random.default_rng(0).permutation(300)[:200]:
            stored[row] = x[row] = np.arange(100) + 100 * row
    assert_array_equal(hr.value("x", x="a.h5"), x)


def test_a_chunk_beyond_the_budget_names_one_that_does(hr):
    hr.put("a.h5", "x", np.ones(2**21), chunks=(2**21,), compression="lzf")
    message = hr.refuses(4, "eval", "sum(x)", "-i", "x=a.h5", "--host-memory", "8MiB")
    needed = message.split("--host-memory ")[1].split()[0]
    assert hr.value("sum(x)", "--host-memory", needed, x="a.h5") == 2**21
