"""The tokens that guard a server."""

import re
import secrets
from pathlib import Path

from infra.errors import PlaytellError
from infra.files import sync


def lasting_token(file: Path) -> str:
    """Return a random token that only its owner can read, and that outlasts a restart."""
    file.touch(mode=0o600)
    token = file.read_text("ascii", "replace").strip()
    if not re.fullmatch(r"[\w-]{22}", token):
        token = secrets.token_urlsafe(16)
        file.write_text(token)
        sync(file)
    return token


def check_token(token: str | None) -> None:
    if token and not re.fullmatch(r"[\w-]{8,}", token, re.ASCII):
        raise PlaytellError("The token must be at least 8 letters, digits, - or _.")
