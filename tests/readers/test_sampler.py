"""The sampler, against posteriors that are known exactly."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.signal import lfilter

from readers.posterior.likelihood_network import Layers, initial_layers, loss_and_gradients
from readers.sampling.chains import effective_sample_sizes
from readers.sampling.importance import ImportanceSampler
from readers.sampling.normal import Normal


def sampled(log_likelihood, dimensions):
    return ImportanceSampler(
        lambda z: log_likelihood(z)[None], Normal.standard(dimensions), np.random.default_rng(0)
    ).posterior()


@pytest.mark.parametrize(("dimensions", "noise"), [(1, 1.0), (3, 0.001), (10, 0.05)])
def test_it_finds_a_normal_posterior_and_its_evidence_however_narrow(dimensions, noise):
    seen = np.linspace(-2, 1.5, dimensions)
    sample = sampled(lambda z: stats.norm.logpdf(seen, z, noise).sum(axis=1), dimensions)
    sd, mean = noise / np.hypot(1, noise), sample.weights @ sample.points
    assert sample.converged
    assert mean == pytest.approx(seen / (1 + noise**2), abs=0.15 * sd)
    assert np.sqrt(sample.weights @ (sample.points - mean) ** 2) == pytest.approx(sd, rel=0.1)
    assert sample.log_evidence == pytest.approx(
        stats.norm.logpdf(seen, 0, np.hypot(1, noise)).sum(), abs=0.15
    )


def test_it_keeps_both_of_two_modes_in_proportion():
    sample = sampled(
        lambda z: stats.norm.logpdf(np.abs(z[:, 0] - 0.3), 1, 0.02) - 50 * z[:, 1] ** 2, 2
    )
    right = stats.norm.pdf(1.3) / (stats.norm.pdf(1.3) + stats.norm.pdf(-0.7))
    assert sample.weights @ (sample.points[:, 0] > 0) == pytest.approx(right, abs=0.04)


def test_a_posterior_that_it_cannot_resolve_is_marked():
    assert not sampled(lambda z: 1e4 * np.sin(1e5 * z).sum(axis=1), 4).converged


def test_its_candidates_serve_again_under_a_narrower_prior():
    wide, narrow = (
        Normal(np.ones(1), np.array([[4.0]])),
        Normal(np.array([2.0]), np.array([[0.25]])),
    )
    sampler = ImportanceSampler(
        lambda z: stats.norm.logpdf(0, z, 0.5).T, wide, np.random.default_rng(0)
    )
    sample = sampler.posterior(prior=narrow)
    assert [*sample.moments.mean, *sample.moments.covariance[0]] == pytest.approx(
        [1, 0.125], abs=0.02
    )
    assert sample.log_evidence == pytest.approx(stats.norm.logpdf(0, 2, 0.5**0.5), abs=0.05)


@pytest.mark.parametrize("autocorrelation", [0, 0.5, 0.95])
def test_a_chains_effective_sample_size_is_that_of_an_autoregression(autocorrelation):
    noise = np.random.default_rng(0).standard_normal((20_001, 8))
    sizes = effective_sample_sizes(lfilter([1], [1, -autocorrelation], noise, axis=0))
    exact = len(noise) * (1 - autocorrelation) / (1 + autocorrelation)
    assert sizes.mean() == pytest.approx(exact, rel=0.1)


def test_the_imitations_gradients_are_those_of_its_loss():
    rng = np.random.default_rng(0)
    layers = Layers(
        *(layer + rng.normal(0, 0.1, layer.shape) for layer in initial_layers(4, 1, rng))
    )
    given = (
        rng.normal(size=(5, 3, 4)),
        np.arange(3) < [[3], [2], [3], [2], [3]],
        rng.normal(size=(5, 2)),
    )
    for layer, gradient in zip(layers, loss_and_gradients(layers, *given)[1], strict=True):

        def loss(corner, layer=layer):
            layer[0, :3] = corner
            return loss_and_gradients(layers, *given)[0]

        corner = layer[0, :3].copy()
        assert approx_fprime(corner, loss) == pytest.approx(gradient[0, :3], abs=1e-5)
        loss(corner)
