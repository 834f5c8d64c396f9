"""The `profile` command."""

import json
from typing import TYPE_CHECKING, Any

import click

from flows.cli.options import existing_workspace, is_default, job_from, job_options, preset_option
from flows.cli.output import show

if TYPE_CHECKING:
    from flows.lab import Lab


def _in_words(seconds: float | None) -> str:
    return "out of reach" if seconds is None else f"{seconds:.0f} s" if seconds else "none"


def _show_traits(rows: list[dict[str, Any]], precision: float) -> None:
    shown = ("trait", "estimate", "lo", "hi", "sessions", "evidence")
    show([{name: row[name] for name in shown} for row in rows])
    if unfamiliar := rows[0]["unfamiliar"]:
        click.echo(
            f"{unfamiliar} of the sessions are unlike any the reader knows, and count for little."
        )
    needs = (f"{row['trait']} {_in_words(row['seconds_needed'])}" for row in rows)
    click.echo(f"Further play for ±{precision:g}: {', '.join(needs)}.")
    if rows[0]["next_level"]:
        click.echo(f"The level that would tell most next is {rows[0]['next_level']}.")


def _from_logs(lab: "Lab", player: str) -> list[list[dict[str, Any]]]:
    """The traits that any reader has given, and the tendencies."""
    from flows.experiments import log_reading, tendencies
    from warehouse.game import IMPORTED

    workspace, name = lab.writer.workspace, lab.game.name
    if lab.game.version != IMPORTED:
        log_reading.read_for_profiles(lab)
    traits = workspace.rows(
        """SELECT reader_id, trait, estimate, lo, hi, sessions FROM profiles
           WHERE game = ? AND player_id = ? ORDER BY reader_id <> 'posterior', reader_id, trait""",
        [name, player],
    )
    return [traits, tendencies.player_tendencies(workspace, name, player)]


@click.command()
@click.argument("player")
@click.option(
    "--precision",
    type=click.FloatRange(0.005, 0.5),
    default=0.1,
    show_default=True,
    help="Say how much more play a 90% interval of ± this needs.",
)
@click.option(
    "--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True
)
@preset_option
@job_options
def profile(player: str, precision: float, form: str, **options: Any) -> None:
    """Show a player's traits with intervals and evidence, or their tendencies in imported logs.

    The first use in a workspace trains the reader, which takes about a minute.

    Example: playtell profile 5be0c1d2e3f4a5b6c7d8 --format json
    """
    from flows.experiments import profiling
    from flows.games import game_of
    from flows.lab import open_lab

    workspace = existing_workspace()
    if is_default("game"):
        options["game"] = game_of(workspace, player)
    with open_lab(job_from(**options)) as lab:
        imported = "FROM sessions WHERE game = ? AND player_id = ? AND source = 'imported' LIMIT 1"
        logged = workspace.rows(imported, [lab.game.name, player])
        tables = _from_logs(lab, player) if logged else [profiling.profile(lab, player, precision)]
    if form == "json":
        click.echo(json.dumps([row for table in tables for row in table], ensure_ascii=False))
    elif logged:
        for table in tables:
            show(table)
    else:
        _show_traits(tables[0], precision)
