"""An imported game's decisions as arrays, with one row for each option on offer."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.query.catalog import Database, quoted
from warehouse.query.workspace import connect

MOST_ROWS = 1_000_000  # in memory at once, and so the most for one player
_SESSION_ROWS = 150  # a session's effects take as much memory as this many rows
_POOLED_RIVALS = 16  # of each decision, when the population's parameters are fitted on a sample
_LEAST_POOLED_ROWS = 3000  # for each player in that sample

# A player with too many rows keeps a fixed sample of their sessions, and the start of each long one.
_DECISIONS = f"""
    WITH in_order AS (
        SELECT player_id, session_id, sitting, visit, position, seq, kind, chosen, len(offered) AS size,
               least(size, $rivals + 1) + {_SESSION_ROWS} * (seq = 0)::INT AS cost,
               lag(chosen) OVER (PARTITION BY session_id, kind ORDER BY seq) AS previous,
               coalesce(list_has_any(offered, unlogged), false) AS unusable,
               if(visits > 1, visit > 0.8 * visits, seq >= 0.8 * count(*) OVER (PARTITION BY session_id)) AS held,
               visits
        FROM decisions JOIN wanted USING (session_id)
        LEFT JOIN (SELECT kind, list(option) AS unlogged FROM options WHERE only_when_taken GROUP BY 1) USING (kind)
    ), shortened AS (
        FROM in_order WHERE size > 1 AND NOT unusable
        QUALIFY sum(cost) OVER (PARTITION BY player_id) <= $most
            OR sum(cost) OVER (PARTITION BY session_id ORDER BY seq) - cost < $most / least(visits, 4)
    )
    SELECT player_id, session_id, sitting, visit, seq, kind, chosen, previous, held,
           least($rivals / (size - 1), 1) AS share,
           row_number() OVER (ORDER BY player_id, sitting, position, seq) - 1 AS decision
    FROM (FROM shortened QUALIFY sum(cost) OVER (PARTITION BY player_id ORDER BY md5(session_id), seq) <= $most)
    ORDER BY decision"""


@dataclass(frozen=True)
class Offers:
    """Rows are in order of player, session and time, and those of one decision are adjacent."""

    decisions: pa.Table  # player_id, session_id, sitting, seq, and `held` for a player's last fifth
    rows: pa.Table  # `kind`, `previous`, and the `when ...`, `state ...` and `attr ...` columns
    decision: np.ndarray
    option: np.ndarray  # a position in `ChoiceLog.options`
    taken: np.ndarray
    stands_for: np.ndarray  # more than 1 where a decision's rivals were sampled

    @functools.cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.decision, prepend=-1))

    @functools.cached_property
    def menus(self) -> sparse.csr_array:
        """Decisions × rows, which sums the rows of each decision."""
        rows = len(self.decision)
        return sparse.csr_array(
            (np.ones(rows, np.float32), np.arange(rows), np.r_[self.starts, rows])
        )

    @functools.cached_property
    def player(self) -> np.ndarray:
        return codes(self.decisions["player_id"])[self.decision]

    @functools.cached_property
    def session(self) -> np.ndarray:
        """The parts of one sitting that were in different regimes share a session effect, and so a code."""
        return codes(self.decisions["sitting"])[self.decision]

    @property
    def held(self) -> np.ndarray:
        return self.decisions["held"].to_numpy()

    def names(self, column: str) -> pa.Array:
        """The `player_id` of each player's code."""
        return pc.unique(self.decisions[column])

    def probabilities(self, utility: np.ndarray) -> np.ndarray:
        """Each row's probability: the softmax within its decision."""
        weight = np.exp(utility - np.maximum.reduceat(utility, self.starts)[self.decision])
        weight /= (self.menus @ weight)[self.decision]
        return weight.clip(1e-12, 1 - 1e-12, out=weight)


def codes(column: pa.ChunkedArray) -> np.ndarray:
    """0, 1, 2, ... in order of first appearance."""
    return pc.index_in(column, pc.unique(column)).to_numpy().astype(np.int64)


class ChoiceLog:
    """A game's imported choices, a part at a time.

    Decisions with one option say nothing, and nor do those with one that is only logged when taken.
    """

    def __init__(self, workspace: Workspace, game: Game, practice: bool = True) -> None:
        """With `practice`, rows say which of its player's sessions each is from."""
        self._workspace, self._game, self._key = workspace, game, [game.name, game.version]
        self._when = (
            'o.seq::DOUBLE AS "when in session"' + practice * ', ln(o.visit) AS "when in record"'
        )
        self.options = workspace.arrow(
            """SELECT kind, option, only_when_taken, row_number() OVER (ORDER BY kind, option) - 1 AS code
               FROM option_rates WHERE game = ? AND game_version = ? ORDER BY code""",
            self._key,
        )
        self._players = workspace.rows(
            f"""SELECT player_id, sum(offered)::BIGINT AS offered, sum(taken)::BIGINT AS decisions,
                       {_SESSION_ROWS} * count(DISTINCT session_id) AS overhead
                FROM choice_counts JOIN sessions USING (session_id) SEMI JOIN log_population USING (game, player_id)
                WHERE game = ? AND game_version = ? GROUP BY 1 ORDER BY md5(player_id)""",
            self._key,
        )
        self._is_small = sum(self._costs(MOST_ROWS)) <= MOST_ROWS

    def _rows(self, db: Database) -> pa.Table:
        columns = joins = ""
        for role, table, key in (
            ("state", self._game.state_table, ["session_id", "seq"]),
            ("attr", self._game.options_table, ["session_id", "seq", "option"]),
        ):
            if table:
                names = [name for name in db.table(quoted(table)).columns if name not in key]
                columns += "".join(
                    f", {role}.{quoted(n)} AS {quoted(f'{role} {n}')}" for n in names
                )
                same = " AND ".join(f"{role}.{name} = o.{name}" for name in key)
                part = f"FROM {quoted(table)} SEMI JOIN listed USING ({', '.join(key)})"
                joins += f" LEFT JOIN ({part}) AS {role} ON {same}"
        db.register(
            "listed",
            db.sql("""
                FROM (SELECT kept.*, unnest(offered) AS option FROM decisions JOIN kept USING (session_id, seq))
                SELECT session_id, seq, visit, kind, option, decision, share, option = chosen AS taken,
                       coalesce(option = previous, false) AS previous
                -- DuckDB joins the hashes of several values by XOR, which alone would keep options together.
                WHERE share = 1 OR option = chosen OR hash(hash(session_id, seq, option)) < share * pow(2, 64)
            """).to_arrow_table(),
        )
        return db.sql(f"""
            SELECT o.decision, options.code, o.taken, if(o.taken, 1, 1 / o.share) AS stands_for, o.previous,
                   first_code AS kind, {self._when} {columns}
            FROM listed AS o
            JOIN (SELECT *, min(code) OVER (PARTITION BY kind) AS first_code FROM options) AS options
            USING (kind, option) {joins} ORDER BY 1, 2""").to_arrow_table()

    def _load(self, players: Sequence[str], most: int, rivals: int) -> Offers:
        game = self._game
        tables = f"decisions sessions imported_sessions {game.state_table} {game.options_table}"
        with connect(self._workspace, tables) as db:
            db.register("players", pa.table({"player_id": players}))
            db.register("options", self.options)
            wanted = """
                SELECT player_id, session_id, position, sitting, count(DISTINCT sitting) OVER own AS visits,
                       dense_rank() OVER (own ORDER BY began, sitting) AS visit
                FROM (SELECT *, min(position) OVER same AS sitting, min(started_at) OVER same AS began
                      FROM sessions SEMI JOIN players USING (player_id) JOIN imported_sessions USING (session_id)
                      WHERE game = ? AND game_version = ? WINDOW same AS (PARTITION BY player_id, name))
                WINDOW own AS (PARTITION BY player_id)"""
            db.register("wanted", db.sql(wanted, params=self._key).to_arrow_table())
            kept = db.sql(_DECISIONS, params={"most": most, "rivals": rivals}).to_arrow_table()
            db.register("kept", kept)
            rows = self._rows(db)
        arrays = ["decision", "code", "taken", "stands_for"]
        return Offers(kept, rows.drop_columns(arrays), *(rows[name].to_numpy() for name in arrays))

    def _costs(self, rivals: int) -> list[int]:
        return [
            min(p["offered"], (rivals + 1) * p["decisions"]) + p["overhead"] for p in self._players
        ]

    def _groups(self, most_each: int, rivals: int) -> Iterator[list[str]]:
        group, total = list[str](), 0
        for player, cost in zip(self._players, self._costs(rivals), strict=True):
            if group and total + min(cost, most_each) > MOST_ROWS:
                yield group
                group, total = [], 0
            group.append(player["player_id"])
            total += min(cost, most_each)
        yield group

    @functools.cached_property
    def pooled(self) -> Offers:
        """All of a small log. Of a large one, a fixed sample of players, sessions and rival options.

        Sampling the rivals evenly leaves a conditional logit's parameters as they are (McFadden, 1978).
        """
        rivals = MOST_ROWS if self._is_small else _POOLED_RIVALS
        fits = sum(self._costs(rivals)) <= MOST_ROWS
        each = MOST_ROWS if fits else max(MOST_ROWS // len(self._players), _LEAST_POOLED_ROWS)
        return self._load(next(self._groups(each, rivals)), each, rivals)

    def by_players(self) -> Iterator[Offers]:
        for group in self._groups(MOST_ROWS, MOST_ROWS):
            offers = self.pooled if self._is_small else self._load(group, MOST_ROWS, MOST_ROWS)
            if len(offers.taken):
                yield offers
