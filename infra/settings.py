"""Settings: an option wins over the environment, and that over `playtell.toml`."""

import os
import tomllib
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from infra.files import read_text

FILE = Path("playtell.toml")
_MAX_BYTES = 1_000_000
# Each key of the file, with its type and its environment variable.
KNOWN: dict[str, tuple[type, str]] = {
    "workspace": (str, "PLAYTELL_WORKSPACE"),
    "workers": (int, "PLAYTELL_WORKERS"),
    "model": (str, "PLAYTELL_MODEL"),
    "base_url": (str, "OPENAI_BASE_URL"),
    "price_in": (float, "PLAYTELL_PRICE_IN"),
    "price_out": (float, "PLAYTELL_PRICE_OUT"),
    "max_cost": (float, "PLAYTELL_MAX_COST"),
    "max_tokens": (int, "PLAYTELL_MAX_TOKENS"),
    "rpm": (float, "PLAYTELL_RPM"),
    "tpm": (float, "PLAYTELL_TPM"),
}


OF_MODELS = ("model", "price_in", "price_out", "max_cost", "max_tokens", "rpm", "tpm")
_SECTIONS = ("games", "schedules")


def _from_file() -> dict[str, Any]:
    if not FILE.exists():
        return {}
    try:
        settings = tomllib.loads(read_text(FILE, "settings file", _MAX_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise PlaytellError(f"{FILE} is not valid TOML: {error}.") from None
    for key, value in settings.items():
        if key in _SECTIONS:
            if not isinstance(value, dict) or not all(isinstance(v, dict) for v in value.values()):
                raise PlaytellError(f"{FILE}: write {key} as sections, such as [{key}.NAME].")
            continue
        if key not in KNOWN:
            known = ", ".join([*KNOWN, *_SECTIONS])
            raise PlaytellError(f"{FILE}: unknown setting {key!r}. Known: {known}.")
        if type(value) is not KNOWN[key][0] and (type(value), KNOWN[key][0]) != (int, float):
            raise PlaytellError(f"{FILE}: {key} must be of type {KNOWN[key][0].__name__}.")
    return settings


def setting(key: str, option: Any = None) -> Any:
    """The value in force, or None."""
    if option is not None:
        return option
    kind, variable = KNOWN[key]
    if text := os.environ.get(variable):
        try:
            return kind(text)
        except ValueError:
            raise PlaytellError(f"{variable} must be of type {kind.__name__}: {text!r}.") from None
    return _from_file().get(key)


def sections(key: str) -> dict[str, dict[str, Any]]:
    return _from_file().get(key, {})


def game_settings(game: str) -> dict[str, dict[str, Any]]:
    """A game's saved `import` mapping and `traits`."""
    saved = sections("games").get(game, {})
    if any(key not in ("import", "traits") or not isinstance(v, dict) for key, v in saved.items()):
        raise PlaytellError(f"{FILE}: a game has only [games.NAME.import] and [games.NAME.traits].")
    return saved


def workspace_path(option: str | None = None) -> Path:
    return Path(setting("workspace", option) or "playtell-data").expanduser().resolve()


def worker_count(option: int | None = None) -> int | None:
    workers = setting("workers", option)
    if workers is not None and workers < 1:
        raise PlaytellError(f"The number of workers must be at least 1, not {workers}.")
    return workers
