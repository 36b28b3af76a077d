"""SIGKILL at random moments leaves the old file or the whole new one. See --kills."""

import collections
import os
import random
import time
from pathlib import Path

import h5py
import numpy as np
import pytest


@pytest.mark.parametrize("adding", [False, True])
def test_kills(hr, pytestconfig, adding):
    old, new = np.arange(2**19), np.arange(2**20) * 3
    hr.put("old.h5", "y", old[:9])
    if adding:
        hr.put("old.h5", "kept", old)
    before = Path("old.h5").read_bytes()
    os.remove("old.h5")

    def start(compress):
        Path("a.h5").write_bytes(before)
        flags = ["-o", "y=a.h5", "--overwrite", "--compress", compress]
        return hr.start("eval", "y = arange(2**20) * 3", *flags), time.monotonic()

    spans = {}
    for compress in ["none", "lz4"]:
        job, began = start(compress)
        assert job.wait() == 0
        spans[compress] = time.monotonic() - began

    dice, seen = random.Random(adding), collections.Counter()
    while seen.total() < pytestconfig.getoption("kills") // 2:
        compress = dice.choice(list(spans))
        job, _ = start(compress)
        time.sleep(dice.uniform(0, spans[compress]))
        job.kill()
        killed = job.wait() != 0
        state = "old" if killed and Path("a.h5").read_bytes() == before else "new"
        if state == "new":
            with h5py.File("a.h5") as f:
                np.testing.assert_array_equal(f["y"], new)
                assert not adding or np.array_equal(f["kept"], old)
        seen[state, "with leftovers" if len(os.listdir()) > 1 else "clean"] += killed
        hr("eval", "z = 1", "-o", "z=a.h5")
        assert os.listdir() == ["a.h5"]
    print(dict(seen))
