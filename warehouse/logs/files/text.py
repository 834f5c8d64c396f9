"""A user's file as text, within the limits on its size."""

import gzip
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, NamedTuple

from infra.errors import PlaytellError
from infra.files import HEAD_BYTES, decoded, encoding_of

MAX_LINE_BYTES = 1_000_000
# A packed file that is both large and grows this many times over is refused, since it could fill the disk.
_MAX_EXPANSION, _FREE_BYTES = 200, 200_000_000
_CHUNK = 100_000  # bytes read at a time


def check_expansion(path: Path, unpacked: int) -> None:
    if unpacked > _FREE_BYTES and unpacked > _MAX_EXPANSION * path.stat().st_size:
        raise PlaytellError(
            f"{path} is over the limit for a packed file, which is to grow {_MAX_EXPANSION}-fold. "
            "If that is meant, save it unpacked."
        )


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def unzipped(path: Path, target: Path) -> Path:
    """Return the file itself or, if it is gzipped, unpack it to `target` and return that."""
    if not head_of(path).startswith(b"\x1f\x8b"):
        return path.resolve()
    with gzip.open(path) as packed, target.open("wb") as copy:
        while copy.write(packed.read(_CHUNK)):
            check_expansion(path, copy.tell())
    return target


def detected_encoding(path: Path) -> str:
    """Detect a file's encoding from the bytes around the first one that is not ASCII."""
    with path.open("rb") as file:
        sample = b""
        while sample.isascii():
            chunk = file.read(_CHUNK)
            if not chunk:
                break
            sample = sample[-_CHUNK:] + chunk
        return encoding_of(sample + file.read(2 * _CHUNK), len(sample) + _CHUNK)


class TextFile(NamedTuple):
    path: Path  # as the user named it
    unzipped: Path
    encoding: str

    def opened(self) -> AbstractContextManager[IO[str]]:
        advice = "Mend it, or name the file's encoding with --encoding."
        return decoded(self.path, self.unzipped.open("rb"), self.encoding, advice)

    def lines(self) -> Iterator[str]:
        with self.opened() as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), ""), 1):
                if len(line) > MAX_LINE_BYTES:
                    limit = f"over the limit of {MAX_LINE_BYTES:,} bytes a line"
                    raise PlaytellError(f"{self.path}, line {number}: {limit}.")
                yield line

    def copy_as_utf8(self, target: Path, skipped_lines: int = 0) -> Path:
        with self.opened() as source, target.open("w", encoding="utf-8", newline="") as copy:
            for _ in range(skipped_lines):
                source.readline()
            copy.write(source.read(1).lstrip("\ufeff"))
            shutil.copyfileobj(source, copy, _CHUNK)
        return target
