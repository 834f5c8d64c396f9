"""The command that finds a model in a log: `discover`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import JobArguments, job_options
from infra.errors import PlaytellError
from infra.options import FILE, flag
from warehouse.query.results import Result


class DiscoveryCommands(WorkspaceCommands):
    @command
    @click.option(
        "--game", metavar="NAME", help="Search this game's logs. [default: the only game with logs]"
    )
    @click.option("--output", type=FILE, help="Write the plug-in to this file. [default: NAME.py]")
    @flag("--overwrite", "Replace that file if it exists.")
    @click.option(
        "--from",
        "rivals",
        type=FILE,
        metavar="FILE.py",
        multiple=True,
        help="Enter this plug-in's models as rivals, and say what to add to them. You can repeat it.",
    )
    @click.option(
        "--components",
        type=FILE,
        metavar="FILE.py",
        multiple=True,
        help="Add this file's COMPONENTS to the library. You can repeat it.",
    )
    @click.option(
        "--minutes",
        type=click.FloatRange(0, 10_000),
        metavar="X",
        help="Stop adding components after this long. Pruning and testing the model come on top. [default: 3]",
    )
    @shared.where
    @job_options(without=["preset", "game"])
    def discover(
        self,
        output: Path | None,
        overwrite: bool,
        rivals: Sequence[Path],
        components: Sequence[Path],
        minutes: float | None,
        job: JobArguments,
    ) -> Result:
        """Find a readable model of the choices in a game's logs, and write it as a plug-in.

        Example: playtell discover --game lunch --output lunch.py

        Example: playtell discover --game reversal --output found.py --from examples/reversal.py
        """
        from flows.experiments.discovery import DEFAULT_MINUTES
        from readers.inputs.cohorts import logged_game, logged_games

        workspace = self._existing()
        names = [job.game] if job.game else list(logged_games(workspace))
        if len(names) != 1:
            advice = (
                f"Give --game: {', '.join(names)}." if names else "See `playtell import --help`."
            )
            raise PlaytellError(f"discover needs the logs of one game. {advice}")
        name = logged_game(workspace, names[0]).name
        # A game's name may hold a slash, which must not lead to another folder.
        usual_output = Path(re.sub(r"[^\w-]+", "_", name) + ".py")
        return self._run(
            "discovery",
            replace(job, game=name),
            output=(output or usual_output).expanduser(),
            overwrite=overwrite,
            minutes=DEFAULT_MINUTES if minutes is None else minutes,
            rival_files=[path.expanduser().absolute() for path in rivals],
            component_files=[path.expanduser().absolute() for path in components],
        )
