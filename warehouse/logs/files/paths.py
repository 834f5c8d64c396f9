"""Finding a log's files, and the columns that their paths hold."""

import contextlib
import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from infra.buckets import as_addressed, bucket_files, download, is_in_bucket
from infra.disks import refuse_address
from infra.errors import PlaytellError
from infra.scratch import scratch_folder
from warehouse.names import plain_name


def naturally(path: object) -> list[Any]:
    """Give a sort key under which day2 comes before day10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))]


def _copies_of(address: str, scratch: Path) -> list[Path]:
    files = sorted(bucket_files(address), key=lambda file: naturally(file.key))
    if not files:
        raise PlaytellError(f"No file matches {address}.")
    return download(files, scratch)


@contextlib.contextmanager
def with_local_copies(patterns: Sequence[Any]) -> Iterator[list[Any]]:
    """Put copies in the place of any addresses in a bucket. An error names the address, and not its copy."""
    if not any(map(is_in_bucket, patterns)):
        yield list(patterns)
        return
    with scratch_folder() as scratch:
        try:
            yield [
                own
                for one in patterns
                for own in (_copies_of(one, scratch) if is_in_bucket(one) else [one])
            ]
        except PlaytellError as error:
            raise PlaytellError(as_addressed(error)) from None


def origins(patterns: Sequence[Any]) -> list[Any]:
    """List each file that the patterns match once, followed by any tables that are in memory."""
    paths: dict[Path, Path] = {}
    for pattern in (one for one in patterns if isinstance(one, str | os.PathLike)):
        refuse_address(pattern)
        found = [str(pattern)]
        if not Path(pattern).exists():
            found = glob.glob(str(Path(pattern).expanduser()), recursive=True)  # noqa: PTH207
        if not found:
            raise PlaytellError(f"No file matches {pattern}.")
        files = [path for path in sorted(map(Path, found), key=naturally) if path.is_file()]
        if not files:
            raise PlaytellError(
                f"{pattern} is not a file. For a folder, give a pattern, such as '{str(pattern).rstrip('/')}/*'."
            )
        for path in files:
            paths.setdefault(path.absolute(), path)
    return [*paths.values(), *(one for one in patterns if not isinstance(one, str | os.PathLike))]


def path_names(pattern: str | None) -> list[str]:
    return [plain_name(name) for name in re.findall(r"\{([^{}]+)\}", pattern or "")]


def from_path(pattern: str | None, path: Path | None) -> dict[str, str]:
    """Read columns out of a path. `{name}` and `*` each match greedily, within one folder's or file's name."""
    if not pattern:
        return {}
    pieces = re.split(r"(\{[^{}]+\}|\*)", pattern.removeprefix("./").lstrip("/"))
    regex = ""
    for position, piece in enumerate(pieces):
        if position % 2 == 0:  # `re.split` puts the plain text at the even positions
            regex += re.escape(piece)
        elif piece == "*":
            regex += "[^/]*"
        else:
            regex += "([^/]+)"
    match = re.search(f"/{regex}$", os.path.abspath(path)) if path else None  # noqa: PTH100
    if not match:
        raise PlaytellError(
            f"--from-path {pattern!r} does not match the end of {path or 'a path: a table has none'}."
        )
    values: dict[str, str] = {}
    for name, value in zip(path_names(pattern), match.groups(), strict=True):
        if values.setdefault(name, value) != value:
            raise PlaytellError(f"--from-path finds two values of {name!r} in {path}.")
    return values
