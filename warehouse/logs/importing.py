"""An import from end to end. Everything lands in one batch, or nothing does."""

import contextlib
import glob
import json
import os
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from infra.digests import canonical_json
from infra.errors import PlaytellError
from warehouse.games.description import IMPORTED, Game, check_game_name, own_column
from warehouse.logs import shapes, sifting, tables
from warehouse.logs.cells import Cells
from warehouse.logs.mapping import OUTCOMES_ONLY, OWN_RECORD, LogMapping, checked, is_own_record
from warehouse.logs.outcomes import new_outcomes, remarks_on_outcomes
from warehouse.logs.sources import MissingColumn, Source, stage, stage_frame
from warehouse.query import catalog
from warehouse.query.catalog import Database
from warehouse.storage.batches import Batch, rows_of
from warehouse.storage.folder import Folder
from warehouse.storage.landing import Writer
from warehouse.storage.runs import describe, instant_run, stored_game

_SETTINGS = "SET memory_limit = '1100MB'; SET TimeZone = 'UTC'"
_READ = "sessions imported_sessions import_rows imports tombstones imported_outcomes"


@dataclass
class Outcome:
    counts: dict[str, int]
    preview: list[dict[str, Any]]
    types: dict[str, str]
    first_reject: str | None = None
    rejects: Path | None = None
    outcomes: int | None = None  # of sessions, if the log gives them
    remarks: Sequence[str] = ()

    def in_words(self, dry_run: bool) -> Iterator[str]:
        counts, imported = self.counts, "Would import" if dry_run else "Imported"
        if counts["decisions"] or self.outcomes is None:
            yield (
                f"{imported} {counts['decisions']:,} decisions in "
                f"{counts['sessions']:,} sessions of {counts['players']:,} players."
            )
        if self.outcomes is not None:
            yield f"{imported} the outcomes of sessions: {self.outcomes:,}."
        yield from self.remarks
        left_out = {
            "known": "already imported",
            "missing": "with a missing choice",
            "forgotten": "of forgotten players",
            "rejected": f"that are bad, the first at {self.first_reject}",
        }
        yield from (
            f"Left out {counts[name]:,} {why}." for name, why in left_out.items() if counts[name]
        )
        if self.rejects:
            yield f"Rejects: {self.rejects}"


def _origins(patterns: Sequence[Any]) -> list[Any]:
    """Each file once, and then any tables that are in memory."""
    paths: list[Path] = []
    for pattern in (one for one in patterns if isinstance(one, str | os.PathLike)):
        if Path(pattern).exists():
            paths.append(Path(pattern))
        elif found := glob.glob(str(Path(pattern).expanduser()), recursive=True):  # noqa: PTH207
            paths += sorted(map(Path, found))
        else:
            raise PlaytellError(f"No file matches {pattern}.")
    return [
        *dict.fromkeys(paths),
        *(one for one in patterns if not isinstance(one, str | os.PathLike)),
    ]


def _staged(
    patterns: Sequence[Any], fields: Mapping[str, Any], scratch: Path
) -> tuple[list[Source], LogMapping]:
    """Without a player or a shape, the files must hold playtell's own `decisions`."""
    own = is_own_record(fields)
    mapping = checked({"player": "session_id", **OWN_RECORD, **fields} if own else fields)
    with catalog.in_memory() as db:
        db.execute(_SETTINGS)
        try:
            sources = [
                (stage if isinstance(one, Path) else stage_frame)(
                    db, one, mapping.columns, scratch / f"{i}.parquet"
                )
                for i, one in enumerate(_origins(patterns))
            ]
        except MissingColumn as error:
            advice = "\nSay what they mean, starting with --player COL." if own else ""
            raise PlaytellError(f"{error}{advice}") from None
    if own and all("player_id" in source.names for source in sources):
        mapping = mapping.model_copy(update={"player": "player_id"})
    return sources, mapping


class _Import:
    """Reads the workspace as it is now, if there is one, and works out what is new."""

    def __init__(
        self,
        db: Database,
        folder: Folder,
        game: str,
        sources: Sequence[Source],
        mapping: LogMapping,
    ) -> None:
        self._db, self._game, self._sources, self._mapping = db, game, sources, mapping
        own = list(tables.own_tables(game).values())
        db.execute(_SETTINGS)
        files = folder.patterns() if folder.exists() else {}
        catalog.define(db, files, f"{_READ} {' '.join(own)}")
        db.execute(Path(__file__).with_name("macros.sql").read_text("utf-8"))
        listed = "SELECT column_name, data_type FROM duckdb_columns() WHERE table_name IN ?"
        stored = dict(db.execute(listed, [own]).fetchall())
        typed = [name for name in mapping.values if own_column(name) in stored]
        self._cells = Cells(db, sources, mapping, {n: stored[own_column(n)] for n in typed})
        shapes.shape(db, self._cells, mapping, game)
        if mapping.shape != OUTCOMES_ONLY:
            self._refuse_another_reading()
        self.outcome = self._sifted()
        self._went = new_outcomes(db, self._cells, mapping, game)
        if mapping.figures:
            self.outcome.outcomes, self.outcome.remarks = (
                len(self._went),
                [*remarks_on_outcomes(db)],
            )
        if mapping.shape == OUTCOMES_ONLY:
            self.outcome.counts |= dict.fromkeys(("players", "sessions", "decisions"), 0)
            self.outcome.preview = self._went.select([2, 3, 5, 6, 7]).slice(0, 5).to_pylist()

    def _refuse_another_reading(self) -> None:
        """Under other columns or another mapping, stored rows would go unrecognised, and double."""
        earlier = """
            SELECT columns, identity FROM imports WHERE game = ? AND run_id IN (
                SELECT run_id FROM import_rows JOIN sessions USING (session_id)
                WHERE sessions.game = ? AND player_id IN (SELECT player FROM visits))"""
        shared = "FROM visits SEMI JOIN sessions USING (session_id) LIMIT 1"
        names, identity = set(self._cells.names), self._mapping.identity
        for columns, stored in self._db.execute(earlier, [self._game] * 2).fetchall():
            before, columns = json.loads(stored), set(columns)
            if names == columns and (changed := [f for f in identity if identity[f] != before[f]]):
                was = before[field := changed[0]]
                cause = f"with --{field} {was}" if was else f"without --{field}"
            elif (names < columns or names > columns) and self._db.execute(shared).fetchall():
                cause = f"from a file that differs by the column {min(names ^ columns)!r}"
            else:
                continue
            raise PlaytellError(
                f"These players' rows were imported {cause}, so they would not be recognised. "
                "Keep the mapping and columns as they were, or use another --game."
            )

    def _sifted(self) -> Outcome:
        db, mapping, cells = self._db, self._mapping, self._cells
        left_out = sifting.sift(
            db, self._game, bool(mapping.key or mapping.decision), len(self._sources)
        )
        (new,) = db.execute("""
            SELECT count(DISTINCT player), count(*), coalesce(sum(n), 0)
            FROM (SELECT visit, count(*) AS n FROM choices GROUP BY visit) JOIN visits USING (visit)
        """).fetchall()
        counts = dict(zip(("players", "sessions", "decisions"), new, strict=True)) | left_out
        if not any(counts.values()):
            raise PlaytellError(
                f"The log has no rows{' that pass --where' if mapping.where else ''}."
            )
        time = "to_timestamp(t)::TIMESTAMP" if cells.clock.dated else "t"
        states = "".join(f", s{i} AS {catalog.quoted(n)}" for i, n in enumerate(mapping.state))
        states += "".join(f", r{i} AS {catalog.quoted(n)}" for i, n in enumerate(mapping.result))
        preview = db.sql(f"""
            SELECT player, v.name AS session, {time} AS time, called AS kind, offered, chosen {states}
            FROM (FROM choices ORDER BY place LIMIT 5) AS c JOIN visits AS v USING (visit)
            JOIN menus USING (menu) ORDER BY c.place""")
        types = {name: cells.typed(name)[1] for name in mapping.values}
        rows = preview.to_arrow_table().to_pylist()
        first = sifting.first_reject(db, self._sources) if counts["rejected"] else None
        return Outcome(counts, rows, types, first)

    def _description(self, writer: Writer) -> Game:
        name, mapping = self._game, self._mapping
        game = stored_game(writer.workspace, name, IMPORTED) or Game(name=name, version=IMPORTED)
        given = zip(
            tables.own_tables(name).items(),
            (mapping.state, mapping.result, mapping.attr),
            strict=True,
        )
        return game.model_copy(update={field: table for (field, table), used in given if used})

    def land(self, writer: Writer, folder: Folder) -> None:
        db, mapping, outcome, names = self._db, self._mapping, self.outcome, self._cells.names
        if outcome.first_reject:
            folder.rejects.mkdir(exist_ok=True)
            outcome.rejects = folder.rejects / f"{uuid.uuid4().hex[:12]}.csv"
            sifting.write_rejects(
                db, self._sources, names, mapping.shape == "long", outcome.rejects
            )
        went = {"imported_outcomes": self._went} if len(self._went) else {}
        if not outcome.counts["decisions"]:
            writer.land_tables(**went)
            return
        describe(writer, game := self._description(writer))
        run = instant_run("import", game, 0, {"shape": mapping.shape})
        facts = {"game": game.name, "columns": names, "identity": canonical_json(mapping.identity)}
        run.add_table(
            "imports", rows_of("imports", [{"run_id": run.id, **facts, **outcome.counts}])
        )
        with writer.staged() as batch:
            tables.write_tables(db, batch, mapping, self._cells.clock.dated, game.name, run.id)
            writer.commit(batch, Batch.encode(run.tables() | went))


def import_logs(
    workspace: Path,
    patterns: Sequence[Any],
    game: str,
    fields: Mapping[str, Any],
    skip_bad: bool = False,
    dry_run: bool = False,
) -> Outcome:
    """`fields` are those of a `LogMapping`. A workspace is made only once the log has passed."""
    check_game_name(game)
    if not patterns:
        raise PlaytellError("Give a file or a table to import.")
    folder = Folder(workspace)
    with contextlib.ExitStack() as stack:
        stack.enter_context(catalog.explained())
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="playtell-")))
        sources, mapping = _staged(patterns, fields, scratch)

        def sifted() -> _Import:
            job = _Import(stack.enter_context(catalog.in_memory()), folder, game, sources, mapping)
            if job.outcome.first_reject and not skip_bad:
                raise PlaytellError(
                    f"{job.outcome.first_reject}.\nNothing was imported. Bad decisions: "
                    f"{job.outcome.counts['rejected']:,}. Mend them, or give --skip-bad to land the rest."
                )
            return job

        if dry_run:
            return sifted().outcome
        job = None if folder.exists() else sifted()
        writer = Writer(workspace)
        stack.enter_context(folder.upkeep_lock())
        if job is None or writer.workspace.rows(
            "SELECT 1 FROM imports UNION ALL SELECT 1 FROM imported_outcomes LIMIT 1"
        ):
            job = sifted()
        job.land(writer, folder)
        return job.outcome
