"""What every game provides, and the capabilities that it may add. Other code asks for those, never for a name."""

import enum
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from infra.digests import canonical_json, derive_seed, digest
from infra.errors import PlaytellError

if TYPE_CHECKING:
    from warehouse import Workspace
    from warehouse.games.description import Game
    from warehouse.query.decisions import Decision
    from warehouse.report.extras import Film, Published
    from warehouse.storage.batches import Tables


class Capability(enum.Enum):
    """Each value completes the sentence "This needs a game with ..."."""

    PLAY = "a simulator (--game FILE.py)"
    PLAYER_MODEL = "a Player"
    LEVELS = "generated levels"
    CHALLENGE = "a CHALLENGE to tune"
    TRUNCATION = "sessions that can be cut short"
    HIDING = "a player who can hide a trait"
    REPLAY = "sessions that can be watched"


# `seed % BODIES` is the same in all of a player's sessions, so a game can draw from it whatever is
# fixed in that player besides their traits.
BODIES = 2**16


def next_seed(seed: int, *purpose: object) -> int:
    """Derive the seed of another session of the same player."""
    return derive_seed(seed, *purpose) // BODIES * BODIES + seed % BODIES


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


class PlainLevel(NamedTuple):
    """A level of a game that has no content to choose."""

    key: str = "standard"
    spec: str = "{}"
    decisions: int | None = None  # the most that are kept of a session
    difficulty: float | None = None  # for a game with a knob, if not its usual one

    @classmethod
    def at(cls, difficulty: float) -> "PlainLevel":
        difficulty = round(float(difficulty), 3) + 0.0  # Adding zero turns -0 into 0.
        spec = canonical_json({"difficulty": difficulty})
        return cls(f"difficulty-{difficulty:.3f}", spec, difficulty=difficulty)

    def first_decisions(self, count: int) -> "PlainLevel":
        return PlainLevel(f"first-{count}", canonical_json({"decisions": count}), count)


class CannotPlay(PlaytellError):
    """New sessions are needed, and the game as it was given cannot make them."""


class Simulator:
    """A game. This base is one that the workspace merely knows: its sessions can be read, and none played.

    A subclass lists its `capabilities` and overrides the members for each. `sim.conformance` tests that
    it has. Instances are sent to Ray actors.
    """

    capabilities: frozenset[Capability] = frozenset()
    own_checks: "Callable[[Sequence[Decision], str], dict[str, float]] | None" = (
        None  # its `CHECKS`
    )
    published: "ClassVar[Published | None]" = None  # a paper's figures, to show beside ours

    def __init__(self, game: "Game") -> None:
        self.game = game

    def close(self) -> None:
        """Stop whatever it has started in this process. It may still be used afterwards."""

    # PLAY

    # These play with no traits behind them, and so should raise the out-of-distribution flag.
    mindless_policies: tuple[str, ...] = ()

    batch_size = 250  # the most sessions in one call to an actor, which should take a second or two

    is_deterministic = True  # whether a `Session` fixes its record

    is_thread_safe = False  # if it is, a study runs some of its experiments at once

    further_policies: tuple[str, ...] = ()  # can be asked for, but no study sweeps them

    def level(self, name: str) -> Any:
        """Return the level with this name, or raise a `PlaytellError`."""
        if name != PlainLevel().key:
            raise PlaytellError(
                f"Unknown level {name!r}: {self.game.name} has only {PlainLevel().key}."
            )
        return PlainLevel()

    def refusal(self, policy: str) -> CannotPlay | None:
        """Say why no session of that policy can be played, if none can."""
        if Capability.PLAY in self.capabilities:
            return None
        return CannotPlay(
            f"This needs new sessions of {self.game.name}. Give its simulator: --game FILE.py."
        )

    def prepare(self) -> None:
        """Do slow one-time work, such as compiling, before the first batch."""

    def play(self, sessions: Sequence[Session], ids: Sequence[str]) -> "Tables":
        """Play the sessions, and return their records. `sessions` has only `duration_s` and `outcome`."""
        raise NotImplementedError

    def play_only(self, sessions: Sequence[Session]) -> object:
        """Play and make no tables, which is the speed that `sweep` measures against."""
        raise NotImplementedError

    def decisions_of(self, sessions: Sequence[Session]) -> list[list["Decision"]]:
        """Play and store nothing. Only a game with `session_lengths` needs this."""
        raise NotImplementedError

    # PLAYER_MODEL

    player_models: Mapping[str, Any] = {}  # by policy

    # LEVELS: the game also has `varied_sessions`, as `sim.lab.VariesLevels` describes it.

    generator_version = 1  # Raise it whenever `varied_sessions` would give other levels.

    # CHALLENGE: the measure and the band are in `game.challenge`. A game whose levels are not
    # `PlainLevel.at` a difficulty also has `tuner`, as `adaptation.tuning.HasOwnTuner` describes it.

    # TRUNCATION

    def truncated(self, level: Any, seconds: float) -> Any:
        """Return the level, changed to end after that long."""
        raise NotImplementedError

    def seconds_of(self, level: Any) -> float | None:
        """Return the longest that a session of the level can last, if that is fixed."""
        return None

    # HIDING

    def hiding_policy(self, amount: float) -> str:
        """Name the policy that holds back that much of the challenge's trait when it recognises a test."""
        raise NotImplementedError

    # REPLAY

    def film(self, workspace: "Workspace", session_id: str) -> "Film":
        """Play a stored session again, for a browser to show."""
        raise NotImplementedError


def check_traits(game: "Game", traits: Mapping[str, float]) -> None:
    """Refuse a trait that the game lacks, or a value that its prior rules out."""
    priors = {trait.name: trait.prior for trait in game.traits}
    for name, value in traits.items():
        if name not in priors:
            raise PlaytellError(f"Unknown trait {name!r}: {game.name} has {', '.join(priors)}.")
        prior = priors[name]
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not (is_number and prior.allows(value)):
            raise PlaytellError(
                f"Trait {name} must be a number from {prior.low:.3g} to {prior.high:.3g}, not {value!r}."
            )
