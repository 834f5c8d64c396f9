"""The search's quick fits, against exact answers, and the rules by which it moves."""

import math

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, logsumexp

from readers.discovery.candidates import Candidate, ModelChange, ModelSpace
from readers.discovery.discovering import carry_over_gain
from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.fitting.quadratics import (
    IndependentPopulation,
    PersonPosteriors,
    Quadratics,
)
from readers.discovery.fitting.validation import (
    FOLDS,
    PredictiveGain,
    ScoredFit,
    cross_validated_scores,
    log_marginal_likelihoods,
    scored_fit,
)
from readers.discovery.fitting.variational import CandidateFit, fitted
from readers.discovery.library.catalogue import library_for
from readers.discovery.library.columns import LogContents
from readers.sampling.likelihood import PlayerRecord
from tests import planted_choosers as planted
from warehouse.query.decisions import Decision

TRIALS = 30


def model_of(records, *names):
    library = library_for(LogContents(records))
    space, model = ModelSpace(library), Candidate()
    for name in names:
        model = space.changed(model, ModelChange("add", name))
    return model, ChoicePanel.of(records, library)


def first_fit(records, *names):
    model, panel = model_of(records, *names)
    return scored_fit(model, panel, CandidateFit.of_chance(panel.people)), panel


def coin_tossers(counts):
    """Each takes B that many times, which makes a bias for B a binomial mixed model."""
    sessions = [
        [Decision(None, "choice", ["A", "B"], "AB"[int(n < count)], {}, {}) for n in range(TRIALS)]
        for count in counts
    ]
    return [PlayerRecord([session], [""], 0) for session in sessions]


def by_quadrature(counts, mean, sd):
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    p = expit(mean + sd * nodes)
    terms = counts[:, None] * np.log(p) + (TRIALS - counts[:, None]) * np.log1p(-p)
    return logsumexp(terms, b=weights / weights.sum(), axis=1)


@pytest.fixture(scope="module")
def tossed():
    rng = np.random.default_rng(0)
    counts = rng.binomial(TRIALS, expit(rng.normal(0.7, 1.0, 80)))
    found, panel = first_fit(coin_tossers(counts), "bias for B")
    return counts, found.fit, panel


def test_the_population_is_within_a_standard_error_of_the_exact_maximum_likelihood(tossed):
    counts, fit, _ = tossed
    exact = optimize.minimize(lambda x: -by_quadrature(counts, *x).sum(), [0.5, 0.8])
    # An estimate that is one standard error away loses half a nat.
    assert by_quadrature(counts, *np.concatenate(fit.population)).sum() > -exact.fun - 0.5


def test_each_persons_marginal_likelihood_is_that_of_quadrature(tossed):
    counts, fit, panel = tossed
    sampled = log_marginal_likelihoods(fit.model, fit.population, fit.quadratics, panel)
    errors = sampled - by_quadrature(counts, *np.concatenate(fit.population))
    assert abs(errors.mean()) < 0.02 and errors.std() < 0.08


def test_a_person_is_scored_under_a_population_that_was_fitted_without_their_fold():
    is_odd_fold = np.arange(40) % FOLDS == 0
    counts = np.where(is_odd_fold, 27, 15)
    found, panel = first_fit(coin_tossers(counts), "bias for B")
    # The others are all alike, and unbiased, so they predict nothing but a fair coin.
    scores = cross_validated_scores(found.fit, panel)
    np.testing.assert_allclose(scores[is_odd_fold], TRIALS * np.log(0.5), atol=0.5)


def test_the_marginal_of_a_quadratic_is_the_normal_one_even_with_a_constant():
    rng = np.random.default_rng(0)
    root, estimate = rng.normal(size=(3, 3)), rng.normal(size=3)
    information = root @ root.T + np.eye(3)
    quadratics = Quadratics.expanded_at(estimate[None], np.zeros((1, 3)), information[None])
    population = IndependentPopulation(rng.normal(size=3), np.array([0.5, 0.0, 2.0]))
    posteriors = PersonPosteriors(quadratics, population)

    error = np.linalg.inv(information)
    covariance = error + np.diag(population.sd**2)
    expected = stats.multivariate_normal(population.mean, covariance).logpdf(estimate)
    expected -= stats.multivariate_normal(population.mean, error).logpdf(estimate)
    assert posteriors.log_normalisers[0] == pytest.approx(expected)
    gradients, marginal_information = posteriors.marginal_derivatives()
    np.testing.assert_allclose(marginal_information[0], np.linalg.inv(covariance))
    np.testing.assert_allclose(
        gradients[0], np.linalg.solve(covariance, estimate - population.mean)
    )


def test_fitting_again_does_not_drift_along_a_ridge():
    """These components are nearly collinear, so any bias in the gradient would move the fit far."""
    records = planted.records_of(planted.sticky_learner, 20, np.random.default_rng(0), trials=50)
    names = "delta rule (reward)", "forgetting", "choice trace", "perseveration", "temperature"
    first, panel = first_fit(records, *names)
    fit = first.fit
    for _ in range(3):
        fit = fitted(fit.model, panel, fit)
    assert cross_validated_scores(fit, panel).sum() > first.scores.sum() - 3


@pytest.mark.parametrize(("origin", "unit"), [(0, 1e-6), (0, 1e6), (-5000, 10)])
def test_rewards_in_other_units_give_the_same_fit(origin, unit):
    records = planted.records_of(planted.explorer, 12, np.random.default_rng(0), sessions=4)

    def converted(decision):
        return decision._replace(result={"points": origin + unit * decision.result["points"]})

    others = [r._replace(sessions=[list(map(converted, s)) for s in r.sessions]) for r in records]
    scores = [first_fit(one, "delta rule (points)")[0].scores.sum() for one in (records, others)]
    assert scores[0] == pytest.approx(scores[1], abs=0.5)


def gain_of(differences, tried):
    better, worse = (
        ScoredFit(None, np.array(differences)),
        ScoredFit(None, np.zeros(len(differences))),
    )
    return PredictiveGain.of(better, worse, tried)


def test_a_clear_gain_passes_the_paired_t_test_and_allows_for_the_number_tried():
    rng = np.random.default_rng(0)
    for _ in range(50):
        differences = rng.normal(3, 10, 30)
        p = stats.ttest_1samp(differences, 0, alternative="greater").pvalue
        assert gain_of(differences, 10).is_clear == (p <= 0.05)
    assert gain_of([0.2] * 30, tried=10).is_clear and not gain_of([0.2] * 30, tried=100).is_clear
    assert not gain_of([500.0] + [0.0] * 29, tried=10).is_clear


@pytest.mark.parametrize("carries_over", [True, False])
def test_it_is_told_from_the_data_whether_values_reset_between_sessions(carries_over):
    rng = np.random.default_rng(0)
    records = planted.records_of(planted.moody_clone, 15, rng, sessions=8, trials=6)
    if carries_over:
        whole = planted.records_of(planted.sticky_learner, 15, rng, trials=48)
        cut = [[one.sessions[0][n : n + 6] for n in range(0, 48, 6)] for one in whole]
        records = [one._replace(sessions=own) for one, own in zip(records, cut, strict=True)]
    found, panel = first_fit(records, "delta rule (reward)", "perseveration")
    assert carry_over_gain(found, records, panel).is_clear == carries_over


def test_removing_or_replacing_a_component_takes_along_only_what_cannot_stay():
    records = planted.records_of(planted.explorer, 2, np.random.default_rng(0))
    space = ModelSpace(library_for(LogContents(records)))
    model, _ = model_of(
        records, "Kalman filter (points)", "uncertainty bonus", "forgetting", "lapse"
    )
    simpler = space.changed(model, ModelChange("simplify", "Kalman filter (points)"))
    assert simpler.names == ["delta rule (points)", "forgetting", "lapse"]
    assert space.changed(model, ModelChange("remove", "Kalman filter (points)")).names == ["lapse"]


def test_a_search_that_resumes_from_any_step_ends_as_an_undisturbed_one_does():
    records = planted.records_of(planted.creature_of_habit, 20, np.random.default_rng(0), trials=40)

    def finished(steps):
        search = planted.search_of(records)
        search.resume(steps)
        assert search.grow(math.inf)
        search.reduce()
        return search

    whole = finished([])
    assert whole.current.model.components
    for count in (1, len(whole.steps) - 1):
        resumed = finished(whole.steps[:count])
        assert resumed.steps == whole.steps
        np.testing.assert_array_equal(resumed.current.scores, whole.current.scores)


def test_a_search_with_no_time_takes_one_step_and_says_that_it_is_incomplete():
    records = planted.records_of(planted.sticky_learner, 12, np.random.default_rng(0), trials=30)
    search = planted.search_of(records)
    assert not search.grow(seconds=0)
    assert len(search.current.model.components) == 1


def test_where_offers_vary_a_taste_for_the_very_last_choice_is_found():
    def repeater(rng):
        bonus, last, session = rng.normal(2, 1), "", []
        for _ in range(60):
            offered = list(map(str, rng.permutation(list("abcdef"))[:3]))
            weights = [bonus * (option == last) for option in offered] + rng.gumbel(size=3)
            last = offered[weights.argmax()]
            session.append(Decision(None, "choice", offered, last, {}, {}))
        return [session]

    model = planted.model_found_in(planted.records_of(repeater, 30, np.random.default_rng(0)))
    assert model.names == ["immediate perseveration"]
