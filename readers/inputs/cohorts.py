"""Finding the sessions and people that are there to be read."""

from collections.abc import Container, Iterator, Mapping

from infra.errors import PlaytellError
from readers.interface import Cohort
from warehouse import Workspace
from warehouse.games.description import IMPORTED, Game, Trait
from warehouse.storage.runs import stored_game

ONLY_ATTEMPTS = "has attempts and no decisions. Read it with --reader skill."
_FINISHED = "(source = 'imported' OR outcome IS DISTINCT FROM 'ABANDONED')"


def logged_game(workspace: Workspace, name: str) -> Game:
    """The description that the game's logs are stored under."""
    game = stored_game(workspace, name, IMPORTED)
    if not game:
        others = ", ".join(sorted({*logged_games(workspace), *games_with_attempts(workspace)}))
        advice = (
            f"There are logs of {others}: the two names must be the same."
            if others
            else "See `playtell import --help`."
        )
        raise PlaytellError(f"No logs of {name} have been imported. {advice}")
    return game


def logged_games(workspace: Workspace) -> Iterator[str]:
    """The games whose decisions have been imported."""
    return (
        row["game"]
        for row in workspace.rows("SELECT DISTINCT game FROM _choice_sessions ORDER BY 1")
    )


def games_with_attempts(workspace: Workspace) -> list[str]:
    return [row["game"] for row in workspace.rows("SELECT DISTINCT game FROM attempts ORDER BY 1")]


def is_of_models(workspace: Workspace, game: str) -> bool:
    """Whether the game's logs are evaluations of models."""
    return bool(workspace.rows("FROM eval_logs WHERE game = ? LIMIT 1", [game]))


def imported_sessions(workspace: Workspace, game: Game, unread_by: str | None = None) -> list[str]:
    """The game's imported sessions in the order of the logs, or only those that the reader `unread_by` has not read.

    A reading lapses when its session grows, or when its population is fitted again.
    """
    rows = workspace.rows(
        """WITH fitted AS (
               SELECT max(finished_at) AS fitted_at FROM _current_populations WHERE game = $1 AND reader_id = $3),
           done AS (
               SELECT session_id FROM (
                   SELECT run_id, session_id FROM readings WHERE reader_id = $3
                   UNION SELECT run_id, session_id FROM posteriors WHERE reader_id = $3)
               SEMI JOIN current_runs USING (run_id) JOIN run_starts USING (run_id)
               JOIN _session_changes USING (game, session_id), fitted
               WHERE game_version = $4 AND started_at > greatest(changed_at, fitted_at))
           SELECT session_id FROM sessions JOIN imported_sessions USING (session_id)
           SEMI JOIN _choice_sessions USING (session_id) ANTI JOIN done USING (session_id)
           WHERE game = $1 AND game_version = $2 ORDER BY position""",
        [game.name, IMPORTED, unread_by, game.version],
    )
    return [row["session_id"] for row in rows]


def unread_sessions(workspace: Workspace, game: Game, reader_id: str, most: int) -> list[str]:
    """The live sessions and those from `simulate` that the reader has not read. Experiments read their own."""
    rows = workspace.rows(
        f"""SELECT session_id FROM sessions
           ANTI JOIN (FROM readings WHERE reader_id = $3) USING (session_id)
           ANTI JOIN (FROM posteriors WHERE reader_id = $3) USING (session_id)
           WHERE game = $1 AND game_version = $2 AND source <> 'imported' AND {_FINISHED}
             AND (source <> 'simulated'
                  OR session_id IN (SELECT session_id FROM run_sessions WHERE split = 'simulated'))
           ORDER BY started_at NULLS LAST, session_id LIMIT $4""",
        [game.name, game.version, reader_id, most],
    )
    return [row["session_id"] for row in rows]


def sessions_of(workspace: Workspace, game: Game, player: str) -> list[str]:
    rows = workspace.rows(
        f"""SELECT session_id FROM sessions
            WHERE game = ? AND game_version = ? AND player_id = ? AND {_FINISHED} ORDER BY 1""",
        [game.name, game.version, player],
    )
    if not rows:
        raise PlaytellError(
            f"The player {player!r} has no sessions with decisions in {game.name}, or none that ended. "
            "List some with: playtell sql 'SELECT player_id FROM sessions LIMIT 5'"
        )
    return [row["session_id"] for row in rows]


def people_in_logs(
    workspace: Workspace, name: str, apart: bool = False, without: Container[str] = ()
) -> Cohort:
    """The players in the logs. With `apart`, a language model's players are left out, if there are others."""
    logs = logged_game(workspace, name)
    rows = workspace.rows(
        """SELECT player_id, list(session_id ORDER BY started_at NULLS FIRST, position) AS sessions
           FROM sessions JOIN imported_sessions USING (session_id) SEMI JOIN _choice_sessions USING (session_id)
           WHERE game = $1 AND game_version = $2
             AND (NOT $3 OR player_id IN (SELECT player_id FROM log_population WHERE game = $1))
           GROUP BY 1 ORDER BY min(position)""",
        [logs.name, logs.version, apart],
    )
    if not rows and name in games_with_attempts(workspace):
        raise PlaytellError(f"{name} {ONLY_ATTEMPTS}")
    if not rows:
        raise PlaytellError(f"{logs.name} has no imported decisions.")
    rows = [row for row in rows if row["player_id"] not in without]
    if not rows:
        raise PlaytellError(f"Nobody in the logs of {logs.name} passes --where.")
    return Cohort(logs, [row["sessions"] for row in rows], [row["player_id"] for row in rows])


def with_described_traits(
    workspace: Workspace, simulated: Game, described: Mapping[str, str]
) -> Game:
    """The game's logs with the traits that are described now, or else those of last time, or else the simulator's."""
    game = logged_game(workspace, simulated.name)
    if not all(isinstance(text, str) and text.strip() for text in described.values()):
        raise PlaytellError("Describe each trait in words, as in bold = 'raises with weak hands'.")
    traits = [Trait(name=name, about=text) for name, text in described.items()]
    traits = traits or [Trait(name=t.name, about=t.about) for t in game.traits or simulated.traits]
    if not traits:
        raise PlaytellError(
            f"Say which traits to read in {game.name}: --describe 'NAME=what it means', "
            "or [games.NAME.traits] in playtell.toml."
        )
    return game.model_copy(update={"traits": tuple(traits)})
