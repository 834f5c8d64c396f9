"""Commands that play simulated players: the study, and single experiments."""

import tempfile
from pathlib import Path
from typing import Any

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import job_options, lab_of, model_of, model_options
from infra.errors import PlaytellError
from infra.options import WholeNumberList, count, flag
from warehouse.query.results import Result, Table


def _counts(name: str, about: str, least: int = 1, most: int = 10_000_000) -> Any:
    return click.option(name, type=WholeNumberList(least, most), metavar="N,N", help=about)


class ExperimentCommands(WorkspaceCommands):
    @command
    @job_options()
    @shared.style
    @model_options
    def study(self, style: Any, **options: Any) -> Result:
        """Run the experiments that suit the game and need no download, and then write the report.

        With a model, the llm reader is included.

        Example: playtell study --preset quick
        """
        from flows.orchestration.study import run_study

        with lab_of(self.path, options, model=model_of(options), style=style) as lab:
            return run_study(lab)

    @command
    @click.argument("name", required=False)
    @job_options()
    @model_options
    def run(self, name: str | None, **options: Any) -> Result:
        """Run one experiment by its name. With no name, list them.

        Example: playtell run transfer --preset quick
        """
        from flows.declaration import MODEL
        from flows.registry import experiment_named, known_experiments

        if name:
            return self._run(
                name, options, model_of(options) if MODEL in experiment_named(name).needs else None
            )
        listed = sorted(known_experiments().items())
        return Result(
            Table(
                [{"name": name, "in_study": bool(e.study), "about": e.about} for name, e in listed]
            )
        )

    @command
    @count("--players", "Play this many.", required=True)
    @click.option(
        "--level", metavar="L", help="Play standard (the default), probe, or a level file."
    )
    @shared.policy
    @shared.traits("Give every player this value of a trait. You can repeat it.")
    @shared.model_options
    @flag("--dry-run", "With --model, show requests, tokens and cost, and send nothing.")
    @job_options(without=["preset"])
    def simulate(
        self, players: int, level: str | None, trait: dict[str, float], **options: Any
    ) -> Result:
        """Land one session for each of some random players, or have a language model play a plug-in.

        Example: playtell simulate --players 1000 --trait dodge=0.9

        Example: playtell simulate --players 20 --model NAME --game examples/reversal.py
        """
        if model := model_of(options, configured=False):
            if level or trait:
                raise PlaytellError("--level and --trait are for bots, and do not go with --model.")
            return self._run("model-play", options, model, players=players)
        if options["dry_run"]:
            raise PlaytellError("--dry-run goes with --model.")
        return self._run("simulate", options, players=players, level=level, traits=trait)

    @command
    @count("--per-level", "Play this many seeds at each setting of a trait.", 2, 100_000)
    @shared.policy
    @job_options()
    def admit(self, per_level: int | None, **options: Any) -> Result:
        """Test which traits are measurable.

        Example: playtell admit --per-level 100
        """
        return self._run("admission", options, per_level=per_level)

    @command
    @job_options(without=["preset", "workers"])
    def check(self, **options: Any) -> Result:
        """Test that a game keeps the contract, for each capability that it claims. Nothing is stored.

        Example: playtell check --game examples/dungeon.py
        """
        from infra.actors.pool import InProcess
        from sim.conformance import check_game
        from sim.lab import Lab

        with lab_of(self.path, options) as lab, tempfile.TemporaryDirectory() as scratch:
            if not lab.simulator.capabilities:
                raise PlaytellError(
                    f"There is no code of {lab.game.name} to test. Give --game FILE.py."
                )
            apart = lab.job.model_copy(update={"workspace": Path(scratch), "preset": "quick"})
            passed = list(check_game(Lab(apart, lab.simulator, InProcess())))
        has = ", ".join(
            sorted(one.name.lower().replace("_", " ") for one in lab.simulator.capabilities)
        )
        return Result(
            Table([{"passed": one} for one in passed]),
            f"{lab.game.name} has these capabilities: {has}.",
        )

    @command
    @_counts(
        "--workers",
        "Time these numbers of actors. [default: 1, 2, 4 and so on, up to all]",
        most=100_000,
    )
    @_counts("--players", "Time jobs of these many sessions.")
    @_counts("--batch-size", "Time batches of these sizes. [default: 50,250]", most=5000)
    @_counts("--train", "Score readers that learn from these many sessions.", 12, 10_000)
    @_counts(
        "--seconds", "Score readers on sessions of these lengths. [default: 15,30,60,130]", 2, 300
    )
    @job_options(without=["workers"])
    def sweep(
        self, workers: Any, players: Any, batch_size: Any, train: Any, seconds: Any, **options: Any
    ) -> Result:
        """Measure speed against workers, players and batch size, and accuracy against data.

        Options of only one of the two run that one alone. The report plots them.

        Example: playtell sweep --workers 1,2 --players 5000
        """
        from flows.experiments.sweeps import DATA, SCALING
        from flows.results import result_of

        timed, read, runs = workers or players or batch_size, train or seconds, []
        with lab_of(self.path, options | {"workers": workers and max(workers)}) as lab:
            if timed or not read:
                runs += SCALING.run(lab, workers=workers, players=players, batch_sizes=batch_size)
            if read or not timed:
                runs += DATA.run(lab, train=train, seconds=seconds)
        return result_of(lab.workspace, runs)
