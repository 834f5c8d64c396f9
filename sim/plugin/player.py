"""A plug-in's `Player`: choosing for one simulated player, or weighing real choices for many candidates."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from infra.errors import PlaytellError
from sim.plugin.conditions import CurrentTraits
from sim.plugin.instance import PlayerInstance, unusable
from sim.plugin.source import FAULTS, PlugInSource, described, loaded, running, users_line
from warehouse.games.description import TraitCondition
from warehouse.query.decisions import AskedNames, Decision

_TOLERANCE = 1e-4  # for comparing log-weights, which are kept as float32
_BLOCK_CELLS = 60_000  # weights handled at once, few enough to stay in the processor's cache


def player_classes(source: PlugInSource) -> dict[str, type]:
    """Find the `Player` classes by policy, with the default first. A file may have none."""
    module, file = loaded(source), Path(source.path).name
    classes = getattr(module, "PLAYERS", None)
    if not isinstance(classes, Mapping):
        classes = {"default": module.Player} if hasattr(module, "Player") else {}
    if hasattr(module, "play") and not any(hasattr(one, "weigh") for one in classes.values()):
        return {}  # the file's own bots may have these names too
    for name, player in classes.items():
        if not isinstance(name, str) or name in ("", "tendencies"):
            raise PlaytellError(f"{file}, PLAYERS: {name!r} cannot name a model.")
        if not callable(getattr(player, "weigh", None)):
            raise PlaytellError(f"{file}: the Player {name!r} needs weigh(kind, offered, state).")
    return dict(classes)


@dataclass(frozen=True)
class PlayerModel:
    """One of a plug-in's `Player` classes. It travels to the actors as source."""

    source: PlugInSource
    policy: str
    traits: tuple[str, ...]
    conditions: tuple[TraitCondition, ...] = ()  # of those traits that have one

    @property
    def player_class(self) -> type:
        return player_classes(self.source)[self.policy]

    @property
    def learns(self) -> bool:
        return hasattr(self.player_class, "learn")

    @property
    def has_density(self) -> bool:
        return hasattr(self.player_class, "log_density")

    @property
    def has_latents(self) -> bool:
        return hasattr(self.player_class, "latents")

    def instance(self, traits: Mapping[str, np.ndarray]) -> PlayerInstance:
        own = {name: traits[name] for name in self.traits}
        return PlayerInstance(self.player_class, CurrentTraits(own, self.conditions))

    def weigh_session(
        self,
        traits: Mapping[str, np.ndarray],
        session: Sequence[Decision],
        whose: str,
        after_weighing: Callable[[PlayerInstance, Decision], None] = PlayerInstance.learn,
    ) -> Iterator[np.ndarray]:
        """Yield each decision's log-weights less their largest, in blocks of decisions × options × candidates.

        A candidate is one set of trait values, and `traits` has an array of them for each trait.
        Slots beyond a decision's options hold -inf. `whose` names the session in an error.
        """
        count = len(traits[self.traits[0]])
        widest = max((len(d.offered) for d in session), default=1)
        block = np.empty((max(_BLOCK_CELLS // (count * widest), 1), widest, count))
        seq, shown, first_nan = 0, "", list[str]()

        def note_nan(_kind: str, _flag: int) -> None:
            if not first_nan:
                first_nan.append(users_line(self.source))

        try:
            with self._running(note_nan):
                player = self.instance(traits)
            for start in range(0, len(session), len(block)):
                with self._running(note_nan):
                    for seq in range(start, min(start + len(block), len(session))):
                        decision, out = session[seq], block[seq - start]
                        player.weigh(decision.kind, decision.offered, decision.state, out)
                        if len(decision.offered) < widest:
                            out[len(decision.offered) :] = -np.inf
                        after_weighing(player, decision)
                weights = block[: seq - start + 1]
                largest = weights.max(axis=1, keepdims=True)
                if not np.isfinite(largest).all():
                    row, _, candidate = np.argwhere(~np.isfinite(largest))[0]
                    values = (f"{name} {traits[name][candidate]:.4g}" for name in self.traits)
                    seq, shown = start + row, f", with {', '.join(values)}"
                    origin = f" (the first NaN arose{first_nan[0]})" if any(first_nan) else ""
                    raise player.misweighed(unusable(largest[row, 0, candidate]) + origin)
                with np.errstate(over="ignore"):
                    relative = np.subtract(
                        weights, largest, out=np.empty(weights.shape, np.float32)
                    )
                yield relative
        except FAULTS as error:
            raise self._fault(error, session, seq, whose + shown) from None

    def weigh_with_densities(
        self, traits: Mapping[str, np.ndarray], session: Sequence[Decision], whose: str
    ) -> Iterator[tuple[np.ndarray, list[np.ndarray | None]]]:
        """Yield each block of `weigh_session` with its decisions' log-densities, or None for any that has none."""
        densities: list[np.ndarray | None] = []

        def score_and_learn(player: PlayerInstance, decision: Decision) -> None:
            densities.append(player.log_density(decision))
            player.learn(decision)

        for block in self.weigh_session(traits, session, whose, score_and_learn):
            yield block, densities
            densities = []

    def latents(
        self, traits: Mapping[str, np.ndarray], session: Sequence[Decision], whose: str
    ) -> Iterator[dict[str, np.ndarray]]:
        """Yield the `Player`'s latents after it has learnt from each decision."""
        latents: list[dict[str, np.ndarray]] = []

        def learn_and_note(player: PlayerInstance, decision: Decision) -> None:
            player.learn(decision)
            latents.append(player.latents())

        for _ in self.weigh_session(traits, session, whose, learn_and_note):
            yield from latents
            latents = []

    def names_asked(
        self, traits: Mapping[str, np.ndarray], sessions: Sequence[Sequence[Decision]]
    ) -> AskedNames:
        """What it looks up to choose and to learn, or nothing after a fault, which `weigh_session` explains."""
        asked = AskedNames(set(), set())
        count = len(traits[self.traits[0]])
        try:
            with running(self.source), np.errstate(all="ignore"):
                for session in sessions:
                    player = self.instance(traits)
                    player.note_names(asked)
                    for decision in session:
                        weights = np.empty((len(decision.offered), count))
                        player.weigh(decision.kind, decision.offered, decision.state, weights)
                        player.learn(decision)
        except FAULTS:
            return AskedNames(set(), set())
        return asked

    @contextlib.contextmanager
    def _running(self, on_nan: Callable[[str, int], None]) -> Iterator[None]:
        with (
            running(self.source),
            np.errstate(all="ignore", invalid="call", call=on_nan),
        ):
            yield

    def _fault(
        self, error: BaseException, session: Sequence[Decision], seq: int, whose: str
    ) -> PlaytellError:
        cause = described(error, self.source)
        if "truth value of an array" in cause:
            cause = cause.replace(
                " Use a.any() or a.all()",
                " Each trait is an array, so use numpy.where in place of if",
            )
        seen = (
            f" (offered {session[seq].offered[:8]}, chose {session[seq].chosen!r})"
            if session
            else ""
        )
        return PlaytellError(
            f"{Path(self.source.path).name} {cause.rstrip('.')}.\n"
            f"It shows at decision {seq + 1}{seen} of {whose}."
        )

    def check(
        self, traits: Mapping[str, np.ndarray], session: Sequence[Decision], whose: str
    ) -> np.ndarray:
        """Weigh a session, refusing a `Player` whose weights for one candidate depend on others or on chance."""
        if not session:
            return np.empty(0)
        together = np.concatenate(list(self.weigh_session(traits, session, whose)))
        for i in (0, together.shape[2] - 1):
            one = {name: values[i : i + 1] for name, values in traits.items()}
            alone = np.concatenate(list(self.weigh_session(one, session, whose)))
            is_close = np.isclose(alone[..., 0], together[..., i], _TOLERANCE, _TOLERANCE)
            differs = np.argwhere(~is_close)
            if len(differs):
                cause = self.instance(one).misweighed(
                    "weighs a candidate differently among others than alone. Keep no state outside the "
                    "Player, draw no random numbers, and give max, sum and mean an axis"
                )
                raise self._fault(cause, session, differs[0][0], whose)
        for condition in self.conditions:
            if condition.name != condition.baseline:
                self._check_follows(condition, traits, session, whose)
        return together

    def _check_follows(
        self,
        condition: TraitCondition,
        traits: Mapping[str, np.ndarray],
        session: Sequence[Decision],
        whose: str,
    ) -> None:
        """If every decision is in one condition, the trait's value in the first condition must not matter."""
        fixed = [
            one._replace(state=one.state | {condition.column: condition.value}) for one in session
        ]
        both = (traits, {**traits, condition.baseline: traits[condition.baseline][::-1]})
        first, second = (
            np.concatenate(list(self.weigh_session(one, fixed, whose))) for one in both
        )
        if not np.allclose(first, second, _TOLERANCE, _TOLERANCE):
            raise PlaytellError(
                f"{Path(self.source.path).name}: {condition.trait} differs by {condition.column}, but the Player "
                f"goes on using its first value.\nKeep traits[{condition.trait!r}] as it is in __init__, "
                "and compute from it in weigh or learn."
            )
