"""Taking sessions and people out of a workspace, with all that was derived from them.

What goes follows from each table's links (`warehouse.schema.links`), and from the sessions that each run
recorded in `run_sessions`.
"""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.folder import WorkspaceFolder, files_lost, uncounted_name
from warehouse.query import catalog
from warehouse.query.catalog import Database, literal, literal_path, parquet
from warehouse.schema import TABLES, links_of
from warehouse.schema.links import ErasureLink
from warehouse.upkeep.generations import batches_of, carry_file, recount, tables_of, write

_PERSONAL = ("session", "player")
_OF_RUNS = ("run", "pooled run")
_GONE = """
    CREATE TABLE gone_sessions (session_id TEXT);
    CREATE TABLE gone_people (game TEXT, player_id TEXT);
    CREATE TABLE gone_runs (run_id TEXT);
    CREATE TABLE gone_levels (level TEXT);
    CREATE TABLE gone_versions (game TEXT, game_version TEXT)"""
_VERSIONS_THAT_MET_THEM = """
    INSERT INTO gone_versions
    SELECT game, game_version FROM games
    WHERE json_extract(spec, '$.meets_logs')::BOOLEAN AND game IN (
        SELECT game FROM sessions SEMI JOIN gone_sessions USING (session_id) WHERE source = 'imported');
    INSERT INTO gone_sessions
    SELECT session_id FROM sessions SEMI JOIN gone_versions USING (game, game_version);
    INSERT INTO gone_runs
    SELECT run_id FROM run_starts SEMI JOIN gone_versions USING (game, game_version)"""
# A run on a game's logs that recorded no sessions is taken to have used them all.
_RUNS_WITH_NO_RECORD = """
    SELECT run_id FROM run_starts ANTI JOIN run_sessions USING (run_id)
    WHERE game_version = 'imported' AND game IN (
        SELECT game FROM sessions SEMI JOIN gone_sessions USING (session_id) WHERE source = 'imported')"""
_RUNS_WITH_OTHERS = """
    SELECT run_id FROM run_sessions ANTI JOIN gone_sessions USING (session_id)
    WHERE split IS DISTINCT FROM 'train'"""


def linked(*kinds: str) -> dict[str, ErasureLink]:
    """Find the shared tables that have a link of one of these kinds, each with that link."""
    return {name: link for name in TABLES for link in links_of(name) if link.to in kinds}


def game_of_row(table: str, link: ErasureLink) -> str:
    """Give SQL for the game of a linked player, over the table as `t`. It is NULL if the row's run is gone."""
    if link.game:
        return literal(link.game)
    if any(column.name == "game" for column in TABLES[table].columns):
        return "t.game"
    return "(SELECT any_value(game) FROM run_starts AS r WHERE r.run_id = t.run_id)"


def _is_gone(table: str, link: ErasureLink) -> str:
    if link.to == "player":
        return f"""EXISTS (FROM gone_people AS p WHERE p.player_id = t.{link.value}
                           AND p.game = coalesce({game_of_row(table, link)}, p.game))"""
    return {
        "session": f"{link.value} IN (FROM gone_sessions)",
        "level": f"{link.value} IN (FROM gone_levels)",
        "version": f"(game, {link.value}) IN (SELECT (game, game_version) FROM gone_versions)",
        "run": f"{link.value} IN (FROM gone_runs)",
        "pooled run": f"{link.value} IN (FROM gone_runs)",
        "nobody": "false",
    }[link.to]


def _any_gone(table: str, kinds: Collection[str] | None = None) -> str:
    """Give SQL that is true for a row of the table, as `t`, that is linked to something that is being erased."""
    links = [link for link in links_of(table) if kinds is None or link.to in kinds]
    return " OR ".join(f"coalesce({_is_gone(table, link)}, false)" for link in links)


class Erasure:
    """Works out which rows must be erased, and writes batches without them.

    Fill the tables `gone_sessions`, `gone_people` and `gone_runs`, call `derive`, and give `rewrite` to
    `next_generation`. `damaged` lists what could not be read, and so may still hold rows that were to be
    erased.
    """

    def __init__(self, db: Database, folder: WorkspaceFolder, tables: Collection[str]) -> None:
        self.db = db
        self.damaged: set[str] = set()  # each as BATCH or BATCH/FILE
        self.also: dict[str, str] = {}  # by table, SQL for further rows that go
        self.spared: dict[str, str] = {}  # by table, SQL for rows that stay whatever their links
        files: dict[str, list[str]] = {table: [] for table in tables}
        for file in folder.generation().glob("*/[!.]*.parquet"):
            if file.stem in files and self._is_sound(file):
                files[file.stem].append(literal_path(file))
        self.damaged |= {
            batch.name for batch in batches_of(folder.generation()) if files_lost(batch)
        }
        catalog.define(db, files, " ".join([*tables, "games"]))
        db.execute(_GONE)

    def _is_sound(self, file: Path) -> bool:
        try:
            with pq.ParquetFile(file) as whole:
                whole.scan_contents()
        except (pa.ArrowException, OSError):
            self.damaged.add(f"{file.parent.name}/{file.name}")
            return False
        return True

    def a_damaged_path(self, folder: WorkspaceFolder) -> Path:
        """Give the current path of one damaged file or batch, whose batch may have been renamed."""
        batch, _, file = min(self.damaged).partition("/")
        found = folder.generation().glob(f"{uncounted_name(batch)}*")
        return next(found, folder.generation() / batch) / file

    def rows(self, sql: str, *parameters: Any) -> list[dict[str, Any]]:
        return self.db.sql(sql, params=parameters).to_arrow_table().to_pylist()

    def derive(self) -> None:
        """Add the versions, runs and levels that go with those sessions and people."""
        self.db.execute(_VERSIONS_THAT_MET_THEM)
        self._derive_runs()
        self._derive_levels()

    def _derive_runs(self) -> None:
        """Mark each run that used the erased players, if it pooled its players or used nobody else."""
        personal, of_runs = linked(*_PERSONAL), linked(*_OF_RUNS)
        used_them = " UNION ".join(
            f"SELECT {link.value} AS run_id FROM {table} AS t WHERE {_any_gone(table, _PERSONAL)}"
            for table, link in of_runs.items()
            if table in personal
        )
        pooled = " UNION ".join(
            f"SELECT {link.value} AS run_id FROM {table}"
            for table, link in linked("pooled run").items()
        )
        self.db.execute(f"""
            INSERT INTO gone_runs
            WITH used_them AS ({used_them}),
                 may_have_used_them AS (FROM used_them UNION {_RUNS_WITH_NO_RECORD}),
                 pooled_them AS (FROM may_have_used_them INTERSECT ({pooled})),
                 used_only_them AS (FROM used_them EXCEPT {_RUNS_WITH_OTHERS})
            FROM pooled_them UNION FROM used_only_them""")

    def _derive_levels(self) -> None:
        """Mark the levels that were made for the erased players, unless someone else has played or been given one."""
        tables = linked("level").keys() & linked("player").keys()
        uses = " UNION ALL ".join(
            f"SELECT level, {table != 'sessions'} AS made, {_any_gone(table, _PERSONAL)} AS gone FROM {table} AS t"
            for table in [*tables, "sessions"]
        )
        self.db.execute(f"""
            INSERT INTO gone_levels
            SELECT level FROM ({uses}) GROUP BY level HAVING bool_or(made) AND bool_and(gone)""")

    def _condition(self, table: str) -> str:
        gone = f"({_any_gone(table)} OR coalesce({self.also.get(table, 'false')}, false))"
        return f"{gone} AND NOT coalesce({self.spared.get(table, 'false')}, false)"

    def _rewrite_file(self, file: Path, target: Path) -> None:
        """Copy a file without the erased rows. A file that cannot be read is carried over as it is."""
        rows, gone = f"{parquet([file])} AS t", self._condition(file.stem)
        try:
            counted = f"SELECT count(*) FILTER ({gone}), count(*) FROM {rows}"
            ((going, total),) = self.db.execute(counted).fetchall()
            if not going:
                carry_file(file, target)
            elif going < total:
                write(self.db, f"FROM {rows} WHERE NOT ({gone})", target)
        except duckdb.Error:
            if self._is_sound(file):
                raise
            target.unlink(missing_ok=True)
            carry_file(file, target)

    def rewrite(self, batches: Sequence[Path], generation: Path) -> None:
        for batch in batches:
            rewritten = generation / batch.name
            rewritten.mkdir()
            for file in tables_of(batch):
                self._rewrite_file(file, rewritten / file.name)
            recount(rewritten, files_lost(batch))


# All that `derive` reads. The records of sessions are not among them.
_LINKING = {
    *linked("player", "level", "version", *_OF_RUNS),
    "tombstones",
}


@contextlib.contextmanager
def erasing(folder: WorkspaceFolder, tables: Collection[str] = _LINKING) -> Iterator[Erasure]:
    """Start an erasure in which only `tables` can be queried. The caller holds the upkeep lock."""
    with catalog.in_memory() as db, catalog.explained():
        yield Erasure(db, folder, tables)
