"""The recorder's buffers as Arrow tables, with no Python object for any row."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from sim.shooter import constants as c
from sim.shooter import layout
from sim.shooter.description import GAME
from warehouse.schema import ColumnSpec, TableSpec
from warehouse.storage.batches import Tables, coded, own_table, table_of

STATE = TableSpec(
    "The shooter's state when each offer opened. Joins `decisions` on session_id and seq.",
    (
        ColumnSpec("session_id", "text"),
        ColumnSpec("seq", "int"),
        ColumnSpec("hp", "int", "The ship's HP."),
        ColumnSpec("missiles", "int", "Missiles in stock."),
        ColumnSpec("nearest_bullet", "int", f"Pixels to the nearest bullet, up to {c.FAR:g}."),
        ColumnSpec(
            "danger", "real", "0 with no bullet about to pass near; about 1 with one on target."
        ),
        ColumnSpec("enemies", "int", "Enemies on screen."),
        ColumnSpec("berserk", "bool", "Whether berserk was active."),
    ),
)

# Taking, then declining, for each of `layout.DECISION_KINDS`.
_OPTIONS = ("engage", "ignore", "take", "leave", "use", "hold")
_TAKING = np.array([0, 2, 2, 4, 4])
_EVENTS = {
    layout.HIT: "hit",
    layout.LAUNCHED: "launch",
    layout.BOSS_PHASE: "boss_phase",
    layout.PACED: "pace",
    layout.WENT_BERSERK: "berserk",
    layout.ORB_PICKED: "orb_pickup",
    layout.GUN_PICKED: "gun_pickup",
    layout.MISSILE_PICKED: "missile_pickup",
}
_EVENT_CODE = np.zeros(max(_EVENTS) + 1, np.int32)
_EVENT_CODE[list(_EVENTS)] = range(len(_EVENTS))
_EVENTS_WITH_AMOUNT = 4  # the first four above
_COUNTED = list(layout.WINDOW.names or ())
_AT_END = ["final_hp", "missiles_left", "enemies_left", "orbs_left", "gifts_left", "peak_enemies"]


def _filled(buffers: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first `counts[i]` rows of each `buffers[i]`, and the i that each came from."""
    # Copying rows as opaque bytes is several times faster than field by field.
    opaque = buffers.view(f"V{buffers.itemsize}")
    rows = np.concatenate([opaque[i, :count] for i, count in enumerate(counts)])
    return rows.view(buffers.dtype), np.repeat(np.arange(len(counts)), counts)


def _positions(owner: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... within each run of equal values."""
    counts = np.bincount(owner)
    return (np.arange(len(owner)) - np.repeat(counts.cumsum() - counts, counts)).astype(np.int32)


def _choice_counts(rows: np.ndarray, owner: np.ndarray, ids: pa.Array) -> pa.Table:
    shape = len(ids), len(_TAKING), 2
    cell = np.ravel_multi_index((owner, rows["kind"], rows["answer"] - layout.TAKEN), shape)
    taken = np.bincount(cell, minlength=np.prod(shape)).reshape(shape)
    offered = taken.sum(axis=2, keepdims=True).repeat(2, axis=2)
    session, kind, declined = met = np.nonzero(offered)
    return table_of(
        "choice_counts",
        session_id=coded(session, ids),
        kind=coded(kind, layout.DECISION_KINDS),
        option=coded(_TAKING[kind] + declined, _OPTIONS),
        offered=offered[met],
        taken=taken[met],
    )


def _decisions(records: np.ndarray, ids: pa.Array) -> Tables:
    rows, owner = _filled(records["decisions"], records["n_decisions"])
    answered = np.flatnonzero(rows["answer"] != layout.OPEN)
    rows, owner = rows.take(answered), owner[answered]
    session_id, seq, taking = coded(owner, ids), _positions(owner), _TAKING[rows["kind"]]
    offered = pa.ListArray.from_arrays(
        np.arange(0, 2 * len(rows) + 1, 2, dtype=np.int32),
        coded(np.column_stack([taking, taking + 1]).ravel(), _OPTIONS),
    )
    decisions = table_of(
        "decisions",
        game=GAME.name,
        session_id=session_id,
        seq=seq,
        t_s=rows["frame"] / c.FPS,
        kind=coded(rows["kind"], layout.DECISION_KINDS),
        offered=offered,
        chosen=coded(taking + (rows["answer"] == layout.DECLINED), _OPTIONS),
    )
    whole = ("hp", "missiles", "nearest_bullet", "enemies")
    state = own_table(
        STATE,
        session_id=session_id,
        seq=seq,
        danger=rows["danger"] / 100,
        berserk=np.ascontiguousarray(rows["berserk"]),
        **{name: rows[name].astype(np.int32) for name in whole},
    )
    return {
        "decisions": decisions,
        "shooter_state": state,
        "choice_counts": _choice_counts(rows, owner, ids),
    }


def _events(records: np.ndarray, ids: pa.Array) -> pa.Table:
    rows, owner = _filled(records["events"], records["n_events"])
    code = _EVENT_CODE[rows["what"]]
    return table_of(
        "events",
        game=GAME.name,
        session_id=coded(owner, ids),
        seq=_positions(owner),
        t_s=rows["frame"] / c.FPS,
        kind=coded(code, list(_EVENTS.values())),
        value=np.where(code < _EVENTS_WITH_AMOUNT, rows["amount"], np.nan),
    )


def _counts(records: np.ndarray, ids: pa.Array) -> Tables:
    rows, owner = _filled(records["windows"], -(-records["frames"] // c.WINDOW_FRAMES))
    counts = rows.view(np.int32).reshape(len(rows), len(_COUNTED)).astype(np.float64)
    position = _positions(owner)
    windows = table_of(
        "windows",
        game=GAME.name,
        session_id=coded(owner, ids),
        t_s=position * (c.WINDOW_FRAMES / c.FPS),
        duration_s=rows["frames"] / c.FPS,
        measures=pa.MapArray.from_arrays(
            np.arange(0, counts.size + 1, len(_COUNTED), dtype=np.int32),
            coded(np.tile(np.arange(len(_COUNTED)), len(rows)), _COUNTED),
            counts.ravel(),
        ),
    )
    summed = np.add.reduceat(counts, np.flatnonzero(position == 0))
    totals = np.column_stack([summed, *(records[name] for name in _AT_END)])
    session, measure = np.indices(totals.shape)
    measures = table_of(
        "measures",
        game=GAME.name,
        game_version=GAME.version,
        session_id=coded(session.ravel(), ids),
        measure=coded(measure.ravel(), _COUNTED + _AT_END),
        value=totals.ravel(),
    )
    return {"windows": windows, "measures": measures}


def tabulate(records: np.ndarray, session_ids: Sequence[str]) -> Tables:
    """The tables of some `layout.RECORD`s, in the form that `Simulator.play` returns."""
    ids = pa.array(session_ids, pa.string())
    endings = {
        "duration_s": records["frames"] / c.FPS,
        "outcome": coded(records["outcome"], c.OUTCOMES),
    }
    return {
        "sessions": pa.table(endings),
        "events": _events(records, ids),
        **_decisions(records, ids),
        **_counts(records, ids),
    }
