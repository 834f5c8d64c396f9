import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.drill
ROOT = Path(__file__).parents[2]
PACKAGES = ("infra", "warehouse", "sim", "readers", "adaptation", "flows", "playtell")


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(tmp_path):
    source = shutil.copytree(
        ROOT,
        tmp_path / "source",
        ignore=shutil.ignore_patterns(".*", "__pycache__", "playtell-data", "*.egg-info", "build"),
    )
    wanted = {
        str(p.relative_to(source))
        for name in PACKAGES
        for p in (source / name).rglob("*")
        if p.is_file()
    }
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source],
        check=True,
    )
    packed = {
        name
        for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
        if "dist-info" not in name
    }
    assert packed == {name for name in wanted if not name.startswith("infra/deploy/")}
