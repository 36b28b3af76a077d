import json
import os
import subprocess
from pathlib import Path

import h5py
import pytest

HEADRACE = os.environ.get("HEADRACE", "headrace")


class Command:
    """Runs the command in the current folder, which is the test's own."""

    def start(self, *arguments, **options):
        return subprocess.Popen([HEADRACE, *arguments], **options)

    def __call__(self, *arguments, status=0, **options):
        command = [HEADRACE, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        assert done.returncode == status, done.stderr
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

    def put(self, file, name, data, **options):
        with h5py.File(file, "a") as f:
            f.create_dataset(name, data=data, **options)

    def get(self, file, name):
        with h5py.File(file) as f:
            return f[name][()]


@pytest.fixture
def hr(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()
