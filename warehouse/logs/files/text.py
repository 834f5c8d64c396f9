"""A user's file, gzipped or not, as text within the limits on its size."""

import contextlib
import gzip
import io
import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from infra.errors import PlaytellError
from infra.files import encoding_of, undecodable

MAX_LINE_BYTES = 1_000_000
_MAX_EXPANSION, _FREE_BYTES = 200, 200_000_000
_CHUNK, _SAMPLE = 250_000, 1_000_000


def is_zipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def unzipped(path: Path) -> Any:
    return gzip.open(path) if is_zipped(path) else path.open("rb")


def check_expansion(path: Path, unpacked: int) -> None:
    if unpacked > _FREE_BYTES and unpacked > _MAX_EXPANSION * path.stat().st_size:
        raise PlaytellError(
            f"{path} is over the limit for a packed file, which is to grow {_MAX_EXPANSION}-fold. "
            "If that is meant, save it unpacked."
        )


def chunks(path: Path) -> Iterator[bytes]:
    with unzipped(path) as file:
        while chunk := file.read(_CHUNK):
            check_expansion(path, file.tell())
            yield chunk


def _in_lines(path: Path, bounded: bool) -> Iterator[bytes]:
    """Chunks that end where a line does, or for lines that may be of any length, at a comma."""
    rest = b""
    for read, chunk in enumerate(chunks(path)):
        ends = [at for at in (chunk.find(b"\n"), chunk.find(b"\r")) if at >= 0]
        if bounded and len(rest) + min(ends, default=len(chunk)) > MAX_LINE_BYTES:
            lines = 1 + sum(one.count(b"\n") for one in itertools.islice(chunks(path), read))
            raise PlaytellError(
                f"{path}, line {lines}: over the limit of {MAX_LINE_BYTES:,} bytes a line."
            )
        cut = 1 + max(map(chunk.rfind, (b"\n", b"\r") if bounded else (b"\n", b",")))
        if cut or len(rest) > MAX_LINE_BYTES:
            yield rest + chunk[:cut]
            rest = b""
        rest += chunk[cut:]
    yield rest


def checked_encoding(path: Path, given: str | None, bounded: bool) -> str:
    """Refuses a file that is past a limit. Unless one is given, the encoding is that of its start and its accents."""
    sample = b""
    for chunk in _in_lines(path, bounded):
        if len(sample) < _CHUNK // 2:
            sample += chunk
        elif len(sample) < _SAMPLE and not chunk.isascii():
            sample += b"".join(line for line in chunk.splitlines(True) if not line.isascii())
    return given or encoding_of(sample)


@contextlib.contextmanager
def opened(path: Path, encoding: str) -> Iterator[IO[str]]:
    """With every kind of line end read as a newline."""
    try:
        with io.TextIOWrapper(unzipped(path), encoding) as file:
            yield file
    except UnicodeError:
        with (
            io.TextIOWrapper(unzipped(path), encoding, "replace") as file,
            contextlib.suppress(UnicodeError),
        ):
            where = undecodable(path, file, encoding)
            raise PlaytellError(
                f"{where} Mend it, or name the file's encoding with --encoding."
            ) from None
        raise PlaytellError(f"{path} is not {encoding} text.") from None


def copy_plain(path: Path, encoding: str, skipped: int, target: Path) -> Path:
    with opened(path, encoding) as source, target.open("w", encoding="utf-8", newline="") as copy:
        for _ in range(skipped):
            source.readline()
        copy.write(source.read(1).lstrip("\ufeff"))
        shutil.copyfileobj(source, copy, _CHUNK)
    return target
