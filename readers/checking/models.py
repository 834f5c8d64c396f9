"""Filling the tables behind `model_comparison`, `model_checks` and `player_fit`."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

from readers.checking.behaviour import Replicate, Tally, posterior_predictive, summed
from readers.checking.person import Checked, Checker, before_held_out
from readers.choices.forecasts import forecast_losses
from readers.choices.offers import Log
from readers.inputs.cohorts import people_in_logs
from readers.likelihood.people import People
from readers.likelihood.reader import PlayerLikelihood
from readers.population.reading import BayesianReader
from readers.situations.vocabulary import Vocabulary, with_kinds
from warehouse import Workspace
from warehouse.query.decisions import load_decisions
from warehouse.storage.runs import Run

_VOCABULARY_SESSIONS = 200
# The sessions that are simulated for a model, about. Each replicated person has from 2 to 40 replicates.
_REPLICATED_SESSIONS, _LEAST_REPLICATES, _MOST_REPLICATES = 600, 2, 40
_LEAST_REPLICATED_PEOPLE = 30  # if there are that many, however long their records
# `play` differs from the logs if a mean of its offers does so at this level, and by more than this.
_SITUATION_LEVEL, _SAME_SITUATION = 0.01, 0.005
_FIT_COLUMNS = ("decisions", "chance_loss", "held_out", "held_out_loss", "converged")


def vocabulary_of(reader: BayesianReader, people: People) -> Vocabulary:
    materials, cohort = reader.materials, people.cohort
    ids = sorted(cohort.session_ids)[:_VOCABULARY_SESSIONS]
    sessions = load_decisions(materials.workspace, cohort.game, ids).sessions()
    return Vocabulary.of([with_kinds(one, materials.game.options_by_kind) for one in sessions])


def _replicates(people: People) -> list[int]:
    """How many replicates each person gets. In a large log most get none."""
    usual = len(people.cohort.session_ids) / len(people.lengths)
    most = max(_REPLICATED_SESSIONS / _LEAST_REPLICATES, usual * _LEAST_REPLICATED_PEOPLE)
    sample = people.sampled(math.ceil(most)).cohort
    each = np.clip(
        _REPLICATED_SESSIONS // len(sample.session_ids), _LEAST_REPLICATES, _MOST_REPLICATES
    )
    chosen = set(sample.players)
    return [int(each) if player in chosen else 0 for player in people.cohort.players]


def check_people(
    run: Run,
    reader: BayesianReader,
    people: People,
    vocabulary: Vocabulary,
    replicate: Replicate | None = None,
    everyone: int | None = None,
) -> list[Checked]:
    """Add each person's fit under the reader's model. `everyone` counts the log's people, if these are only some."""
    assert reader.population
    assert isinstance(reader.model, PlayerLikelihood)
    assert reader.centre
    checker = Checker(reader.model, reader.population, reader.centre, vocabulary, replicate)
    counts = _replicates(people) if replicate else [0] * len(people.lengths)
    policy = reader.materials.policy
    found = people.map(f"players checked for {policy}", checker.check, [(n,) for n in counts])

    whose = {"game": people.cohort.game.name, "player_id": people.cohort.players, "policy": policy}
    # Each person bears an equal share of the price of the population's parameters.
    loss = np.array([one.loss for one in found]) - reader.log_occam_factor / (
        everyone or len(found)
    )
    columns = {name: [getattr(one, name) for one in found] for name in _FIT_COLUMNS}
    run.add("model_fits", **whose, loss=loss, **columns)
    run.add(
        "player_checks",
        **whose,
        statistic=[one.worst_statistic for one in found],
        p=[one.misfit_p for one in found],
    )
    return found


def _meets_like_situations(replicated: Sequence[Checked]) -> bool:
    """Whether `play` offers what the people were offered. If not, even the right model would act otherwise."""
    totals = posterior_predictive(
        [one.observed.situations for one in replicated],
        [[copy.situations for copy in one.replicates] for one in replicated],
    )
    enough = stats.norm.isf(_SITUATION_LEVEL / 2 / max(len(totals), 1))
    return all(
        abs(one.done - one.expected)
        <= enough * np.sqrt(one.variance) + _SAME_SITUATION * one.chances
        for one in totals.values()
    )


def _keep_behaviour(run: Run, policy: str, found: Sequence[Checked]) -> None:
    replicated = [one for one in found if one.replicates]
    if replicated and _meets_like_situations(replicated):
        method = "posterior predictive"
        totals = posterior_predictive(
            [one.observed.behaviours for one in replicated],
            [[copy.behaviours for copy in one.replicates] for one in replicated],
        )
    else:
        method = "one step ahead"
        totals = summed(item for one in found for item in one.observed.behaviours.items())
    run.add("check_methods", policy=policy, method=method)
    if totals:
        columns = Tally(*np.transpose(list(totals.values())))
        run.add(
            "behaviour_counts",
            policy=policy,
            statistic=list(totals),
            position=np.arange(len(totals)),
            chances=np.asarray(columns.chances, int),
            done=np.asarray(columns.done, int),
            expected=columns.expected,
            variance=columns.variance,
        )


def _first_held_out(people: People) -> dict[str, int]:
    """For each session, the first decision that is held out, which may lie beyond its end."""
    firsts = {}
    for sessions, lengths in zip(people.cohort.sessions, people.lengths, strict=True):
        left = before_held_out(sum(lengths))
        for session_id, length in zip(sessions, lengths, strict=True):
            firsts[session_id], left = left, max(left - length, 0)
    return firsts


def check_models(
    run: Run, readers: Sequence[BayesianReader], people: People, replicates: Mapping[str, Replicate]
) -> None:
    """Check each reader's model. One that has no entry in `replicates` is checked one step ahead."""
    vocabulary, cohort = vocabulary_of(readers[0], people), people.cohort
    for reader in readers:
        policy = reader.materials.policy
        found = check_people(run, reader, people, vocabulary, replicates.get(policy))
        _keep_behaviour(run, policy, found)
    workspace = readers[0].materials.workspace
    # The choice model takes everyone, also those whose records are too long to read.
    everyone = People(readers[0].materials, people_in_logs(workspace, cohort.game.name, apart=True))
    if losses := forecast_losses(Log(workspace, cohort.game), _first_held_out(everyone)):
        run.add(
            "model_fits",
            game=cohort.game.name,
            player_id=cohort.players,
            policy="tendencies",
            held_out=[one.held_out for one in found],
            held_out_loss=[losses.get(player, 0.0) for player in cohort.players],
        )


def unchecked_people(workspace: Workspace, people: People) -> People:
    """Those with sessions that have come or grown since they were last checked."""
    rows = workspace.rows(
        """WITH checked AS (
               SELECT game, player_id, max(started_at) AS checked_at
               FROM player_checks JOIN run_starts USING (run_id, game) GROUP BY ALL)
           SELECT DISTINCT player_id
           FROM _session_changes JOIN sessions USING (game, session_id) LEFT JOIN checked USING (game, player_id)
           WHERE game = ? AND coalesce(changed_at > checked_at, true)""",
        [people.cohort.game.name],
    )
    names = {row["player_id"] for row in rows}
    return people.only([i for i, name in enumerate(people.cohort.players) if name in names])
