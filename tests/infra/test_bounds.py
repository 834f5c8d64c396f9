import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def test_the_duckdb_that_prints_leak_reports_at_exit_cannot_be_installed():
    bounds = {one.name: one.specifier for one in map(Requirement, PROJECT["dependencies"])}
    assert list(bounds["duckdb"].filter(["2.0.0", "2.0.1"])) == ["2.0.1"]
