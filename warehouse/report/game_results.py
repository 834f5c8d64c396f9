"""What each section is given to work from: one game's stored results, and the runs to show."""

import functools
import inspect
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from warehouse.games.description import Game
from warehouse.query.catalog import literal
from warehouse.query.workspace import Workspace
from warehouse.report.extras import Extras
from warehouse.report.page.blocks import Query
from warehouse.report.rows import Row, Rows


def any_of(column: str, values: Iterable[str]) -> str:
    """An SQL condition that holds where the column has one of the values."""
    return f"{column} IN ({', '.join(map(literal, dict.fromkeys(values))) or 'NULL'})"


@dataclass
class GameResults:
    """One game in a workspace, with the run that the report shows for each of its experiments."""

    workspace: Workspace
    game: str
    runs: dict[str, str]  # from each experiment to the id of its run
    extras: Extras
    pinned: str | None = None  # the run that `--run` asked to see alone
    players: Sequence[str] = ()  # those whom `--player` asked for

    @property
    def in_game(self) -> str:
        """An SQL condition that picks out this game's rows."""
        return f"game = {literal(self.game)}"

    def in_run(self, experiment: str) -> str:
        """An SQL condition that picks out the rows of an experiment's run."""
        return f"run_id = {literal(self.runs[experiment])}"

    def query(self, sql: str, experiments: Sequence[str] = ()) -> Query:
        """Run a figure's query. It is shown to the reader, so it has literals and no parameters.

        Args:
            sql: The query. Its runs are those that it names, and those that its rows name.
            experiments: For a view that spans runs, the experiments whose runs all feed it.
        """
        sql = inspect.cleandoc(sql)
        rows = self.workspace.rows(sql)
        named = {*re.findall(r"'([\w-]+)'", sql), *(row.get("run_id") for row in rows)}
        run_ids = [
            run["run_id"]
            for run in self._finished_runs
            if run["run_id"] in named or run["experiment"] in experiments
        ]
        return Query(sql, rows, run_ids)

    @functools.cached_property
    def _finished_runs(self) -> Rows:
        return self.workspace.rows(
            "SELECT run_id, experiment FROM runs WHERE status = 'finished' AND game = ? "
            "ORDER BY finished_at, run_id",
            [self.game],
        )

    @functools.cached_property
    def description(self) -> Game:
        """The game's description, in the version that was last used."""
        rows = self.workspace.rows(f"""
            SELECT spec FROM games WHERE {self.in_game} AND game_version = (
                SELECT arg_max(game_version, (game_version <> 'imported', finished_at)) FROM runs
                WHERE {self.in_game} AND status = 'finished')""")
        if not rows:
            return Game(name=self.game, version="")
        return Game.model_validate_json(rows[0]["spec"])

    @functools.cached_property
    def is_of_models(self) -> bool:
        """Whether the game's logs are evaluations of models, whose levels have no order."""
        return bool(self.workspace.rows(f"FROM eval_logs WHERE {self.in_game} LIMIT 1"))

    @functools.cached_property
    def fitted_model(self) -> Row | None:
        """The row of `_fitted_models` behind the profiles of the game's logs, if they were read."""
        return next(iter(self.workspace.rows(f"FROM _fitted_models WHERE {self.in_game}")), None)
