"""The installed package, as another project sees it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["HEADRACE"]).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after it is installed."""
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved")


def test_the_examples_build_against_it_and_are_right(prefix, tmp_path):
    examples = prefix / "share/doc/headrace/apps/examples"
    run("cmake", "-GNinja", "-S", examples, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    summary = run("ctest", "--test-dir", tmp_path, "--output-on-failure")
    assert re.search("100% tests passed.* out of 2", summary)
    assert "45" in run(prefix / "bin/headrace", "eval", "sum(arange(10))")


def test_it_exports_nothing_but_its_interface(prefix):
    library = next(prefix.glob("lib*/**/libheadrace.so.*.*.*"))
    symbols = run(
        "nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", library
    ).splitlines()
    assert any(name.startswith("headrace::Engine::run") for name in symbols)
    modules = "|".join(folder.name for folder in (ROOT / "src").iterdir() if folder.is_dir())
    public = rf"(typeinfo (name )?for |vtable for )?headrace::(?!({modules})::)"
    assert [name for name in symbols if not re.match(public, name)] == []


@pytest.mark.parametrize("page", ["README.md", "docs/kernels.md"])
def test_the_manual_quotes_the_examples(page):
    lines = {
        line.strip()
        for file in (ROOT / "apps/examples").glob("*.c*")
        for line in file.read_text().splitlines()
    }
    quoted = "".join(re.findall(r"```cpp\n(.*?)```", (ROOT / page).read_text(), re.S)).splitlines()
    assert quoted
    assert [line for line in quoted if line.strip() not in lines] == []


def test_no_library_is_loaded_from_the_current_folder(prefix, tmp_path):
    for name in ("libc.so.6", "libtbb.so.12", "libdeflate.so.0"):
        (tmp_path / name).write_text("data from somebody else")
    for folder in (BUILD, prefix):
        assert "45" in run(folder / "bin/headrace", "eval", "sum(arange(10))", cwd=tmp_path)
