"""Whether a plug-in's models are any good for some people: what they predict, and what they miss."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from infra.digests import derive_seed
from readers.choices.forecasts import forecast_losses
from readers.choices.offers import Log
from readers.interface import Cohort, Materials
from readers.likelihood.fitting import Person, Population, fit
from readers.likelihood.people import People
from readers.likelihood.pooling import Draws
from readers.likelihood.reader import PlayerLikelihood, PlayerModel
from readers.situations.arrays import Situations
from readers.situations.behaviours import behaviours
from readers.situations.vocabulary import Vocabulary, with_kinds
from warehouse.query.decisions import load_decisions
from warehouse.storage.runs import Run

_DRAWS, _SAMPLED_SESSIONS = 300, 200


def _seen(decisions: Any) -> Any:
    """How many of a person's decisions come before the last third, which is held out."""
    return decisions - decisions // 3


class _Fit(NamedTuple):
    """The first six are columns of `model_fits`."""

    decisions: int
    loss: float
    chance_loss: float
    held_out: int
    held_out_loss: float
    converged: bool
    draws: np.ndarray


def _fit(model: PlayerLikelihood, person: Person) -> _Fit:
    """The evidence is the product of each decision's probability given only those before it."""
    seen = _seen(person.decisions)
    whole, early = fit(model, person, Population(), _DRAWS, [seen])
    options = np.array([len(d.offered) for session in person.sessions for d in session])
    return _Fit(
        int((options > 1).sum()),
        -whole.log_evidence,
        float(np.log(options).sum()),
        int((options[seen:] > 1).sum()),
        early.log_evidence - whole.log_evidence,
        whole.converged and early.converged,
        whole.resampled(_DRAWS, np.random.default_rng(person.seed)).astype(np.float32),
    )


def _tallies(
    model: PlayerLikelihood, vocabulary: Vocabulary, person: Person, scores: np.ndarray
) -> Iterator[tuple[str, list[float]]]:
    for session, whose in zip(person.sessions, person.names, strict=True):
        weights = np.concatenate(list(model.weights(scores[None], session, whose)))[..., 0]
        chances = softmax(weights.astype(float), axis=1)
        for name, kind in vocabulary.kinds.items():
            if len(seen := Situations(session, name, kind)):
                own = chances[seen.rows, : seen.taken.shape[1]]
                for act in behaviours(seen):
                    p = (own * act.counts).sum(axis=1)[act.possible]
                    done = act.counts[seen.taken][act.possible]
                    statistic = act.name if len(vocabulary.kinds) == 1 else f"{name}: {act.name}"
                    yield statistic, [len(p), done.sum(), p.sum(), p @ (1 - p)]


def _added(tallies: Any) -> list[tuple[str, np.ndarray]]:
    totals: dict[str, Any] = defaultdict(float)
    for statistic, counts in tallies:
        totals[statistic] += np.asarray(counts, float)
    return list(totals.items())


def _tally(
    model: PlayerLikelihood, vocabulary: Vocabulary, person: Person, scores: np.ndarray
) -> Any:
    return _added(_tallies(model, vocabulary, person, scores))


def _one_draw_each(fits: list[_Fit], seed: int) -> list[tuple[np.ndarray]]:
    """One posterior draw is distributed as the truth is, so a test at it keeps its size (Johnson, 2007).

    That needs the right prior, so the draws are first weighed by the population's own.
    """
    draws = Draws(np.stack([one.draws for one in fits]), Population())
    totals = draws.weights(*draws.likeliest_population()).cumsum(axis=1)
    picks = (totals[:, :-1] < np.random.default_rng(seed).random((len(fits), 1))).sum(axis=1)
    return [(one.draws[pick].astype(float),) for one, pick in zip(fits, picks, strict=True)]


def _first_held_out(people: People) -> dict[str, int]:
    """For each session, the first decision that is held out, which may lie beyond its end."""
    firsts = {}
    for sessions, left in zip(people.cohort.sessions, _seen(people.sizes).tolist(), strict=True):
        for session_id in sessions:
            firsts[session_id], left = left, max(left - people.lengths[session_id], 0)
    return firsts


def check_models(
    run: Run, materials: Materials, cohort: Cohort, players: Mapping[str, PlayerModel]
) -> None:
    """Fill the tables behind `model_comparison`, `model_checks` and `player_fit`."""
    game, people = materials.curriculum.game, People(materials, cohort)
    sample = load_decisions(
        materials.workspace, cohort.game, sorted(cohort.session_ids)[:_SAMPLED_SESSIONS]
    )
    vocabulary = Vocabulary.of([with_kinds(one, game.options_by_kind) for one in sample.sessions()])
    whose = {"game": game.name, "player_id": cohort.players}
    for policy, player in players.items():
        model = PlayerLikelihood.under(player, game)
        fits = people.map(f"players fitted by {policy}", functools.partial(_fit, model))
        columns = {name: [getattr(one, name) for one in fits] for name in _Fit._fields[:6]}
        run.add("model_fits", **whose, policy=policy, **columns)
        scores = _one_draw_each(fits, derive_seed(materials.seed, "checks", policy))
        tallies = people.map(
            f"players simulated by {policy}", functools.partial(_tally, model, vocabulary), scores
        )
        if totals := _added(itertools.chain(*tallies)):
            statistics, counts = zip(*totals, strict=True)
            chances, done, expected, variance = np.transpose(counts)
            run.add(
                "behaviour_counts",
                policy=policy,
                statistic=statistics,
                position=np.arange(len(statistics)),
                chances=chances.astype(int),
                done=done.astype(int),
                expected=expected,
                variance=variance,
            )
    if losses := forecast_losses(Log(materials.workspace, cohort.game), _first_held_out(people)):
        held_out_loss = [losses.get(player, 0.0) for player in cohort.players]
        run.add(
            "model_fits",
            **whose,
            policy="tendencies",
            held_out=columns["held_out"],
            held_out_loss=held_out_loss,
        )
