"""The server that requests go to, and keeping its credentials out of everything that is stored or shown."""

import base64
import logging
import os
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self
from urllib.parse import parse_qsl, quote_plus, unquote, urlsplit

from infra.errors import PlaytellError
from infra.settings import setting

if TYPE_CHECKING:
    import httpx2
    import openai

OPENAI = "https://api.openai.com/v1"
_TELLING_LENGTH = 8  # a shorter key is a placeholder, and could be any word of a reply
_NAMES_A_SECRET = re.compile(r"key|token|secret|passw|auth|sig|code", re.IGNORECASE)
_LIBRARY_LOGGERS = ("httpx2", "openai._base_client")  # these log each request's address


@dataclass(frozen=True)
class Endpoint:
    """A server's address and key."""

    url: str = field(repr=False)
    key: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise PlaytellError(
                "--base-url or OPENAI_BASE_URL must look like http://127.0.0.1:8080/v1."
            )
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise PlaytellError("OPENAI_API_KEY holds a character that no key has. Copy it again.")

    @classmethod
    def from_settings(cls, base_url: str | None = None) -> Self:
        """Use `base_url` if it is given, and otherwise the settings.

        An empty one is an error, and never the default.
        """
        if base_url is None:
            base_url = setting("base_url") or OPENAI
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        return cls(base_url.strip(), key or None)

    @property
    def name(self) -> str:
        """The address without any credentials, fit to be stored and shown."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    def require_key(self) -> None:
        """Refuse OpenAI's own server without a key. Other servers may need none."""
        if self.name == OPENAI and not self.key:
            raise PlaytellError(
                "No API key: set OPENAI_API_KEY, or point OPENAI_BASE_URL at a server that needs none."
            )

    def client(self, timeout: float) -> "openai.AsyncOpenAI":
        import openai

        self.require_key()
        for name in _LIBRARY_LOGGERS:
            logging.getLogger(name).addFilter(self)
        return openai.AsyncOpenAI(
            base_url=self.name,
            default_query=dict(parse_qsl(urlsplit(self.url).query)),
            api_key=self.key or "none",  # the library insists, and local servers ignore it
            max_retries=0,
            timeout=openai.Timeout(timeout, connect=3.0),
            http_client=openai.DefaultAsyncHttpxClient(
                auth=self._login(), event_hooks={"request": [self._refuse_other_servers]}
            ),
        )

    async def _refuse_other_servers(self, request: "httpx2.Request") -> None:
        """Refuse to follow a redirect to another server with a request that has a body. A download may follow one."""
        import httpx2

        if request.method != "GET" and request.url.netloc != httpx2.URL(self.name).netloc:
            elsewhere = request.url.netloc.decode()
            raise httpx2.ConnectError(f"it redirects to another server, {elsewhere}")

    def _login(self) -> tuple[str, str] | None:
        """The user and password in the address, for basic authentication."""
        parts = urlsplit(self.url)
        if not (parts.username or parts.password):
            return None
        return unquote(parts.username or ""), unquote(parts.password or "")

    def _secrets(self) -> list[str]:
        query = parse_qsl(urlsplit(self.url).query)
        secrets = [self.key or "", *(text for name, text in query if _NAMES_A_SECRET.search(name))]
        if login := self._login():
            user, password = login
            secrets += [base64.b64encode(f"{user}:{password}".encode()).decode(), password or user]
        return [secret for secret in secrets if len(secret) >= _TELLING_LENGTH]

    def redact(self, text: str) -> str:
        """Replace every secret in a text, since servers echo keys in their errors."""
        for secret in self._secrets():
            for spelling in (secret, secret.replace("/", "\\/"), quote_plus(secret)):
                text = text.replace(spelling, "[key]")
        return text

    def filter(self, record: logging.LogRecord) -> bool:
        """As a logging filter, it redacts each record and drops none."""
        record.msg, record.args = self.redact(record.getMessage()), None
        return True
