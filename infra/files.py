"""Reading the small text files that users write, and replacing files in one step."""

import codecs
import contextlib
import errno
import fcntl
import io
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from infra.errors import CannotWrite, PlaytellError

UTF8 = "utf-8-sig"  # with a byte order mark or without
HEAD_BYTES = 4096  # enough to tell what kind of file it is
_USUAL = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_BINARY_KINDS = {
    "a MATLAB": (".mat",),
    "an R": (".rds", ".rda", ".rdata"),
    "an SPSS": (".sav", ".zsav"),
    "a Stata": (".dta",),
    "a pickle": (".pkl", ".pickle", ".psydat"),
    "a NumPy": (".npy",),
    "an HDF5": (".h5", ".hdf5"),
    "an Arrow": (".arrow", ".feather"),
    "a database": (".db", ".sqlite", ".sqlite3", ".duckdb"),
    "a compressed": (".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz"),
}


def encoding_of(raw: bytes, max_bytes: int) -> str:
    """Detect which of the usual encodings the first `max_bytes` are in."""
    import chardet

    found = chardet.detect(raw, include_encodings=_USUAL, max_bytes=max_bytes)["encoding"]
    name = codecs.lookup(found or UTF8).name
    return UTF8 if name in ("ascii", "utf-8") else name


def refuse_binary(path: Path, head: bytes, encoding: str, advice: str) -> None:
    """Refuse a file that has a NUL anywhere but in padding at its end. The error names its kind from its suffix."""
    if "\0" in head.decode(encoding, "replace").rstrip("\0"):
        suffixes = set(map(str.lower, path.suffixes))
        kinds = (kind for kind, own in _BINARY_KINDS.items() if suffixes.intersection(own))
        raise PlaytellError(f"{path} is {next(kinds, 'a binary')} file, not text. {advice}")


@contextlib.contextmanager
def decoded(path: Path, content: IO[bytes], encoding: str, advice: str) -> Iterator[IO[str]]:
    """Open `content` as text, with every kind of line end as a newline. A bad byte is refused with its line."""
    with io.TextIOWrapper(content, encoding) as text:
        try:
            yield text
        except UnicodeError:
            text.seek(0)
            text.reconfigure(errors="replace")
            where = ""
            with contextlib.suppress(UnicodeError):  # UTF-16 that lacks its byte order mark
                bad_lines = (number for number, line in enumerate(text, 1) if "\ufffd" in line)
                where = f", line {next(bad_lines, 1)}"
            name = encoding.removesuffix("-sig")
            raise PlaytellError(
                f"{path}{where}: a byte here is not {name} text. {advice}"
            ) from None


def read_text(path: Path, what: str, max_bytes: int) -> str:
    """Read a user's text file in whichever usual encoding it has. `what` names the file in errors."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise PlaytellError(f"Cannot read {what} {path}: {error.strerror}.") from None
    if len(raw) > max_bytes:
        raise PlaytellError(f"The {what} {path} is over the limit of {max_bytes:,} bytes.")
    encoding, advice = encoding_of(raw, max_bytes), "Save it as UTF-8 text."
    refuse_binary(path, raw[:HEAD_BYTES], encoding, advice)
    if encoding != UTF8:
        from infra.progress import note

        note(f"Read the {what} {path} as {encoding}, since it is not UTF-8.")
    with decoded(path, io.BytesIO(raw), encoding, advice) as text:
        return text.read()


def _flush_to_disk(descriptor: int) -> None:
    """Flush to the disk itself. On macOS, `fsync` stops at the drive's cache, and some network disks can do no more."""
    if hasattr(fcntl, "F_FULLFSYNC"):
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync(path: Path) -> None:
    """Make a file, or a folder's list of names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _flush_to_disk(descriptor)
    except OSError as error:  # some mounted file systems cannot sync a folder
        if error.errno not in (errno.EINVAL, errno.ENOTSUP) or not path.is_dir():
            raise
    finally:
        os.close(descriptor)


def sync_tree(folder: Path) -> None:
    """Make a folder and everything in it survive a power cut."""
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
    """Give a value that changes whenever a file is written or replaced, even by one with the same date.

    It is None if the file is missing.
    """
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
