"""Reading the small text files that users write, and replacing files in one step."""

import codecs
import contextlib
import errno
import fcntl
import io
import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path

from infra.errors import CannotWrite, PlaytellError

_USUAL = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def encoding_of(sample: bytes) -> str:
    """Which of UTF-8, UTF-16 and Windows-1252 some bytes are in."""
    import chardet

    found = chardet.detect(sample, include_encodings=_USUAL, max_bytes=len(sample) + 1)["encoding"]
    name = codecs.lookup(found or "utf-8").name
    # Any bytes pass for Windows-1252, so damaged UTF-8 would be garbled where it should be refused.
    as_utf8 = sample.decode(errors="ignore")
    accents, bad = len(re.findall("[^\0-\x7f]", as_utf8)), len(sample) - len(as_utf8.encode())
    is_damaged = name == "cp1252" and (accents >= 4 * bad or re.search("[À-ÿ–-…\ufeff]", as_utf8))
    return "utf-8-sig" if is_damaged or name in ("ascii", "utf-8") else name


def undecodable(path: Path, lines: Iterable[str], encoding: str) -> str:
    """Says where a file's first bad byte is. `lines` are decoded with `errors="replace"`."""
    number = next((f", line {n}" for n, line in enumerate(lines, 1) if "\ufffd" in line), "")
    return f"{path}{number}: a byte here is not {encoding.removesuffix('-sig')} text."


def read_text(path: Path, what: str, max_bytes: int) -> str:
    """The text of a user's file. `what` names it in errors."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise PlaytellError(f"Cannot read {what} {path}: {error.strerror}.") from None
    if len(raw) > max_bytes:
        raise PlaytellError(f"The {what} {path} is over the limit of {max_bytes:,} bytes.")
    encoding = encoding_of(raw)
    try:
        return io.TextIOWrapper(io.BytesIO(raw), encoding).read()
    except UnicodeError:
        lines = raw.decode(encoding, "replace").splitlines()
        raise PlaytellError(f"{undecodable(path, lines, encoding)} Save it as UTF-8.") from None


def _flush_to_disk(descriptor: int) -> None:
    """On macOS, `fsync` stops at the drive's cache. Some of its network disks can do no more."""
    if hasattr(fcntl, "F_FULLFSYNC"):
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _flush_to_disk(descriptor)
    except OSError as error:  # some mounted file systems cannot sync a folder
        if error.errno not in (errno.EINVAL, errno.ENOTSUP) or not path.is_dir():
            raise
    finally:
        os.close(descriptor)


def sync_tree(folder: Path) -> None:
    """Make a folder and all in it survive a power cut."""
    for path in [*folder.rglob("*"), folder]:
        sync(path)


def replace_file(path: Path, content: bytes, durably: bool = False) -> None:
    """Write `path` so that a reader sees the old content or the new, never a part."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        partial.write_bytes(content)
        if durably:
            sync(partial)
        partial.replace(path)
        if durably:
            sync(path.parent)
    except OSError as error:
        raise CannotWrite(path, error.strerror) from None
    finally:
        if partial.exists():
            partial.unlink()


def file_stamp(path: Path) -> tuple[int, ...] | None:
    """What changes whenever a file is written or replaced, even by one with the same date. None if it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
