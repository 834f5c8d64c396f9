"""A plug-in as a `Simulator`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from infra.errors import PlaytellError
from sim.plugin import recording
from sim.plugin.description import CLOCK, declared_traits, describe
from sim.plugin.recording import Details, Played
from sim.plugin.source import read_source
from sim.subjects import PlainLevel, Session, only_level
from warehouse.batches import Tables, own_table, rows_of
from warehouse.game import own_column, own_table_name
from warehouse.schema import Column, Table

_TRIALS, _REPEATED = 24, 6


def _details_table(about: str, rows: Sequence[tuple[str, int, Details]]) -> pa.Table:
    """A column holds numbers unless one of its values is text."""
    columns = [Column("session_id", "text"), Column("seq", "int")]
    values: dict[str, Any] = {"session_id": [r[0] for r in rows], "seq": [r[1] for r in rows]}
    for name in dict.fromkeys(name for *_, details in rows for name in details):
        cells: list[Any] = [details.get(name) for *_, details in rows]
        if text := any(isinstance(cell, str) for cell in cells):
            cells = [f"{cell:g}" if isinstance(cell, float) else cell for cell in cells]
        columns.append(Column(own_column(name), "text" if text else "real", "From the game."))
        values[own_column(name)] = cells
    return own_table(Table(about, tuple(columns)), **values)


class PlugIn:
    def __init__(self, path: Path) -> None:
        """Load the file and try it on a few players, extreme ones first."""
        self._source = source = read_source(path)
        traits, rng = declared_traits(source), np.random.default_rng(0)
        names = [trait.name for trait in traits]
        players = [dict.fromkeys(names, value) for value in (0.5, 0.0, 1.0)]
        players += [{name: round(rng.random(), 2) for name in names} for _ in range(_TRIALS - 3)]
        trials = [recording.play(source, player, seed) for seed, player in enumerate(players)]
        for seed in range(_REPEATED):
            recording.check_repeats(source, players[seed], seed, trials[seed])
        self._witness = players[0], 0, trials[0]
        self.game = describe(source, traits, trials)
        if self.game.name == "shooter":
            raise PlaytellError(
                f"shooter is the built-in game. Rename {path.name}, or set NAME in it."
            )

    def level(self, name: str) -> PlainLevel:
        return only_level(self.game, name)

    def prepare(self) -> None:
        pass

    def _counted(self, session_id: str, played: Played) -> dict[str, list[dict[str, Any]]]:
        game, decisions = self.game, played.decisions
        offered = Counter(
            (kind, option) for _, kind, options, *_ in decisions for option in options
        )
        taken = Counter((kind, chosen) for _, kind, _, chosen, _ in decisions)
        measures = played.measures | {
            m.name: (offered if m.opportunity else taken)[m.choice]
            for m in game.measures
            if m.choice
        }
        same = {"game": game.name, "game_version": game.version, "session_id": session_id}
        return {
            "measures": [{**same, "measure": name, "value": v} for name, v in measures.items()],
            "choice_counts": [
                {**same, "kind": kind, "option": option, "offered": n, "taken": taken[kind, option]}
                for (kind, option), n in offered.items()
            ],
            "decisions": [
                {**same, "seq": seq, "t_s": t_s, "kind": kind, "offered": options, "chosen": chosen}
                for seq, (t_s, kind, options, chosen, _) in enumerate(decisions)
            ],
            "events": [
                {**same, "seq": seq, "t_s": t_s, "kind": kind}
                | {"value": next((v for v in details.values() if isinstance(v, float)), None)}
                for seq, (t_s, kind, details) in enumerate(played.events)
            ],
        }

    def play_only(self, sessions: Sequence[Session]) -> list[Played]:
        return [recording.play(self._source, session.traits, session.seed) for session in sessions]

    def play(self, sessions: Sequence[Session], ids: Sequence[str]) -> Tables:
        """Each batch also replays a trial from the driver, which shows state kept between plays."""
        played = dict(zip(ids, self.play_only(sessions), strict=True))
        recording.check_repeats(self._source, *self._witness)
        recording.check_repeats(self._source, sessions[0].traits, sessions[0].seed, played[ids[0]])
        counted = [self._counted(*pair) for pair in played.items()]
        tables = {
            name: rows_of(name, [row for one in counted for row in one[name]])
            for name in counted[0]
        }
        for suffix, joined in (("state", "decisions"), ("event_details", "events")):
            rows = [
                (i, seq, row[-1])
                for i, one in played.items()
                for seq, row in enumerate(getattr(one, joined))
            ]
            if any(details for *_, details in rows):
                about = f"What {self.game.name} logged with each row of `{joined}`."
                tables[own_table_name(self.game.name, suffix)] = _details_table(about, rows)
        endings = {
            "duration_s": pa.array(
                [one.measures.get(CLOCK) for one in played.values()], pa.float64()
            ),
            "outcome": pa.array([one.outcome for one in played.values()], pa.string()),
        }
        return tables | {"sessions": pa.table(endings)}
