"""The filters and the smoother, against dense Gaussian algebra and numerical integration."""

import numba
import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit

from readers.skill import model
from readers.skill.averaging import averaged
from readers.skill.binomial import outcome_terms
from readers.skill.experience import Attempts, experience_of
from readers.skill.model import LevelParameters, SkillPopulation
from readers.skill.smoothing import AttemptSites, filter_and_smooth, information_for
from readers.skill.tracking import track
from readers.tracking import jumps

POPULATION = SkillPopulation(np.array([1, 0.05, 0.2, 0.3, 0.1, 0.4, 0.02]), np.full(4, 0.1), 2)


def attempts_of(player, level, topic, tries, wins):
    columns = np.array(np.broadcast_arrays(player, level, topic, tries, wins), np.int32)
    return Attempts(*columns, np.diff(columns[0], prepend=-1) != 0)


def levels_of(attempts, difficulty):
    ones = np.ones(len(attempts.level))
    return LevelParameters(difficulty * ones, 0.05 * ones, 0 * ones, ones, 0 * ones)


def covariance_of_signals(space):
    """Each part's value is the sum of its past disturbances, each decayed since."""
    rows, total = len(space.offset), 0
    for decay, noise, design in zip(space.decay.T, space.noise.T, space.design.T, strict=True):
        carried = [
            [decay[s + 1 : t + 1].prod() * (s <= t) for s in range(rows)] for t in range(rows)
        ]
        loadings = design[:, None] * np.array(carried)
        total = total + loadings * noise @ loadings.T
    return total


def test_the_smoother_gives_the_derivatives_of_the_dense_gaussian_model():
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=30)
    attempts = attempts_of(np.arange(30) // 15, level, level % 3, rng.integers(1, 3, 30), 1)
    experience = experience_of(attempts, POPULATION.topic_slots)
    space = model.state_space(attempts, experience, POPULATION, levels_of(attempts, level / 4))
    sites = AttemptSites(*rng.uniform(0.1, 1, (2, 30)).astype(np.float32))
    filtered, smoothed = filter_and_smooth(attempts, space, sites)

    precision = np.linalg.inv(covariance_of_signals(space) + np.diag(1 / sites.precision))
    assert not precision[:15, 15:].any()
    assert smoothed.score == pytest.approx(precision @ (sites.value - space.offset), abs=1e-5)
    assert smoothed.information == pytest.approx(np.diag(precision), abs=1e-5)
    columns = rng.normal(size=(30, 3))
    dense = columns.T @ precision @ columns
    assert information_for(columns, space, filtered) == pytest.approx(dense, abs=1e-5)


@numba.njit
def terms(mean, variance, tries, wins):
    return outcome_terms(mean, variance, tries, wins)


@pytest.mark.parametrize(
    ("tries", "wins", "tolerance"), [(1, 0, 0.03), (1, 1, 0.03), (3, 0, 0.003), (500, 410, 0.001)]
)
def test_an_outcome_moves_a_belief_as_integration_says(tries, wins, tolerance):
    mean, variance, logits = 0.6, 0.8, np.linspace(-8, 8, 8001)
    density = stats.norm.pdf(logits, mean, variance**0.5) * stats.binom.pmf(
        wins, tries, expit(logits)
    )
    moments = [integrate.trapezoid(density * logits**power) for power in range(3)]
    true_mean = moments[1] / moments[0]
    _, score, information = terms(mean, variance, tries, wins)
    assert mean + variance * score == pytest.approx(true_mean, abs=tolerance)
    true_variance = moments[2] / moments[0] - true_mean**2
    assert variance - variance**2 * information == pytest.approx(true_variance, abs=tolerance)


def test_merging_hypotheses_keeps_the_mixtures_mean_and_variance():
    rng, belief = np.random.default_rng(0), jumps.JumpBelief.of_size(2)
    belief.weight[:] = rng.dirichlet(np.ones(len(belief.weight)))
    belief.mean[:] = rng.normal(size=belief.mean.shape)
    belief.covariance[:] = np.eye(2)
    design = np.array([1.0, 0.5])
    mean, variance = jumps.project(belief, design)
    jumps.allow_jump(belief, 0.1, 4.0)
    assert jumps.project(belief, design) == pytest.approx((mean, variance + 0.1 * 4))
    assert belief.weight.sum() == pytest.approx(1)


def test_a_jump_is_followed_far_sooner_when_jumps_are_allowed_for():
    attempts = attempts_of(0, np.arange(215), -1, 1, np.r_[np.arange(200) % 2, np.ones(15)])
    steady = SkillPopulation(np.array([1, *[1e-6] * 6]), np.zeros(4), 0, jump_rate=1e-12)
    slow, quick = (
        track(attempts, population, levels_of(attempts, 0)).skill
        for population in (steady, steady._replace(jump_rate=0.008))
    )
    assert abs(quick[199]) < 0.2
    assert slow[-1] < 0.2 < 1.5 < quick[-1]


def test_the_topic_that_was_played_longest_ago_is_the_one_forgotten():
    found = experience_of(attempts_of(0, 0, [5, 6, 5, 7, 5, 6], 1, 1), topic_slots=2)
    assert found.starts_topic.tolist() == [True, True, False, True, False, True]
    assert found.topic_practice.tolist() == [0, 0, 1, 0, 2, 1]


def test_model_averaging_drops_a_chance_effect_and_keeps_one_of_two_that_are_collinear():
    mean, covariance = averaged(np.array([0.05, 0.6]), 0.05**2 * np.eye(2))
    assert mean == pytest.approx([0, 0.6])
    assert np.diag(covariance) == pytest.approx([0, 0.05**2])
    collinear = 0.2**2 * np.array([[1, -0.99], [-0.99, 1]])
    assert averaged(np.array([0.2, 0.2]), collinear)[0].sum() == pytest.approx(0.4, abs=0.01)
