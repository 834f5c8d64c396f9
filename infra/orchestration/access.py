"""Keeping other users of the machine out of a private Prefect server and its files."""

import contextlib
import os
import secrets
import stat
from pathlib import Path
from typing import NamedTuple

from infra.errors import PlaytellError
from infra.files import replace_file

STARTING_LOCK = ".starting.lock"
_SECRET_FILE = "secret"
_SECRET_BYTES = 32
_OWNERS_FILE, _OWNERS_FOLDER = 0o600, 0o700
OTHERS = stat.S_IRWXG | stat.S_IRWXO


class Secret(NamedTuple):
    """The credentials of a private server, as the one string `user:password` that Prefect's authentication takes."""

    value: str
    file: Path | None = None

    def __repr__(self) -> str:
        return f"Secret(file={self.file})"


def _is_private(path: Path) -> bool:
    status = path.stat()
    return status.st_uid == os.geteuid() and not status.st_mode & OTHERS


def make_private_folder(home: Path) -> None:
    try:
        home.mkdir(_OWNERS_FOLDER, exist_ok=True)
        with contextlib.suppress(PermissionError):  # as on a disk that has no permissions
            home.chmod(_OWNERS_FOLDER)
        (home / STARTING_LOCK).touch()
    except OSError as error:
        raise PlaytellError(
            f"Cannot keep Prefect's history in {home}: {error.strerror}. "
            "Run this as the folder's owner, or set PREFECT_API_URL to a server of your own."
        ) from None


def make_private_file(path: Path) -> None:
    with contextlib.suppress(PermissionError, FileNotFoundError):
        path.chmod(_OWNERS_FILE)


def secret_of(home: Path) -> Secret:
    """Return the stored secret, or a new one if there is none or others could have read it.

    A new secret is not stored if others can read the folder.
    """
    file = home / _SECRET_FILE
    new = f"playtell:{secrets.token_urlsafe(_SECRET_BYTES)}"
    if not _is_private(home):
        return Secret(new)
    if file.exists() and _is_private(file):
        stored = file.read_text(errors="replace").strip()
        if stored and stored.isascii():
            return Secret(stored, file)
    replace_file(file, new.encode(), durably=True)
    make_private_file(file)
    return Secret(new, file)
