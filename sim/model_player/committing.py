"""Landing a model's sessions among the game's logs, where every reader of people finds them."""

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


def seats_for(
    lab: Lab, player: ModelPlayer, count: int, preambles: Mapping[str, str]
) -> list[ModelSession]:
    """Each seed under every preamble, before the next seed. One that was forgotten stays so."""
    seats = (
        ModelSession(n, derive_seed(lab.seed, "model", n), *wording)
        for n in range(count)
        for wording in preambles.items()
    )
    stones = lab.writer.committed_keys("tombstones")
    if not (
        left := [
            seat for seat in seats if of_person(lab.game.name, player.name(seat)) not in stones
        ]
    ):
        raise PlaytellError("All these players were forgotten. Use another --seed.")
    return left


def _rows(player: str, played: SessionLog) -> Iterator[dict[str, Any]]:
    for seq, (_, kind, offered, chosen, state, result) in enumerate(played.decisions):
        for slot, option in enumerate(offered):
            own = dict(
                zip(_MAPPING.values(), (player, kind, seq, option, option == chosen), strict=True)
            )
            yield own | {
                n: v[slot] if isinstance(v, list) else v for n, v in (state | result).items()
            }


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


def play_and_commit(
    lab: Lab, run: Run, player: ModelPlayer, seats: Sequence[ModelSession]
) -> dict[ModelSession, SessionLog]:
    """The sessions that were finished. The others land nowhere, and the same command takes them up."""
    done = {seat: one for seat, one in zip(seats, player.play(run.id, seats), strict=True) if one}
    names, same = {seat: player.name(seat) for seat in seats}, {"game": lab.game.name}
    run.add(
        "model_seats", player_id=list(names.values()), finished=[seat in done for seat in seats]
    )
    if not done:
        why = "See the view llm_failures."
        if player.model.account.cap_reached:
            why = "Raise the cap, to which what was spent so far still counts."
        raise PlaytellError(f"{player.model.options.model} finished none of its sessions. {why}")
    plays = [
        same
        | {"player_id": names[seat], "model": player.model.options.model, "seed": seat.seed}
        | {"wording": seat.wording or None, "preamble": seat.preamble or None}
        for seat in done
    ]
    choices = [
        same
        | {
            "player_id": names[seat],
            "seq": seq,
            "shown": shown,
            "place": 1 + shown.index(one.chosen),
        }
        for seat, played in done.items()
        for seq, one in enumerate(played.decisions)
        if len(shown := shown_order(seat.seed, seq, one.offered)) > 1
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
    if new := {names[seat]: played for seat, played in done.items() if names[seat] not in stored}:
        _import(lab, new)
    committed = lab.workspace.arrow(
        "SELECT session_id FROM sessions WHERE game = ? AND source = 'imported' AND player_id IN ?",
        [lab.game.name, [names[seat] for seat in done]],
    )
    run.use(committed["session_id"], IMPORTED)
    return done
