"""What any simulated game must provide, and how its sessions are named."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from infra.digests import canonical_json, digest
from infra.errors import PlaytellError

if TYPE_CHECKING:
    from warehouse.storage.batches import Tables
    from warehouse.games.description import Game


@dataclass(frozen=True, slots=True)
class Session:
    """Everything that fixes one simulated record."""

    level: Any  # from the simulator's `level`; has a `key` and a JSON `spec`
    policy: str
    traits: Mapping[str, float]
    seed: int
    player_id: str | None = None  # set when one player plays several sessions
    regime: str | None = None  # a label for the record, which the bot never sees

    def __reduce__(self) -> tuple[Any, ...]:
        """Sessions go to actors by the thousand, and a dataclass's own way is slow."""
        return Session, (
            self.level,
            self.policy,
            self.traits,
            self.seed,
            self.player_id,
            self.regime,
        )

    def id_in(self, game: "Game") -> str:
        traits = {name: float(value) for name, value in self.traits.items()}
        return digest(game.name, game.version, self.level.key, self.policy, traits, self.seed)


class Simulator(Protocol):
    """A game whose players' traits can be set. Instances are sent to Ray actors."""

    @property
    def game(self) -> "Game": ...

    def level(self, name: str) -> Any:
        """The level with this name, or a `PlaytellError`."""

    def prepare(self) -> None:
        """Do slow one-time work, such as compiling, before the first batch."""

    def play(self, sessions: Sequence[Session], ids: Sequence[str]) -> "Tables":
        """The record of each session. Its `sessions` table has only `duration_s` and `outcome`."""

    def play_only(self, sessions: Sequence[Session]) -> object:
        """Play and make no tables, which is the speed that a sweep measures against."""


def check_traits(game: "Game", traits: Mapping[str, float]) -> None:
    """Refuse a trait that the game lacks, or a value that its prior rules out."""
    priors = {trait.name: trait.prior for trait in game.traits}
    for name, value in traits.items():
        if name not in priors:
            known = ", ".join(game.trait_names)
            raise PlaytellError(f"Unknown trait {name!r}: {game.name} has {known}.")
        if not (prior := priors[name]).allows(value):
            raise PlaytellError(
                f"Trait {name} must be a number from {prior.low:.3g} to {prior.high:.3g}, not {value}."
            )


class PlainLevel(NamedTuple):
    """The one level of a game that has no others."""

    key: str = "standard"
    spec: str = "{}"
    decisions: int | None = None  # the most that are kept of a session

    def first_decisions(self, count: int) -> "PlainLevel":
        return PlainLevel(f"first-{count}", canonical_json({"decisions": count}), count)


def only_level(game: "Game", name: str) -> PlainLevel:
    if name != PlainLevel().key:
        raise PlaytellError(f"Unknown level {name!r}: {game.name} has only {PlainLevel().key}.")
    return PlainLevel()


class CannotPlay(PlaytellError):
    """New sessions are needed, and the game as it was given cannot make them."""


class Unplayable:
    """A game as the workspace knows it. Its stored sessions can be read, and no new one played."""

    def __init__(self, game: "Game") -> None:
        self.game = game

    def level(self, name: str) -> PlainLevel:
        return only_level(self.game, name)

    def refusal(self, policy: str = "") -> CannotPlay:
        return CannotPlay(
            f"This needs new sessions of {self.game.name}. Give its simulator: --game FILE.py."
        )

    def prepare(self) -> None:
        pass

    def play(self, sessions: Sequence[Session], ids: Sequence[str]) -> "Tables":
        raise self.refusal()

    def play_only(self, sessions: Sequence[Session]) -> object:
        raise self.refusal()
