"""Finding the experiments that `flows/experiments/` declares."""

import importlib
import pkgutil

from flows import experiments
from flows.declaration import Experiment
from infra.errors import PlaytellError


def known_experiments() -> dict[str, Experiment]:
    """Find every `Experiment` at the top level of a module in `flows/experiments/`."""
    found = {}
    for name in sorted(module.name for module in pkgutil.iter_modules(experiments.__path__)):
        module = importlib.import_module(f"{experiments.__name__}.{name}")
        for value in vars(module).values():
            if isinstance(value, Experiment):
                found[value.name] = value
    return found


def experiment_named(name: str) -> Experiment:
    known = known_experiments()
    if name not in known:
        raise PlaytellError(f"Unknown experiment {name!r}: use one of {', '.join(sorted(known))}.")
    return known[name]
