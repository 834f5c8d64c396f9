"""A user's text file, however it was saved, as plain UTF-8 lines of bounded length."""

import codecs
import gzip
import io
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from infra.errors import PlaytellError
from infra.files import marked_encoding

MAX_LINE_BYTES = 1_000_000
_CHUNK = 250_000


def is_zipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def unzipped(path: Path) -> Any:
    return gzip.open(path) if is_zipped(path) else path.open("rb")


def _chunks(path: Path, bounded: bool) -> Iterator[bytes]:
    unbroken = read = 0
    with unzipped(path) as file:
        while chunk := file.read(_CHUNK):
            first = re.search(rb"[\r\n]", chunk)
            if bounded and unbroken + (first.start() if first else len(chunk)) > MAX_LINE_BYTES:
                file.seek(0)
                line = 1 + sum(file.read(_CHUNK).count(b"\n") for _ in range(read))
                raise PlaytellError(
                    f"{path}, line {line}: over the limit of {MAX_LINE_BYTES:,} bytes a line."
                )
            last = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            unbroken, read = len(chunk) - last - 1 + (0 if first else unbroken), read + 1
            yield chunk


def encoding_of(path: Path, head: bytes, bounded: bool) -> str:
    """Decided on the whole file, since its first accent may come late. Long lines are refused here."""
    encoding, decoder = marked_encoding(head), codecs.getincrementaldecoder("utf-8")()
    for chunk in _chunks(path, bounded):
        try:
            if not encoding and (decoder.getstate()[0] or not chunk.isascii()):
                decoder.decode(chunk)
        except UnicodeDecodeError:
            encoding = "cp1252"
    return encoding or "utf-8-sig"


def opened(path: Path, encoding: str) -> IO[str]:
    """With every kind of line end read as a newline."""
    return io.TextIOWrapper(unzipped(path), encoding, errors="replace")


def copy_plain(path: Path, encoding: str, skipped: int, target: Path) -> Path:
    with opened(path, encoding) as source, target.open("w", encoding="utf-8", newline="") as copy:
        for _ in range(skipped):
            source.readline()
        shutil.copyfileobj(source, copy, _CHUNK)
    return target
