"""An imported game's decisions as arrays, with one row for each option on offer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.query.catalog import quoted
from warehouse.query.workspace import connect

POOLED_DECISIONS = 150_000  # the most that the population's parameters are fitted on
_CHUNK_DECISIONS = 300_000  # in memory at once, and so the most for one player


@dataclass(frozen=True)
class Offers:
    """Rows are in order of player, session and time, and those of one decision are adjacent."""

    rows: pa.Table  # player_id, session_id, seq, kind, option, `state ...` and `attr ...` columns
    decision: np.ndarray
    player: np.ndarray
    option: np.ndarray  # a position in `Log.options`
    taken: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.decision, prepend=-1))

    def of_decisions(self, wanted: np.ndarray) -> Self:
        keep = wanted[self.decision]
        return replace(
            self,
            rows=self.rows.filter(keep),
            decision=(np.cumsum(wanted) - 1)[self.decision[keep]],
            player=self.player[keep],
            option=self.option[keep],
            taken=self.taken[keep],
        )


def codes(column: pa.ChunkedArray) -> np.ndarray:
    """0, 1, 2, ... in order of first appearance."""
    return pc.index_in(column, pc.unique(column)).to_numpy().astype(np.int64)


class Log:
    """Decisions with one option say nothing, and nor do those with one that is only logged when taken."""

    def __init__(self, workspace: Workspace, game: Game) -> None:
        self._workspace, self._game, self._key = workspace, game, [game.name, game.version]
        self.options = workspace.arrow(
            """SELECT kind, option, only_when_taken, row_number() OVER (ORDER BY kind, option) - 1 AS code
               FROM option_rates WHERE game = ? AND game_version = ? ORDER BY code""",
            self._key,
        )
        counts = workspace.rows(
            """SELECT player_id, sum(taken)::BIGINT AS n FROM choice_counts JOIN sessions USING (session_id)
               WHERE game = ? AND game_version = ? GROUP BY 1 ORDER BY md5(player_id)""",
            self._key,
        )
        self._decisions = {row["player_id"]: row["n"] for row in counts}

    def _load(self, players: Sequence[str], most: int) -> Offers:
        game = self._game
        shares = [min(most / self._decisions[player], 1.0) for player in players]
        wanted = f"decisions sessions imported_sessions {game.state_table} {game.options_table}"
        with connect(self._workspace, wanted) as db:
            db.register("wanted", pa.table({"player_id": players, "share": shares}))
            db.register("options", self.options)
            columns = joins = ""
            for role, table, key in (
                ("state", game.state_table, ["session_id", "seq"]),
                ("attr", game.options_table, ["session_id", "seq", "option"]),
            ):
                if table:
                    names = [name for name in db.table(quoted(table)).columns if name not in key]
                    columns += "".join(
                        f", {role}.{quoted(n)} AS {quoted(f'{role} {n}')}" for n in names
                    )
                    same = " AND ".join(f"{role}.{name} = o.{name}" for name in key)
                    joins += f" LEFT JOIN {quoted(table)} AS {role} ON {same}"
            query = f"""
                WITH listed AS (
                    SELECT player_id, position, session_id, regime, seq, kind, chosen, unnest(offered) AS option
                    FROM decisions JOIN sessions USING (session_id, game) JOIN wanted USING (player_id)
                    JOIN imported_sessions USING (session_id)
                    WHERE game = ? AND game_version = ? AND len(offered) > 1
                      AND (share = 1 OR md5_number_lower(session_id || seq) < share * pow(2, 64))
                ), coded AS (
                    FROM listed JOIN options USING (kind, option)
                    QUALIFY NOT bool_or(only_when_taken) OVER (PARTITION BY session_id, seq)
                )
                SELECT o.player_id, o.session_id, o.seq, o.kind, o.option, o.code,
                       o.option = o.chosen AS taken {columns}
                FROM coded AS o {joins} ORDER BY o.player_id, o.position, o.seq, o.code"""
            rows = db.sql(query, params=self._key).to_arrow_table()
        session, seq = codes(rows["session_id"]), rows["seq"].to_numpy()
        opens = (np.diff(session, prepend=-1) != 0) | (np.diff(seq, prepend=-1) != 0)
        option, taken = rows["code"].to_numpy(), rows["taken"].to_numpy()
        return Offers(rows, np.cumsum(opens) - 1, codes(rows["player_id"]), option, taken)

    def _groups(self, most_each: int, most_in_all: int) -> Iterator[list[str]]:
        group, total = [], 0
        for player, count in self._decisions.items():
            group.append(player)
            if (total := total + min(count, most_each)) >= most_in_all:
                yield group
                group, total = [], 0
        if group:
            yield group

    def pooled(self) -> Offers:
        """All of a small log. Of a large one, a fixed sample of players and of their decisions."""
        small = sum(self._decisions.values()) <= POOLED_DECISIONS
        each = POOLED_DECISIONS if small else max(POOLED_DECISIONS // len(self._decisions), 300)
        return self._load(next(self._groups(each, POOLED_DECISIONS)), each)

    def by_players(self) -> Iterator[Offers]:
        for group in self._groups(_CHUNK_DECISIONS, _CHUNK_DECISIONS):
            if len((offers := self._load(group, _CHUNK_DECISIONS)).taken):
                yield offers
