"""Commands that play simulated players: the study, and single experiments."""

import tempfile
from dataclasses import replace
from pathlib import Path

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import JobArguments, ModelArguments, job_options, model_options
from infra.errors import PlaytellError
from infra.options import Decorator, WholeNumberList, count, flag
from warehouse.query.results import Result, Table


def _counts(name: str, about: str, least: int = 1, most: int = 10_000_000) -> Decorator:
    return click.option(name, type=WholeNumberList(least, most), metavar="N,N", help=about)


class ExperimentCommands(WorkspaceCommands):
    @command
    @job_options()
    @shared.style
    @model_options
    def study(self, job: JobArguments, model: ModelArguments) -> Result:
        """Run the experiments that suit the game and need no download, and then write the report.

        If a language model is named, the llm reader is scored too.

        Example: playtell study --preset quick
        """
        from flows.orchestration.study import run_study

        with self._lab(job, model.to_options()) as lab:
            return run_study(lab)

    @command
    @click.argument("name", required=False)
    @job_options()
    @model_options
    def run(self, name: str | None, job: JobArguments, model: ModelArguments) -> Result:
        """Run one experiment by its name. With no name, list them.

        Example: playtell run transfer --preset quick
        """
        from flows.declaration import MODEL
        from flows.registry import experiment_named, known_experiments

        if name:
            needs_model = MODEL in experiment_named(name).needs
            return self._run(name, job, model.to_options() if needs_model else None)
        listed = sorted(known_experiments().items())
        return Result(
            Table(
                [{"name": name, "in_study": bool(e.study), "about": e.about} for name, e in listed]
            )
        )

    @command
    @count("--players", "Play this many players.", required=True)
    @click.option(
        "--level", metavar="L", help="Play standard (the default), probe, or a level file."
    )
    @shared.policy
    @shared.traits("Give every player this value of a trait. You can repeat it.")
    @shared.model_options
    @flag("--dry-run", "With --model, show requests, tokens and cost, and send nothing.")
    @job_options(without=["preset"])
    def simulate(
        self,
        players: int,
        level: str | None,
        trait: dict[str, float],
        job: JobArguments,
        model: ModelArguments,
    ) -> Result:
        """Store one session for each of some random players, or have a language model play a plug-in.

        Example: playtell simulate --players 1000 --trait dodge=0.9

        Example: playtell simulate --players 20 --model NAME --game examples/reversal.py
        """
        if model.model:
            if level or trait:
                raise PlaytellError("--level and --trait are for bots, and do not go with --model.")
            return self._run("model-play", job, model.to_options(), players=players)
        if model.dry_run:
            raise PlaytellError("--dry-run goes with --model.")
        return self._run("simulate", job, players=players, level=level, traits=trait)

    @command
    @count("--per-level", "Play this many seeds at each setting of a trait.", 2, 100_000)
    @shared.policy
    @job_options()
    def admit(self, per_level: int | None, job: JobArguments) -> Result:
        """Test which traits are measurable.

        Example: playtell admit --per-level 100
        """
        return self._run("admission", job, per_level=per_level)

    @command
    @job_options(without=["preset", "workers"])
    def check(self, job: JobArguments) -> Result:
        """Test that a game keeps the contract, for each capability that it claims. Nothing is stored.

        Example: playtell check --game examples/dungeon.py
        """
        from infra.actors.pool import InProcess
        from sim.conformance import check_game
        from sim.lab import Lab

        with self._lab(job) as lab, tempfile.TemporaryDirectory() as scratch:
            if not lab.simulator.capabilities:
                raise PlaytellError(
                    f"There is no code of {lab.game.name} to test. Give --game FILE.py."
                )
            scratch_job = lab.job.model_copy(update={"workspace": Path(scratch), "preset": "quick"})
            passed = list(check_game(Lab(scratch_job, lab.simulator, InProcess())))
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
        self,
        workers: list[int] | None,
        players: list[int] | None,
        batch_size: list[int] | None,
        train: list[int] | None,
        seconds: list[int] | None,
        job: JobArguments,
    ) -> Result:
        """Measure speed against workers, players and batch size, and accuracy against data.

        If you give options for only one of the two sweeps, only that one runs. The report plots them.

        Example: playtell sweep --workers 1,2 --players 5000
        """
        from flows.experiments.sweeps import DATA, SCALING
        from flows.results import result_of

        asks_for_speed = bool(workers or players or batch_size)
        asks_for_accuracy = bool(train or seconds)
        runs = []
        with self._lab(replace(job, workers=max(workers) if workers else None)) as lab:
            if asks_for_speed or not asks_for_accuracy:
                runs += SCALING.run(lab, workers=workers, players=players, batch_sizes=batch_size)
            if asks_for_accuracy or not asks_for_speed:
                runs += DATA.run(lab, train=train, seconds=seconds)
        return result_of(lab.workspace, runs)
