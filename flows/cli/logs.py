"""The `import` command."""

from typing import Any

import click

from flows.cli.options import pairs, workspace_option, workspace_path
from flows.cli.output import show
from infra.progress import note
from infra.settings import game_settings


def _column(name: str, about: str, **more: Any) -> Any:
    return click.option(f"--{name}", metavar="COL", help=about, **more)


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--game", metavar="NAME", required=True, help="The game that the logs are of.")
@_column("player", "Who chose.")
@_column("session", "The run, match or day. [default: one for each player]")
@_column("time", "Dates, Unix times, or seconds into the session.")
@_column("kind", "What the choice was about.")
@_column("regime", "The setting that it was made in, for `audit players`.")
@_column("state", "Context at the decision. Repeatable.", multiple=True)
@_column("result", "What the player saw after choosing. Repeatable.", multiple=True)
@_column("key", "Identifies a row within its session. Repeatable.", multiple=True)
@_column("offered", "Shape 1, with --chosen: a list of what was offered.")
@click.option("--options", metavar="A,B", help="Shape 1, with --chosen: what is always on offer.")
@click.option(
    "--flag",
    metavar="OPTION=COL",
    multiple=True,
    callback=pairs,
    help="Shape 2, with --chosen: whether an option was available. Repeatable.",
)
@_column("chosen", "The option taken.")
@_column("decision", "Shape 3, with --option and --picked: one row for each option.")
@_column("option", "The row's option.")
@_column("attr", "What the row's option costs or gives. Repeatable.", multiple=True)
@click.option("--offer", metavar="OPTION", help="Shape 4, with --picked: one yes/no offer a row.")
@_column("picked", "Whether the row's option was taken.")
@click.option("--missing", metavar="VALUE", multiple=True, help="Leave out rows with this choice.")
@click.option("--where", metavar="SQL", help="Take only the rows that pass this condition.")
@click.option("--split", metavar="TEXT", help="Between offered options. [default: | or ; or ,]")
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is unclear."
)
@click.option(
    "--time-format", metavar="FORMAT", help="If unclear: strptime's, seconds or spreadsheet."
)
@click.option("--skip-bad", is_flag=True, help="Land the good rows, and write the rest to a file.")
@click.option("--dry-run", is_flag=True, help="Show what would land, and change nothing.")
@workspace_option
def import_(
    files: tuple[str, ...], game: str, skip_bad: bool, dry_run: bool, **fields: Any
) -> None:
    """Import decision logs: CSV, TSV, JSON Lines or Parquet, gzipped or not.

    Example: playtell import runs.csv --game cards --player user --offered cards --chosen pick
    """
    from readers.choices.tendencies import warnings_for
    from warehouse import Workspace
    from warehouse.logs.importing import import_logs
    from warehouse.logs.mapping import with_saved

    mapping = with_saved(fields, game_settings(game).get("import", {}))
    outcome = import_logs(workspace_path(), files, game, mapping, skip_bad, dry_run)
    counts = outcome.counts
    if dry_run:
        show(outcome.preview)
    click.echo(
        f"{'Would import' if dry_run else 'Imported'} {counts['decisions']:,} decisions in "
        f"{counts['sessions']:,} sessions of {counts['players']:,} players."
    )
    for name, why in (
        ("known", "already imported"),
        ("missing", "with a missing choice"),
        ("forgotten", "of forgotten players"),
        ("rejected", f"that are bad, the first at {outcome.first_reject}"),
    ):
        if counts[name]:
            click.echo(f"Left out {counts[name]:,} {why}.")
    if outcome.rejects:
        click.echo(f"Rejects: {outcome.rejects}")
    if outcome.types:
        kinds = (
            f"{name!r} as {'numbers' if t == 'DOUBLE' else 'text'}"
            for name, t in outcome.types.items()
        )
        note(f"Read {', '.join(kinds)}.")
    if counts["decisions"] and not dry_run:
        for warning in warnings_for(Workspace(workspace_path()), game):
            note(warning)
        note("Next: playtell report, or playtell profile PLAYER.")
