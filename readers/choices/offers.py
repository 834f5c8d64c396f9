"""An imported game's decisions as arrays, with one row for each option on offer."""

import functools
from collections.abc import Collection, Iterator, Sequence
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
_PARTS_IN_MOST_ROWS = (
    3  # A large log is read in smaller parts, since the model's sample stays in memory too.
)
_SESSION_ROWS = 150  # a session's random effects take as much memory as this many rows
# A log that does not fit is sampled. Each decision then keeps its choice and about this many of the other options.
_SAMPLED_RIVALS = 16
# A sampled player may keep this many rows however many players there are, so that each says something of the spread.
_LEAST_SAMPLED_ROWS = 3000
# Forecasts are fitted on this share of a player's sessions, or of their only one, and tested on the rest.
_FITTED_SHARE = 0.8
# A player with too many rows keeps at least this many sessions, so that their session effects can be estimated.
_LEAST_KEPT_SESSIONS = 4
LEAST_PROBABILITY = 1e-12  # keeps logarithms finite

# A *sitting* is a session as the log names it, which is stored in parts if its regime changed. `visit` numbers
# each player's sittings in order of time.
_WANTED_SESSIONS = """
    SELECT player_id, session_id, position, sitting, count(DISTINCT sitting) OVER own AS visits,
           dense_rank() OVER (own ORDER BY began, sitting) AS visit
    FROM (SELECT *, min(position) OVER same AS sitting, min(started_at) OVER same AS began
          FROM sessions SEMI JOIN players USING (player_id) JOIN imported_sessions USING (session_id)
          WHERE game = ? AND game_version = ? WINDOW same AS (PARTITION BY player_id, name))
    WINDOW own AS (PARTITION BY player_id)"""

# A player with too many rows keeps a fixed sample of their sessions, and the start of each long one.
# `share` is the probability with which each of a decision's unchosen options is kept.
_DECISIONS = f"""
    WITH in_order AS (
        SELECT player_id, session_id, sitting, visit, position, seq, kind, chosen, len(offered) AS size,
               least(size, $rivals + 1) + if(seq = 0, {_SESSION_ROWS}, 0) AS cost,
               lag(chosen) OVER (PARTITION BY session_id, kind ORDER BY seq) AS previous,
               coalesce(list_has_any(offered, unlogged), false) AS unusable,
               if(visits > 1, visit > {_FITTED_SHARE} * visits,
                  seq >= {_FITTED_SHARE} * count(*) OVER (PARTITION BY session_id)) AS held_out,
               visits
        FROM decisions JOIN wanted USING (session_id)
        LEFT JOIN (SELECT kind, list(option) AS unlogged FROM options WHERE only_when_taken GROUP BY 1) USING (kind)
    ), shortened AS (
        FROM in_order WHERE size > 1 AND NOT unusable
        QUALIFY sum(cost) OVER (PARTITION BY player_id) <= $most
            OR sum(cost) OVER (PARTITION BY session_id ORDER BY seq) - cost
               < $most / least(visits, {_LEAST_KEPT_SESSIONS})
    )
    SELECT player_id, session_id, sitting, visit, seq, kind, chosen, previous, held_out,
           least($rivals / (size - 1), 1) AS share,
           row_number() OVER (ORDER BY player_id, sitting, position, seq) - 1 AS decision
    FROM (FROM shortened QUALIFY sum(cost) OVER (PARTITION BY player_id ORDER BY md5(session_id), seq) <= $most)
    ORDER BY decision"""


@dataclass(frozen=True)
class Offers:
    """Rows are in order of player, session and time, and those of one decision are adjacent."""

    decisions: pa.Table  # with `player_id`, `session_id`, `sitting`, `seq` and `held_out`
    rows: (
        pa.Table
    )  # with `kind`, `previous`, and the `when ...`, `state ...` and `attr ...` columns
    decision: np.ndarray  # each row's position in `decisions`
    option: np.ndarray  # each row's position in `ChoiceLog.options`
    taken: np.ndarray  # whether each row was the choice
    sampling_weight: np.ndarray  # 1 over the probability with which each row was kept

    @functools.cached_property
    def starts(self) -> np.ndarray:
        """The first row of each decision."""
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
        """The code of each row's player."""
        return codes(self.decisions["player_id"])[self.decision]

    @functools.cached_property
    def session(self) -> np.ndarray:
        """The code of each row's session. The parts of one sitting share a session effect, and so a code."""
        return codes(self.decisions["sitting"])[self.decision]

    @property
    def held_out(self) -> np.ndarray:
        """Whether each decision is among its player's last, on which forecasts are tested."""
        return self.decisions["held_out"].to_numpy()

    @property
    def player_ids(self) -> pa.Array:
        """The `player_id` of each player's code."""
        return pc.unique(self.decisions["player_id"])

    def decision_totals(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of the values of its decision's rows."""
        return np.add.reduceat(values, self.starts)[self.decision]

    def differences_within_decisions(self, values: np.ndarray) -> np.ndarray:
        """The differences between the values of adjacent rows that belong to the same decision."""
        return np.diff(values)[np.diff(self.decision) == 0]

    def probabilities(self, utility: np.ndarray) -> np.ndarray:
        """Each row's probability: the softmax within its decision."""
        weight = np.exp(utility - np.maximum.reduceat(utility, self.starts)[self.decision])
        weight /= (self.menus @ weight)[self.decision]
        return weight.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY, out=weight)


def codes(column: pa.ChunkedArray) -> np.ndarray:
    """0, 1, 2, ... in order of first appearance."""
    return pc.index_in(column, pc.unique(column)).to_numpy().astype(np.int64)


class ChoiceLog:
    """A game's imported choices, which are loaded a part at a time.

    A decision is left out if it has only one option, or if one of its options is only logged when it is taken.
    Neither says anything about preferences.

    Attributes:
        options: The `kind` and `option` of each option's code.
    """

    def __init__(
        self, workspace: Workspace, game: Game, practice: bool = True, without: Collection[str] = ()
    ) -> None:
        """With `practice`, the model may have a trend over each player's sessions. `without` names players to omit."""
        self._workspace = workspace
        self._game = game
        self._key = [game.name, game.version]
        self._time_columns = 'o.seq::DOUBLE AS "when in session"'
        if practice:
            self._time_columns += ', ln(o.visit) AS "when in record"'
        self.options = workspace.arrow(
            """SELECT kind, option, only_when_taken, row_number() OVER (ORDER BY kind, option) - 1 AS code
               FROM option_rates WHERE game = ? AND game_version = ? ORDER BY code""",
            self._key,
        )
        self._players = workspace.rows(
            f"""SELECT player_id, sum(offered)::BIGINT AS offered, sum(taken)::BIGINT AS decisions,
                       {_SESSION_ROWS} * count(DISTINCT session_id) AS overhead
                FROM choice_counts JOIN sessions USING (session_id) SEMI JOIN log_population USING (game, player_id)
                WHERE game = ? AND game_version = ? AND player_id NOT IN (SELECT unnest(?::TEXT[]))
                GROUP BY 1 ORDER BY md5(player_id)""",
            [*self._key, list(without)],
        )
        self._is_small = sum(self._costs(MOST_ROWS)) <= MOST_ROWS

    def _rows(self, db: Database) -> pa.Table:
        """A row for each option that is kept of the decisions in the table `kept`, with its covariates."""
        columns = ""
        joins = ""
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
            SELECT o.decision, options.code, o.taken, if(o.taken, 1, 1 / o.share) AS sampling_weight, o.previous,
                   first_code AS kind, {self._time_columns} {columns}
            FROM listed AS o
            JOIN (SELECT *, min(code) OVER (PARTITION BY kind) AS first_code FROM options) AS options
            USING (kind, option) {joins} ORDER BY 1, 2""").to_arrow_table()

    def _load(self, players: Sequence[str], most_rows_each: int, rivals: int) -> Offers:
        game = self._game
        tables = f"decisions sessions imported_sessions {game.state_table} {game.options_table}"
        with connect(self._workspace, tables) as db:
            db.register("players", pa.table({"player_id": players}))
            db.register("options", self.options)
            db.register("wanted", db.sql(_WANTED_SESSIONS, params=self._key).to_arrow_table())
            limits = {"most": most_rows_each, "rivals": rivals}
            kept = db.sql(_DECISIONS, params=limits).to_arrow_table()
            db.register("kept", kept)
            rows = self._rows(db)
        return Offers(
            decisions=kept,
            rows=rows.drop_columns(["decision", "code", "taken", "sampling_weight"]),
            decision=rows["decision"].to_numpy(),
            option=rows["code"].to_numpy(),
            taken=rows["taken"].to_numpy(),
            sampling_weight=rows["sampling_weight"].to_numpy(),
        )

    def _costs(self, rivals: int) -> list[int]:
        """The memory that each player takes, in rows, if a decision keeps at most that many unchosen options."""
        return [
            min(player["offered"], (rivals + 1) * player["decisions"]) + player["overhead"]
            for player in self._players
        ]

    def _groups(self, most_rows_each: int, rivals: int, group_rows: int) -> Iterator[list[str]]:
        """The players, in groups of at most `group_rows`, except that a larger player is a group alone."""
        group: list[str] = []
        total = 0
        for player, whole_cost in zip(self._players, self._costs(rivals), strict=True):
            cost = min(whole_cost, most_rows_each)
            if group and total + cost > group_rows:
                yield group
                group = []
                total = 0
            group.append(player["player_id"])
            total += cost
        yield group

    @functools.cached_property
    def sample(self) -> Offers:
        """What the model is fitted to: all of a small log, or a fixed sample of players, sessions and options.

        A conditional logit stays consistent when the unchosen options are sampled uniformly (McFadden, 1978).
        """
        rivals = MOST_ROWS if self._is_small else _SAMPLED_RIVALS
        if sum(self._costs(rivals)) <= MOST_ROWS:
            most_rows_each = MOST_ROWS
        else:
            most_rows_each = max(MOST_ROWS // len(self._players), _LEAST_SAMPLED_ROWS)
        players = next(self._groups(most_rows_each, rivals, group_rows=MOST_ROWS))
        return self._load(players, most_rows_each, rivals)

    def by_players(self) -> Iterator[Offers]:
        """Every player with all their options, in parts that each fit in memory."""
        part_rows = MOST_ROWS if self._is_small else MOST_ROWS // _PARTS_IN_MOST_ROWS
        for group in self._groups(MOST_ROWS, rivals=MOST_ROWS, group_rows=part_rows):
            offers = self.sample if self._is_small else self._load(group, MOST_ROWS, MOST_ROWS)
            if len(offers.taken):
                yield offers
