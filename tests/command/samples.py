"""What `formats/0.1.0` holds, and the program that had Headrace 0.1.0 make it.

Never make those files anew: a change that cannot read them needs a migration. For the samples of a
later release, run `python samples.py NEW_FOLDER PREFIX_OF_THAT_RELEASE`.
"""

import os
import subprocess
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np

DATE = 10**9  # Of every input. Stamps and checkpoints know an input by its date and its inode.
X = np.arange(48 * 16 * 16, dtype="f4").reshape(48, 16, 16) % 251
COUNTS = np.array([500, 40000, 7], "u2")
STORED = (X % 100 - 1).astype("i2")
PHYSICAL = np.where(STORED == -1, np.nan, STORED * 0.5 + 270)

# Programs of x, which is X, and of t, which is STORED. Each writes y to the file of its name.
OUTPUTS = {
    "plain.h5": ("y = x[:4] * 2", ()),
    "gzip.h5": ("y = x[:4] > 9", ("--compress", "gzip")),
    "zstd.h5": ("y = x[:4] * 1j", ("--compress", "zstd")),
    "lz4.h5": ("y = float16(x[:4])", ("--compress", "lz4")),
    "bitshuffle.h5": ("y = uint16(x[:4])", ("--compress", "bitshuffle-lz4")),
    "shards.h5": ("y = x[:4] + 1", ("--shards", "2")),
    "labelled.nc": ("y = decode_cf(t)[:4]", ()),
    "packed.nc": ("y = t[:4]", ()),
    "resumed.h5": ("y = x[:4] - 1", ("--resume",)),
}
CHECKPOINTS = {
    "reducing.h5": ("y = x - mean(x, axis=0)", ()),
    "sharding.h5": ("y = x * 3", ("--shards", "2", "--compress", "lz4", "--chunks", "1,16,16")),
    "scanning.h5": ("y = cumsum(x, axis=0)", ("--compress", "gzip", "--chunks", "1,16,16")),
    "decoding.nc": ("y = decode_cf(t) + 1", ("--compress", "gzip", "--chunks", "1,16,16")),
}
SMALL = ("--device", "cpu", "--tile", "1KiB", "--threads", "2", "--host-memory", "1MiB")

# Each job writes y to a file of its name, which for the last three is its input too.
JOBS = {
    "doubling": ("y = x[:2] * 2", {"x": "x.h5:/x"}),
    "drawing": ("y = random.normal(size=3)", {}),
    "decoding": ("y = nanmax(decode_cf(t), axis=0)", {"t": "t.nc:/t"}),
    "selecting": ("y = t[0]", {"t": "t.nc:/t"}),
    "subtracting": ("y = a - 7", {"a": "x.h5:/counts"}),
    "undecoded": ("y = t[0] + 0", {"t": "t.nc:/t"}),
    "unordered": ("y = m + 0", {"m": "month_*.nc:/m"}),
    "wrapping": ("y = a - 8", {"a": "x.h5:/counts"}),
    "flipped": ("y = t[0] - f", {"t": "t.nc:/t", "f": "flipped.nc:/f"}),
    "in_place": ("y = y - 8", {"y": "in_place.h5:/y"}),
    "by_link": ("y = y * 2", {"y": "by_link.h5:/link"}),
    "with_packed": ("y = y + t[0, 0, :3]", {"y": "with_packed.h5:/y", "t": "t.nc:/t"}),
}
INPUTS = ("x.h5", "t.nc", "flipped.nc", "month_jan.nc", "month_feb.nc")


def command(file, program, flags):
    return ("eval", program, "-i", "x=x.h5:/x", "-i", "t=t.nc:/t", "-o", f"y={file}", *flags)


def write_netcdf(file, name, values, attrs=(), **axes):
    with netCDF4.Dataset(file, "w") as f:
        for axis, coordinate in axes.items():
            f.createDimension(axis, len(coordinate))
            f.createVariable(axis, "f8", axis)[:] = coordinate
        if "time" in axes:
            f["time"].units = "days since 2001-01-01"
        fill = -1 if attrs else None
        variable = f.createVariable(name, values.dtype, tuple(axes), zlib=True, fill_value=fill)
        variable[:] = values
        variable.setncatts(dict(attrs))


def write_inputs():
    with h5py.File("x.h5", "w") as f:
        f.create_dataset("x", data=X, chunks=(1, 16, 16), compression="gzip", shuffle=True)
        f["counts"] = COUNTS
    packing = {"scale_factor": 0.5, "add_offset": 270.0, "units": "K"}
    write_netcdf("t.nc", "t", STORED, packing, time=range(48), lat=range(16), lon=range(16))
    write_netcdf("flipped.nc", "f", STORED[0], lat=range(16)[::-1], lon=range(16))
    write_netcdf("month_jan.nc", "m", np.array([1]), time=[0])
    write_netcdf("month_feb.nc", "m", np.array([2]), time=[31])
    for name in list(JOBS)[-3:]:
        with h5py.File(f"{name}.h5", "w") as f:
            f["y"], f["link"] = COUNTS, h5py.SoftLink("/y")


def date_inputs():
    for file in INPUTS:
        os.utime(file, (DATE, DATE))


def write_job(name):
    program, inputs = JOBS[name]
    lines = [f'program = "{program}"', f'outputs.y = "{name}.h5"', "options.overwrite = true"]
    lines += [f'inputs.{key} = "{place}"' for key, place in inputs.items()]
    Path(f"{name}.toml").write_text("\n".join(lines) + "\n")


def make(prefix):
    def run(*arguments, status=0, **faults):
        faults |= {"FAULT_DATED": str(DATE), "LD_PRELOAD": f"{prefix}/lib/libheadrace_faults.so"}
        done = subprocess.run([f"{prefix}/bin/headrace", *arguments], env=faults, check=False)
        assert done.returncode == status

    write_inputs()
    date_inputs()
    for file, (program, flags) in OUTPUTS.items():
        run(*command(file, program, flags))
    for file, (program, flags) in CHECKPOINTS.items():
        arguments = command(file, program, (*flags, *SMALL, "--resume"))
        calls = "45" if file == "reducing.h5" else "32"  # Somewhere in the last pass.
        run(*arguments, status=143, FAULT_KILL=calls, FAULT_SIGNAL="15")
    for name in JOBS:
        write_job(name)
        run("run", f"{name}.toml")


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    make(sys.argv[2])
