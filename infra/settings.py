"""Settings. An option overrides the environment, and the environment overrides `playtell.toml`."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from infra.disks import refuse_address
from infra.errors import PlaytellError, first_problem
from infra.files import read_text

FILE = Path("playtell.toml")
OF_MODELS = (
    "model",
    "price_in",
    "price_out",
    "price_cache_read",
    "price_cache_write",
    "max_cost",
    "max_tokens",
    "rpm",
    "tpm",
)
_MAX_BYTES = 1_000_000

Sections = dict[str, dict[str, Any]]


class Settings(BaseSettings):
    """Every setting. Each is a key of the file, and also an environment variable, in capitals after `PLAYTELL_`."""

    model_config = SettingsConfigDict(env_prefix="PLAYTELL_", env_ignore_empty=True, extra="forbid")

    workspace: str = "playtell-data"
    workers: PositiveInt | None = None
    max_workers: PositiveInt = 64  # that an autoscaler is asked for, without `workers`
    session_limit: PositiveFloat = Field(60.0, le=1e6)  # seconds for a plug-in to play one session
    model: str | None = None
    base_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")
    price_in: float | None = None
    price_out: float | None = None
    price_cache_read: float | None = None
    price_cache_write: float | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    rpm: float | None = None
    tpm: float | None = None
    games: Sections = {}
    schedules: Sections = {}

    @classmethod
    def settings_customise_sources(cls, _settings: Any, **sources: Any) -> tuple[Any, ...]:  # type: ignore[override]
        return sources["env_settings"], sources["init_settings"]  # the second holds the file's


def variable(key: str) -> str:
    """Give the name of the environment variable for a setting."""
    field = Settings.model_fields.get(key)
    return str((field and field.validation_alias) or f"PLAYTELL_{key.upper()}")


def _in_force() -> Settings:
    try:
        saved = tomllib.loads(read_text(FILE, "settings file", _MAX_BYTES)) if FILE.exists() else {}
        return Settings(
            **{variable(key) if key == "base_url" else key: saved[key] for key in saved}
        )
    except tomllib.TOMLDecodeError as error:
        raise PlaytellError(f"{FILE} is not valid TOML: {error}.") from None
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        if key in ("games", "schedules"):
            raise PlaytellError(f"{FILE}: write {key} as sections, such as [{key}.NAME].") from None
        if error.errors()[0]["type"] == "extra_forbidden":
            raise PlaytellError(
                f"{FILE}: unknown setting {key!r}. Known: {', '.join(Settings.model_fields)}."
            ) from None
        raise PlaytellError(
            f"{variable(key) if os.environ.get(variable(key)) else FILE}: {first_problem(error)}."
        ) from None


def setting(key: str, option: Any = None) -> Any:
    """Return the option if it was given, and otherwise the setting's value from the environment or the file."""
    return getattr(_in_force(), key) if option is None else option


def workspace_path(option: str | os.PathLike[str] | None) -> Path:
    folder = setting("workspace", option)
    if not isinstance(folder, str | os.PathLike):
        raise PlaytellError(f"The workspace must name a folder, not {folder!r}.")
    refuse_address(folder)
    return Path(folder or "playtell-data").expanduser().resolve()


def game_settings(game: str) -> Sections:
    """Return a game's saved `import` mapping, `traits` and `experiment`."""
    saved = setting("games").get(game, {})
    if any(
        key not in ("import", "traits", "experiment") or not isinstance(v, dict)
        for key, v in saved.items()
    ):
        raise PlaytellError(
            f"{FILE}: a game has only [games.NAME.import], [games.NAME.traits] and [games.NAME.experiment]."
        )
    return saved
