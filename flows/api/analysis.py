"""Commands that say what the traits mean, and that plan a study: `compare`, `relate` and `plan`."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import JobArguments, job_options
from flows.api.read_arguments import refuse
from infra.errors import PlaytellError
from infra.options import Decorator, WholeNumberList, count, flag
from warehouse.query.results import Result

Listed = str | Iterable[object] | None  # as `A,B`, or in Python as a list


def _listed(given: Listed) -> list[str]:
    return [
        str(one).strip() for one in (given.split(",") if isinstance(given, str) else given or ())
    ]


def _given(**options: object) -> list[str]:
    return [f"--{name}" for name, value in options.items() if value]


def _game(about: str) -> Decorator:
    return click.option("--game", metavar="NAME|FILE.py", required=True, help=about)


def _variables(name: str, about: str, required: bool = False) -> Decorator:
    return click.option(name, metavar="COL", multiple=True, required=required, help=about)


class AnalysisCommands(WorkspaceCommands):
    @command
    @_game("Compare this game's logs. With its file, read their traits first.")
    @click.option(
        "--by",
        metavar="COL",
        help="Take sides by time, regime, model, session, a --state column or a column of the people. "
        "[default: time, and for evaluations model]",
    )
    @click.option(
        "--at",
        metavar="VALUE",
        help="Split at this date or number. [default: each player's halves, or the median]",
    )
    @click.option(
        "--sides",
        metavar="A,B",
        type=click.UNPROCESSED,
        help="Compare only these values, each with the first.",
    )
    @shared.where
    @_variables(
        "--adjust",
        "Hold only this fixed: a column, tenure, offers or none. You can repeat it. [default: all the log's context]",
    )
    @_variables(
        "--outcome",
        "Compare an experiment's arms on this column of the people, or on retention, as in retained_7d. "
        "You can repeat it. For evaluations, it names a scorer.",
    )
    @click.option(
        "--split",
        metavar="A,B",
        type=click.UNPROCESSED,
        help="The arms were meant to have these shares, as in 90,10. [default: equal shares]",
    )
    @click.option(
        "--effect",
        type=click.FloatRange(0, min_open=True),
        metavar="X",
        multiple=True,
        help="Say how many players a change of this size needs. Give one for each outcome. "
        "[default: 5% of the baseline]",
    )
    @shared.cluster
    def compare(
        self,
        by: str | None,
        at: str | None,
        sides: Listed,
        adjust: Sequence[str],
        outcome: Sequence[str],
        split: Listed,
        effect: Sequence[float],
        cluster: str | None,
        job: JobArguments,
    ) -> Result:
        """Compare groups, regimes or periods of a log in behaviour, or the arms of an experiment in an outcome.

        For evaluations, it compares models or regimes on the same tasks.

        Example: playtell compare --game evals --by model

        Example: playtell compare --game cards --by time --at 2026-03-01

        Example: playtell compare --game saga --by arm --sides fixed,adapted --outcome retained_7d
        """
        from flows.experiments.logs import LOGS, for_reading
        from flows.profiling import read_unread_people
        from flows.registry import experiment_named
        from flows.results import result_of
        from readers.evaluating.pairing import PairedDesign
        from readers.relating.experiments import ExperimentDesign

        if self._is_paired(job, by):
            refuse(
                _given(at=at, adjust=adjust, split=split), "does not go with a comparison of models"
            )
            if len(outcome) > 1 or len(effect) > 1:
                raise PlaytellError("A comparison of models takes one --outcome, and one --effect.")
            paired = PairedDesign(
                by, _listed(sides), next(iter(outcome), None), cluster, next(iter(effect), None)
            )
            return self._run("paired-comparison", job, design=paired)
        refuse(_given(cluster=cluster), "goes with a comparison of models")
        by = by or "time"
        if outcome:
            refuse(_given(at=at, adjust=adjust), "does not go with --outcome")
            if by == "time":
                raise PlaytellError(
                    "--outcome needs the column that holds each player's arm: --by COL."
                )
            try:
                shares = [float(share) for share in _listed(split)]
            except ValueError:
                raise PlaytellError("--split takes numbers, as in 90,10.") from None
            if effect and len(effect) != len(outcome):
                raise PlaytellError(
                    "--effect is in an outcome's own units, so give one for each --outcome, in the same order."
                )
            design = ExperimentDesign(by, outcome, _listed(sides), shares, effect)
            return self._run("outcome-comparison", job, design=design)
        refuse(_given(split=split, effect=effect), "goes with --outcome")
        with self._lab(job) as lab:
            if lab.simulator.capabilities and LOGS.holds(lab):
                read_unread_people(for_reading(lab))
            runs = experiment_named("comparison").run(
                lab, by=by, at=at, sides=_listed(sides), adjust=adjust
            )
        return result_of(lab.workspace, runs)

    def _is_paired(self, job: JobArguments, by: str | None) -> bool:
        """Other logs of attempts are paired `--by model` too, unless they have a column of that name."""
        from readers.evaluating.pairing import BY_MODEL, BY_REGIME
        from readers.inputs.cohorts import games_with_attempts, is_of_models
        from readers.variables.table import VariableTable

        workspace, game = self._existing(), str(job.game)
        if is_of_models(workspace, game):
            return by in (None, BY_MODEL, BY_REGIME)
        is_meant = by == BY_MODEL and game in games_with_attempts(workspace)
        return is_meant and not VariableTable(workspace, game).has(BY_MODEL)

    @command
    @_game("Relate this game's traits. Give its file, unless the trait is skill.")
    @_variables(
        "--to", "Relate them to this column of the people. You can repeat it.", required=True
    )
    @_variables("--adjust", "Hold this column fixed. You can repeat it.")
    @shared.where
    @shared.policy
    @job_options(without=["game"])
    def relate(self, to: Sequence[str], adjust: Sequence[str], job: JobArguments) -> Result:
        """Estimate how each trait goes with a variable, inside the hierarchical model. It reads the logs if need be.

        Example: playtell relate --game examples/reversal.py --to worry --adjust age --where 'attentive = 1'
        """
        self._existing()
        return self._run("relation", job, to=to, adjust=adjust)

    @command
    @_game("Simulate the models in this plug-in.")
    @click.option(
        "--trials",
        type=WholeNumberList(1, 10_000),
        metavar="N,N",
        help="Try records with these numbers of decisions. [default: half, once and twice the usual number]",
    )
    @click.option(
        "--correlation",
        type=click.FloatRange(0.01, 0.95),
        metavar="R",
        help="The study is to find a true correlation of this size. [default: 0.3]",
    )
    @click.option(
        "--power",
        type=click.FloatRange(0.5, 0.999),
        metavar="P",
        help="The study is to find it with this probability. [default: 0.8]",
    )
    @flag("--models", "Show instead how often each model wins a study that one of them played.")
    @count(
        "--people", "Give each such study this many people. [default: the logs', up to 30]", 2, 2000
    )
    @count("--studies", "Have each model play this many studies. [default: 10]", 1, 1000)
    @shared.policy
    @job_options(without=["game"])
    def plan(
        self,
        trials: Sequence[int] | None,
        correlation: float | None,
        power: float | None,
        models: bool,
        people: int | None,
        studies: int | None,
        job: JobArguments,
    ) -> Result:
        """Simulate how many people and trials a study needs, or whether it can tell its models apart.

        The simulated players are like the people in the game's logs, or else come from the priors.

        Example: playtell plan --game examples/reversal.py --correlation 0.25 --trials 90,180

        Example: playtell plan --game examples/reversal.py --models
        """
        if models:
            refuse(
                _given(correlation=correlation, power=power, policy=job.policy),
                "does not go with --models",
            )
            return self._run(
                "model-recovery", job, trials=trials or (), people=people, studies=studies
            )
        refuse(_given(people=people, studies=studies), "goes with --models")
        return self._run(
            "study-plan", job, trials=trials or (), correlation=correlation, power=power
        )

    def draws(self, game: str | os.PathLike[str], reader: str | None = None) -> Any:
        """Give the posterior draws from the last `read --logs`, for ArviZ.

        Each trait has the dimension `player`. The population has `TRAIT_mean`, `TRAIT_sd` and `corr_TRAIT_TRAIT`.

        Args:
            game: Its name, or its file.
            reader: A `reader_id`. By default it is the one behind `current_profiles`.
        """
        from flows.games import simulator_for
        from readers.population.draws import posterior_draws

        workspace = self._existing()
        return posterior_draws(workspace, simulator_for(str(game), self.path).game.name, reader)
