"""Writes the fuzzers' first inputs: the manual's code, and real chunks. Usage: seeds.py FOLDER"""

import hashlib
import io
import re
import struct
import sys
import tempfile
import warnings
import zlib
from pathlib import Path

import h5py
import hdf5plugin
import mrcfile
import netCDF4
import numcodecs
import numpy as np
import tifffile
import zarr
from hdf5plugin import LZ4, Bitshuffle, Blosc, Zstd

hdf5plugin.register(force=True)  # In the place of the plugins that netCDF4 brings.
DOCS = Path(__file__).resolve().parents[2] / "docs"
# Those of "others" are in the order of their fuzzer's codecs.
FILTERS = {
    "lz4": [LZ4(), LZ4(nbytes=100)],
    "bitshuffle": [Bitshuffle(n, name) for n in (0, 16) for name in ("none", "lz4", "zstd")],
    "blosc": [Blosc(name, 5, n) for n in range(3) for name in ("blosclz", "lz4", "zlib", "zstd")],
    "others": [
        {"compression": "gzip"},
        {"fletcher32": True},
        {"compression": "lzf"},
        {"shuffle": True},
        Zstd(),
    ],
}


def chunks(filters):
    for number, options in enumerate(filters):
        for dtype in ["u1", "u2", "f8"]:
            with h5py.File(io.BytesIO(), "w") as f:
                x = f.create_dataset("x", data=np.arange(301) // 20, dtype=dtype, **options)
                f.flush()
                parameters = (*x.id.get_create_plist().get_filter(0)[2], *[0] * 5)[:5]
                header = struct.pack("=2H5I", number, x.nbytes, *parameters)
                yield header + x.id.read_direct_chunk((0,))[1]


def programs():
    for code in re.findall(r"`([^`\n]+)`", (DOCS / "language.md").read_text()):
        yield code.encode()
    for block in re.findall(r"```python\n(.*?)```", (DOCS / "language.md").read_text(), re.S):
        yield b"x = a\n" + block.encode()
    yield b"for i, r in enumerate(a):\n\tif i in (0, 2): continue\n\telif not i: break\n\tb[i] = i"
    for name in ["uniform", "normal", "lognormal", "integers", "poisson"]:
        yield f"y = random.{name}(3, size=(2, 4), seed=1) * b".encode()
    for name in re.findall(r"`(\w+)", (DOCS / "functions.md").read_text()):
        yield f"y = {name}(a[1:, ::-1], b)".encode()
        yield f"y = np.{name}(a).reshape(-1, 2)".encode()


def time_units():
    for unit in ["days", "ms", "3 h", "(Hz)^-1", "kilosecond.s/s", "common_years", "months"]:
        for start in ["since 1-1-1", "@ 19700101T0630 -600", "after -4712-12-31 23:59:59.5Z"]:
            yield f"{unit} {start}".encode()


def npy_headers():
    for version, order, shape in [(1, "C", ()), (2, "F", (2, 3)), (3, "C", (4,))]:
        file = io.BytesIO()
        np.lib.format.write_array(file, np.zeros(shape, ">c8", order), (version, 0))
        yield file.getvalue()
        yield file.getvalue().replace(b"} " + b" " * 20, b"} # headrace_job=2-abc")


def files(folder):
    x = (np.arange(2 * 3 * 20) // 7).reshape(2, 3, 20)
    for dtype, options in [
        ("u1", {"imagej": True}),
        ("u2", {"ome": True, "compression": "lzw", "predictor": True}),
        (">f4", {"bigtiff": True, "compression": "zlib", "predictor": True, "tile": (16, 16)}),
        ("?", {"compression": "packbits", "rowsperstrip": 2, "metadata": None}),
    ]:
        tifffile.imwrite(folder / "a.tif", x.astype(dtype), **options)
        yield (folder / "a.tif").read_bytes()
    for dtype in ["i1", ">f4"]:
        mrcfile.write(folder / "a.mrc", x.astype(dtype), overwrite=True, voxel_size=2)
        yield (folder / "a.mrc").read_bytes()
    for model in ["CLASSIC", "64BIT_OFFSET", "64BIT_DATA"]:
        with netCDF4.Dataset(folder / "a.nc", "w", format=f"NETCDF3_{model}") as file:
            file.createDimension("t", None)
            file.createDimension("x", 3)
            file.createVariable("x", "S1", "x")[:] = list("abc")
            file.createVariable("t", "f8", "t")[:] = [1, 2]
            v = file.createVariable("v", "i2", ("t", "x"), fill_value=3)
            v[:], v.units, v.scale_factor = x[..., 0], "K", 0.5
        yield (folder / "a.nc").read_bytes()
    filters = [numcodecs.FixedScaleOffset(1, 2, "f4", "i2"), numcodecs.Delta("i2")]
    for options in [
        {"zarr_format": 2, "order": "F", "filters": filters, "compressors": numcodecs.LZ4()},
        {"zarr_format": 2, "compressors": numcodecs.GZip(), "fill_value": np.nan},
        {"filters": zarr.codecs.TransposeCodec(order=(1, 0)), "dimension_names": ["y", "x"]},
        {"shards": (4, 20), "compressors": None, "attributes": {"a": [[1.5], [np.nan]], "b": {}}},
    ]:
        store = folder / "a.zarr"
        zarr.create_array(store, data=x[0].astype("f4"), chunks=(2, 10), overwrite=True, **options)
        names = [".zarray", "0.0"] if "zarr_format" in options else ["zarr.json", "c/0/0"]
        yield b"\0".join((store / name).read_bytes() for name in names)


def remote_texts():
    yield from [b"https://me:word@host:80/a b.h5?x=1#y", b"S3://bucket/*.nc", b"http://[::1]/a"]
    yield b"bytes 5-9/10"
    yield b'[profile "a b"]\r\n# c\nregion = x\ns3 =\n  endpoint_url: http://a\n[default]\nk=v'


def functions():
    yield b"auto n = x / 2; n %= -x; if constexpr (is_int<T>) return T{n}; else return {};"
    yield b"constexpr int K[] = {1}, N = 2; // a\n---\nfor (T i = 0; i < N; ++i) x >>= K[0];"
    yield b"template <class U> U f(U& v) { return v * 1.5e+3; }\n---\nreturn static_cast<T>(f(x));"
    yield b"struct A : Sum<T> { using B = c64; B b; };\n---\nreturn A::B{1, 2}.re - A::init();"


def codec_streams():
    yield struct.pack("<H", 40) + b"\x3fabc\x03\x00\x0d\x50vwxyz"
    for data in [(DOCS / "view.md").read_bytes(), bytes(9000), b"abc" * 20]:
        for level, strategy in [(0, 0), (1, zlib.Z_FIXED), (6, 0), (6, zlib.Z_HUFFMAN_ONLY)]:
            encoder = zlib.compressobj(level, wbits=-15, memLevel=4, strategy=strategy)
            yield encoder.compress(data) + encoder.flush()


seeds = {"program": programs(), "time-units": time_units(), "npy-header": npy_headers()}
seeds |= {"remote": remote_texts(), "dialect": functions(), "codec-kernels": codec_streams()}
warnings.simplefilter("ignore")
with tempfile.TemporaryDirectory() as scratch:
    seeds["files"] = list(files(Path(scratch)))
seeds |= {name: chunks(filters) for name, filters in FILTERS.items()}
for fuzzer, inputs in seeds.items():
    folder = Path(sys.argv[1], fuzzer)
    folder.mkdir(parents=True, exist_ok=True)
    for data in inputs:
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)
