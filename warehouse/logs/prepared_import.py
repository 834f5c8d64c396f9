"""Working out what an import would add to a workspace, and committing it."""

import functools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from infra.digests import canonical_json, digest
from infra.errors import PlaytellError
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import IMPORTED, Game, own_column
from warehouse.logs.committing import tables
from warehouse.logs.committing.outcomes import new_outcomes, remarks_on_outcomes
from warehouse.logs.committing.renumbering import commit_among_stored
from warehouse.logs.committing.replacing import replace_logs
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.filtering import exclusions
from warehouse.logs.filtering.unchanged_files import InputFiles
from warehouse.logs.mapping import ATTEMPTS, OUTCOMES_ONLY, LogMapping, stored_name
from warehouse.logs.parsing import shapes
from warehouse.logs.parsing.cells import MappedCells
from warehouse.logs.sorting import contradictions, order
from warehouse.logs.summary import ImportSummary
from warehouse.names import look_alikes
from warehouse.query import catalog
from warehouse.query.catalog import Database
from warehouse.report.wording.phrases import counted
from warehouse.storage.batches import Batch, Tables, rows_of
from warehouse.storage.landing import Writer
from warehouse.storage.rejects import write_rejects
from warehouse.storage.runs import Run, description_of, instant_run, stored_game

# Beyond the memory limit, DuckDB spills to the scratch folder. Times without a zone are taken as UTC.
SETTINGS = "SET memory_limit = '800MB'; SET TimeZone = 'UTC'"
_TABLES_READ = """sessions decisions attempts choice_counts tombstones
    imports import_rows import_trials imported_sessions imported_outcomes"""
_PREVIEWED = 5  # rows that a dry run shows
_PREVIEWED_OUTCOMES = ["player_id", "started_at", "difficulty", "value", "outcome"]
_LEAST_OFFERS = 10  # as in the view option_rates
# A stored name that this import would store under another spelling.
_RESPELLED = """
    WITH stored_names AS (
        SELECT unnest([player_id, regime, name]) AS name FROM stored_sessions
        UNION SELECT unnest([kind, option]) FROM stored_options
    ), new_names AS (
        SELECT unnest([player, regime, name]) AS name FROM visits
        UNION SELECT unnest([called] || offered) FROM menus
    )
    SELECT name FROM stored_names ANTI JOIN new_names USING (name)
    WHERE tidy(name) IN (FROM new_names) ORDER BY name"""
_REDO = "To redo the game's logs, give --replace with all of its files."


class ImportRequest(NamedTuple):
    """What the user asked to import, and how."""

    game: str
    files: InputFiles
    mapping: LogMapping
    is_own_record: bool  # the files are playtell's own `decisions`
    skip_bad: bool
    dry_run: bool
    replace: bool
    # For rows that playtell has made and checked itself: tables to commit along with them.
    also: Tables | None = None
    text_columns: Collection[str] = ()  # those that hold text, even if it looks like numbers

    @property
    def is_checked(self) -> bool:
        return self.also is not None


def define_stored(db: Database, files: Mapping[str, Sequence[str]], relations: str) -> None:
    """Set up an import's database, with the macros that parse cells and those of the workspace's relations."""
    db.execute(SETTINGS)
    parsing = (Path(__file__).parent / "parsing" / "macros.sql").read_text("utf-8")
    catalog.define(db, files, f"{relations} {parsing}")
    db.execute(parsing)


class PreparedImport:
    """A log that has been parsed, filtered against the workspace as it is now, and sorted, ready to commit."""

    def __init__(
        self, db: Database, folder: WorkspaceFolder, log: RawLog, request: ImportRequest
    ) -> None:
        self._db, self._log, self._request = db, log, request
        self._game, self._mapping = request.game, request.mapping
        self._define_stored(folder)
        warnings = list(log.notes)
        self._cells = MappedCells(
            db,
            log,
            self._mapping,
            dict.fromkeys(request.text_columns, "VARCHAR") | self._stored_types(),
        )
        self._cells.is_checked = request.is_checked
        shapes.define_choices(db, self._cells, self._mapping, self._game)
        self.summary = self._filter_and_sort()
        self._session_outcomes = self._new_session_outcomes()
        if not request.is_checked:  # nobody would see them
            warnings += [
                *self._columns_not_stored(),
                *self._look_alikes(),
                *self._only_logged_when_taken(),
                *self._levels_in_several_topics(),
            ]
        self.summary.warnings = warnings
        if request.replace and not (self._has_new_rows() or self.summary.first_reject):
            raise PlaytellError("No row of the log would be imported, so nothing was replaced.")

    def _has_new_rows(self) -> bool:
        return bool(self.summary.counts["decisions"] or len(self._session_outcomes))

    def _define_stored(self, folder: WorkspaceFolder) -> None:
        """Define views of the workspace's tables. If the logs are being replaced, only the tombstones count."""
        stored = folder.patterns() if folder.exists() else {}
        if self._request.replace:
            stored = {"tombstones": stored.get("tombstones", [])}
        own_tables = tables.own_tables(self._game).values()
        define_stored(self._db, stored, " ".join([_TABLES_READ, *own_tables]))
        self._db.execute(f"""
            CREATE TABLE stored_sessions AS SELECT session_id, player_id, regime, name FROM sessions
            JOIN imported_sessions USING (session_id) WHERE game = {catalog.literal(self._game)};
            CREATE TABLE stored_options AS
            SELECT DISTINCT kind, option FROM choice_counts SEMI JOIN stored_sessions USING (session_id)""")

    def _stored_types(self) -> dict[str, str]:
        listed = "SELECT column_name, data_type FROM duckdb_columns() WHERE table_name IN ?"
        own = list(tables.own_tables(self._game).values())
        types = dict(self._db.execute(listed, [own]).fetchall())
        names = map(stored_name, self._mapping.values)
        return {name: types[own_column(name)] for name in names if own_column(name) in types}

    @functools.cached_property
    def _identity(self) -> dict[str, Any]:
        """The facts that a later import is compared with. `rows` is the same when the same files come again."""
        mapping = self._mapping
        files = digest(self._log.names, self._request.files.sizes)
        conditions = digest(mapping.where, mapping.query)  # either may name a player
        rows = [files, mapping.chosen, mapping.picked, conditions]
        return mapping.identity | {"offer": mapping.offer_definition, "rows": rows}

    def _new_session_outcomes(self) -> pa.Table:
        rows = new_outcomes(self._db, self._cells, self._mapping, self._game)
        summary = self.summary
        if self._mapping.figures:
            summary.outcomes = len(rows)
            summary.remarks += remarks_on_outcomes(self._db)
        if self._mapping.shape == OUTCOMES_ONLY:
            summary.counts |= dict.fromkeys(("players", "sessions", "decisions"), 0)
            summary.preview = rows.select(_PREVIEWED_OUTCOMES).slice(0, _PREVIEWED).to_pylist()
        return rows

    def _look_alikes(self) -> Iterator[str]:
        def names(query: str) -> list[str]:
            return [
                name for (name,) in self._db.execute(f"SELECT DISTINCT {query}").fetchall() if name
            ]

        players = names("player FROM visits ANTI JOIN forgotten_players USING (player)")
        options, kinds = names("unnest(offered) FROM menus"), names("called FROM menus")
        yield from look_alikes("players", players, names("player_id FROM stored_sessions"))
        if self._mapping.shape == ATTEMPTS:
            stored = names("level FROM attempts SEMI JOIN stored_sessions USING (session_id)")
            yield from look_alikes("levels", options, stored)
            return
        yield from look_alikes("options", options, names("option FROM stored_options"))
        yield from look_alikes("kinds", kinds, names("kind FROM stored_options"))

    def _only_logged_when_taken(self) -> Iterator[str]:
        """Warn of options that were taken at every offer, whose refusals are probably not logged."""
        if self._mapping.shape in (OUTCOMES_ONLY, ATTEMPTS):
            return
        for option, offers in self._db.execute(f"""
            SELECT option, sum(n) AS offers FROM (
                SELECT called, unnest(offered) AS option, chosen, n
                FROM menus JOIN (SELECT menu, count(*) AS n FROM choices GROUP BY menu) USING (menu))
            GROUP BY called, option HAVING bool_and(option = chosen) AND offers >= {_LEAST_OFFERS}
            ORDER BY offers DESC, option LIMIT 10""").fetchall():
            yield (
                f"Warning: {option!r} is only ever logged when taken ({offers:,} of {offers:,}), "
                "so its rate means nothing."
            )

    def _levels_in_several_topics(self) -> Iterator[str]:
        """Warn of this, since it is what numbering the levels anew in each topic looks like."""
        shared = """SELECT chosen FROM menus SEMI JOIN choices USING (menu)
                    GROUP BY chosen HAVING count(DISTINCT topic) > 1 ORDER BY chosen"""
        found = catalog.first_row(self._db, shared) if self._mapping.topic else None
        if found:
            yield (
                f"Warning: the level {found[0][:60]!r} is in several topics, and is taken to be one level. If each "
                "topic numbers its own levels, join the two columns with --query, and give --replace."
            )

    def _columns_not_stored(self) -> Iterator[str]:
        """Warn or refuse if the mapping has a column that the stored rows lack, since they cannot gain it."""
        stored = self._db.execute("SELECT table_name, column_name FROM duckdb_columns()").fetchall()
        names = [
            name
            for part, table in tables.own_tables(self._game).items()
            for name in map(stored_name, self._mapping.values_by_table[part])
            if (table, own_column(name)) not in stored
        ]
        if names and self.summary.counts["known"] > self.summary.repeated:
            said = (
                f"Rows of this log were imported without {names[0]!r}, and cannot gain it. {_REDO}"
            )
            if not self.summary.counts["decisions"]:
                raise PlaytellError(said)
            yield f"Warning: {said}"

    def _refuse_respelled_names(self) -> None:
        """Refuse a log whose names are stored with other spacing, since their rows would be stored twice."""
        if found := catalog.first_row(self._db, _RESPELLED):
            (name,) = found
            raise PlaytellError(
                f"{self._game} holds the name {name[:60]!r}, which this log would spell with plain single "
                f"spaces, so its rows would not be recognised. {_REDO}"
            )

    def _refuse_another_mapping(self) -> None:
        """Refuse a change of columns or mapping under which these players' rows would be stored twice."""
        earlier = """
            SELECT columns, identity FROM imports WHERE game = ? AND run_id IN (
                SELECT run_id FROM import_rows JOIN stored_sessions USING (session_id)
                WHERE player_id IN (SELECT player FROM visits))"""
        shared = "FROM visits SEMI JOIN stored_sessions USING (session_id) LIMIT 1"
        names, now = set(self._log.names), self._identity
        for columns, stored in self._db.execute(earlier, [self._game]).fetchall():
            before, columns = json.loads(stored), set(columns)
            changed = [option for option in self._mapping.identity if now[option] != before[option]]
            if names == columns and changed:
                option, was = changed[0], before[changed[0]]
                cause = f"with --{option} {was}" if was else f"without --{option}"
            elif (names < columns or names > columns) and self._db.execute(shared).fetchall():
                cause = f"from a file that differs by the column {min(names ^ columns)!r}"
            elif before.get("rows") == now["rows"] and before["offer"] != now["offer"]:
                cause = "with other options on offer"
                if self._mapping.shape == ATTEMPTS:
                    cause = "with another --level, --won, --attempts or --topic"
            else:
                continue
            raise PlaytellError(
                f"These players' rows were imported {cause}, so they would not be recognised. "
                f"Import these as before. {_REDO}"
            )

    def _filter_and_sort(self) -> ImportSummary:
        db, mapping, cells = self._db, self._mapping, self._cells
        if not self._request.is_checked:
            self._refuse_respelled_names()
            if mapping.shape != OUTCOMES_ONLY:
                self._refuse_another_mapping()
        left_out = exclusions.exclude_rows(db, self._game, cells, mapping, self._request.skip_bad)
        ((players, sessions, decisions),) = db.execute("""
            SELECT count(DISTINCT player), count(*), coalesce(sum(n), 0)
            FROM (SELECT visit, count(*) AS n FROM choices GROUP BY visit) JOIN visits USING (visit)
        """).fetchall()
        skipped, repeated = self._request.files.skipped, left_out.pop("repeated")
        left_out["known"] += repeated + sum(skipped.values())
        counts = {"players": players, "sessions": sessions, "decisions": decisions} | left_out
        if not any(counts.values()):
            raise PlaytellError(
                f"The log has no rows{' that pass --where' if mapping.where else ''}."
            )
        preview = []
        if mapping.shape != OUTCOMES_ONLY:
            if not (mapping.time or mapping.order or cells.counter):
                contradictions.refuse_unnamed(db, self._log, mapping)
                contradictions.refuse_unmapped_time(db, self._log, mapping)
            preview = self._preview()
            order.put_in_order(db, cells, mapping)
        first = exclusions.first_reject(db, self._log) if counts["rejected"] else None
        summary = ImportSummary(counts, preview, cells.types, first, repeated=repeated)
        if mapping.shape == ATTEMPTS:
            attempts = "SELECT coalesce(sum(attempts), 0) FROM choices JOIN menus USING (menu)"
            ((summary.attempts,),) = db.execute(attempts).fetchall()
        if skipped:
            summary.remarks.append(f"Skipped {counted(len(skipped), 'unchanged file')}.")
        return summary

    def _preview(self) -> list[dict[str, Any]]:
        time = "to_timestamp(t)::TIMESTAMP" if self._cells.clock.dated else "t"
        named = [(f"s{i}", name) for i, name in enumerate(self._mapping.state)]
        named += [(f"r{i}", name) for i, name in enumerate(self._mapping.result)]
        values = "".join(f", {column} AS {catalog.quoted(name)}" for column, name in named)
        what = "called AS kind, offered, chosen"
        if self._mapping.shape == ATTEMPTS:
            what = "chosen AS level, topic, attempts, wins"
        rows = self._db.sql(f"""
            SELECT player, v.name AS session, {time} AS time, {what} {values}
            FROM (FROM choices ORDER BY place LIMIT {_PREVIEWED}) AS c JOIN visits AS v USING (visit)
            JOIN menus USING (menu) ORDER BY c.place""")
        return rows.to_arrow_table().to_pylist()

    def _description(self, writer: Writer) -> Game:
        """Describe the game, naming each of its own tables that has columns. With --replace, the others are dropped."""
        name, columns = self._game, self._mapping.values_by_table
        game = stored_game(writer.workspace, name, IMPORTED) or Game(name=name, version=IMPORTED)
        own = {
            part: table if columns[part] else None
            for part, table in tables.own_tables(name).items()
            if columns[part] or self._request.replace
        }
        return game.model_copy(update=own)

    def _run(self, game: Game) -> Run:
        run = instant_run("import", game, 0, {"shape": self._mapping.shape})
        row = {
            "run_id": run.id,
            "game": game.name,
            "columns": self._log.names,
            "identity": canonical_json(self._identity),
            **self.summary.counts,
        }
        run.add_table("imports", rows_of("imports", [row]))
        run.add_table("import_files", self._request.files.table(self._db, self._log, run.id))
        return run

    def commit(self, writer: Writer, folder: WorkspaceFolder) -> None:
        """Write the new rows and commit them, replacing or renumbering stored rows if that is needed."""
        summary = self.summary
        renumbering = None
        if self._request.replace and not self._has_new_rows():
            raise PlaytellError(
                f"Every row is bad, so nothing was replaced. The first is at {summary.first_reject}."
            )
        added = {"imported_outcomes": self._session_outcomes, **(self._request.also or {})}
        with writer.staged() as staged:
            if summary.counts["decisions"]:
                game = self._description(writer)
                run, dated = self._run(game), self._cells.clock.dated
                renumbering = tables.write_tables(
                    self._db, staged, self._mapping, dated, game.name, run.id
                )
                added |= run.tables() | {"game_descriptions": description_of(game)}
            if self._request.replace:
                gone = replace_logs(folder, self._game, staged, Batch.encode(added))
                summary.remarks.append(
                    f"They replace the sessions that {self._game} had: {gone:,}."
                )
            elif renumbering and renumbering.sessions:
                commit_among_stored(folder, staged, Batch.encode(added), renumbering)
                summary.remarks.append(
                    f"Late rows were put in their place in {counted(renumbering.sessions, 'session')}."
                )
            elif self._has_new_rows() or self._request.is_checked:
                writer.commit_folder(staged, Batch.encode(added))

    def keep_rejects(self, folder: WorkspaceFolder) -> None:
        if self.summary.first_reject:
            rows = exclusions.rejected_rows(self._db, self._cells, self._mapping)
            self.summary.rejects = write_rejects(folder, self._game, list(self._log.spelled), rows)
