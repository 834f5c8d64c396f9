"""Find out what behaviour really reveals about a player, and prove it. Start with `playtell.open`."""

import importlib
import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as _gymnasium

if TYPE_CHECKING:
    from flows.api.project import Project, open
    from infra.errors import PlaytellError
    from readers.outside.own_code import Sessions, register_reader
    from warehouse.query.results import Result, Table

__all__ = ["PlaytellError", "Project", "Result", "Sessions", "Table", "open", "register_reader"]

_PACKAGES = ("infra", "warehouse", "sim", "readers", "adaptation", "flows")
_HOMES = {
    "infra.errors": ["PlaytellError"],
    "flows.api.project": ["Project", "open"],
    "warehouse.query.results": ["Result", "Table"],
    "readers.outside.own_code": ["Sessions", "register_reader"],
    "adaptation.shooter.environment": ["ShooterEnv"],
}

_gymnasium.register("Shooter-v0", "playtell:ShooterEnv")


def _refuse_if_hidden(package: str) -> None:
    spec = importlib.util.find_spec(package)
    found = Path(
        (spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), ""))) or ""
    )
    if found.resolve() != Path(__file__).resolve().parents[1] / package / "__init__.py":
        error = ImportError if package == "infra" else __getattr__("PlaytellError")
        raise error(
            f"{found.parent if found.name == '__init__.py' else found} hides playtell's own package {package!r}. "
            "Rename it, or start Python in another folder. The playtell command is not affected."
        )


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that a package of the user's that hides ours can be named."""
    for home, names in _HOMES.items():
        if name in names:
            for package in _PACKAGES[: 1 if name == "PlaytellError" else None]:
                _refuse_if_hidden(package)
            return getattr(importlib.import_module(home), name)
    raise AttributeError(f"playtell has no {name!r}. It has {', '.join(__all__)}.")


def __dir__() -> list[str]:
    return list(__all__)
