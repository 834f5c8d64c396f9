"""A network that learns to choose as a simulator's players do, given their traits.

An option's log-weight is a dot product: of its summaries, with further terms that one small network
makes of them, and of weights that another makes of the traits. The first half is worked out once for a
session, so that thousands of candidate players then cost one matrix product.
"""

from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtr

from readers.posterior.estimators import Matrix, Vector

_HIDDEN, _TERMS, _BATCH = 48, 24, 256
_RATE, _DECAY, _WARM_UP = 6e-3, 0.02, 50
_FARTHEST_Z, _FARTHEST_SCORE = 8.0, 4.0


class Examples(NamedTuple):
    """Decisions of simulated players. The chosen option is in the first slot."""

    summaries: np.ndarray  # decisions × slots × summaries
    on_offer: np.ndarray
    scores: np.ndarray  # of the traits of whoever chose


def _player_inputs(scores: np.ndarray) -> np.ndarray:
    bounded = scores.clip(-_FARTHEST_SCORE, _FARTHEST_SCORE)
    return np.hstack([bounded, 3.4 * (ndtr(scores) - 0.5)], dtype=np.float32)


def _terms(layers: list[np.ndarray], x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hidden = np.tanh(x @ layers[0] + layers[1])
    return hidden, np.hstack([hidden @ layers[2], x])


def _weights(layers: list[np.ndarray], player: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hidden = np.tanh(player @ layers[3] + layers[4])
    return hidden, hidden @ layers[5] + layers[6]


def loss_and_gradients(
    layers: list[np.ndarray], x: np.ndarray, on_offer: np.ndarray, player: np.ndarray
) -> tuple[float, list[np.ndarray]]:
    """The mean log loss of the first slot, and its gradient for each layer."""
    flat = x.reshape(-1, x.shape[2])
    (inner, terms), (outer, weights) = _terms(layers, flat), _weights(layers, player)
    terms = terms.reshape(*on_offer.shape, -1)
    utility = np.where(on_offer, (terms @ weights[:, :, None])[..., 0], -np.inf)
    error = np.exp(utility - utility.max(axis=1, keepdims=True))
    error /= error.sum(axis=1, keepdims=True)
    loss = -np.log(error[:, 0] + 1e-30).mean()
    error[:, 0] -= 1
    error /= len(error)
    by_weight = (error[:, None] @ terms)[:, 0]
    by_term = (error[:, :, None] * weights[:, None, :_TERMS]).reshape(-1, _TERMS)
    by_inner = by_term @ layers[2].T * (1 - inner**2)
    by_outer = by_weight @ layers[5].T * (1 - outer**2)
    return float(loss), [
        *(flat.T @ by_inner, by_inner.sum(axis=0, keepdims=True), inner.T @ by_term),
        *(player.T @ by_outer, by_outer.sum(axis=0, keepdims=True)),
        *(outer.T @ by_weight, by_weight.sum(axis=0, keepdims=True)),
    ]


def first_layers(summaries: int, traits: int, rng: np.random.Generator) -> list[np.ndarray]:
    shapes = [
        *((summaries, _HIDDEN, 1), (1, _HIDDEN, 0), (_HIDDEN, _TERMS, 1)),
        *((2 * traits, _HIDDEN, 1), (1, _HIDDEN, 0)),
        *((_HIDDEN, _TERMS + summaries, 0.1), (1, _TERMS + summaries, 0)),
    ]
    return [rng.normal(0, size / m**0.5, (m, n)).astype(np.float32) for m, n, size in shapes]


class LikelihoodNetwork(BaseModel):
    """For one kind of decision. It is stored as plain numbers."""

    centre: Vector
    spread: Vector
    layers: list[Matrix]

    @classmethod
    def fit(cls, examples: Examples, steps: int) -> Self:
        """AdamW, with a rate that falls to zero."""
        rng, rows = np.random.default_rng(0), examples.summaries[examples.on_offer]
        spread = rows.std(axis=0, dtype=float)
        model = cls(
            centre=rows.mean(axis=0, dtype=float).tolist(),
            spread=np.where(spread > 1e-6, spread, 1).tolist(),
            layers=[],
        )
        x, player = model._scaled(examples.summaries), _player_inputs(examples.scores)
        layers = first_layers(x.shape[2], examples.scores.shape[1], rng)
        means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
        for step in range(1, steps + 1):
            batch = rng.integers(len(x), size=_BATCH)
            _, gradients = loss_and_gradients(
                layers, x[batch], examples.on_offer[batch], player[batch]
            )
            rate = _RATE * min(step / _WARM_UP, 1 - step / steps)
            for layer, gradient, mean, square in zip(
                layers, gradients, means, squares, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                layer -= rate * (
                    mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + _DECAY * layer
                )
        return model.model_copy(update={"layers": [layer.tolist() for layer in layers]})

    def _scaled(self, summaries: np.ndarray) -> np.ndarray:
        z = (summaries - np.array(self.centre, np.float32)) / np.array(self.spread, np.float32)
        return z.clip(-_FARTHEST_Z, _FARTHEST_Z)

    def arrays(self) -> list[np.ndarray]:
        return [np.array(layer, np.float32) for layer in self.layers]

    def terms(self, layers: list[np.ndarray], summaries: np.ndarray) -> np.ndarray:
        """The half that depends on the session: decisions × slots × terms."""
        flat = self._scaled(summaries).reshape(-1, summaries.shape[2])
        return _terms(layers, flat)[1].reshape(*summaries.shape[:2], -1)

    @staticmethod
    def weights(layers: list[np.ndarray], scores: np.ndarray) -> np.ndarray:
        """The half that depends on the player: terms × candidates."""
        return _weights(layers, _player_inputs(scores))[1].T
