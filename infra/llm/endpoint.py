"""Where requests go, and what may be said about that."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from infra.errors import PlaytellError
from infra.settings import setting

if TYPE_CHECKING:
    import openai

OPENAI = "https://api.openai.com/v1"
_TELLING_LENGTH = 8  # a shorter key is a placeholder, and could be any word of a reply


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    key: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise PlaytellError("OPENAI_BASE_URL must look like http://127.0.0.1:8080/v1.")
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise PlaytellError("OPENAI_API_KEY holds a character that no key has. Copy it again.")

    @classmethod
    def from_settings(cls) -> Self:
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        return cls((setting("base_url") or OPENAI).strip(), key or None)

    @property
    def name(self) -> str:
        """The address without any credentials, fit to be stored and shown."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    def require_key(self) -> None:
        """Local servers need no key, so only OpenAI's own is refused without one."""
        if self.name == OPENAI and not self.key:
            raise PlaytellError(
                "No API key: set OPENAI_API_KEY, or point OPENAI_BASE_URL at a server that needs none."
            )

    def client(self, timeout: float) -> "openai.AsyncOpenAI":
        import openai

        self.require_key()
        parts = urlsplit(self.url)
        return openai.AsyncOpenAI(
            base_url=parts._replace(query="").geturl(),
            default_query=dict(parse_qsl(parts.query)),
            api_key=self.key or "none",  # the library insists, and local servers ignore it
            max_retries=0,
            timeout=openai.Timeout(timeout, connect=3.0),
        )

    def redact(self, text: str) -> str:
        """Servers echo keys in their errors."""
        for secret in (self.key or "", unquote(urlsplit(self.url).password or "")):
            if len(secret) >= _TELLING_LENGTH:
                text = text.replace(secret, "[key]").replace(secret.replace("/", "\\/"), "[key]")
        return text
