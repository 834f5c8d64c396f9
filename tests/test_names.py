"""A name in the source means one thing."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("infra", "warehouse", "sim", "readers", "adaptation", "flows", "playtell")


def test_no_public_class_name_has_two_meanings():
    files_of = defaultdict(list)
    for package in PACKAGES:
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.parse(path.read_bytes()).body:
                if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                    files_of[node.name].append(str(path.relative_to(ROOT)))
    assert files_of["Workspace"]
    assert {name: files for name, files in files_of.items() if len(files) > 1} == {}
