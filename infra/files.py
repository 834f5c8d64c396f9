"""Reading the small text files that users write, and replacing files in one step."""

import codecs
import os
import uuid
from pathlib import Path

from infra.errors import PlaytellError


def marked_encoding(head: bytes) -> str | None:
    """The encoding, if the first bytes show that it is UTF-16."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if 0 in head[:2]:
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return None


def decode_text(raw: bytes) -> str:
    """Text as editors save it: UTF-8 or UTF-16, with or without a mark, else Windows-1252."""
    if encoding := marked_encoding(raw):
        text = raw.decode(encoding, errors="replace")
    else:
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = raw.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, what: str, max_bytes: int) -> str:
    """The text of a user's file. `what` names it in errors."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise PlaytellError(f"Cannot read {what} {path}: {error.strerror}.") from None
    if len(raw) > max_bytes:
        raise PlaytellError(f"The {what} {path} is over the limit of {max_bytes:,} bytes.")
    return decode_text(raw)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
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
        raise PlaytellError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if partial.exists():
            partial.unlink()
