"""The response surface of a game whose `play` takes a difficulty, which we call its knob.

A small neural network regresses the challenge's measure on the profile and the difficulty. Solving
it gives the difficulty that suits each profile. The surface's scale is the *excess*: how far a
difficulty lies above that one. An isotonic regression then maps excess to the measure.

The offset is on the excess, and not on the measure, because measures have floors and ceilings. A
player who is better than their profile therefore moves the curve sideways, and not up or down.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self, TypeAlias

import numpy as np
from pydantic import TypeAdapter
from scipy import stats
from scipy.special import log_expit

from adaptation.offset import OffsetPrior
from adaptation.outcomes import SessionOutcome, load_outcomes
from adaptation.response_surface import Band, ResponseSurface
from adaptation.win_rate import WinRateSurface
from infra.errors import PlaytellError
from infra.progress import note
from readers.posterior.estimators import Perceptron
from sim.contract import PlainLevel
from sim.lab import Lab
from warehouse import Workspace
from warehouse.games.description import Challenge, Game

EXPERIMENT = "knob"

# These are on the scaled measure, which `_scaled` defines.
_BAND_EDGE = float(np.arcsinh(1))
_LOSS_VALUE = 2.0  # A lost session counts as at least this far out, which is well beyond the band.
_EVEN_ODDS_OF_LOSS, _SPREAD_OF_LOSS = (
    1.5,
    0.5,
)  # So one session in twenty is lost in the middle of the band.
_LEAST_NOISE = 0.02  # Even in a deterministic game, no outcome is taken as exact.

# A knob is refused unless it has a trend at this significance, and so many sessions are in the band.
_TREND_ALPHA = 1e-3
_LEAST_SHARE_IN_BAND = 0.005

# The network sees about this many examples in all, so that a fit takes about as long at any size.
_EXAMPLES_SEEN = 300_000
_MOST_EPOCHS = 400
_HIDDEN_LAYERS = (32, 32)
_L2_PENALTY = 0.3  # It is strong, because the surface must be smooth enough to solve.
_INPUT_RANGE = 4  # Inputs from 0 to 1 are stretched to this, which gives them a variance near 1.

_HALF_STEP = 0.05  # of difficulty, for the central differences that give slopes
_LEAST_SHARE_NEAR_BAND = 0.1  # The slope and the noise are measured on at least so many sessions.
_LEAST_SLOPE = 1e-3  # The slope is divided by.
# The noise is in proportion to the local slope, but never less than this share of that near the band.
_FLATTEST = 0.5
_EXCESSES = np.linspace(-1, 1, 81)

# The offset's prior. Everyone may miss the surface by `_MODEL_ERROR` on the scaled measure. People
# may also stand as far from their profile as some share of how far simulated players stand apart.
_MODEL_ERROR = 0.4
_SHARE_WITH_PROFILE, _SHARE_WITHOUT_PROFILE = 0.5, 1.2
_SLOPE_SD = 0.2

_STAIR_GAIN = 0.7  # The staircase corrects only part of a miss, since part of it is noise.
_PLAYERS_A_LEVEL = 10  # The preset counts levels, which this game does not have.
_LEAST_PLAYERS = 300


def _scaled(challenge: Challenge, values: np.ndarray) -> np.ndarray:
    """Express the measure in half-widths from the band's middle, through arcsinh to tame outliers."""
    low, high = challenge.band
    return np.arcsinh((2 * values - low - high) / (high - low))


def _values_and_losses(history: Sequence[SessionOutcome]) -> tuple[np.ndarray, np.ndarray]:
    values = np.array([one.value for one in history], float)
    lost = np.array([one.lost for one in history], bool)
    return values, lost


def _counting_losses(scaled: np.ndarray, lost: np.ndarray, losing_side: int) -> np.ndarray:
    """Move lost sessions out of the band, since they may have ended before their measure could grow.

    If losses have nothing to do with the knob, they become missing values.
    """
    if not losing_side:
        return np.where(lost, np.nan, scaled)
    return np.where(lost, losing_side * np.fmax(losing_side * scaled, _LOSS_VALUE), scaled)


def _trend(values: np.ndarray, difficulties: np.ndarray) -> int:
    """Return 1 if the values rise with difficulty, -1 if they fall, and 0 if neither is clear.

    Each player has two adjacent sessions, so this is a paired t-test.
    """
    changes = (values[1::2] - values[::2]) * (difficulties[1::2] - difficulties[::2])
    changes = changes[~np.isnan(changes)]
    is_clear = changes.any() and stats.ttest_1samp(changes, 0).pvalue < _TREND_ALPHA
    return int(np.sign(changes.mean())) if is_clear else 0


def _direction(game: Game, history: Sequence[SessionOutcome]) -> int:
    """Say whether the measure rises with difficulty (1) or falls (-1), and refuse a knob that does neither."""
    assert game.challenge
    values, lost = _values_and_losses(history)
    difficulties = np.array([one.difficulty for one in history])
    scaled = _scaled(game.challenge, values)
    direction = _trend(np.where(lost, np.nan, scaled), difficulties) or _trend(scaled, difficulties)
    if not direction:
        raise PlaytellError(
            f"The difficulty does nothing to {game.challenge.measure} in {game.name}, or turns it round: for "
            f"{len(history) // 2:,} players at two settings each, it neither rose nor fell on the whole. "
            "Have `difficulty` move it one way in play, or name another measure."
        )
    return direction


def _refuse_unreachable_band(
    name: str, challenge: Challenge, values: np.ndarray, lost: np.ndarray
) -> None:
    is_in_band = (np.abs(_scaled(challenge, values)) <= _BAND_EDGE) & ~lost
    if is_in_band.mean() < _LEAST_SHARE_IN_BAND:
        low, high = challenge.band
        least, most = np.nanquantile(values, [_LEAST_SHARE_IN_BAND, 1 - _LEAST_SHARE_IN_BAND])
        raise PlaytellError(
            f"The band {low:g} to {high:g} is out of reach in {name}: at difficulties "
            f"from 0 to 1, {challenge.measure} runs from about {least:.3g} to {most:.3g}, and {lost.mean():.0%} of "
            "sessions are lost. Move or widen the band, or widen the knob."
        )


def _inputs(profiles: np.ndarray, difficulties: np.ndarray) -> np.ndarray:
    return _INPUT_RANGE * np.column_stack([profiles, difficulties]) - _INPUT_RANGE / 2


def _mean_steepness(network: Perceptron, inputs: np.ndarray) -> float:
    """Return the size of the network's mean slope in difficulty, which is its last input."""
    step = np.zeros(inputs.shape[1])
    step[-1] = _INPUT_RANGE * _HALF_STEP
    rise = (network(inputs + step) - network(inputs - step)).mean()
    return max(np.abs(rise / (2 * _HALF_STEP)), _LEAST_SLOPE)


def _suiting_difficulty(network: Perceptron, slope: float, profile: np.ndarray) -> float:
    """Solve for the difficulty that gives the band's middle, extrapolating beyond the knob's ends."""
    grid = KnobSurface.grid
    curve = np.sign(slope) * network(_inputs(np.tile(profile, (len(grid), 1)), grid))[:, 0]
    curve = np.maximum.accumulate(curve)
    nearest = np.interp(0, curve, grid)
    return float(nearest - np.interp(nearest, grid, curve) / abs(slope))


class KnobSurface(ResponseSurface):
    grid: ClassVar[np.ndarray] = np.linspace(0, 1, 41)

    game: Game  # with only the traits that its players use
    network: Perceptron
    slope: float  # of the scaled measure against difficulty, near the band
    losing_side: int  # the side of the band that has more losses, or 0 if neither has
    noise: float  # the standard deviation of the residuals near the band
    between_players: float  # the standard deviation of the difficulties that suit them
    shape: list[float]  # the scaled measure at each of `_EXCESSES`, turned so that it rises

    @classmethod
    def fit(cls, game: Game, profiles: np.ndarray, history: list[SessionOutcome]) -> Self:
        """Fit the surface to sessions in which each player has two adjacent ones, with one seed."""
        from sklearn.isotonic import IsotonicRegression

        challenge, name = game.challenge, game.name
        assert challenge
        values, lost = _values_and_losses(history)
        difficulties = np.array([one.difficulty for one in history])
        scaled = _scaled(challenge, values)

        direction = _direction(game, history)
        _refuse_unreachable_band(name, challenge, values, lost)
        if challenge.lost and not lost.any():
            note(f"Warning: no simulated session of {name} had the outcome {challenge.lost!r}.")
        losing_side = direction * _trend(lost.astype(float), difficulties)

        inputs = _inputs(profiles, difficulties)
        targets = _counting_losses(scaled, lost, losing_side)
        x, y = inputs[~np.isnan(targets)], targets[~np.isnan(targets)]
        epochs = min(_EXAMPLES_SEEN // len(x), _MOST_EPOCHS)
        network = Perceptron.fit(
            x, y, epochs, hidden_layer_sizes=_HIDDEN_LAYERS, alpha=_L2_PENALTY, random_state=0
        )

        fitted = network(x)[:, 0]
        distances = np.abs(fitted)
        is_near_band = distances <= max(_BAND_EDGE, np.quantile(distances, _LEAST_SHARE_NEAR_BAND))
        slope = direction * _mean_steepness(network, x[is_near_band])
        suiting = np.array([_suiting_difficulty(network, slope, profile) for profile in profiles])
        shape = IsotonicRegression(out_of_bounds="clip")
        shape.fit(difficulties - suiting, direction * network(inputs)[:, 0])
        return cls(
            game=game,
            network=network,
            slope=slope,
            losing_side=losing_side,
            noise=max(np.std((y - fitted)[is_near_band]), _LEAST_NOISE),
            between_players=np.std(suiting),
            shape=shape.predict(_EXCESSES).tolist(),
        )

    @property
    def challenge(self) -> Challenge:
        assert self.game.challenge
        return self.game.challenge

    @property
    def band(self) -> Band:
        low, high = np.interp([-_BAND_EDGE, _BAND_EDGE], self.shape, _EXCESSES)
        return Band(low, 0.0, high)

    def offset_prior(self, profiled: bool) -> OffsetPrior:
        model_error = _MODEL_ERROR / abs(self.slope)
        share = _SHARE_WITH_PROFILE if profiled else _SHARE_WITHOUT_PROFILE
        intercept_sd = float(np.hypot(model_error, self.between_players * share))
        return OffsetPrior.in_proportion(intercept_sd, _SLOPE_SD, model_error)

    def curve(self, profile: np.ndarray) -> np.ndarray:
        return self.grid - _suiting_difficulty(self.network, self.slope, profile)

    def _misses(self, history: Sequence[SessionOutcome]) -> np.ndarray:
        """Give each outcome on the scaled measure, turned to be positive where it was too hard."""
        values, lost = _values_and_losses(history)
        scaled = _counting_losses(_scaled(self.challenge, values), lost, self.losing_side)
        return np.sign(self.slope) * scaled

    def _shape_at(self, excess: np.ndarray) -> np.ndarray:
        return np.interp(excess, _EXCESSES, self.shape)

    def log_likelihood(self, outcome: SessionOutcome, values: np.ndarray) -> np.ndarray:
        """The scaled measure is Gaussian about the shape. Where that is flatter, the noise is smaller too.

        A loss says only that the session was likely on the losing side, since one can happen anywhere by bad luck.
        """
        (miss,) = self._misses([outcome])
        if np.isnan(miss):
            return np.zeros_like(values)
        if outcome.lost:
            toward_losses = self.losing_side * np.sign(self.slope) * self._shape_at(values)
            return log_expit((toward_losses - _EVEN_ODDS_OF_LOSS) / _SPREAD_OF_LOSS)
        rise = self._shape_at(values + _HALF_STEP) - self._shape_at(values - _HALF_STEP)
        steepness = np.maximum(rise / (2 * _HALF_STEP * abs(self.slope)), _FLATTEST)
        variance = (self.noise * steepness) ** 2
        return -((miss - self._shape_at(values)) ** 2 / variance + np.log(variance)) / 2

    def stair_step(self, last: SessionOutcome) -> float:
        step = _STAIR_GAIN * np.nan_to_num(self._misses([last])[0]) / abs(self.slope)
        return round(float(np.clip(last.difficulty - step, 0, 1)), 3)


Knob: TypeAlias = KnobSurface | WinRateSurface
_STORED: TypeAdapter[Knob] = TypeAdapter(Knob)


def _fitted(game: Game, profiles: np.ndarray, history: list[SessionOutcome]) -> Knob:
    if game.challenge and game.challenge.is_yes_or_no:
        return WinRateSurface.fit(game, profiles, history, _direction(game, history))
    return KnobSurface.fit(game, profiles, history)


def fit_knob(lab: Lab) -> str:
    """Have random players each play two random difficulties, and store the surface fitted to that."""
    count = max(_PLAYERS_A_LEVEL * lab.sizes.levels, _LEAST_PLAYERS)
    settings = {"players": count, "policy": lab.policy()}
    earlier_run = lab.finished(EXPERIMENT, **settings)
    if earlier_run:
        return earlier_run
    game = lab.game.played_by(lab.policy())
    with lab.run(EXPERIMENT, **settings) as run:
        sessions = [
            replace(player, level=PlainLevel.at(percent / 100))
            for i, player in enumerate(lab.random_players("battery", count))
            for percent in lab.rng("battery", i).sample(range(101), 2)
        ]
        ids = lab.play("battery sessions", sessions)
        run.use(ids, "fitted")
        outcomes = load_outcomes(lab.workspace, ids)
        traits = np.array([[one.traits[name] for name in game.trait_names] for one in sessions])
        knob = _fitted(game, game.quantiles(traits), [outcomes[one] for one in ids])
        run.add("surface_fits", parameters=knob.model_dump_json())
    return run.id


def stored_knob(
    workspace: Workspace, game: str, version: str | None = None, policy: str | None = None
) -> Knob | None:
    """Load the latest surface that was fitted for the game, or for that version and policy of it."""
    rows = workspace.rows(
        """SELECT parameters FROM surface_fits JOIN runs USING (run_id)
           WHERE experiment = $1 AND game = $2 AND coalesce(game_version = $3, true)
             AND coalesce(json_extract_string(settings, '$.policy') = $4, true)
           ORDER BY finished_at DESC LIMIT 1""",
        [EXPERIMENT, game, version, policy],
    )
    return _STORED.validate_json(rows[0]["parameters"]) if rows else None


def knob_of(lab: Lab, any_stored: bool = False) -> Knob:
    """Load or fit the surface of the lab's seed and preset. With `any_stored`, any other will do."""
    if any_stored or lab.job.reuses_models:
        stored = stored_knob(lab.workspace, lab.game.name, lab.game.version, lab.policy())
        if stored:
            return stored
    (row,) = lab.workspace.rows("FROM surface_fits WHERE run_id = ?", [fit_knob(lab)])
    return _STORED.validate_json(row["parameters"])
