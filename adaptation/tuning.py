"""What the arms, the replay loop and `generate` need from a game in order to adapt it."""

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from adaptation.response_surface import ResponseSurface
from infra.digests import derive_seed, digest
from infra.errors import PlaytellError
from sim.contract import Capability, PlainLevel, Session, next_seed
from sim.lab import Lab

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel

TIERS = (0.1, 0.3, 0.5, 0.7, 0.9)  # the middles of five equal ranges of ability
_QUARTILE_STEP = 0.25  # A trait's effect is measured between its quartiles.


class ReturningPlayer(NamedTuple):
    """A simulated player who plays several sessions under one id."""

    id: str
    traits: Mapping[str, float]
    tier: float | None = None

    def seed(self, *purpose: object) -> int:
        return next_seed(derive_seed(self.id), *purpose)

    def playing(self, lab: Lab, level: object, *purpose: object) -> Session:
        return Session(level, lab.policy(), self.traits, self.seed(*purpose), self.id)


class LevelRequest(NamedTuple):
    """A request for a level at some difficulty, in the style that suits a profile."""

    profile: np.ndarray
    difficulty: float
    seed: int
    paced: bool = False
    refined: bool = (
        False  # Refining brings the content's difficulty nearer, but scatters hits more.
    )
    player: str | None = None  # whose profile it is, so that the level can be forgotten with them


class Tuner:
    """Makes a game's levels to order, and holds its response surface.

    This class serves a game whose level is only a difficulty. A game that generates levels
    overrides how they are made.
    """

    can_pace = False
    fixed, easing = 0.5, 0.25  # the difficulties of the arms with those names
    searched: Sequence[float] = tuple(np.linspace(0, 1, 21).round(2).tolist())  # for `best-fixed`
    variety = 1  # how many levels of one difficulty an arm shares out
    settings: Mapping[str, Any] = {}  # whatever else its levels depend on

    def __init__(
        self, lab: Lab, fitted: Callable[[], ResponseSurface], model: "LanguageModel | None" = None
    ) -> None:
        self.lab, self._fitted, self.model = lab, fitted, model
        self.game = lab.game.played_by(lab.policy())
        # It is None for people. To change it, do so before using `surface`.
        self.family = lab.game.family_of(lab.policy())

    @functools.cached_property
    def surface(self) -> ResponseSurface:
        return self._fitted()

    def profile_of(self, traits: Mapping[str, float]) -> np.ndarray:
        return self.game.quantiles(np.array([[traits[name] for name in self.game.trait_names]]))[0]

    @property
    def middling(self) -> np.ndarray:
        """The profile that has every trait at its median."""
        return np.full(len(self.game.traits), 0.5)

    def levels(self, label: str, requests: Sequence[LevelRequest]) -> Sequence[Any]:
        return self.stairs([request.difficulty for request in requests])

    def stairs(self, difficulties: Sequence[float]) -> Sequence[Any]:
        """Give the standard level at each difficulty, as the staircase uses it."""
        return [PlainLevel.at(difficulty) for difficulty in difficulties]

    def tailored(self, request: LevelRequest) -> dict[str, Any]:
        """Make one level, as the JSON that `generate` writes."""
        return json.loads(self.levels("levels", [request])[0].spec)

    def tiered_players(self, purpose: str, each: int) -> list[ReturningPlayer]:
        """Draw `each` players for every tier in turn. Tiers are fifths, by the difficulty that suits them."""
        drawn = [self.lab.random_traits(purpose, i) for i in range(each * len(TIERS))]
        drawn.sort(key=lambda one: -self.surface.curve(self.profile_of(one)).mean())
        return [
            ReturningPlayer(
                digest(self.lab.seed, self.game.name, self.lab.policy(), purpose, i),
                traits,
                TIERS[i // each],
            )
            for i, traits in enumerate(drawn)
        ]

    def changing(self, kind: str) -> dict[str, int]:
        """Name the traits that change in that kind of player, each with the direction that is abler.

        By default that is the one trait with the largest effect on the response surface.
        """
        steps = _QUARTILE_STEP * np.eye(len(self.middling))
        effects = [
            (self.surface.curve(self.middling - by) - self.surface.curve(self.middling + by)).mean()
            for by in steps
        ]
        most = int(np.argmax(np.abs(effects)))
        return {self.game.trait_names[most]: 1 if effects[most] > 0 else -1}


@runtime_checkable
class HasOwnTuner(Protocol):
    """A `Simulator` whose levels are more than a difficulty."""

    def tuner(self, lab: Lab, model: "LanguageModel | None", any_stored: bool) -> Tuner: ...


def tuner_of(lab: Lab, model: "LanguageModel | None" = None, any_stored: bool = False) -> Tuner:
    """Return the tuner of the lab's game.

    If a `model` is given, it directs the levels. With `any_stored`, a response surface of any seed
    or preset will do.
    """
    if not lab.has(Capability.CHALLENGE):
        raise PlaytellError(
            f"{lab.game.name} cannot be adapted: that needs a game with {Capability.CHALLENGE.value}, "
            "given as --game FILE.py."
        )
    if isinstance(lab.simulator, HasOwnTuner):
        return lab.simulator.tuner(lab, model, any_stored)
    if model:
        raise PlaytellError(
            f"{lab.game.name} has no levels for a director to draft, only a difficulty."
        )
    from adaptation.knob import knob_of  # It loads SciPy's statistics, which is slow.

    return Tuner(lab, lambda: knob_of(lab, any_stored))
