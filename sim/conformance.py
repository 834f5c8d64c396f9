"""The test that every game must pass: that it keeps the contract, for each capability that it claims."""

import pickle
from collections.abc import Callable, Iterator

import pyarrow.compute as pc

from infra.errors import PlaytellError
from sim.batches import played_batch
from sim.contract import Capability, Session
from sim.lab import Lab
from warehouse.games.description import Game
from warehouse.storage.batches import from_parquet

_PLAYERS = 4  # in each check


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise PlaytellError(problem)


def _values(lab: Lab, sql: str, ids: list[str]) -> list[object]:
    return lab.workspace.arrow(
        f"{sql} SEMI JOIN unnest(?) AS t (session_id) USING (session_id)", [ids]
    )[0].to_pylist()


def _description(lab: Lab) -> None:
    """Its description is stored and read back whole."""
    _require(
        Game.model_validate_json(lab.game.model_dump_json()) == lab.game,
        "It holds a value that JSON cannot.",
    )


def _records(lab: Lab) -> None:
    """Each policy's sessions are stored, and every choice was on offer."""
    for policy in (policy for policy in lab.game.policies if not lab.simulator.refusal(policy)):
        ids = lab.play(policy, lab.random_players("conformance", _PLAYERS, policy=policy))
        _require(
            all(_values(lab, "SELECT chosen IN offered FROM decisions", ids)),
            "A choice was not on offer.",
        )
        recorded = set(_values(lab, "SELECT measure FROM measures", ids))
        unknown = recorded - {measure.name for measure in lab.game.measures}
        if unknown:
            raise PlaytellError(
                f"Only some sessions have the measure {min(map(str, unknown))}. Return it from all, as None if need be."
            )


def _repeatability(lab: Lab) -> None:
    """A session is the same alone as among others, and on a copy that has been sent to an actor."""
    sessions = list(lab.random_players("conformance", _PLAYERS))
    ids = [session.id_in(lab.game) for session in sessions]
    together = played_batch(lab.simulator, sessions, ids).files
    alone = played_batch(pickle.loads(pickle.dumps(lab.simulator)), sessions[-1:], ids[-1:]).files
    for name, content in alone.items():
        table = from_parquet(content)
        if "session_id" in table.column_names:
            among = from_parquet(together[name]).filter(pc.field("session_id") == ids[-1])
            same = among.select(table.column_names).to_pylist() == table.to_pylist()
            _require(
                same,
                f"Its {name} differ between two plays. Draw all randomness from the seed, and keep no state.",
            )


def _player_models(lab: Lab) -> None:
    """Each policy has a Player, which was tried on many candidates at once."""
    _require(
        set(lab.simulator.player_models) == set(lab.game.policies),
        "Give one Player for each policy.",
    )


def _levels(lab: Lab) -> None:
    """It makes new levels, and they can be played."""
    sessions, _, ids = lab.play_varied("conformance", 10 * _PLAYERS, 2)
    made = {session.level.key for session in sessions} - set(lab.game.levels)
    _require(
        made and len(_values(lab, "SELECT 1 FROM sessions", ids)) == len(ids),
        "No new level was played.",
    )


def _challenge(lab: Lab) -> None:
    """Its challenge names one of its measures."""
    challenge, measures = lab.game.challenge, [measure.name for measure in lab.game.measures]
    _require(challenge and challenge.measure in measures, "It does not.")


def _truncation(lab: Lab) -> None:
    """A level that is cut short ends in time."""
    ids = lab.play_random("conformance", _PLAYERS, lab.simulator.truncated(lab.level(), 5))
    _require(
        all(_values(lab, "SELECT duration_s <= 5 FROM sessions", ids)),
        "A session ran past its end.",
    )


def _hiding(lab: Lab) -> None:
    """A player who hides does worse on the standard level."""
    challenge, traits = lab.game.challenge, dict.fromkeys(lab.game.trait_names, 0.7)
    _require(
        challenge and challenge.trait in traits, "Hiding needs a challenge that names a trait."
    )
    totals = []
    for policy in (lab.policy(), lab.simulator.hiding_policy(0.4)):
        ids = lab.play(
            policy, [Session(lab.level(), policy, traits, seed) for seed in range(_PLAYERS)]
        )
        sql = "SELECT sum(value) AS total FROM measures WHERE measure = ? AND session_id IN ?"
        totals.append(lab.workspace.rows(sql, [challenge and challenge.measure, ids])[0]["total"])
    honest, hiding = totals
    _require(hiding > honest, "Hiding changed nothing.")


def _replay(lab: Lab) -> None:
    """A stored session can be watched."""
    film = lab.simulator.film(lab.workspace, lab.play_random("conformance", 1)[0])
    _require(
        film.frames["scenes"] and "drawScene" in film.script,
        "The film has no scenes, or no drawScene.",
    )


_CHECKS: tuple[tuple[Capability | None, Callable[[Lab], None]], ...] = (
    (None, _description),
    (Capability.PLAY, _records),
    (Capability.PLAY, _repeatability),
    (Capability.PLAYER_MODEL, _player_models),
    (Capability.LEVELS, _levels),
    (Capability.CHALLENGE, _challenge),
    (Capability.TRUNCATION, _truncation),
    (Capability.HIDING, _hiding),
    (Capability.REPLAY, _replay),
)


def check_game(lab: Lab) -> Iterator[str]:
    """Yield each check that the lab's game passes, as its docstring. Raise at the first that fails."""
    for capability, check in _CHECKS:
        if check is _repeatability and not lab.simulator.is_deterministic:
            continue
        if capability is None or lab.has(capability):
            try:
                check(lab)
            except NotImplementedError:
                raise PlaytellError(
                    f"{lab.game.name} claims {capability}, and lacks its members."
                ) from None
            except PlaytellError as error:
                raise PlaytellError(
                    f"{lab.game.name} fails this check: {check.__doc__} {error}"
                ) from None
            yield str(check.__doc__)
