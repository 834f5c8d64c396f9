"""The `profile` command."""

import json
import math
from typing import TYPE_CHECKING, Any

import click

from flows.cli.options import existing_workspace, is_default, job_from, job_options, preset_option
from flows.cli.output import say, show

if TYPE_CHECKING:
    from sim.lab import Lab

_BAR = 21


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


def _bar(row: dict[str, Any]) -> str:
    """The interval and the estimate, on a line that spans everyone's."""
    if row["estimate"] is None or not (span := row["everyone_hi"] - row["everyone_lo"]):
        return ""
    lo, estimate, hi = (
        round(
            (_BAR - 1)
            * ((row["estimate"] if row[end] is None else row[end]) - row["everyone_lo"])
            / span
        )
        for end in ("lo", "estimate", "hi")
    )
    return "".join("o" if i == estimate else "=" if lo <= i <= hi else "." for i in range(_BAR))


def _remark(row: dict[str, Any]) -> str:
    remarks = [
        row["above"] is not None and f"above {row['above']:.0%} of players",
        {"weak": "only weakly recoverable", "unrecoverable": "not recoverable"}.get(row["verdict"]),
        row["converged"] is False and "did not converge",
    ]
    return "; ".join(remark for remark in remarks if remark)


def _show_readings(traits: list[dict[str, Any]], fits: list[dict[str, Any]]) -> None:
    shown = ("reader_id", "trait", "estimate", "lo", "hi", "sessions")
    show(
        [
            {n: row[n] for n in shown} | {"among everyone": _bar(row), "note": _remark(row)}
            for row in traits
        ]
    )
    for place, fit in enumerate(fits):
        chosen, guessed = (math.exp(-fit[name]) for name in ("log_loss", "chance_log_loss"))
        best = ", the best model for this player," if place == 0 and len(fits) > 1 else ""
        doubt = " That is no better than chance, so its traits mean little here." * fit["flagged"]
        say(
            [
                f"{fit['policy']}{best} gave a typical choice {chosen:.0%}, against {guessed:.0%} for a guess.{doubt}"
            ]
        )
    if fits:
        click.echo()


def _from_choices(lab: "Lab", player: str, logged: bool) -> list[list[dict[str, Any]]]:
    """The traits that any reader has given, and for someone in a log, their tendencies."""
    from readers import profiles as people
    from readers.posterior import profile as profiling
    from readers.choices import tendencies
    from flows.experiments import log_reading
    from warehouse.games.description import IMPORTED

    workspace, name = lab.writer.workspace, lab.game.name
    if not logged:
        profiling.read_simulated_player(lab, player)
    elif lab.game.version != IMPORTED:
        log_reading.read_for_profiles(lab)
    leanings = tendencies.player_tendencies(workspace, name, player) if logged else []
    return [people.traits_of(workspace, name, player), leanings]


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
    """Show a player's traits with intervals and evidence, and their tendencies in imported logs.

    The first use in a workspace trains the reader, which takes about a minute.

    Example: playtell profile 5be0c1d2e3f4a5b6c7d8 --format json
    """
    from readers import profiles as people
    from readers.posterior import profile as profiling
    from flows.games import game_of
    from sim.lab import open_lab
    from readers.posterior.reader import reads_choices_alone

    workspace = existing_workspace()
    if is_default("game"):
        options["game"] = game_of(workspace, player)
    with open_lab(job_from(**options)) as lab:
        imported = "FROM sessions WHERE game = ? AND player_id = ? AND source = 'imported' LIMIT 1"
        logged = workspace.rows(imported, [lab.game.name, player])
        by_choices = logged or reads_choices_alone(lab.game)
        tables = (
            _from_choices(lab, player, bool(logged))
            if by_choices
            else [profiling.profile(lab, player, precision)]
        )
    if form == "json":
        click.echo(json.dumps([row for table in tables for row in table], ensure_ascii=False))
    elif by_choices:
        _show_readings(tables[0], people.fits_of(workspace, lab.game.name, player))
        show(tables[1])
    else:
        _show_traits(tables[0], precision)
