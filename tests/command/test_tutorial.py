import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import HEADRACE

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("page", "output"), [("README.md", "sum.h5"), ("docs/tutorial.md", "anomaly.nc")]
)
def test_the_commands_can_be_pasted(hr, page, output):
    shutil.copytree(ROOT / "data", "data")
    prepare = [sys.executable, ROOT / "apps/cookbook/prepare.py", "detector", "work", "--mib", "4"]
    subprocess.run(prepare, check=True)
    blocks = re.findall(r"```sh\n((?:headrace|rm) .*?)```", (ROOT / page).read_text(), re.S)
    path = f"{Path(shutil.which(HEADRACE)).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "".join(blocks)],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert Path(output).exists()
    assert Path("corrected/scan_3.h5").exists()
