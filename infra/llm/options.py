"""How to use a model. No field holds a key or an address, so it can be stored and given to a flow."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, model_validator

from infra.errors import PlaytellError, first_problem
from infra.llm.endpoint import Endpoint
from infra.settings import OF_MODELS, setting

_WRITE_MARKUP = 1.25  # the usual ratio of the price of a cache write to that of plain input
_LIMITS = ("max_completion_tokens", "max_tokens", "max_output_tokens")
_RESERVED = ("model", "messages", "input", "stream", "n", "api_key", "authorization")


class ModelOptions(BaseModel):
    """The model's name, its prices, and the limits on using it."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    model: str = Field(min_length=1)
    api: Literal["chat", "responses"] | None = (
        None  # by default chat, unless the server says otherwise
    )
    params: dict[str, Any] = {}  # added to the body of each request
    price_in: float | None = Field(None, ge=0)  # for a million tokens
    price_out: float | None = Field(None, ge=0)
    price_cache_read: float | None = Field(None, ge=0)
    price_cache_write: float | None = Field(None, ge=0)
    max_cost: float | None = Field(None, gt=0)
    max_tokens: int | None = Field(None, gt=0)
    rpm: float | None = Field(None, gt=0)
    tpm: float | None = Field(None, gt=0)
    concurrency: int = Field(256, ge=1, le=1000)
    timeout: float = Field(600, gt=0)
    attempts: int = Field(10, ge=1, le=100)
    batch: bool = False
    dry_run: bool = False
    export_requests: Path | None = None
    import_results: Path | None = None
    # It may hold credentials. A private attribute is in no dump, repr or schema, and so a flow's
    # parameters can neither show it nor set it.
    _base_url: str | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.price_in is None) != (self.price_out is None):
            raise ValueError("give both --price-in and --price-out")
        if self.max_cost is not None and self.price_in is None:
            raise ValueError("--max-cost needs --price-in and --price-out")
        routes = [one for one in (self.batch, self.export_requests, self.import_results) if one]
        if len(routes) > 1 and not self.dry_run:
            raise ValueError("give only one of --batch, --export-requests and --import-results")
        for name, value in self.params.items():
            if name.lower() in _RESERVED:
                raise ValueError(f"--param cannot set {name}")
            if name in _LIMITS and not (isinstance(value, int) and value > 0):
                raise ValueError(f"--param {name} must be a positive whole number")
        return self

    @classmethod
    def from_settings(cls, base_url: str | None = None, **given: Any) -> Self | None:
        """Fill in the given options from the settings. Returns None if neither names a model."""
        given |= {name: setting(name, given.get(name)) for name in OF_MODELS}
        if not given["model"]:
            return None
        try:
            options = cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            raise PlaytellError(f"{first_problem(error)}.") from None
        options._base_url = base_url
        return options

    def endpoint(self) -> Endpoint:
        """The server that the caller named, or else the one in the settings."""
        return Endpoint.from_settings(self._base_url)

    @property
    def sends(self) -> bool:
        return not (self.dry_run or self.export_requests or self.import_results)

    @property
    def is_capped(self) -> bool:
        return self.max_cost is not None or self.max_tokens is not None

    def cost(
        self, tokens_in: float | None, tokens_out: float | None, read: float = 0, written: float = 0
    ) -> float | None:
        """Price some tokens, of which `read` came from the cache and `written` went to it.

        None if anything is unknown.
        """
        if (
            self.price_in is None
            or self.price_out is None
            or tokens_in is None
            or tokens_out is None
        ):
            return None
        reading = self.price_in if self.price_cache_read is None else self.price_cache_read
        writing = (
            _WRITE_MARKUP * self.price_in
            if self.price_cache_write is None
            else self.price_cache_write
        )
        plain = max(tokens_in - read - written, 0)
        return (
            plain * self.price_in + read * reading + written * writing + tokens_out * self.price_out
        ) / 1e6

    @property
    def reply_limit(self) -> int | None:
        return next(filter(None, map(self.params.get, _LIMITS)), None)

    @property
    def shaping_params(self) -> dict[str, Any]:
        """The parameters that can change an answer. A reply limit cannot, since a cut reply is never accepted."""
        return {name: value for name, value in self.params.items() if name not in _LIMITS}
