"""Importing a table that has a row for each person, such as survey scores or an experiment's arms."""

from collections.abc import Iterator

from infra.errors import PlaytellError
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import IMPORTED, Game
from warehouse.logs.committing.replacing import replace_people
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.filtering import exclusions
from warehouse.logs.parsing.cells import MappedCells
from warehouse.logs.prepared_import import ImportRequest, define_stored
from warehouse.logs.summary import ImportSummary
from warehouse.names import look_alikes
from warehouse.query.catalog import Database, literal, quoted
from warehouse.report.wording.phrases import counted, listed
from warehouse.storage.batches import Batch, schema_of
from warehouse.storage.landing import Writer
from warehouse.storage.rejects import write_rejects
from warehouse.storage.runs import description_of, stored_game

_READ = "tombstones imported_variables person_variables _logged_players"
_PREVIEWED = 5  # rows that a dry run shows
_NAMES_SHOWN = 3
# A row needs nothing but a name, so a spreadsheet's summary rows would pass for people. They are known by their
# names and by coming last. Max or SD could be a person, so such a row counts only under a plainer one.
_PLAIN_SUMMARY = (
    r"(?i)((grand |sub-?)?totals?|sum|mean|average|avg|median|overall)( ?\(.*\))?:?|[-=_`~*]{3,}"
)
_OTHER_SUMMARY = (
    r"(?i)(s\.?d|s\.?e\.?m?|std\.? ?(dev)?|stdev|min(imum)?|max(imum)?|range|n|count|missing)\.?:?"
)
_FOOTERS = """
    WITH named AS (
        SELECT place, {source} AS source, regexp_full_match(player, $plain) AS is_plain,
               is_plain OR regexp_full_match(player, $other) AS is_summary
        FROM persons
    ), last_rows AS (
        FROM named QUALIFY place > coalesce(max(place) FILTER (NOT is_summary) OVER (PARTITION BY source), -1)
    )
    UPDATE persons SET problem = said(player) || ' seems to be a footer, and not a person'
    WHERE place IN (
        SELECT place FROM last_rows QUALIFY bool_or(is_plain) OVER (PARTITION BY source ORDER BY place))"""
_REPEATS = """
    INSERT INTO rejects
    SELECT place, 'the person ' || said(player) || ' has an earlier row with other values'
    FROM (SELECT *, first(texts) OVER (PARTITION BY player ORDER BY place) AS earlier FROM persons)
    WHERE texts IS DISTINCT FROM earlier;
    DELETE FROM persons WHERE place NOT IN (SELECT min(place) FROM persons GROUP BY player)"""
_NEW_CELLS = """
    CREATE TABLE new_cells AS
    WITH given AS (
        SELECT $game AS game, player AS player_id, unnest($variables::TEXT[]) AS variable,
               unnest(texts) AS text, unnest(numbers) AS number
        FROM persons
    )
    SELECT given.*, old.variable IS NOT NULL AS is_changed
    FROM given LEFT JOIN (FROM person_variables WHERE NOT $replace) AS old USING (game, player_id, variable)
    WHERE old.variable IS NULL
       OR coalesce(old.number::TEXT, old.text) IS DISTINCT FROM coalesce(given.number::TEXT, given.text)"""
_WORDS_AMONG_NUMBERS = """
    SELECT variable, count(*), list(DISTINCT text ORDER BY text)
    FROM (SELECT unnest($variables::TEXT[]) AS variable, unnest(texts) AS text, unnest(numbers) AS number FROM persons)
    WHERE text IS NOT NULL AND number IS NULL AND variable IN $numeric GROUP BY 1 ORDER BY 1"""
_UNMATCHED = """
    WITH tabled AS (
        SELECT player AS player_id FROM persons
        UNION SELECT player_id FROM imported_variables WHERE game = $game AND NOT $replace
    ), logged AS (SELECT player_id FROM _logged_players WHERE game = $game)
    SELECT (SELECT list(player_id ORDER BY player_id) FROM tabled ANTI JOIN logged USING (player_id)),
           (SELECT list(player_id ORDER BY player_id) FROM logged ANTI JOIN tabled USING (player_id)),
           (SELECT count(*) FROM logged)"""


def _some_of(names: list[str]) -> str:
    return listed([repr(name[:60]) for name in names], _NAMES_SHOWN)


class PreparedPeople:
    """A table of people that has been parsed and compared with the workspace, ready to commit."""

    def __init__(
        self, db: Database, folder: WorkspaceFolder, log: RawLog, request: ImportRequest
    ) -> None:
        self._db, self._log, self._request = db, log, request
        self._variables = [name for name in log.names if name != request.mapping.player]
        if not self._variables:
            raise PlaytellError(
                "The table has no column but the player's, so there is nothing to keep."
            )
        # Every column is typed as a column of state would be.
        self._mapping = request.mapping.model_copy(update={"state": tuple(self._variables)})
        define_stored(db, folder.patterns() if folder.exists() else {}, _READ)
        self._cells = MappedCells(db, log, self._mapping, stored_types={})
        counts = self._define_persons()
        self._keys = {"game": request.game, "replace": request.replace}
        db.execute(_NEW_CELLS, self._keys | {"variables": self._variables})
        self.summary = ImportSummary(
            counts,
            self._preview(),
            self._cells.types,
            exclusions.first_reject(db, log) if counts["rejected"] else None,
            variables=len(self._variables),
            remarks=[*self._changes(), *self._unmatched()],
            warnings=[*log.notes, *self._words_among_numbers(), *self._look_alikes()],
        )

    def _define_persons(self) -> dict[str, int]:
        """Define `persons`, with one row for each person who is to be stored. Count those, and the rest."""
        db, cells, mapping = self._db, self._cells, self._mapping
        exclusions.define_forgotten(db, self._request.game, cells, mapping)
        texts = ", ".join(f"known({cells.name(name)})" for name in self._variables)
        numbers = ", ".join(
            cells.number(name) if cells.types[name] == "DOUBLE" else "NULL::DOUBLE"
            for name in self._variables
        )
        db.execute(f"""
            CREATE TABLE persons AS
            SELECT place, {cells.name(mapping.player)} AS player, {cells.problem(is_strict=False)} AS problem,
                   [{texts}] AS texts, [{numbers}] AS numbers FROM cells""")
        ((forgotten,),) = db.execute(
            "DELETE FROM persons WHERE player IN (FROM forgotten_players)"
        ).fetchall()
        summaries = {"plain": _PLAIN_SUMMARY, "other": _OTHER_SUMMARY}
        db.execute(_FOOTERS.format(source=self._log.source_of), summaries)
        db.execute(f"""
            CREATE TABLE rejects AS SELECT place, problem AS cause FROM persons WHERE problem IS NOT NULL;
            DELETE FROM persons WHERE problem IS NOT NULL; {_REPEATS}""")
        rejected = exclusions.count_bad(db, self._log, mapping, self._request.skip_bad)
        ((players,),) = db.execute("SELECT count(*) FROM persons").fetchall()
        if not players and (self._request.replace or not (forgotten or rejected)):
            raise PlaytellError("The table has no rows to import.")
        return {"players": players, "forgotten": forgotten, "rejected": rejected}

    def _preview(self) -> list[dict[str, object]]:
        columns = ", ".join(
            f"{'numbers' if self._cells.types[name] == 'DOUBLE' else 'texts'}[{place}] AS {quoted(name)}"
            for place, name in enumerate(self._variables, start=1)
        )
        query = f"SELECT player, {columns} FROM persons ORDER BY place LIMIT {_PREVIEWED}"
        return self._db.sql(query).to_arrow_table().to_pylist()

    def _changes(self) -> Iterator[str]:
        changed = "SELECT variable, count(*) FROM new_cells WHERE is_changed GROUP BY 1 ORDER BY 1"
        found = dict(self._db.execute(changed).fetchall())
        if found:
            yield (
                f"Warning: this replaces {counted(sum(found.values()), 'earlier value')} "
                f"of {_some_of(list(found))}."
            )

    def _words_among_numbers(self) -> Iterator[str]:
        numeric = [name for name in self._variables if self._cells.types[name] == "DOUBLE"]
        names = {"variables": self._variables, "numeric": numeric}
        for variable, cells, words in self._db.execute(_WORDS_AMONG_NUMBERS, names).fetchall():
            yield (
                f"{variable} holds numbers, so it counts as missing for "
                f"{counted(cells, 'person', 'people')} with text there: {_some_of(words)}."
            )

    def _unmatched(self) -> Iterator[str]:
        ((only_tabled, only_logged, logged),) = self._db.execute(_UNMATCHED, self._keys).fetchall()
        if not logged:
            yield f"{self._request.game} has no logs to match them with."
            return
        for names, where in (
            (only_tabled, "In the table but not in the logs"),
            (only_logged, "In the logs but not in the table"),
        ):
            if names:
                yield f"{where}: {counted(len(names), 'person', 'people')} ({_some_of(names)})."
        if not (only_tabled or only_logged):
            yield "The table and the logs have the same people."

    def _look_alikes(self) -> Iterator[str]:
        logged = f"SELECT player_id FROM _logged_players WHERE game = {literal(self._request.game)}"
        new, stored = (
            [name for (name,) in self._db.execute(query).fetchall()]
            for query in ("SELECT player FROM persons", logged)
        )
        return look_alikes("players", new, stored)

    def commit(self, writer: Writer, folder: WorkspaceFolder) -> None:
        game = self._request.game
        cells = self._db.sql("""
            SELECT game, player_id, variable,
                   (SELECT coalesce(max(revision), 0) + 1 FROM imported_variables AS old
                    WHERE old.game = new_cells.game) AS revision, text, number
            FROM new_cells""").to_arrow_table()
        tables = {"imported_variables": cells.cast(schema_of("imported_variables"))}
        if not stored_game(writer.workspace, game, IMPORTED):
            tables["game_descriptions"] = description_of(Game(name=game, version=IMPORTED))
        if self._request.replace:
            with writer.staged() as staged:
                replace_people(folder, game, staged, Batch.encode(tables))
        else:
            writer.land_tables(**tables)

    def keep_rejects(self, folder: WorkspaceFolder) -> None:
        if self.summary.first_reject:
            rows = exclusions.rejected_rows(self._db, self._cells, self._mapping)
            columns = list(self._log.spelled)
            self.summary.rejects = write_rejects(folder, self._request.game, columns, rows)
