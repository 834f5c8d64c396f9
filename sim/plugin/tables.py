"""What a plug-in's sessions recorded, as the warehouse's tables."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from sim.plugin.description import CLOCK, OWN_TABLES
from sim.plugin.recording import SessionLog
from warehouse.games.description import Game, own_column, own_table_name
from warehouse.schema import ColumnSpec, TableSpec
from warehouse.storage.batches import Tables, coded, own_table, rows_of, table_of

_KEYS = (ColumnSpec("session_id", "text"), ColumnSpec("seq", "int"), ColumnSpec("option", "text"))


def _details_table(about: str, rows: Sequence[tuple[Any, ...]]) -> pa.Table:
    """Tabulate rows that each hold a key and then details. A column is numeric unless a value is text."""
    *keys, details = zip(*rows, strict=True)
    columns = list(_KEYS[: len(keys)])
    values: dict[str, Any] = {column.name: key for column, key in zip(columns, keys, strict=True)}
    for name in dict.fromkeys(itertools.chain.from_iterable(details)):
        cells: list[Any] = [one.get(name) for one in details]
        text = any(issubclass(kind, str) for kind in set(map(type, cells)))
        if text:
            cells = [f"{cell:g}" if isinstance(cell, float) else cell for cell in cells]
        columns.append(ColumnSpec(own_column(name), "text" if text else "real", "From the game."))
        values[own_column(name)] = cells
    return own_table(TableSpec(about, tuple(columns)), **values)


def _own_rows(played: Mapping[str, SessionLog]) -> dict[str, list[tuple[Any, ...]]]:
    """Gather the rows of the game's own tables, by each table's suffix."""
    made = [(id_, seq, d) for id_, one in played.items() for seq, d in enumerate(one.decisions)]
    states, attributes = [(id_, seq, d.state) for id_, seq, d in made], []
    for row, (id_, seq, decision) in enumerate(made):
        state = decision.state
        if list in map(type, state.values()):
            listed = {name: value for name, value in state.items() if isinstance(value, list)}
            states[row] = id_, seq, {name: state[name] for name in state if name not in listed}
            attributes += [
                (id_, seq, option, {name: values[slot] for name, values in listed.items()})
                for slot, option in enumerate(decision.offered)
            ]
    return {
        OWN_TABLES["state"]: states,
        OWN_TABLES["result"]: [(id_, seq, d.result) for id_, seq, d in made if d.result],
        OWN_TABLES["attr"]: attributes,
        "event_details": [
            (id_, seq, event.details)
            for id_, one in played.items()
            for seq, event in enumerate(one.events)
        ],
    }


def _counted(game: Game, session_id: str, played: SessionLog) -> dict[str, list[dict[str, Any]]]:
    """Make one session's rows of `measures`, `choice_counts` and `events`."""
    offered = Counter((d.kind, option) for d in played.decisions for option in d.offered)
    taken = Counter((d.kind, d.chosen) for d in played.decisions)
    measures = played.measures | {
        m.name: (offered if m.opportunity else taken)[m.choice] for m in game.measures if m.choice
    }
    same = {"game": game.name, "game_version": game.version, "session_id": session_id}
    return {
        "measures": [{**same, "measure": name, "value": v} for name, v in measures.items()],
        "choice_counts": [
            {**same, "kind": kind, "option": option, "offered": n, "taken": taken[kind, option]}
            for (kind, option), n in offered.items()
        ],
        "events": [
            {**same, "seq": seq, "t_s": t_s, "kind": kind}
            | {"value": next((v for v in details.values() if isinstance(v, float)), None)}
            for seq, (t_s, kind, details) in enumerate(played.events)
        ],
    }


def _decisions(game: Game, played: Mapping[str, SessionLog]) -> pa.Table:
    lengths = [len(one.decisions) for one in played.values()]
    made = [decision for one in played.values() for decision in one.decisions]
    return table_of(
        "decisions",
        game=game.name,
        session_id=coded(np.repeat(np.arange(len(played)), lengths), list(played)),
        seq=np.concatenate([np.arange(length) for length in lengths]),
        t_s=[decision.t_s for decision in made],
        kind=[decision.kind for decision in made],
        offered=[decision.offered for decision in made],
        chosen=[decision.chosen for decision in made],
    )


def tabulate(game: Game, played: Mapping[str, SessionLog]) -> Tables:
    """Turn sessions, given by their ids, into the tables that `Simulator.play` returns."""
    counted = [_counted(game, *pair) for pair in played.items()]
    tables = {
        name: rows_of(name, [row for one in counted for row in one[name]]) for name in counted[0]
    }
    for suffix, rows in _own_rows(played).items():
        if any(row[-1] for row in rows):
            joined = "events" if suffix == "event_details" else "decisions"
            about = f"What {game.name} logged with each row of `{joined}`."
            tables[own_table_name(game.name, suffix)] = _details_table(about, rows)
    endings = {
        "duration_s": pa.array([one.measures.get(CLOCK) for one in played.values()], pa.float64()),
        "outcome": pa.array([one.outcome for one in played.values()], pa.string()),
    }
    return tables | {"decisions": _decisions(game, played), "sessions": pa.table(endings)}
