"""Storing a model's sessions among the game's logs, where every reader of people finds them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from infra.digests import derive_seed
from infra.errors import PlaytellError
from sim.lab import Lab
from sim.model_player.playing import ModelPlayer, ModelSession
from sim.model_player.prompt import shown_order
from sim.plugin.recording import SessionLog
from warehouse.games.description import IMPORTED
from warehouse.logs.importing import import_logs
from warehouse.storage.batches import rows_of
from warehouse.storage.runs import Run
from warehouse.storage.tombstones import of_person

# A game's own names for state and results cannot be these.
_MAPPING = {
    name: f"{name} (playtell)" for name in ("player", "kind", "decision", "option", "picked")
}


def planned_sessions(
    lab: Lab, player: ModelPlayer, count: int, preambles: Mapping[str, str]
) -> list[ModelSession]:
    """List each seed under every preamble, seed by seed. Players who were forgotten are left out."""
    sessions = [
        ModelSession(number, derive_seed(lab.seed, "model", number), wording, preamble)
        for number in range(count)
        for wording, preamble in preambles.items()
    ]
    tombstones = lab.writer.committed_keys("tombstones")
    left = [one for one in sessions if of_person(lab.game.name, player.name(one)) not in tombstones]
    if not left:
        raise PlaytellError("All these players were forgotten. Use another --seed.")
    return left


def _rows(player: str, played: SessionLog) -> Iterator[dict[str, Any]]:
    """Write a session as a log with one row for each option of each decision."""
    for seq, decision in enumerate(played.decisions):
        for slot, option in enumerate(decision.offered):
            roles = {
                "player": player,
                "kind": decision.kind,
                "decision": seq,
                "option": option,
                "picked": option == decision.chosen,
            }
            row = {_MAPPING[role]: value for role, value in roles.items()}
            for name, value in (decision.state | decision.result).items():
                row[name] = value[slot] if isinstance(value, list) else value
            yield row


def _import(lab: Lab, sessions: Mapping[str, SessionLog]) -> None:
    decisions = [decision for played in sessions.values() for decision in played.decisions]
    roles = {
        "state": {n for d in decisions for n, v in d.state.items() if not isinstance(v, list)},
        "attr": {n for d in decisions for n, v in d.state.items() if isinstance(v, list)},
        "result": {n for d in decisions for n in d.result},
    }
    rows = [row for pair in sessions.items() for row in _rows(*pair)]
    names = [*_MAPPING.values(), *sorted(set().union(*roles.values()))]
    table = pa.table(
        {
            n: pa.array([None if row.get(n) is None else str(row[n]) for row in rows], pa.string())
            for n in names
        }
    )
    fields = _MAPPING | {role: sorted(own) for role, own in roles.items()} | {"decimal": "."}
    import_logs(lab.workspace.path, [table], lab.game.name, fields)


def _places_chosen(session: ModelSession, played: SessionLog) -> Iterator[dict[str, Any]]:
    """Say where in the order shown each choice stood, which reveals a bias for a position."""
    for seq, decision in enumerate(played.decisions):
        shown = shown_order(session.seed, seq, decision.offered)
        if len(shown) > 1:
            yield {"seq": seq, "shown": shown, "place": 1 + shown.index(decision.chosen)}


def play_and_commit(
    lab: Lab, run: Run, player: ModelPlayer, sessions: Sequence[ModelSession]
) -> dict[ModelSession, SessionLog]:
    """Play the sessions, and store and return those that finish. The same command resumes the others."""
    done = {
        session: one
        for session, one in zip(sessions, player.play(run.id, sessions), strict=True)
        if one
    }
    names, same = {session: player.name(session) for session in sessions}, {"game": lab.game.name}
    run.add(
        "model_seats",
        player_id=list(names.values()),
        finished=[session in done for session in sessions],
    )
    if not done:
        why = "See the view llm_failures."
        if player.model.account.cap_reached:
            why = "Raise the cap, to which what was spent so far still counts."
        raise PlaytellError(f"{player.model.options.model} finished none of its sessions. {why}")
    plays = [
        same
        | {"player_id": names[session], "model": player.model.options.model, "seed": session.seed}
        | {"wording": session.wording or None, "preamble": session.preamble or None}
        for session in done
    ]
    choices = [
        same | {"player_id": names[session]} | row
        for session, played in done.items()
        for row in _places_chosen(session, played)
    ]
    # These come first, so that a model's session is never taken for a person's.
    lab.writer.land_tables(
        model_players=rows_of("model_players", plays),
        model_choices=rows_of("model_choices", choices),
    )
    stored = {
        row["player_id"]
        for row in lab.workspace.rows(
            "SELECT player_id FROM sessions WHERE game = ? AND source = 'imported'", [lab.game.name]
        )
    }
    new = {
        names[session]: played for session, played in done.items() if names[session] not in stored
    }
    if new:
        _import(lab, new)
    committed = lab.workspace.arrow(
        "SELECT session_id FROM sessions WHERE game = ? AND source = 'imported' AND player_id IN ?",
        [lab.game.name, [names[session] for session in done]],
    )
    run.use(committed["session_id"], IMPORTED)
    return done
