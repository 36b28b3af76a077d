"""Datasets as h5py and libhdf5 write them. The file that holds them has a user block."""

import h5py
import hdf5plugin
import numpy as np
from case import DTYPES, GZIP, Case, noise
from h5py import h5d, h5p, h5s, h5t

hdf5plugin.register(force=True)  # In the place of netCDF's Blosc plugin, which can crash h5py.

PROGRAMS = ["x", "x[1:, ::-3]", "x[-1, -1]", "x.ravel()[2::5]"]
SHAPE, CHUNKS = (23, 37), (5, 8)
CODECS = {
    "zstd": {**hdf5plugin.Zstd(), "shuffle": True},
    "lz4": hdf5plugin.LZ4(),
    "lz4 in blocks": hdf5plugin.LZ4(nbytes=1000),
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle-lz4": hdf5plugin.Bitshuffle(),
    "bitshuffle-lz4 in tiny blocks": hdf5plugin.Bitshuffle(nelems=8),
    "bitshuffle-zstd": hdf5plugin.Bitshuffle(cname="zstd"),
    "blosc": hdf5plugin.Blosc(),
    "blosc-zstd": hdf5plugin.Blosc(cname="zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    "lzf": {"compression": "lzf", "shuffle": True},
}


def low_level(data, configure, file_type=None):
    def write(group, name):
        creation = h5p.create(h5p.DATASET_CREATE)
        configure(creation)
        stored = file_type or h5t.py_create(data.dtype)
        dataset = h5d.create(
            group.id, name.encode(), stored, h5s.create_simple(data.shape), creation
        )
        dataset.write(h5s.ALL, h5s.ALL, data)

    return write


def sparse(dtype, written, **options):
    def write(group, name):
        dataset = group.create_dataset(name, SHAPE, dtype, **options)
        if written:
            dataset[7:12, 20:] = 3

    return write


def skipped_filters(group, name):
    data = np.arange(23 * 37, dtype="i4").reshape(SHAPE)
    dataset = group.create_dataset(name, data=data, chunks=CHUNKS, **GZIP)
    plain = data[5:10, 8:16].tobytes()
    dataset.id.write_direct_chunk((5, 8), plain, filter_mask=0b11)
    shuffled = np.frombuffer(plain, "u1").reshape(-1, 4).T.tobytes()
    dataset.id.write_direct_chunk((10, 8), shuffled, filter_mask=0b10)


def checksum_first(creation):
    """The order that netCDF uses."""
    creation.set_chunk(CHUNKS)
    creation.set_fletcher32()
    creation.set_shuffle()
    creation.set_deflate(2)


def elsewhere(path, data, **options):
    def write(group, name):
        with h5py.File(path, "w", libver=("v110", "v110")) as other:
            other["padding"] = np.arange(1000)
            other.create_dataset("x", data=data, **options)
        group[name] = h5py.ExternalLink(path.name, "/x")

    return write


def storage_cases(folder):
    rng = np.random.default_rng(5)
    for code in DTYPES:
        for order in "<>":
            data = noise(rng, SHAPE, np.dtype(code).newbyteorder(order))
            yield Case(f"contiguous {data.dtype.str}", {"x": data}, PROGRAMS)
            filters = {"chunks": CHUNKS, "fletcher32": True, **GZIP}
            yield Case(f"filtered {data.dtype.str}", {"x": (data, filters)}, PROGRAMS)

    for name, codec in CODECS.items():
        for code in ["i1", "u2", ">f4", "i8", "c16"]:
            data = noise(rng, (70, 401), code)
            data[40:] = 1  # Some chunks compress, and some do not.
            options = {"chunks": (35, 299), **codec}
            yield Case(f"{name} of {code}", {"x": (data, options)}, PROGRAMS[:2])
        behind = {"chunks": (35, 299), "scaleoffset": 0, **codec}
        if "bitshuffle" not in name:  # Which needs whole elements.
            yield Case(f"{name} through libhdf5", {"x": (np.int32(data.real * 9), behind)}, ["x"])

    # A GPU is given only chunks that shrank, and these do.
    for code in ["?", "f2", ">i2", ">c8", ">c16", "f8"]:
        data = rng.integers(0, 3, (6, 9, 11, 61)).astype(code)
        views = ["x", "x[::2, 1:, ::-2, 3::4]", "x.reshape(-1, 33)[5:, ::2]", "x[0] + x[:, :1]"]
        for name, codec in {"gzip": GZIP, "bitshuffle": CODECS["bitshuffle-lz4"]}.items():
            options = {"chunks": (4, 5, 7, 37), "fletcher32": code == "f8", **codec}
            yield Case(f"smooth {code} in {name}", {"x": (data, options)}, views)

    data = noise(rng, SHAPE, "i4")

    twelve_bits = h5t.STD_I16BE.copy()
    twelve_bits.set_precision(12)
    twelve_bits.set_offset(3)
    layouts = {
        "plain chunks": (data, {"chunks": CHUNKS}),
        "a chunk beyond the shape": (data, {"chunks": (30, 64), "maxshape": (None, None), **GZIP}),
        "shuffle alone": (data, {"chunks": CHUNKS, "shuffle": True}),
        "a checksum of odd length": (data.astype("i1"), {"chunks": (3, 5), "fletcher32": True}),
        "a checksum of ones": (np.full(SHAPE, -1, "i2"), {"chunks": CHUNKS, "fletcher32": True}),
        "the checksum first": low_level(data.astype("f8"), checksum_first),
        "skipped filters": skipped_filters,
        "unwritten chunks": sparse(">f4", True, chunks=CHUNKS, fillvalue=-1.5, **GZIP),
        "no chunk written": sparse("u2", False, chunks=CHUNKS, fillvalue=7),
        "contiguous and unwritten": sparse(">i8", False, fillvalue=-9),
        "no fill value": sparse("f8", True, chunks=CHUNKS),
        "never filled": sparse("i4", False, chunks=CHUNKS, fillvalue=5, fill_time="never"),
        "scale-offset": (data, {"chunks": CHUNKS, "scaleoffset": 0}),
        "compact": low_level(data, lambda creation: creation.set_layout(h5d.COMPACT)),
        "twelve bits": low_level(data, lambda creation: None, twelve_bits),
        "an enum": (
            data.astype("u1") % 3,
            {"dtype": h5py.enum_dtype({"a": 0, "b": 1, "c": 2}, "u1")},
        ),
        "linked and contiguous": elsewhere(folder / "flat.h5", data),
        "a fixed array index": elsewhere(folder / "fixed.h5", data, chunks=CHUNKS, **GZIP),
        "an extensible index": elsewhere(
            folder / "grown.h5", data, chunks=CHUNKS, maxshape=(50, None)
        ),
        "a B-tree 2 index": elsewhere(
            folder / "tree.h5", data, chunks=CHUNKS, maxshape=(None, None)
        ),
    }
    for name, layout in layouts.items():
        yield Case(name, {"x": layout}, PROGRAMS)
    yield Case("no axes", {"x": np.float32(2.5)}, ["x", "x + arange(3)"])
    yield Case("no elements", {"x": np.zeros((3, 0), "i2")}, ["x", "sum(x, 1)"])
