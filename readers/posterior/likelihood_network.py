"""The neural likelihood's network: the probability of each option, given the situation and the player's traits.

It is a conditional logit with two towers. One makes a *basis* from an option's summaries, the other makes
*coefficients* from the traits, and the option's utility is their dot product. The basis is computed once for a
session, so thousands of candidate values of the traits then cost one matrix product.

Traits are given as normal-scale parameters, on which each prior is standard normal.
"""

from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtr

from readers.posterior.estimators import Matrix, Vector

# The towers are small, since the sampler evaluates them for every candidate and every decision.
_HIDDEN_UNITS = 48
_LEARNT_BASIS = 24  # functions of the summaries, which join the summaries themselves in the basis
_INITIAL_COEFFICIENT_GAIN = 0.1  # so that training starts with all options about equally likely

# Inputs are clipped, since the training data say nothing about what lies further out.
_FARTHEST_Z = 8.0
_FARTHEST_PARAMETER = 4.0
_QUANTILE_SCALE = 3.4  # gives a centred quantile a standard deviation of about 1
_LEAST_SD = 1e-6  # a summary that varies less is constant, and is left unscaled
_LEAST_PROBABILITY = 1e-30  # keeps a logarithm finite in single precision

# AdamW's settings.
_BATCH_SIZE = 256
_LEARNING_RATE = 6e-3
_WARM_UP_STEPS = 50  # the rate rises over these, while the running means are still rough
_WEIGHT_DECAY = 0.02
_MEAN_UPDATE = 0.1  # 1 - β₁, as is usual
_SQUARE_UPDATE = (
    0.01  # 1 - β₂. It is larger than is usual, to suit a run of only thousands of steps.
)
_EPSILON = 1e-8


class Examples(NamedTuple):
    """Decisions of simulated players. The chosen option is in the first slot."""

    summaries: np.ndarray  # decisions × slots × summaries
    on_offer: np.ndarray  # decisions × slots: whether the slot holds an option
    parameters: np.ndarray  # decisions × traits, of whoever chose


class Layers(NamedTuple):
    """The weights of both towers, or the gradients for them. A bias is a matrix with one row."""

    option_input: np.ndarray
    option_bias: np.ndarray
    option_output: np.ndarray
    player_input: np.ndarray
    player_bias: np.ndarray
    player_output: np.ndarray
    player_output_bias: np.ndarray


class _Activations(NamedTuple):
    hidden: np.ndarray
    output: np.ndarray


def _player_inputs(parameters: np.ndarray) -> np.ndarray:
    """Each trait is given both on the normal scale and as a quantile, since a choice may be linear in either."""
    bounded = parameters.clip(-_FARTHEST_PARAMETER, _FARTHEST_PARAMETER)
    quantiles = _QUANTILE_SCALE * (ndtr(parameters) - 0.5)
    return np.hstack([bounded, quantiles], dtype=np.float32)


def _option_tower(layers: Layers, summaries: np.ndarray) -> _Activations:
    hidden = np.tanh(summaries @ layers.option_input + layers.option_bias)
    return _Activations(hidden, np.hstack([hidden @ layers.option_output, summaries]))


def _player_tower(layers: Layers, player: np.ndarray) -> _Activations:
    hidden = np.tanh(player @ layers.player_input + layers.player_bias)
    return _Activations(hidden, hidden @ layers.player_output + layers.player_output_bias)


def coefficients(layers: Layers, parameters: np.ndarray) -> np.ndarray:
    """Basis × candidates, for parameters that are candidates × traits."""
    return _player_tower(layers, _player_inputs(parameters)).output.T


def loss_and_gradients(
    layers: Layers, summaries: np.ndarray, on_offer: np.ndarray, player: np.ndarray
) -> tuple[float, Layers]:
    """The mean log loss of the first slot, and its gradients by backpropagation."""
    options = summaries.reshape(-1, summaries.shape[2])
    option_hidden, basis = _option_tower(layers, options)
    player_hidden, coefficient = _player_tower(layers, player)
    basis = basis.reshape(*on_offer.shape, -1)
    utility = np.where(on_offer, (basis @ coefficient[:, :, None])[..., 0], -np.inf)
    probabilities = np.exp(utility - utility.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    loss = -np.log(probabilities[:, 0] + _LEAST_PROBABILITY).mean()

    # Each `by_x` is the derivative of the loss with respect to x. For a hidden layer, x is its input.
    by_utility = probabilities.copy()
    by_utility[:, 0] -= 1
    by_utility /= len(by_utility)
    by_coefficient = (by_utility[:, None] @ basis)[:, 0]
    by_basis = by_utility[:, :, None] * coefficient[:, None, :_LEARNT_BASIS]
    by_basis = by_basis.reshape(-1, _LEARNT_BASIS)
    by_option_hidden = by_basis @ layers.option_output.T * (1 - option_hidden**2)
    by_player_hidden = by_coefficient @ layers.player_output.T * (1 - player_hidden**2)
    return float(loss), Layers(
        option_input=options.T @ by_option_hidden,
        option_bias=by_option_hidden.sum(axis=0, keepdims=True),
        option_output=option_hidden.T @ by_basis,
        player_input=player.T @ by_player_hidden,
        player_bias=by_player_hidden.sum(axis=0, keepdims=True),
        player_output=player_hidden.T @ by_coefficient,
        player_output_bias=by_coefficient.sum(axis=0, keepdims=True),
    )


def initial_layers(summaries: int, traits: int, rng: np.random.Generator) -> Layers:
    """Normal weights with a variance of 1 over the number of inputs, and biases of zero."""

    def drawn(inputs: int, outputs: int, gain: float = 1) -> np.ndarray:
        return rng.normal(0, gain / inputs**0.5, (inputs, outputs)).astype(np.float32)

    basis = _LEARNT_BASIS + summaries
    return Layers(
        option_input=drawn(summaries, _HIDDEN_UNITS),
        option_bias=drawn(1, _HIDDEN_UNITS, gain=0),
        option_output=drawn(_HIDDEN_UNITS, _LEARNT_BASIS),
        player_input=drawn(2 * traits, _HIDDEN_UNITS),
        player_bias=drawn(1, _HIDDEN_UNITS, gain=0),
        player_output=drawn(_HIDDEN_UNITS, basis, gain=_INITIAL_COEFFICIENT_GAIN),
        player_output_bias=drawn(1, basis, gain=0),
    )


def _trained_layers(examples: Examples, steps: int) -> Layers:
    """AdamW (Loshchilov and Hutter, 2019), with a rate that falls linearly to zero. The summaries are z-scores."""
    rng = np.random.default_rng(0)
    player = _player_inputs(examples.parameters)
    layers = initial_layers(examples.summaries.shape[2], examples.parameters.shape[1], rng)
    running_means = [np.zeros_like(layer) for layer in layers]
    running_squares = [np.zeros_like(layer) for layer in layers]
    for step in range(1, steps + 1):
        batch = rng.integers(len(player), size=_BATCH_SIZE)
        _, gradients = loss_and_gradients(
            layers, examples.summaries[batch], examples.on_offer[batch], player[batch]
        )
        rate = _LEARNING_RATE * min(step / _WARM_UP_STEPS, 1 - step / steps)
        bias_correction = 1 - (1 - _SQUARE_UPDATE) ** step
        for layer, gradient, mean, square in zip(
            layers, gradients, running_means, running_squares, strict=True
        ):
            mean += _MEAN_UPDATE * (gradient - mean)
            square += _SQUARE_UPDATE * (gradient**2 - square)
            direction = mean / (np.sqrt(square / bias_correction) + _EPSILON)
            layer -= rate * (direction + _WEIGHT_DECAY * layer)
    return layers


def _z_scores(summaries: np.ndarray, centre: Vector, spread: Vector) -> np.ndarray:
    z = (summaries - np.array(centre, np.float32)) / np.array(spread, np.float32)
    return z.clip(-_FARTHEST_Z, _FARTHEST_Z)


class LikelihoodNetwork(BaseModel):
    """The trained network for one kind of decision, as plain numbers that can be stored."""

    centre: Vector  # of each summary
    spread: Vector
    layers: list[Matrix]  # in the order of `Layers`

    @classmethod
    def fit(cls, examples: Examples, steps: int) -> Self:
        """By maximum likelihood, in that many gradient steps."""
        options = examples.summaries[examples.on_offer]
        centre = options.mean(axis=0, dtype=float).tolist()
        sd = options.std(axis=0, dtype=float)
        spread = np.where(sd > _LEAST_SD, sd, 1).tolist()
        scaled = examples._replace(summaries=_z_scores(examples.summaries, centre, spread))
        layers = _trained_layers(scaled, steps)
        return cls(centre=centre, spread=spread, layers=[layer.tolist() for layer in layers])

    def as_arrays(self) -> Layers:
        return Layers(*(np.array(layer, np.float32) for layer in self.layers))

    def basis(self, layers: Layers, summaries: np.ndarray) -> np.ndarray:
        """Decisions × slots × basis. `layers` is `as_arrays()`, which the caller keeps between sessions."""
        decisions, slots, width = summaries.shape
        options = _z_scores(summaries, self.centre, self.spread).reshape(-1, width)
        return _option_tower(layers, options).output.reshape(decisions, slots, -1)
