"""Taking some sessions out of a workspace, with all that was derived from them."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.query import catalog
from warehouse.query.catalog import Database, literal_path, parquet
from warehouse.schema import TABLES
from warehouse.storage.folder import Folder
from warehouse.upkeep.generations import carry_file, tables_of, write

_READ = """sessions imported_sessions game_descriptions run_starts run_sessions population_draws live_levels
    generated_levels participants imported_outcomes imports tombstones"""
# A model fitted to many players has something of each in all its results, so its runs go whole.
_DERIVED = """
    -- The players of a plug-in that has no `play` met the offers and states of the people in its logs.
    CREATE TABLE gone_versions AS SELECT game, game_version FROM games
        WHERE game = $game AND json_extract(spec, '$.meets_logs')::BOOLEAN AND EXISTS (
            FROM own_sessions SEMI JOIN imported_sessions USING (session_id));
    CREATE TABLE gone_sessions AS FROM own_sessions
        UNION SELECT session_id FROM sessions SEMI JOIN gone_versions USING (game, game_version);
    INSERT INTO gone_runs
        SELECT run_id FROM run_starts WHERE game = $game AND EXISTS (FROM own_sessions) AND (
            experiment IN ('tendencies', 'audit-logs', 'model-check')
            OR run_id IN (SELECT run_id FROM population_draws))
        UNION SELECT run_id FROM run_starts SEMI JOIN gone_versions USING (game, game_version)
        UNION SELECT run_id FROM run_sessions GROUP BY run_id HAVING bool_and(session_id IN (FROM gone_sessions));
    CREATE TABLE gone_levels AS
        SELECT level FROM live_levels WHERE player_id IN (FROM gone_players)
        UNION SELECT level FROM generated_levels WHERE player_id IN (FROM gone_players)
        EXCEPT SELECT level FROM sessions WHERE session_id NOT IN (FROM gone_sessions)"""
_TESTS = {
    "session_id": "session_id IN (FROM gone_sessions UNION ALL FROM gone_players)",
    "player_id": "player_id IN (FROM gone_players)",
    "run_id": "run_id IN (FROM gone_runs)",
    "level": "level IN (FROM gone_levels)",
}
_OF_PEOPLE = "(game, player_id) IN (SELECT (game, player_id) FROM gone_people)"
_SPECIAL = {
    "llm_attempts": f"{_TESTS['session_id']} AND session_id NOT IN (FROM staying)",  # others were paid for
    "player_readings": f"{_TESTS['run_id']} OR {_OF_PEOPLE}",
    **dict.fromkeys(("imported_outcomes", "model_players", "model_choices"), _OF_PEOPLE),
    "reader_models": "(game, game_version) IN (SELECT (game, game_version) FROM gone_versions)",
    **dict.fromkeys(("tendency_fits", "response_fits", "personal_evidence"), _TESTS["run_id"]),
}


class Erasure:
    """Fill these tables, then call `derive`, and give `rewrite` to `next_generation`.

    own_sessions: what is to go. staying: those of them that will be stored again.
    gone_people: a game and a name. gone_players: names that belong to no game. gone_runs: any that go whole.
    """

    def __init__(self, db: Database, folder: Folder, read: str = "") -> None:
        self.db, self.damaged = db, dict[str, Path]()
        files = {
            table: [
                literal_path(path)
                for path in folder.generation().glob(f"*/{table}.parquet")
                if self._is_sound(path)
            ]
            for table in f"{_READ} {read}".split()
        }
        catalog.define(db, files, f"{_READ} {read} games")
        for table, column in (
            ("own_sessions", "session"),
            ("staying", "session"),
            ("gone_players", "player"),
            ("gone_runs", "run"),
        ):
            db.execute(f"CREATE TABLE {table} ({column}_id TEXT)")
        db.execute("CREATE TABLE gone_people (game TEXT, player_id TEXT)")
        self.also = ""  # a further test of a `session_id`

    def _is_sound(self, file: Path) -> bool:
        try:
            with pq.ParquetFile(file) as whole:
                whole.scan_contents()
        except (pa.ArrowException, OSError):
            self.damaged[f"{file.parent.name}/{file.name}"] = file
            return False
        return True

    def run(self, statements: str, **named: Any) -> None:
        for statement in statements.split(";"):
            self.db.execute(statement, {k: v for k, v in named.items() if f"${k}" in statement})

    def rows(self, sql: str, *parameters: Any) -> list[dict[str, Any]]:
        return self.db.sql(sql, params=parameters).to_arrow_table().to_pylist()

    def derive(self, game: str) -> None:
        self.run(_DERIVED, game=game)

    def _condition(self, file: Path) -> str:
        """Sessions say whose they are, and a player's name may be another's in another game."""
        columns = set(pq.read_schema(file).names) & _TESTS.keys()
        if "session_id" in columns:
            columns &= {"session_id", "run_id"} if file.stem in TABLES else {"session_id"}
        tests = (
            [_SPECIAL[file.stem]]
            if file.stem in _SPECIAL
            else [_TESTS[column] for column in columns]
        )
        tests += [self.also] * bool(self.also and "session_id" in columns)
        return " OR ".join(f"coalesce({test}, false)" for test in tests)

    def rewrite(self, batches: Sequence[Path], generation: Path) -> None:
        """A file that cannot be read is carried over as it is."""
        for batch in batches:
            (generation / batch.name).mkdir()
            for file in tables_of(batch):
                target, rows = generation / batch.name / file.name, parquet([file])
                try:
                    if (gone := self._condition(file)) and self.db.execute(
                        f"SELECT 1 FROM {rows} WHERE {gone} LIMIT 1"
                    ).fetchall():
                        if self.db.execute(
                            f"SELECT 1 FROM {rows} WHERE NOT ({gone}) LIMIT 1"
                        ).fetchall():
                            write(self.db, f"FROM {rows} WHERE NOT ({gone})", target)
                        continue
                except (pa.ArrowException, OSError, duckdb.Error):
                    if self._is_sound(file):
                        raise
                    target.unlink(missing_ok=True)
                carry_file(file, target)


@contextlib.contextmanager
def erasing(folder: Folder, read: str = "") -> Iterator[Erasure]:
    """Hold the upkeep lock. `read` names any further tables that the caller will query."""
    with catalog.in_memory() as db, catalog.explained():
        yield Erasure(db, folder, read)
