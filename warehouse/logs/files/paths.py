"""Finding a log's files, and the columns that their paths hold."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from infra.disks import refuse_address
from infra.errors import PlaytellError
from warehouse.names import plain_name


def _naturally(path: Path) -> list[Any]:
    """So that day2 comes before day10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))]


def origins(patterns: Sequence[Any]) -> list[Any]:
    """Each file once, and then any tables that are in memory."""
    paths: dict[Path, Path] = {}
    for pattern in (one for one in patterns if isinstance(one, str | os.PathLike)):
        refuse_address(pattern)
        found = [str(pattern)]
        if not Path(pattern).exists():
            found = glob.glob(str(Path(pattern).expanduser()), recursive=True)  # noqa: PTH207
        if not found:
            raise PlaytellError(f"No file matches {pattern}.")
        if not (
            files := [path for path in sorted(map(Path, found), key=_naturally) if path.is_file()]
        ):
            raise PlaytellError(
                f"{pattern} is not a file. For a folder, give a pattern: 'logs/*.csv'."
            )
        for path in files:
            paths.setdefault(path.absolute(), path)
    return [*paths.values(), *(one for one in patterns if not isinstance(one, str | os.PathLike))]


def path_names(pattern: str | None) -> list[str]:
    return [plain_name(name) for name in re.findall(r"\{([^{}]+)\}", pattern or "")]


def from_path(pattern: str | None, path: Path | None) -> dict[str, str]:
    """`{name}` and `*` each match within one folder's or file's name, and take as much as they can."""
    if not pattern:
        return {}
    pieces = re.split(r"(\{[^{}]+\}|\*)", pattern.removeprefix("./").lstrip("/"))
    wild = {True: "[^/]*", False: "([^/]+)"}
    regex = "".join(
        wild[piece == "*"] if i % 2 else re.escape(piece) for i, piece in enumerate(pieces)
    )
    if not (match := path and re.search(f"/{regex}$", os.path.abspath(path))):  # noqa: PTH100
        raise PlaytellError(
            f"--from-path {pattern!r} does not match the end of {path or 'a path: a table has none'}."
        )
    values: dict[str, str] = {}
    for name, value in zip(path_names(pattern), match.groups(), strict=True):
        if values.setdefault(name, value) != value:
            raise PlaytellError(f"--from-path finds two values of {name!r} in {path}.")
    return values
