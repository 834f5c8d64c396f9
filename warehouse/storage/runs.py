"""Runs: recording an experiment's start and status, and committing its results all at once."""

import contextlib
import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from infra.digests import canonical_json
from infra.errors import PlaytellError
from infra.version import code_version
from warehouse.games.description import IMPORTED, Game
from warehouse.query.workspace import Workspace
from warehouse.storage.batches import Tables, rows_of, schema_of, table_of
from warehouse.storage.landing import Writer

# What was fitted to a game's logs is fitted again once their players or decisions have grown by this share.
GROWTH_SHARE = 0.1


@dataclass
class Run:
    """Collects the tables that are committed when a run finishes."""

    id: str
    results: dict[str, list[pa.Table]] = field(default_factory=dict)

    def add(self, table: str, /, **columns: Any) -> None:
        self.add_table(table, table_of(table, run_id=self.id, **columns))

    def add_table(self, name: str, table: pa.Table) -> None:
        self.results.setdefault(name, []).append(table)

    def use(self, session_ids: Sequence[str] | pa.ChunkedArray, split: str, **columns: Any) -> None:
        """Record whose data the run draws on. `forget` finds its pooled results by this."""
        self.add("run_sessions", session_id=session_ids, split=split, **columns)

    def use_logs(self, workspace: Workspace, game: str) -> None:
        """Record that the run draws on the whole population of a game's logs."""
        sessions = workspace.arrow(
            """SELECT session_id FROM sessions SEMI JOIN log_population USING (game, player_id)
               WHERE game = ? AND source = 'imported'""",
            [game],
        )
        self.use(sessions["session_id"], IMPORTED)

    def tables(self) -> Tables:
        """Return the run's results, along with the row that marks it finished."""
        self.add("run_finishes", finished_at=[datetime.now(UTC)])
        return {
            name: pa.concat_tables(part.cast(schema_of(name)) for part in parts)
            for name, parts in self.results.items()
        }


def stored_game(workspace: Workspace, name: str, version: str) -> Game | None:
    found = workspace.rows(
        "SELECT spec FROM games WHERE game = ? AND game_version = ?", [name, version]
    )
    return Game.model_validate_json(found[0]["spec"]) if found else None


def standing_run(
    workspace: Workspace,
    experiment: str,
    game: Game,
    settings: Mapping[str, Any],
    size: Mapping[str, int],
) -> str | None:
    """Find the experiment's latest run for the `readers` in `settings`, if it can be used in place of a new
    one.

    It must have had the same settings, and the logs must neither have shrunk nor have grown by `GROWTH_SHARE`.
    A run records the logs' `size` among its settings.
    """
    found = workspace.rows(
        """SELECT run_id, settings FROM run_starts JOIN run_finishes USING (run_id)
           WHERE experiment = ? AND game = ? AND game_version = ?
               AND from_json(json_extract(settings, '$.readers'), '["VARCHAR"]') = ?
           ORDER BY finished_at DESC LIMIT 1""",
        [experiment, game.name, game.version, settings["readers"]],
    )
    if not found:
        return None
    then = json.loads(found[0]["settings"])
    is_same = all(then.get(name) == value for name, value in settings.items())
    growths = (count / max(then.get(name, 0), 1) - 1 for name, count in size.items())
    return (
        found[0]["run_id"] if is_same and all(0 <= one < GROWTH_SHARE for one in growths) else None
    )


def description_of(game: Game) -> pa.Table:
    return table_of(
        "game_descriptions",
        game=game.name,
        game_version=game.version,
        described_at=[datetime.now(UTC)],
        spec=game.model_dump_json(),
    )


def describe(writer: Writer, game: Game) -> None:
    """Store the game's description, unless it is the current one."""
    if stored_game(writer.workspace, game.name, game.version) != game:
        writer.land_tables(game_descriptions=description_of(game))


def _event(run_id: str, status: str) -> pa.Table:
    return table_of("run_events", run_id=run_id, changed_at=[datetime.now(UTC)], status=status)


def _inputs(experiment: str, game: Game, seed: int, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "experiment": experiment,
        "game": game.name,
        "game_version": game.version,
        "seed": seed,
        "settings": canonical_json(settings),
        "code_version": code_version(),
    }


def _start(run: Run, inputs: Mapping[str, Any]) -> pa.Table:
    return rows_of("run_starts", [{"run_id": run.id, "started_at": datetime.now(UTC), **inputs}])


def instant_run(experiment: str, game: Game, seed: int, settings: Mapping[str, Any]) -> Run:
    """Make a run whose start is committed with its results, when the caller commits `run.tables()`."""
    run = Run(uuid.uuid4().hex[:12])
    run.add_table("run_starts", _start(run, _inputs(experiment, game, seed, settings)))
    return run


@contextlib.contextmanager
def recorded_run(
    writer: Writer, experiment: str, game: Game, seed: int, settings: Mapping[str, Any]
) -> Iterator[Run]:
    """Start a run, or resume an unfinished one with the same inputs. Leaving the block commits its results."""
    describe(writer, game)
    inputs = _inputs(experiment, game, seed, settings)
    same = " AND ".join(f"{column} = ?" for column in inputs)
    unfinished = writer.workspace.rows(
        f"SELECT run_id FROM runs WHERE status <> 'finished' AND {same} ORDER BY run_id",
        list(inputs.values()),
    )
    run = Run(unfinished[0]["run_id"] if unfinished else uuid.uuid4().hex[:12])
    writer.land_tables(run_starts=_start(run, inputs), run_events=_event(run.id, "running"))
    try:
        yield run
        writer.land_tables(**run.tables())
    except BaseException as error:
        status = "failed" if isinstance(error, Exception) else "interrupted"
        with contextlib.suppress(PlaytellError):  # a full disk must not hide the first error
            if run.id in writer.committed_keys("run_starts"):  # else it was erased meanwhile
                writer.land_tables(run_events=_event(run.id, status))
        raise
