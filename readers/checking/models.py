"""Checking every player under each model, and storing what `model_comparison`, `model_checks` and `player_fit` show."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

from infra.progress import note
from readers.checking.columns import idle_columns
from readers.checking.players import (
    OwnStatistics,
    PlayerCheck,
    PlayerChecker,
    Replicate,
    before_held_out,
)
from readers.checking.statistics import Tally, posterior_predictive, summed_over_players
from readers.choices.forecasts import forecast_losses
from readers.choices.offers import ChoiceLog
from readers.inputs.cohorts import people_in_logs
from readers.population.reading import BayesianReader
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.sampling.records import CohortRecords
from readers.situations.vocabulary import Vocabulary, with_kinds
from warehouse import Workspace
from warehouse.query.decisions import load_decisions
from warehouse.storage.runs import Run

_VOCABULARY_SESSIONS = 200  # enough to show which options and columns are common

# About this many sessions are simulated for each model, which bounds the cost in a large log.
_REPLICATED_SESSIONS = 600
_LEAST_REPLICATES = 2  # of a player, which a variance needs
_MOST_REPLICATES = 40
_LEAST_REPLICATED_PLAYERS = 30  # if there are that many, however many sessions they have

# The simulator's offers differ from the log's if one of their means differs at this level of significance,
# and by more than this tolerance.
_OFFERS_LEVEL = 0.01
_OFFERS_TOLERANCE = 0.005


def vocabulary_of(reader: BayesianReader, records: CohortRecords) -> Vocabulary:
    """The options and columns that the test statistics are built from."""
    materials, cohort = reader.materials, records.cohort
    session_ids = sorted(cohort.session_ids)[:_VOCABULARY_SESSIONS]
    sessions = load_decisions(materials.workspace, cohort.game, session_ids).sessions()
    return Vocabulary.of([with_kinds(one, materials.game.options_by_kind) for one in sessions])


def _replicate_counts(records: CohortRecords) -> list[int]:
    """How many replicates each player gets. In a large log, only a sample get any."""
    sessions_per_player = np.mean(records.session_counts)
    real_sessions = max(
        _REPLICATED_SESSIONS / _LEAST_REPLICATES, sessions_per_player * _LEAST_REPLICATED_PLAYERS
    )
    sample = records.sampled(math.ceil(real_sessions)).cohort
    affordable = _REPLICATED_SESSIONS // len(sample.session_ids)
    count = int(np.clip(affordable, _LEAST_REPLICATES, _MOST_REPLICATES))
    sampled_players = set(sample.players)
    return [count if player in sampled_players else 0 for player in records.cohort.players]


def check_players(
    run: Run,
    reader: BayesianReader,
    records: CohortRecords,
    vocabulary: Vocabulary,
    population_size: int,
    replicate: Replicate | None = None,
    own_statistics: OwnStatistics | None = None,
) -> list[PlayerCheck]:
    """Check these players under the reader's model, and add their fits to the run.

    Args:
        population_size: The number of people in the logs, of whom these may be only some.
    """
    assert reader.population
    assert isinstance(reader.model, PlayerLikelihood)
    policy, laplace = reader.materials.policy, reader.population.laplace
    checker = PlayerChecker(
        reader.model,
        reader.population.draws,
        laplace.population,
        vocabulary,
        replicate,
        own_statistics,
        idle_columns(reader, records) if replicate else (),
    )
    can_replicate = replicate or (own_statistics and not reader.model.player.learns)
    counts = _replicate_counts(records) if can_replicate else [0] * len(records)
    checks = records.map(f"players checked for {policy}", checker.check, [(n,) for n in counts])

    keys = {"game": records.cohort.game.name, "player_id": records.cohort.players, "policy": policy}
    # Each player bears an equal share of the Occam factor, so that their losses sum to minus the log evidence.
    occam_share = laplace.log_occam_factor / population_size
    run.add(
        "model_fits",
        **keys,
        decisions=[check.decisions for check in checks],
        loss=[-check.log_evidence - occam_share for check in checks],
        chance_loss=[check.chance_log_loss for check in checks],
        held_out=[check.held_out.decisions for check in checks],
        held_out_loss=[check.held_out.log_loss for check in checks],
        converged=[check.converged for check in checks],
    )
    run.add(
        "player_checks",
        **keys,
        statistic=[check.misfit.statistic for check in checks],
        p=[check.misfit.p for check in checks],
    )
    if scored := [check.of_results for check in checks if check.of_results]:
        run.add(
            "result_fits",
            **keys,
            results=[one.results for one in scored],
            loss=[-one.log_density for one in scored],
        )
    return checks


def _offers_match(replicated: Sequence[PlayerCheck]) -> bool:
    """Whether the simulator offers what the people were offered. If not, even the right model would act otherwise."""
    totals = posterior_predictive(
        [check.observed.offers for check in replicated],
        [[replicate.offers for replicate in check.replicates] for check in replicated],
    )
    critical_z = stats.norm.isf(_OFFERS_LEVEL / 2 / max(len(totals), 1))
    for tally in totals.values():
        allowed = critical_z * np.sqrt(tally.variance) + _OFFERS_TOLERANCE * tally.opportunities
        if abs(tally.observed - tally.expected) > allowed:
            return False
    return True


def _store_own_checks(run: Run, policy: str, replicated: Sequence[PlayerCheck]) -> None:
    if not replicated:
        note(
            f"CHECKS were not made for {policy}. They need a `play` that offers what the people were offered."
        )
        return
    totals = posterior_predictive(
        [check.observed.own for check in replicated],
        [[replicate.own for replicate in check.replicates] for check in replicated],
    )
    sessions, observed, expected, variance = np.reshape(
        list(totals.values()), (-1, len(Tally._fields))
    ).T
    run.add(
        "own_check_means",
        policy=policy,
        statistic=list(totals),
        position=np.arange(len(totals)),
        sessions=sessions.astype(int),
        observed=observed / sessions,
        expected=expected / sessions,
        sd=np.sqrt(variance) / sessions,
    )


def _store_predictive_checks(
    run: Run, policy: str, checks: Sequence[PlayerCheck], replicated: Sequence[PlayerCheck]
) -> None:
    if replicated:
        method = "posterior predictive"
        totals = posterior_predictive(
            [check.observed.behaviours for check in replicated],
            [[replicate.behaviours for replicate in check.replicates] for check in replicated],
        )
    else:
        method = "one step ahead"
        totals = summed_over_players(check.observed.behaviours for check in checks)
    run.add("check_methods", policy=policy, method=method)
    if totals:
        run.add(
            "behaviour_counts",
            policy=policy,
            statistic=list(totals),
            position=np.arange(len(totals)),
            chances=[int(tally.opportunities) for tally in totals.values()],
            done=[int(tally.observed) for tally in totals.values()],
            expected=[float(tally.expected) for tally in totals.values()],
            variance=[float(tally.variance) for tally in totals.values()],
        )


def _first_held_out(records: CohortRecords) -> dict[str, int]:
    """For each session, the position of its first held-out decision. It is past the end if there is none."""
    positions = {}
    for session_ids, lengths in zip(records.cohort.sessions, records.session_lengths, strict=True):
        remaining = before_held_out(sum(lengths))
        for session_id, length in zip(session_ids, lengths, strict=True):
            positions[session_id] = remaining
            remaining = max(remaining - length, 0)
    return positions


def _baseline_losses(reader: BayesianReader, records: CohortRecords) -> dict[str, float]:
    """Each player's held-out log loss under the mixed logit, which needs no plug-in, on the same decisions."""
    materials, cohort = reader.materials, records.cohort
    # The mixed logit takes everyone, including those whose records are too long to be read.
    left_out = materials.selection.left_out
    everyone = people_in_logs(materials.workspace, cohort.game.name, apart=True, without=left_out)
    first_held_out = _first_held_out(CohortRecords(materials, everyone))
    log = ChoiceLog(materials.workspace, cohort.game, without=left_out)
    return forecast_losses(log, first_held_out)


def check_models(
    run: Run,
    readers: Sequence[BayesianReader],
    records: CohortRecords,
    replicates: Mapping[str, Replicate],
    own_statistics: OwnStatistics | None,
) -> None:
    """Check each reader's model. One that has no entry in `replicates` is checked one step ahead."""
    vocabulary = vocabulary_of(readers[0], records)
    # This needs the most memory, so it comes before there are any checks to hold.
    baseline = _baseline_losses(readers[0], records)
    held_out: list[int] = []
    for reader in readers:
        policy = reader.materials.policy
        checks = check_players(
            run, reader, records, vocabulary, len(records), replicates.get(policy), own_statistics
        )
        replicated = [check for check in checks if check.replicates]
        if replicated and not _offers_match(replicated):
            replicated = []
        _store_predictive_checks(run, policy, checks, replicated if policy in replicates else [])
        if own_statistics:
            _store_own_checks(run, policy, replicated)
        held_out = [check.held_out.decisions for check in checks]  # the same under every model
    if baseline:
        run.add(
            "model_fits",
            game=records.cohort.game.name,
            player_id=records.cohort.players,
            policy="tendencies",
            held_out=held_out,
            held_out_loss=[baseline.get(player, 0.0) for player in records.cohort.players],
        )


def unchecked_players(workspace: Workspace, records: CohortRecords) -> CohortRecords:
    """Those with sessions that have come, or have grown, since they were last checked."""
    rows = workspace.rows(
        """WITH checked AS (
               SELECT game, player_id, max(started_at) AS checked_at
               FROM player_checks JOIN run_starts USING (run_id, game) GROUP BY ALL)
           SELECT DISTINCT player_id
           FROM _session_changes JOIN sessions USING (game, session_id) LEFT JOIN checked USING (game, player_id)
           WHERE game = ? AND coalesce(changed_at > checked_at, true)""",
        [records.cohort.game.name],
    )
    unchecked = {row["player_id"] for row in rows}
    return records.only(
        [place for place, player in enumerate(records.cohort.players) if player in unchecked]
    )
