"""Commands that look after a workspace."""

import click

from flows.cli.options import existing_workspace, workspace_option
from infra.progress import note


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


COMMANDS = (compact, forget)
