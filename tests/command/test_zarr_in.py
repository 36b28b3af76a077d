"""Reading what zarr-python, TensorStore and xarray wrote."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import tensorstore
import xarray
import zarr
from arrays import assert_same, random_array
from zarr import codecs

pytestmark = pytest.mark.filterwarnings("ignore")
DATA = np.arange(11 * 14, dtype="u2").reshape(11, 14) * 7


def random_layout(rng, x):
    chunks = tuple(int(n) for n in rng.integers(1, 12, x.ndim))
    if rng.random() < 0.4:
        compressors = [None, numcodecs.Zlib(), numcodecs.GZip(), numcodecs.LZ4(), numcodecs.Zstd()]
        return {
            "chunks": chunks,
            "zarr_format": 2,
            "order": rng.choice(["C", "F"]).item(),
            "compressors": rng.choice([*compressors, numcodecs.Blosc(shuffle=2)]),
            "filters": rng.choice([None, numcodecs.Shuffle(x.itemsize), numcodecs.CRC32()]),
            "chunk_key_encoding": {"name": "v2", "separator": rng.choice([".", "/"]).item()},
        }
    compressors = [None, codecs.GzipCodec(), codecs.ZstdCodec(), codecs.BloscCodec()]
    layout = {
        "chunks": chunks,
        "compressors": rng.choice([*compressors, codecs.Crc32cCodec()]),
        "serializer": codecs.BytesCodec(endian=rng.choice(["little", "big"]).item()),
        "filters": [codecs.TransposeCodec(order=rng.permutation(x.ndim).tolist())] * min(x.ndim, 1),
        "chunk_key_encoding": {"name": rng.choice(["default", "v2"]).item(), "separator": "."},
    }
    if x.ndim and rng.random() < 0.5:
        shape = tuple(n * int(rng.integers(1, 4)) for n in chunks)
        layout["shards"] = {"shape": shape, "index_location": rng.choice(["start", "end"]).item()}
    return layout


@pytest.mark.parametrize("seed", range(40))
def test_what_zarr_python_wrote(hr, seed):
    rng = np.random.default_rng(seed)
    x = random_array(rng, ranks=(0, 3), longest=25)
    options = {"shape": x.shape, "dtype": x.dtype, "fill_value": x.dtype.type(1)}
    stored = zarr.create_array("a.zarr", **options, **random_layout(rng, x))
    part = tuple(slice(rng.integers(n)) for n in x.shape) if seed % 3 == 0 else ...
    stored[part] = x[part]
    view = "[::-2].T" if x.ndim and seed % 2 else ""
    wanted = eval(f"stored[...]{view}")
    assert_same(hr.value(f"x{view}", "--tile", "2KiB", x="a.zarr"), wanted)


@pytest.mark.parametrize("seed", range(6))
def test_what_tensorstore_wrote(hr, seed):
    rng = np.random.default_rng(seed)
    x = random_array(rng, ranks=(2, 3), longest=30)
    layout = tensorstore.ChunkLayout(
        read_chunk_shape=[3] * x.ndim,
        write_chunk_shape=[3 + 6 * (seed % 2)] * x.ndim,
        inner_order=rng.permutation(x.ndim).tolist() if seed % 2 else None,
    )
    spec = {"driver": "zarr3" if seed % 2 else "zarr", "kvstore": f"file://{Path.cwd()}/a.zarr/"}
    options = {"shape": x.shape, "dtype": x.dtype, "chunk_layout": layout, "create": True}
    tensorstore.open(spec, **options).result().write(x).result()
    assert_same(hr.value("x", x="a.zarr"), x)


@pytest.mark.parametrize(
    ("dtype", "filters"),
    [
        (">i4", [numcodecs.Delta(">i4", "i1")]),
        ("f4", [numcodecs.Delta("f4")]),
        ("f8", [numcodecs.FixedScaleOffset(3, 7, "f8", ">i2"), numcodecs.Delta(">i2")]),
        ("f4", [numcodecs.FixedScaleOffset(0.1, 3.3, "f4")]),
        ("f4", [numcodecs.BitRound(3), numcodecs.Adler32()]),
        ("f8", [numcodecs.Quantize(2, "f8", "f4"), numcodecs.Fletcher32()]),
        ("i8", [numcodecs.AsType("i2", "i8"), numcodecs.CRC32C()]),
        ("?", [numcodecs.PackBits()]),
    ],
    ids=str,
)
def test_the_filters_of_numcodecs(hr, dtype, filters):
    x = (np.random.default_rng(0).normal(size=(9, 7)) * 9).round(3).astype("f8").astype(dtype)
    x = x if dtype != "?" else DATA % 3 == 0
    stored = zarr.create_array("a.zarr", data=x, chunks=(5, 3), zarr_format=2, filters=filters)
    assert_same(hr.value("x", x="a.zarr"), stored[...])


def test_numcodecs_in_version_3(hr):
    options = {"filters": codecs.numcodecs.Delta(dtype="u2"), "chunks": (4, 5)}
    zarr.create_array("a.zarr", data=DATA, compressors=codecs.numcodecs.LZ4(), **options)
    assert_same(hr.value("x", x="a.zarr"), DATA)


def edit(file, **changes):
    Path(file).write_text(json.dumps(json.loads(Path(file).read_text()) | changes))


@pytest.mark.parametrize(
    ("dtype", "fill", "value"),
    [
        ("f4", "0x3fc00000", 1.5),
        ("f8", "-Infinity", -np.inf),
        ("f2", np.nan, np.nan),
        ("u8", 2**64 - 1, 2**64 - 1),
        ("c8", [1, "NaN"], complex(1, np.nan)),
    ],
)
def test_absent_chunks_have_the_fill_value(hr, dtype, fill, value):
    zarr.create_array("a.zarr", shape=(3,), dtype=dtype, serializer=codecs.BytesCodec(endian="big"))
    edit("a.zarr/zarr.json", fill_value=fill)
    assert_same(hr.value("x", x="a.zarr"), np.full(3, value, dtype))


def test_a_fill_value_of_version_2_masks_only_for_xarray(hr):
    group = zarr.create_group("a.zarr", zarr_format=2)
    stored = group.create_array("0", data=np.arange(4.0).reshape(2, 2), fill_value=0)
    assert hr.value("nanmean(x)", x="a.zarr") == 1.5
    stored.attrs["_ARRAY_DIMENSIONS"] = ["y", "x"]
    assert hr.value("nanmean(x)", x="a.zarr") == 2
    group.attrs["multiscales"] = [{"datasets": [{"path": "0"}]}]
    for place in ["a.zarr", "a.zarr:/0", "a.zarr/0"]:
        assert hr.value("nanmean(x)", x=place) == 1.5


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("text", ["U", "O", "S"])
def test_what_xarray_wrote_keeps_its_labels(hr, version, text):
    sites = np.array(["a", "bc" if text == "S" else "Köln", ""], text)
    coords = {"time": xarray.date_range("2001", periods=2), "site": sites}
    t = xarray.DataArray([[0, 1.5, 2], [np.nan, 3, 4]], coords, name="t", attrs={"odd": np.nan})
    encoding = {"t": {"dtype": "f4", "_FillValue": -9.5}, "site": {"chunks": (2,)}}
    t.to_zarr("a.zarr", zarr_format=version, encoding=encoding)
    t = t.assign_coords(site=sites.astype("U"))
    for place in ["a.zarr", "a.zarr/:t", "a.zarr/t/"]:
        hr("eval", "y = t * 2", "-i", f"t={place}", "-o", "y=y.nc", "--overwrite")
        xarray.testing.assert_equal(xarray.load_dataarray("y.nc"), t * 2)
    listed = {
        each["path"]: each for each in json.loads(hr("ls", "--json", "a.zarr").stdout)["datasets"]
    }
    assert (listed["/t"]["dims"], listed["/site"]["dtype"]) == (["time", "site"], "string")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("folder", ["", "a.zarr/"])
def test_zipped_stores(hr, method, folder):
    zarr.create_array("a.zarr", name="g/x", data=DATA, chunks=(2, 7), shards=(4, 14))
    with zipfile.ZipFile("a.zip", "w", method) as archive:
        archive.writestr(f"{folder}g/x/c/0/0", b"an earlier state")
        for file in Path("a.zarr").rglob("*"):
            archive.write(file, folder + str(file.relative_to("a.zarr")))
    assert_same(hr.value("x[::-1]", x="a.zip"), DATA[::-1])
    os.truncate("a.zip", os.path.getsize("a.zip") - 30)
    assert "truncated" in hr.refuses(3, "ls", "a.zip")


def test_a_glob_joins_stores_with_few_descriptors(hr, few_descriptors):
    zarr.create_array("part0.zarr", data=DATA, chunks=(1, 1))
    for i in range(1, 12):
        shutil.copytree("part0.zarr", f"part{i}.zarr")
    os.mkdir("part_of_nothing.zarr")
    found = hr.value("x", "--threads", "8", x="part*.zarr", **few_descriptors)
    assert_same(found, np.tile(DATA, (12, 1)))


@pytest.mark.parametrize("shards", [None, (4, 14)])
@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "link", "folder"])
def test_damage_is_never_read_as_the_fill_value(hr, shards, damage):
    packing = codecs.ZstdCodec(checksum=True)
    zarr.create_array("a.zarr", data=DATA, chunks=(4, 14), shards=shards, compressors=packing)
    chunk = Path("a.zarr/c/1/0")
    data = chunk.read_bytes()
    chunk.unlink()
    if damage in ("link", "folder"):
        chunk.symlink_to("nowhere") if damage == "link" else chunk.mkdir()
    else:
        flipped = data[:20] + bytes([data[20] ^ 1]) + data[21:]
        chunk.write_bytes({"empty": b"", "cut": data[:-3], "flipped": flipped}[damage])
    assert "a.zarr: the chunk at (4, 0)" in hr.refuses(3, "eval", "sum(x)", "-i", "x=a.zarr")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"shape": [2**40, 2**40]}, "impossibly large"),
        ({"shape": [-1, 3]}, "impossible"),
        (
            {"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2**20] * 2}}},
            "at most",
        ),
        ({"chunk_grid": {"name": "rectilinear"}}, "rectilinear"),
        ({"codecs": [{"name": "bytes"}, {"name": "numcodecs.pickle"}]}, "pickle"),
        ({"data_type": "numpy.datetime64"}, "datetime64"),
        ({"fill_value": 70000}, "fill_value"),
        ({"novelty": {}}, "novelty"),
        ({"storage_transformers": [{"name": "x"}]}, "storage_transformers"),
        ({"zarr_format": 4}, "Zarr 3"),
    ],
    ids=str,
)
def test_what_is_not_understood_is_refused_by_name(hr, changes, words):
    zarr.create_array("a.zarr", data=DATA)
    edit("a.zarr/zarr.json", harmless={"must_understand": False})
    assert hr.value("sum(x)", x="a.zarr") == DATA.sum()
    edit("a.zarr/zarr.json", **changes)
    assert words in hr.refuses(3, "eval", "sum(x)", "-i", "x=a.zarr")


def test_names_do_not_lead_out_of_a_store(hr):
    name = "../secret.zarr"
    zarr.create_array("secret.zarr", data=np.arange(3) + 10, dimension_names=[name])
    group = zarr.create_group("a.zarr")
    group.create_array("x", data=np.arange(3), dimension_names=[name])
    hr("eval", "y = x", "-i", "x=a.zarr", "-o", "y=y.csv")
    assert Path("y.csv").read_text() == "y\n0\n1\n2\n"
    assert "name" in hr.refuses(2, "eval", "x", "-i", f"x=a.zarr:/{name}")
    assert "name" in hr.refuses(2, "eval", "y = 1", "-o", f"y=a.zarr:/{name}/y")
    group.attrs["ome"] = {"multiscales": [{"datasets": [{"path": name}]}]}
    assert "outside" in hr.refuses(3, "eval", "x", "-i", "x=a.zarr")


def test_a_job_notices_a_changed_chunk(hr):
    stored = zarr.create_array("a.zarr", data=DATA, chunks=(4, 14))
    job = 'program = "y = sum(x)"\n[inputs]\nx = "a.zarr"\n[outputs]\ny = "y.zarr"\n'
    Path("job.toml").write_text(job)
    states = []
    for value in [None, None, 9]:
        if value:
            stored[10, 0] = value
        states.append(json.loads(hr("run", "job.toml", "--json").stdout)["status"])
    assert states == ["done", "skipped", "done"]
    assert zarr.open("y.zarr")["y"][...] == stored[...].sum()
