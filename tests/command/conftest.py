import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import h5py
import hdf5plugin
import pytest

hdf5plugin.register(force=True)  # In the place of netCDF's Blosc plugin, which can crash h5py.
HEADRACE = os.environ.get("HEADRACE", "headrace")


class Command:
    """Runs the command in the current folder, which is the test's own."""

    def start(self, *arguments, **options):
        return subprocess.Popen([HEADRACE, *arguments], **options)

    def __call__(self, *arguments, status=0, **options):
        command = [HEADRACE, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        assert status in (None, done.returncode), done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self("eval", "--json", *arguments, **options).stdout)

    def refuses(self, status, *arguments, **options):
        """Returns the message, having checked that nothing was printed or left behind."""
        before = set(Path().iterdir())
        done = self(*arguments, status=status, **options)
        assert done.stdout == ""
        assert set(Path().iterdir()) == before
        return done.stderr

    def value(self, expression, *arguments, **options):
        """The expression's array, by way of a file. Inputs are keywords that hold text."""
        for name in [name for name, place in options.items() if isinstance(place, str)]:
            arguments += ("-i", f"{name}={options.pop(name)}")
        self("eval", f"value = {expression}", "-o", "value=value.out", *arguments, **options)
        result = self.get("value.out", "value")
        os.remove("value.out")
        return result

    def has_hdf5_2(self):
        return "HDF5 ok 1." not in " ".join(self("doctor").stdout.split())

    def explain(self, place):
        return self("eval", "--explain", "sum(x)", "-i", f"x={place}").stdout

    def put(self, file, name, data, attrs=(), **options):
        with h5py.File(file, "a") as f:
            f.create_dataset(name, data=data, **options).attrs.update(attrs)

    def get(self, file, name):
        with h5py.File(file) as f:
            return f[name][()]


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, default=60, help="of the sweep against h5py")
    parser.addoption("--kills", type=int, default=12, help="at random moments of a run")
    parser.addoption("--seeds", type=int, default=1, help="of shapes, chunks and budgets")


def pytest_generate_tests(metafunc):
    if "layout_seed" in metafunc.fixturenames:
        metafunc.parametrize("layout_seed", range(metafunc.config.getoption("seeds")))


def pytest_collection_modifyitems(items):
    """With HEADRACE_SHARD set to "I N", only every Nth case is kept, from the Ith."""
    shard, shards = map(int, os.environ.get("HEADRACE_SHARD", "0 1").split())
    items[:] = items[shard::shards]


@pytest.fixture
def faulty():
    """Makes the environment of a command whose file system misbehaves: see faults/faults.cpp."""

    def environment(**faults):
        library = Path(shutil.which(HEADRACE)).parent / "../lib/libheadrace_faults.so"
        assert library.exists()
        settings = {f"FAULT_{name.upper()}": str(value) for name, value in faults.items()}
        return os.environ | settings | {"LD_PRELOAD": str(library)}

    return environment


@pytest.fixture
def offline(hr, monkeypatch):
    """No setting of this machine's may lead anywhere else, and faults are quick."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", "config")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", "credentials")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("HEADRACE_ATTEMPTS", "3")


@pytest.fixture
def few_descriptors():
    """Options for a command that may open 256 files."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))}


@pytest.fixture
def hr(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()
