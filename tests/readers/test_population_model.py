"""The hierarchical model, on likelihoods whose posteriors can be worked out exactly."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit, log_expit, logsumexp, softmax

from readers.population import model as hyperpriors
from readers.population.evidence import laplace_point
from readers.population.fitting import contribution_of
from readers.population.model import Population, log_covariance_prior
from readers.population.players import player_posterior, read_player
from readers.population.pseudo_values import pseudo_values
from readers.sampling.chains import effective_sample_sizes
from readers.sampling.likelihood import PlayerRecord, sampler_for
from tests.populations import REVERSAL_MODEL, fitted, planted_people, read_under
from warehouse.games.priors import Prior


class Noisy(NamedTuple):
    """A session is one normal measurement of each trait."""

    priors: dict
    noise: float
    is_redundant: bool = False

    def of(self, session, whose):
        return lambda scores: [stats.norm.logpdf(session[0], scores, self.noise).sum(axis=1)[None]]


class Coin(NamedTuple):
    """A session is some tosses, as 1 or -1, at log odds of twice the trait. Its likelihood is skewed."""

    priors: dict
    is_redundant: bool = False

    def of(self, session, whose):
        return lambda scores: [log_expit(2 * np.outer(session, scores[:, 0]))]


def people_of(values):
    return [
        PlayerRecord([[one] for one in own], [""] * len(own), seed)
        for seed, own in enumerate(values)
    ]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_population_and_its_evidence_are_those_of_a_grid(rng):
    model, seen = Noisy({"a": None}, 0.4), rng.normal(0.7, 0.6, 30)
    mean, sd = np.meshgrid(np.linspace(-1, 2, 300), np.linspace(0.005, 2, 400))
    logs = stats.norm.logpdf(seen[:, None, None], mean, np.hypot(sd, 0.4)).sum(axis=0)
    logs += stats.t.logpdf(mean, hyperpriors.FREEDOM, scale=hyperpriors.MEAN_SCALE)
    logs += np.log(2) + stats.t.logpdf(sd, hyperpriors.FREEDOM, scale=hyperpriors.PLAYER_SCALE)
    weights = np.exp(logs - logsumexp(logs))

    population = fitted(model, people := people_of(seen[:, None, None]))
    for draws, grid in ((population.mean, mean), (np.sqrt(population.covariance), sd)):
        exact = (weights * grid).sum()
        assert draws.mean() == pytest.approx(exact, abs=0.025)
        assert draws.std() == pytest.approx(
            np.sqrt((weights * (grid - exact) ** 2).sum()), rel=0.15
        )

    centre, evidence = laplace_point(population)
    evidence += sum(player_posterior(model, population, one).log_evidence(centre) for one in people)
    assert evidence == pytest.approx(logsumexp(logs) + np.log(3 / 299 * 1.995 / 399), abs=0.5)


def test_sites_under_a_wide_cavity_do_not_all_pull_a_narrow_population_one_way(rng):
    """An error of 0.01 of the spread for each player is half of a standard error among 2,500 players."""
    mean, sd, session_sd = 0.8, 0.2, 0.1
    population = Population(
        np.full((2, 1), mean), np.full((2, 1, 1), sd**2), np.full((2, 1), session_sd)
    )
    grid = np.linspace(-1, 3, 401)
    to_session = stats.norm.pdf(grid[:, None], grid, session_sd)

    def posterior_mean(likelihoods):
        density = stats.norm.pdf(grid, mean, sd) * (likelihoods @ to_session).prod(axis=0)
        return grid @ density / density.sum()

    errors = []
    for seed in range(40):
        tosses = np.where(rng.random((4, 6)) < expit(2 * rng.normal(mean, sd)), 1, -1)
        record = PlayerRecord(list(tosses), [""] * 4, seed)
        sites = contribution_of(Coin({"a": None}), population, 0.3 * np.eye(1), record).sites
        kernels = stats.norm.logpdf(sites.values, grid, np.sqrt(sites.noise))
        from_sites = softmax(logsumexp(kernels + sites.log_weights[..., None], axis=1), axis=1)
        exact = np.exp(log_expit(2 * tosses[..., None] * grid).sum(axis=1))
        errors.append(posterior_mean(from_sites) - posterior_mean(exact))
    assert abs(np.mean(errors)) < 0.01 * sd


def test_the_spread_of_a_few_people_who_are_measured_well_is_that_of_a_grid(rng):
    """Their raw effects pin the auxiliary scale, so the chain must also draw that given the spread."""
    seen = rng.normal(0.2, 0.4, 8)
    mean, sd = np.meshgrid(np.linspace(-2, 2, 300), np.linspace(0.005, 3, 600))
    logs = stats.norm.logpdf(seen[:, None, None], mean, np.hypot(sd, 0.01)).sum(axis=0)
    logs += stats.t.logpdf(mean, hyperpriors.FREEDOM, scale=hyperpriors.MEAN_SCALE)
    logs += stats.t.logpdf(sd, hyperpriors.FREEDOM, scale=hyperpriors.PLAYER_SCALE)
    shares = np.exp(logs - logsumexp(logs)).sum(axis=1).cumsum()
    exact = sd[np.searchsorted(shares, [0.05, 0.5, 0.95]), 0]
    population = fitted(Noisy({"a": None}, 0.01), people_of(seen[:, None, None]))
    assert np.quantile(population.player_sd, [0.05, 0.5, 0.95]) == pytest.approx(exact, rel=0.1)
    assert effective_sample_sizes(population.player_sd) > 200


@pytest.mark.drill
def test_correlations_and_session_effects_are_found_behind_the_noise(rng):
    players = rng.multivariate_normal([0.5, -0.5], [[0.36, 0.21], [0.21, 0.25]], 100)
    sessions = players[:, None] + rng.normal(0, [0.4, 0.0], (100, 3, 2))
    population = fitted(Noisy(dict.fromkeys("ab"), 0.3), people_of(rng.normal(sessions, 0.3)))
    assert population.covariance.mean(axis=0) == pytest.approx(np.cov(players.T), abs=0.07)
    assert population.session_sd.mean(axis=0) == pytest.approx([0.4, 0], abs=0.1)


@pytest.mark.parametrize(
    ("sessions", "session_sd"), [(1, 0.0), (1, 0.5), (4, 0.05), (4, 0.5), (40, 0.3)]
)
def test_a_player_with_a_skewed_likelihood_gets_the_posterior_of_a_grid(sessions, session_sd, rng):
    tosses = np.where(rng.random((sessions, 8)) < 0.9, 1, -1)
    grid = np.linspace(-6, 6, 1201)
    likelihoods = np.exp(log_expit(2 * tosses[..., None] * grid).sum(axis=1))
    kernel = stats.norm.pdf(grid[:, None], grid, max(session_sd, 1e-4))
    density = stats.norm.pdf(grid) * (likelihoods @ (kernel / kernel.sum(axis=0))).prod(axis=0)
    mean = grid @ density / density.sum()
    sd = np.sqrt((grid - mean) ** 2 @ density / density.sum())

    population = Population.of_priors(1, session_sd)
    posterior = player_posterior(
        Coin({"a": None}), population, PlayerRecord(list(tosses), [""] * sessions, 0)
    )
    found = posterior.traits().moments
    assert found.mean == pytest.approx(mean, abs=0.1 * sd)
    assert np.sqrt(found.covariance) == pytest.approx(sd, rel=0.07)
    assert posterior.log_evidence(population) == pytest.approx(
        np.log(density.sum() * 0.01), abs=0.1
    )


def test_a_sessions_draws_have_the_posterior_of_a_grid(rng):
    tosses, grid = np.ones(8, int), np.linspace(-6, 6, 1201)
    density = stats.norm.pdf(grid, scale=np.hypot(1, 0.8)) * np.exp(8 * log_expit(2 * grid))
    exact = grid[np.searchsorted(density.cumsum() / density.sum(), [0.05, 0.5, 0.95])]
    model = Coin({"a": None})
    posterior = player_posterior(
        model, Population.of_priors(1, 0.8), PlayerRecord([tosses], [""], 0)
    )
    draws = posterior.session_draws(model, 4000, rng)
    assert np.quantile(draws, [0.05, 0.5, 0.95]) == pytest.approx(exact, abs=0.1)


def test_a_session_sd_that_piles_up_at_zero_has_its_exact_price(rng):
    mean, variance = rng.normal(0, 0.1, (4000, 1)), rng.lognormal(0, 0.1, (4000, 1, 1))
    posterior = stats.halfnorm(scale=0.05)
    session_sd = posterior.rvs((4000, 1), random_state=rng)
    without = laplace_point(Population(mean, variance, 0 * session_sd))
    point = laplace_point(Population(mean, variance, session_sd))
    at = point.population.session_sd.item()
    exact = hyperpriors.log_session_sd_prior(at) - posterior.logpdf(at)
    assert point.log_occam_factor - without.log_occam_factor == pytest.approx(exact, abs=0.2)


def test_the_prior_of_a_covariance_has_half_t_spreads():
    def marginal(variance):
        def density(other_sd, correlation):
            between = correlation * np.sqrt(variance) * other_sd
            covariance = np.array([[variance, between], [between, other_sd**2]])
            return np.exp(log_covariance_prior(covariance)) * 2 * other_sd**2 * np.sqrt(variance)

        return integrate.dblquad(density, -1, 1, 0, 40, epsrel=1e-2, epsabs=1e-3)[0]

    half_t = 2 * stats.t.pdf(0.5, hyperpriors.FREEDOM, scale=hyperpriors.PLAYER_SCALE)
    assert marginal(0.25) == pytest.approx(half_t / (2 * 0.5), rel=0.02)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_people_are_read_much_as_under_the_priors(count, rng):
    people = planted_people(rng.normal([0.5, 0, 0], [0.3, 1, 1], (count, 3)), 1, 0, rng)
    draws = read_under(REVERSAL_MODEL, fitted(REVERSAL_MODEL, people), people)
    alone = [sampler_for(REVERSAL_MODEL, person).posterior().moments for person in people]
    means, sds = np.array([(one.mean, np.sqrt(np.diag(one.covariance))) for one in alone]).swapaxes(
        0, 1
    )
    assert (abs(draws.mean(axis=0) - means) / sds).mean() < (0.05 if count == 1 else 0.4)
    assert (draws.std(axis=0) / sds).mean() == pytest.approx(1, abs=0.05 if count == 1 else 0.3)


@pytest.mark.parametrize("seed", range(3))
def test_people_who_are_alike_leave_the_spread_as_uncertain_as_it_is(seed):
    seen = np.random.default_rng(seed).normal(0.5, 0.5, 25)
    mean, sd = np.meshgrid(np.linspace(-1, 2, 200), np.linspace(0.001, 2, 400))
    logs = stats.norm.logpdf(seen[:, None, None], mean, np.hypot(sd, 0.5)).sum(axis=0)
    logs += stats.t.logpdf(sd, hyperpriors.FREEDOM, scale=hyperpriors.PLAYER_SCALE)
    shares = np.exp(logs - logsumexp(logs)).sum(axis=1).cumsum()
    exact = sd[np.searchsorted(shares, [0.05, 0.5, 0.95]), 0]
    population = fitted(Noisy({"a": None}, 0.5), people_of(seen[:, None, None]), seed)
    assert np.quantile(population.covariance**0.5, [0.05, 0.5, 0.95]) == pytest.approx(
        exact, abs=0.06
    )


@pytest.mark.parametrize("is_new", [False, True])
def test_an_outlier_is_read_from_their_own_choices(is_new, rng):
    model = Noisy({"a": None}, 0.4)
    *usual, outlier = people_of(np.r_[rng.normal(0.7, 0.4, 40), -2.5][:, None, None])
    population = fitted(model, usual if is_new else [*usual, outlier])
    mean, _ = read_player(model, population, outlier, is_new).traits.moments
    assert mean == pytest.approx(-2.5 / (1 + 0.4**2), abs=0.25)


@pytest.mark.parametrize(("spread", "noise"), [(0.1, 0.5), (0.5, 5)])
def test_sides_that_do_not_differ_are_seldom_said_to_where_the_choices_say_little(
    spread, noise, rng
):
    shrink, p_values = spread**2 / (spread**2 + noise**2), []
    for _ in range(100):
        seen = rng.normal(0, np.hypot(spread, noise), (2, 20, 1, 1))
        draws = rng.normal(shrink * seen, noise * shrink**0.5, (2, 20, 100, 1))
        sides = [
            pseudo_values(one, stats.norm.logpdf(one[..., 0], 0, spread), [Prior()])
            for one in draws
        ]
        p_values.append(
            stats.ttest_ind(*(one.on_normal_scale[:, 0] for one in sides), equal_var=False).pvalue
        )
    assert np.mean(np.less(p_values, 0.05)) < 0.1


def test_the_standard_error_of_a_side_holds_where_posteriors_are_skewed(rng):
    """Its mean then depends on its variance, whose uncertainty must count. The reference is the jackknife."""
    grid = np.linspace(-4, 5, 300)
    heads = rng.binomial(10, expit(2 * rng.normal(1.2, 0.7, (60, 1))))
    density = stats.binom.pmf(heads, 10, expit(2 * grid)) * stats.norm.pdf(grid, 1, 1)
    quantiles = (np.arange(100) + 0.5) / 100
    draws = np.array([np.interp(quantiles, own.cumsum() / own.sum(), grid) for own in density])

    def values(draws):
        log_priors = stats.norm.logpdf(draws, 1, 1)
        return pseudo_values(draws[..., None], log_priors, [Prior()]).on_normal_scale[:, 0]

    without_each = [values(np.delete(draws, row, axis=0)).mean() for row in range(60)]
    assert stats.sem(values(draws)) == pytest.approx(np.std(without_each) * 59**0.5, rel=0.04)


def test_pseudo_values_undo_the_shrinkage_of_a_side(rng):
    seen = rng.normal(1, 0.5, 200) + rng.normal(0, 0.7, 200)
    shrink = 1 / (1 + 0.7**2)  # under the standard normal prior
    draws = rng.normal(shrink * seen, 0.7 * shrink**0.5, (100, 200)).T[..., None]
    prior = Prior.from_quantiles(stats.norm(0, 10).ppf)
    scores, values = pseudo_values(draws, stats.norm.logpdf(draws[..., 0]), [prior])
    assert scores.mean() == pytest.approx(seen.mean(), abs=0.04)
    assert scores.std() == pytest.approx(seen.std(), rel=0.15)
    assert values == pytest.approx(10 * scores, abs=0.01)
