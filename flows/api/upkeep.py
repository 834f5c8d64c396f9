"""Commands that look after a workspace, and run its schedules."""

from pathlib import Path

import click

from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import JobArguments, job_options
from infra.errors import PlaytellError
from infra.options import FILE, count
from warehouse.query.results import Result


class UpkeepCommands(WorkspaceCommands):
    @command
    @count(
        "--port",
        "Run the private Prefect server on this port. [default: 4200]",
        0,
        65535,
        default=4200,
    )
    @job_options(without=["seed"])
    def serve(self, port: int, job: JobArguments) -> None:
        """Run experiments and compaction on the schedules in playtell.toml, until it is stopped.

        It uses the server that Prefect's settings name, or else starts one on loopback, with a secret to sign in.

        Example: playtell serve --port 4201
        """
        from flows import deployments

        deployments.serve(job.to_job(self.path), port, click.echo)

    @command
    @count(
        "--port",
        "Listen on this port, or on any if it is 0. [default: 8700]",
        0,
        65535,
        default=8700,
    )
    @click.option(
        "--host",
        metavar="ADDRESS",
        default="127.0.0.1",
        help="Listen on this address. [default: 127.0.0.1]",
    )
    @click.option(
        "--game",
        metavar="NAME|FILE.py",
        multiple=True,
        type=click.UNPROCESSED,
        help="Use this plug-in's Player and CHALLENGE. You can repeat it. A game of attempts needs none.",
    )
    def api(self, port: int, host: str, game: tuple[str, ...]) -> None:
        """Serve players' traits and next levels over HTTP, and take in a live game's events, until it is stopped.

        Example: playtell api --port 8700
        """
        from adaptation.service.hosting import serve_api
        from flows.service_upkeep import UpkeepProcesses

        files = [Path(one) for one in game if str(one).endswith(".py")]
        serve_api(self.path, host, port, files, UpkeepProcesses(self.path), click.echo)

    @command
    def compact(self) -> Result:
        """Merge small batches, so that queries stay fast. Others may read and write meanwhile.

        Example: playtell compact
        """
        from infra.progress import note
        from warehouse.upkeep import compaction

        before, after = compaction.compact(self._existing().path)
        if after < before:
            note("A duckdb client that is open must be opened again to see new rows.")
        return Result(
            f"{before:,} batches are now {after:,}."
            if after < before
            else "There is nothing to merge."
        )

    @command
    @click.argument("player", metavar="[PLAYER]...", nargs=-1)
    @click.option(
        "--file", type=FILE, help="Forget the players in this file, one name on each line."
    )
    @click.option(
        "--game",
        metavar="NAME",
        help="Forget the players of this game, if several have one of a name.",
    )
    def forget(self, player: tuple[str, ...], file: Path | None, game: str | None) -> Result:
        """Delete players' data and all that was derived from it. It cannot be undone.

        Many names take about as long as one.

        Example: playtell forget 3fa85f64c1d2

        Example: playtell forget --file withdrawn.txt --game cards
        """
        from infra.progress import note
        from warehouse.names import names_in
        from warehouse.report.wording.phrases import counted
        from warehouse.upkeep import forgetting

        names = [*player, *(names_in(file) if file else ())]
        if not names:
            raise PlaytellError("Name a player to forget, or give --file.")
        forgotten = forgetting.forget(self._existing().path, names, game)
        note(
            "Any report was deleted: `playtell report` writes it again. Exports and backups are yours to clean."
        )
        for kept in self.path.glob("warehouse-edited-*.duckdb"):
            note(f"{kept.name} may hold tables of your own, and was not touched.")
        who = repr(names[0]) if forgotten.players == 1 else counted(forgotten.players, "player")
        return Result(
            f"Forgot {who}: {counted(forgotten.sessions, 'session')}, and all that was derived."
        )

    @command
    @click.argument("checks", nargs=-1, type=click.Choice(["workspace", "ray", "prefect", "model"]))
    def doctor(self, checks: tuple[str, ...]) -> None:
        """Check the workspace's files, Ray, Prefect and the model's endpoint, or only some of them.

        It prints each finding as it comes, and fails if any check did.

        Example: playtell doctor workspace
        """
        from infra.service_checks import check_model, check_prefect, check_ray
        from warehouse.upkeep.integrity import check_workspace

        known = {
            "workspace": lambda: check_workspace(self.path),
            "ray": check_ray,
            "prefect": check_prefect,
            "model": check_model,
        }
        failed = []
        for name in checks or known:
            try:
                click.echo(f"{name:10} ok     {known[name]()}")
            except PlaytellError as error:
                click.echo(f"{name:10} FAILED {error}")
                failed.append(name)
        if failed:
            raise PlaytellError(f"These checks failed: {', '.join(failed)}.")
