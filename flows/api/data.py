"""Commands that bring data in, look at it, and take it out."""

from pathlib import Path
from typing import Any

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import JobArguments, Style, job_options
from flows.events import catch_up
from infra.errors import PlaytellError
from infra.options import Decorator, NameValueOption, PathOrBucket, flag
from warehouse.query.results import Result, Table

_FORMATS = ("parquet", "csv", "jsonl")


def _column(name: str, about: str, multiple: bool = False) -> Decorator:
    text = f"This column {about}"
    if multiple:
        text += " You can repeat it."
    return click.option(f"--{name}", metavar="COL", multiple=multiple, help=text)


class DataCommands(WorkspaceCommands):
    @command
    @click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.UNPROCESSED)
    @click.option("--game", metavar="NAME", required=True, help="The logs are of this game.")
    @_column("player", "says who chose.")
    @flag("--people", "Keep every column of a table that has a row for each person.")
    @_column("session", "names the run, match or day. [default: one session for each player]")
    @_column("time", "holds dates, Unix times, or seconds into the session.")
    @click.option(
        "--order",
        metavar="COL",
        help="This column numbers a session's rows. Give `rows` to take them as they stand.",
    )
    @_column("kind", "says what the choice was about.")
    @_column("regime", "names the setting that it was made in, for `audit players`.")
    @_column("state", "is context at the decision.", multiple=True)
    @_column("result", "is what the player saw after choosing.", multiple=True)
    @_column("key", "identifies a row within its session.", multiple=True)
    @_column(
        "offered",
        "lists what was offered, or is a pattern for flags, as in 'has_{option}'. It goes with --chosen.",
    )
    @click.option(
        "--options",
        metavar="A,B",
        type=click.UNPROCESSED,
        help="These are always on offer. It goes with --chosen.",
    )
    @click.option(
        "--flag",
        cls=NameValueOption,
        metavar="OPTION=COL",
        help="This column says whether the option was offered. Give it for each, with --chosen.",
    )
    @click.option(
        "--when",
        cls=NameValueOption,
        metavar="OPTION=SQL",
        help="The option is on offer where this condition holds. You can repeat it.",
    )
    @click.option(
        "--code",
        cls=NameValueOption,
        metavar="CODE=OPTION",
        help="This code stands for that option. You can repeat it.",
    )
    @_column("chosen", "holds the option that was taken.")
    @_column(
        "decision",
        "groups the rows of one decision, one for each option. It goes with --option and --picked.",
    )
    @_column("option", "holds the row's option.")
    @_column(
        "attr",
        "is what an option costs or gives. It may be a pattern, as in 'price_{option}'.",
        multiple=True,
    )
    @click.option(
        "--offer",
        metavar="OPTION",
        help="Each row is a yes-or-no offer of this. It goes with --picked.",
    )
    @_column("picked", "says whether the row's option was taken.")
    @_column("level", "names the level, puzzle or question that was attempted. It goes with --won.")
    @_column("won", "says whether it was won. With --attempts, it counts the wins.")
    @_column("attempts", "counts the row's attempts. [default: one in each row]")
    @_column("topic", "names a group of levels that may need a skill of its own.")
    @_column("difficulty", "holds the session's difficulty, from 0 to 1. It goes with --measure.")
    @_column("measure", "holds the session's value of the CHALLENGE's measure. The last counts.")
    @_column("outcome", "says how the session ended, for a CHALLENGE that can be lost.")
    @click.option(
        "--missing",
        metavar="VALUE",
        multiple=True,
        help="Leave out rows with this choice, or this value of --won. You can repeat it.",
    )
    @click.option("--where", metavar="SQL", help="Take only the rows that pass this condition.")
    @click.option(
        "--split",
        metavar="TEXT",
        help="This stands between offered options. [default: | or ; or ,]",
    )
    @click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="Use this decimal mark, where it is unclear.",
    )
    @click.option(
        "--time-format",
        metavar="FORMAT",
        help="Read times with this strptime format, or as seconds or spreadsheet.",
    )
    @click.option(
        "--from-path",
        metavar="PATTERN",
        help="Take columns from the end of each file's path, as in '{player}/{session}.csv'.",
    )
    @click.option(
        "--query",
        metavar="SQL",
        help="Map the result of this SELECT, which sees the files as `log`.",
    )
    @click.option(
        "--encoding",
        metavar="NAME",
        help="Read text in this encoding. [default: UTF-8, UTF-16 or Windows-1252]",
    )
    @click.option(
        "--repeats",
        type=click.Choice(["same", "different"]),
        help="Take rows that may be repeats as the same decisions, or store every row.",
    )
    @flag(
        "--replace",
        "Put these files in the place of all the game's logs, or of its table of people.",
    )
    @flag("--skip-bad", "Store the good rows, and write the rest to a file.")
    @flag("--dry-run", "Show what would be stored, and change nothing.")
    def import_logs(
        self,
        files: tuple[Any, ...],
        game: str,
        skip_bad: bool,
        dry_run: bool,
        replace: bool,
        **fields: Any,
    ) -> Result:
        """Import logs of decisions or attempts, or a table of people: CSV and the like, JSON, Parquet or Excel.

        A file may be an s3:// address. With no mapping, it shows the columns and suggests one. In Python, a pandas,
        Polars or Arrow table will do in place of a file.

        Inspect AI's logs need no mapping. For them, --regime names a task argument, a tag or a key of metadata, --topic
        a key of the samples' metadata, and --won a scorer.

        Example: playtell import 'logs/*.eval' --game evals

        Example: playtell import runs.csv --game cards --player user --offered cards --chosen pick

        Example: playtell import attempts.csv --game saga --player user --level stage --won cleared

        Example: playtell import survey.csv --game cards --people --player user
        """
        from infra.progress import note
        from infra.settings import game_settings
        from warehouse import Workspace
        from warehouse.logs.importing import import_logs
        from warehouse.logs.mapping import with_saved
        from warehouse.query.unfamiliar_endings import unfamiliar_endings

        catch_up(self.path)
        mapping = with_saved(fields, game_settings(game).get("import", {}))
        outcome = import_logs(self.path, files, game, mapping, skip_bad, dry_run, replace)
        if outcome.types:
            kinds = (
                f"{name!r} as {'numbers' if t == 'DOUBLE' else 'text'}"
                for name, t in outcome.types.items()
            )
            note(f"Read {', '.join(kinds)}.")
        for warning in outcome.warnings:
            note(warning)
        if outcome.outcomes and not dry_run:
            unfamiliar = unfamiliar_endings(Workspace(self.path), game)
            if unfamiliar:
                note(unfamiliar)
        shown = Table(outcome.preview if dry_run or not outcome.counts else [])
        return Result(
            shown,
            *outcome.in_words(dry_run),
            main=shown if shown or dry_run else Table([outcome.counts]),
        )

    @command
    @click.argument("query")
    def sql(self, query: str) -> Table:
        """Query the warehouse.

        Example: playtell sql "SELECT trait, verdict FROM admission JOIN latest_runs USING (run_id)"
        """
        from warehouse.query.workspace import users_query

        with users_query(self._existing(), query) as db:
            result = db.sql(query)
            if result is None:
                return Table([])
            # Selecting from it again numbers any columns that share a name.
            return Table(result.select("*").to_arrow_table())

    @command
    @click.argument("session")
    @shared.style
    def transcript(self, session: str, style: Style | None) -> str:
        """Give a session as a reader sees it. The start of its identifier will do, or its name in a log.

        Example: playtell transcript 3fa85f
        """
        from readers.inputs.records import find_session
        from readers.inputs.transcript import transcripts

        workspace = self._existing()
        session_id, game = find_session(workspace, session)
        if workspace.rows("FROM attempts WHERE session_id = ? LIMIT 1", [session_id]):
            raise PlaytellError(
                "That session holds attempts, and no decisions. See the table `attempts`."
            )
        return next(transcripts(workspace, game, [session_id], style or "banded"))

    @command
    @click.option(
        "--run",
        metavar="ID",
        help="Show this run alone, in place of the main one of each experiment.",
    )
    @click.option(
        "--player",
        metavar="ID",
        multiple=True,
        help="Include this player, with a replay if there is one. You can repeat it.",
    )
    def report(self, run: str | None, player: tuple[str, ...]) -> Path:
        """Write report.html in the workspace, and give its path.

        Example: playtell report
        """
        if run and player:
            raise PlaytellError(
                "--run shows one run alone, with no players. Leave out --run or --player."
            )
        workspace = self._existing()
        from flows.reporting import write_report

        return write_report(workspace, run, player).path

    @command
    @click.argument("what", metavar="[VIEW]", default="benchmark")
    @click.option(
        "--output",
        type=PathOrBucket(),
        help="Write it to this path or s3:// address. [default: VIEW.FORMAT, or ./benchmark]",
    )
    @click.option(
        "--format",
        type=click.Choice(_FORMATS),
        help="Write this format. [default: the output's ending, else parquet]",
    )
    @click.option("--run", metavar="ID", help="Write only this run's rows.")
    @job_options(without=["preset", "seed"])
    def export(
        self,
        what: str,
        output: Path | str | None,
        format: str | None,
        run: str | None,
        job: JobArguments,
    ) -> Result:
        """Write any table or view to a file. Without one, write the benchmark data set to a folder.

        Example: playtell export tendencies --output tendencies.csv
        """
        form = format or next(
            (name for name in _FORMATS if f".{name}" in Path(output or "").suffixes), "parquet"
        )
        if isinstance(output, str):
            written = self._export_to_bucket(what, output, form, run, job)
        else:
            written = self._export(what, output, form, run, job)
        files = Table([{"path": path, "rows": rows} for path, rows in written.items()])
        return Result(*(f"{path}: {rows:,} rows" for path, rows in written.items()), main=files)

    def _export(
        self, what: str, output: Path | None, form: str, run: str | None, job: JobArguments
    ) -> dict[str, int]:
        """Returns the number of rows in each file."""
        if what != "benchmark":
            from warehouse.upkeep.exporting import export_view

            output = output or Path(f"{what}.{form}")
            return {str(output): export_view(self._existing(), what, output, form, run, job.game)}
        from flows.experiments.sweeps import play_data_set
        from readers.outside.data_set import write_data_set

        if run:
            raise PlaytellError("--run goes with a view.")
        with self._lab(job) as lab:
            written = write_data_set(
                lab.workspace, lab.game, play_data_set(lab), output or Path(what), form
            )
        return {str(path): rows for path, rows in written.items()}

    def _export_to_bucket(
        self, what: str, address: str, form: str, run: str | None, job: JobArguments
    ) -> dict[str, int]:
        from infra.buckets import upload
        from infra.scratch import scratch_folder

        if what != "benchmark" and (address.endswith("/") or address.count("/") == 2):
            address = f"{address.rstrip('/')}/{what}.{form}"
        address = address.rstrip("/")
        with scratch_folder() as scratch:
            copy = scratch / address.rpartition("/")[2]
            written = self._export(what, copy, form, run, job)
            for file in filter(Path.is_file, scratch.rglob("*")):
                upload(file, address + str(file).removeprefix(str(copy)))
        return {address + path.removeprefix(str(copy)): rows for path, rows in written.items()}
