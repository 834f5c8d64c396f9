"""Commands that look at results. They start neither Ray nor Prefect."""

import itertools
from typing import Any

import click

from flows.cli.options import existing_workspace, style_option, workspace_option
from flows.cli.output import FORMATS
from infra.errors import PlaytellError

_TABLE_ROWS = 1000


@click.command()
@click.argument("query")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS)),
    default="table",
    show_default=True,
    help=f"A table rounds its numbers and stops at {_TABLE_ROWS:,} rows; csv and json do neither.",
)
@workspace_option
def sql(query: str, form: str) -> None:
    """Query the warehouse.

    Example: playtell sql "SELECT trait, verdict FROM admission JOIN latest_runs USING (run_id)"
    """
    from warehouse.query.catalog import streamed
    from warehouse.query.workspace import connect

    with connect(existing_workspace(), query) as db:
        statements = db.extract_statements(query)
        if not statements:
            raise PlaytellError("The query is empty.")
        if statements[-1].type.name in ("INSERT", "UPDATE", "DELETE", "DROP", "ALTER", "CREATE"):
            raise PlaytellError("The warehouse is read-only: end the query with a SELECT.")
        result = db.execute(query)
        names = [column[0] for column in result.description or ()]
        rows = streamed(result)
        FORMATS[form](names, itertools.islice(rows, _TABLE_ROWS if form == "table" else None))
        if next(rows, None) is not None:
            click.echo(
                f"These are the first {_TABLE_ROWS:,} rows. --format csv gives all.", err=True
            )


@click.command()
@click.argument("session")
@style_option
@workspace_option
def transcript(session: str, style: Any) -> None:
    """Print a session as a reader sees it. The start of its identifier will do, or its name in a log.

    Example: playtell transcript 3fa85f
    """
    from readers.inputs.records import find_session, load_records
    from readers.inputs.transcript import transcript as as_text

    workspace = existing_workspace()
    session_id, game = find_session(workspace, session)
    click.echo(as_text(game, load_records(workspace, game, [session_id])[0], style or "banded"))


@click.command()
@click.option(
    "--run", "run_id", metavar="ID", help="Show this run alone, not the latest of each kind."
)
@workspace_option
def report(run_id: str | None) -> None:
    """Write report.html in the workspace.

    Example: playtell report
    """
    workspace = existing_workspace()
    from flows.reporting import write_report

    click.echo(write_report(workspace.path, run_id))


COMMANDS = (sql, transcript, report)
