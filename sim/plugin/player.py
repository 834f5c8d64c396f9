"""A plug-in's `Player`: choosing for one simulated player, or weighing real choices for many candidates."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from infra.errors import PlaytellError
from sim.plugin.source import FAULTS, PlugInSource, described, loaded, running, users_line
from warehouse.query.decisions import Decision, NoResults, column_key

_TOLERANCE = 1e-4  # for comparing log-weights, which are kept as float32
_BLOCK_CELLS = 60_000  # weights handled at once, few enough to stay in the processor's cache


class _Absent(KeyError):
    """A `Player` asked for a column that the decision lacks."""


class _Fields(dict[str, Any]):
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


class PlayerInstance:
    """An instance of a `Player`, for one session. The caller says where its errors arose."""

    def __init__(self, model: "PlayerModel", traits: Mapping[str, np.ndarray]) -> None:
        self._player = model.player_class({name: traits[name].copy() for name in model.traits})
        self._learn = getattr(self._player, "learn", None)

    def weigh(
        self, kind: str, offered: list[str], state: Mapping[str, Any], out: np.ndarray
    ) -> None:
        """Put each option's log-weights in its row of `out`."""
        try:
            weights = self._player.weigh(kind, offered[:], _Fields(state))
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

    def learn(self, decision: Decision) -> None:
        """Show it a decision. If that has no result, `learn` runs only until it asks for one."""
        if self._learn:
            try:
                self._learn(decision.kind, decision.chosen, _Fields(decision.result))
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


@dataclass(frozen=True)
class PlayerModel:
    """One of a plug-in's `Player` classes. It travels to the actors as source."""

    source: PlugInSource
    policy: str
    traits: tuple[str, ...]

    @property
    def player_class(self) -> type:
        return player_classes(self.source)[self.policy]

    @property
    def learns(self) -> bool:
        return hasattr(self.player_class, "learn")

    def weigh_session(
        self, traits: Mapping[str, np.ndarray], session: Sequence[Decision], whose: str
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
                player = PlayerInstance(self, traits)
            for start in range(0, len(session), len(block)):
                with self._running(note_nan):
                    for seq in range(start, min(start + len(block), len(session))):
                        decision, out = session[seq], block[seq - start]
                        player.weigh(decision.kind, decision.offered, decision.state, out)
                        if len(decision.offered) < widest:
                            out[len(decision.offered) :] = -np.inf
                        player.learn(decision)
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
                cause = PlayerInstance(self, one).misweighed(
                    "weighs a candidate differently among others than alone. Keep no state outside the "
                    "Player, draw no random numbers, and give max, sum and mean an axis"
                )
                raise self._fault(cause, session, differs[0][0], whose)
        return together
