"""Writes programs, their inputs, and what NumPy makes of them, for the C++ tests.

Usage: generate.py FOLDER

inputs.h5 is written by h5py. The expected values are plain bytes in expected.bin, so that they
do not pass through Headrace's reader. cases.json says what is where.
"""

import json
import os
import sys
import warnings
from pathlib import Path

import h5py
import numpy as np
from algebra_cases import algebra_cases, random_algebra_cases
from climate_cases import climate_cases
from crossing_cases import crossing_cases, random_crossing_cases
from function_cases import function_cases, promotion_cases, reduction_cases
from imaging_cases import imaging_cases
from names import NAMES
from program_cases import program_cases, random_cases
from signal_cases import signal_cases
from storage_cases import storage_cases
from wide_cases import wide_cases


def describe(case, file, expected):
    group = file.create_group(str(len(file)))
    scope = dict(NAMES)
    for name, value in case.inputs.items():
        if callable(value):
            value(group, name)
        else:
            data, options = value if isinstance(value, tuple) else (value, {})
            group.create_dataset(name, data=data, **options)
        stored = np.asarray(group[name][()])
        scope[name] = stored.astype(stored.dtype.newbyteorder("="))

    results, refused = [], []
    for text in case.programs:
        *steps, last = text.split("; ")
        names = {k: v.copy() if k in case.inputs else v for k, v in scope.items()}
        try:
            exec("\n".join(steps), names)
            value = np.asarray(eval(last, names))
        except (TypeError, ValueError, IndexError, OverflowError, ZeroDivisionError, RuntimeError):
            refused.append(text)
            continue
        results.append(
            {
                "program": text,
                "dtype": value.dtype.name,
                "shape": value.shape,
                "offset": expected.tell(),
            }
        )
        expected.write(value.tobytes())
    return {
        "name": case.name,
        "inputs": {name: f"{group.name}/{name}" for name in case.inputs},
        "results": results,
        "refused": refused,
        "ulps": case.ulps,
        "scale": float(case.scale),
    }


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    chains = int(os.environ.get("HEADRACE_CHAINS", 60))
    suites = {
        "functions": function_cases(),
        "promotion": promotion_cases(),
        "reductions": reduction_cases(),
        "programs": program_cases(),
        "random": random_cases(),
        "crossing": crossing_cases(),
        "chains": random_crossing_cases(chains),
        "wide": wide_cases(),
        "algebra": [*algebra_cases(), *random_algebra_cases(chains // 2)],
        "imaging": imaging_cases(),
        "climate": climate_cases(),
        "signals": signal_cases(),
        "storage": storage_cases(folder),
    }
    with (
        h5py.File(folder / "inputs.h5", "w", userblock_size=512) as file,
        open(folder / "expected.bin", "wb") as expected,
    ):
        index = {
            suite: [describe(case, file, expected) for case in cases]
            for suite, cases in suites.items()
        }
    (folder / "cases.json").write_text(json.dumps(index, indent=1))


if __name__ == "__main__":
    main()
