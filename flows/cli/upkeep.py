"""Commands that look after a workspace."""

from pathlib import Path
from typing import Any

import click

from flows.cli.options import (
    existing_workspace,
    game_option,
    is_default,
    job_from,
    workers_option,
    workspace_option,
    workspace_path,
)
from infra.errors import PlaytellError
from infra.progress import note

_FORMATS = ("parquet", "csv", "jsonl")


@click.command()
@workspace_option
def compact() -> None:
    """Merge small batches, so that queries stay fast. Others may read and write meanwhile.

    Example: playtell compact
    """
    from warehouse.upkeep import compaction

    before, after = compaction.compact(existing_workspace().path)
    click.echo(
        f"{before:,} batches are now {after:,}." if after < before else "There is nothing to merge."
    )
    if after < before:
        note("A duckdb client that is open must be opened again to see new rows.")


@click.command()
@click.argument("player")
@click.option("--game", metavar="NAME", help="If several games have a player of this name.")
@workspace_option
def forget(player: str, game: str | None) -> None:
    """Delete a player's data and all that was derived from it. It cannot be undone.

    Example: playtell forget 3fa85f64c1d2
    """
    from flows.games import game_of
    from warehouse.upkeep import forgetting

    workspace = existing_workspace()
    sessions = forgetting.forget(
        workspace.path, game_of(workspace, player, game, or_forgotten=True), player
    )
    click.echo(f"Forgot {player!r}: {sessions:,} sessions, and all that was derived from them.")
    note(
        "The report was deleted: `playtell report` writes it again. Exports and backups are yours to clean."
    )
    for kept in workspace.path.glob("warehouse-edited-*.duckdb"):
        note(f"{kept.name} may hold tables of your own, and was not touched.")


@click.command()
@click.argument("what", metavar="[VIEW]", default="benchmark")
@click.option(
    "--output", type=click.Path(path_type=Path), help="[default: VIEW.FORMAT, or ./benchmark]"
)
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS),
    help="[default: the output's ending, else parquet]",
)
@click.option("--run", "run_id", metavar="ID", help="Only this run's rows.")
@game_option
@workers_option
@workspace_option
def export(
    what: str, output: Path | None, form: str | None, run_id: str | None, **options: Any
) -> None:
    """Write any table or view to a file. Without one, write the benchmark data set to a folder.

    Example: playtell export tendencies --output tendencies.csv
    """
    form = form or next(
        (name for name in _FORMATS if output and f".{name}" in output.suffixes), "parquet"
    )
    if what == "benchmark":
        from readers.data_set import export_data_set
        from sim.lab import open_lab

        if run_id:
            raise PlaytellError("--run goes with a view.")
        with open_lab(job_from(**options)) as lab:
            written = export_data_set(lab, output or Path(what), form)
    else:
        from warehouse.upkeep.exporting import export_view

        if not is_default("game"):
            raise PlaytellError(
                "--game goes with the benchmark. For part of a view, use `playtell sql`."
            )
        output = output or Path(f"{what}.{form}")
        written = {output: export_view(existing_workspace(), what, output, form, run_id)}
    for path, rows in written.items():
        click.echo(f"{path}: {rows:,} rows")


@click.command()
@click.argument("checks", nargs=-1, type=click.Choice(["workspace", "ray", "prefect", "model"]))
@workspace_option
def doctor(checks: tuple[str, ...]) -> None:
    """Check the workspace's files, Ray, Prefect and the model's endpoint, or only some of them.

    Example: playtell doctor workspace
    """
    from flows.doctor import examine

    failed = []
    for name, passed, found in examine(workspace_path(), list(checks)):
        click.echo(f"{name:10} {'ok' if passed else 'FAILED':7}{found}")
        failed += [] if passed else [name]
    if failed:
        raise PlaytellError(f"These checks failed: {', '.join(failed)}.")


COMMANDS = (compact, forget, export, doctor)
