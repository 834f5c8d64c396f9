"""One instance of a plug-in's `Player`, and the checks on all that it returns."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from infra.errors import PlaytellError
from sim.plugin.conditions import CurrentTraits
from warehouse.query.decisions import ANY_NAME, AskedNames, Decision, NoResults, column_key


class _Absent(KeyError):
    """A `Player` asked for a column that the decision lacks."""


class Fields(dict[str, Any]):
    """State or results, whose names match in any case and spacing, as a log's columns do."""

    def __missing__(self, name: Any) -> Any:
        key = column_key(str(name))
        if dict.__contains__(self, key):
            return self[key]
        raise _Absent(name)

    def __contains__(self, name: object) -> bool:
        return dict.__contains__(self, name) or dict.__contains__(self, column_key(str(name)))

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


class _WatchedFields(Fields):
    """Adds to a set each name that is looked up, whether or not it is there."""

    def __init__(self, asked: set[str], fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        self._asked = asked

    def __contains__(self, name: object) -> bool:
        self._asked.add(column_key(str(name)))
        return super().__contains__(name)

    def __bool__(self) -> bool:
        self._asked.add(ANY_NAME)
        return len(self) > 0

    def __getitem__(self, name: str) -> Any:
        self._asked.add(column_key(str(name)))
        return super().__getitem__(name)


_FieldsMaker = Callable[[Mapping[str, Any]], Fields]


class PlayerInstance:
    """An instance of a `Player`, for one session. The caller says where its errors arose."""

    def __init__(self, player_class: type, traits: CurrentTraits) -> None:
        self._traits = traits
        self._candidates = len(next(iter(traits.arrays.values())))
        self._player = player_class(traits.arrays)
        self._learn = getattr(self._player, "learn", None)
        self._as_state: _FieldsMaker = Fields
        self._as_result: _FieldsMaker = Fields

    def note_names(self, asked: AskedNames) -> None:
        """From now on, add to `asked` each name that it looks up."""
        self._as_state = functools.partial(_WatchedFields, asked.state)
        self._as_result = functools.partial(_WatchedFields, asked.results)

    def weigh(
        self, kind: str, offered: list[str], state: Mapping[str, Any], out: np.ndarray
    ) -> None:
        """Put each option's log-weights in its row of `out`."""
        self._traits.follow(state)
        try:
            weights = self._player.weigh(kind, offered[:], self._as_state(state))
        except _Absent as error:
            has = ", ".join(state) or "none"
            raise PlaytellError(
                f"asked for the state {error}, which the decision lacks (it has {has}; "
                "a log gives it with --state or --attr)"
            ).with_traceback(error.__traceback__) from None
        try:
            if len(weights) != len(offered):
                raise ValueError
            for slot in range(len(offered)):
                out[slot] = weights[slot]
        except (ValueError, TypeError, KeyError):
            raise self.misweighed(
                f"must return {len(offered)} weights, one for each option, each a number or an "
                f"array of shape {out.shape[1:]}. It gave {_shapes(weights)}"
            ) from None

    def misweighed(self, what: str) -> PlaytellError:
        code = getattr(self._player.weigh, "__code__", None)
        place = f" at {Path(code.co_filename).name}, line {code.co_firstlineno}," if code else ""
        return PlaytellError(f"has a weigh{place} that {what}")

    def _for_each_candidate(self, value: Any, what: str) -> np.ndarray:
        try:
            return np.broadcast_to(np.array(value, float), self._candidates)
        except (ValueError, TypeError):
            raise PlaytellError(
                f"must give {what} as a number or an array of shape ({self._candidates},). It gave {_shapes(value)}"
            ) from None

    def log_density(self, decision: Decision) -> np.ndarray | None:
        """Of what the player produced at this decision. It is None if the decision lacks that result."""
        try:
            density = self._player.log_density(
                decision.kind, decision.chosen, self._as_result(decision.result)
            )
        except _Absent:
            return None
        if density is None:
            return None
        densities = self._for_each_candidate(density, "log_density")
        if not densities.max() < np.inf:
            raise PlaytellError(f"has a log_density that {unusable(densities.max())}")
        return densities

    def latents(self) -> dict[str, np.ndarray]:
        latents = self._player.latents()
        if not isinstance(latents, Mapping):
            raise PlaytellError(
                f"has a latents that returned {_shapes(latents)}, where a dict is needed"
            )
        return {
            str(name): self._for_each_candidate(value, f"the latent {name}")
            for name, value in latents.items()
            if value is not None
        }

    def sample_result(self, kind: str, chosen: str, rng: np.random.Generator) -> dict[str, Any]:
        """What a simulated player produces along with their choice, such as a response time."""
        if not hasattr(self._player, "sample_result"):
            return {}
        result = self._player.sample_result(kind, chosen, rng) or {}
        return {
            name: self._for_each_candidate(value, name).item() for name, value in result.items()
        }

    def learn(self, decision: Decision) -> None:
        """Show it a decision. If that has no result, `learn` runs only until it asks for one."""
        if self._learn:
            try:
                self._learn(decision.kind, decision.chosen, self._as_result(decision.result))
            except _Absent as error:
                if decision.result or isinstance(decision.result, NoResults):
                    raise PlaytellError(
                        f"asked for the result {error}, which the decision lacks "
                        f"(it has {', '.join(decision.result) or 'none'}; "
                        "play gives it with log.result, and a log with --result and a cell that is not blank)"
                    ).with_traceback(error.__traceback__) from None


def _shapes(weights: Any) -> str:
    if isinstance(weights, list | tuple):
        return f"a list of {len(weights)}: {[getattr(w, 'shape', type(w).__name__) for w in weights[:4]]}"
    return f"shape {weights.shape}" if hasattr(weights, "shape") else type(weights).__name__


def unusable(largest: float) -> str:
    """Say what is wrong with log-weights whose largest is not finite."""
    if largest < 0:
        return "gave -inf for every option"
    return "gave +inf" if largest > 0 else "gave NaN"
