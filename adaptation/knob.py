"""The response surface of a game whose `play` takes a difficulty.

Its scale is the *excess*: how far a difficulty is above the one that suits the player. Measures have floors and
ceilings, so someone who is better than their profile is taken to move the curve sideways, and not up or down.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from scipy import stats

from adaptation.outcomes import OffsetPrior, ResponseSurface, SessionOutcome, load_outcomes
from infra.errors import PlaytellError
from infra.progress import note
from readers.posterior.estimators import Perceptron
from sim.contract import PlainLevel
from sim.lab import Lab
from warehouse import Workspace
from warehouse.games.description import Challenge, Game

EXPERIMENT = "knob"
_EDGE = float(np.arcsinh(1))
_LOSS = 2.0  # where a loss counts as falling, on the side of the band that has more of them
_STAIR_GAIN = 0.7
_EXCESSES = np.linspace(-1, 1, 81)
_FLATTEST = (
    0.3  # of the slope near the band, so that a result at a ceiling moves the offset only so far
)
_PLAYERS_A_LEVEL, _LEAST_PLAYERS = 10, 300


def _scaled(challenge: Challenge, values: np.ndarray) -> np.ndarray:
    """Half-widths from the band's middle, with far results drawn in so that none counts for too much."""
    low, high = challenge.band
    return np.arcsinh((2 * values - low - high) / (high - low))


def _values(history: Sequence[SessionOutcome]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([one.value for one in history], float), np.array(
        [one.lost for one in history], bool
    )


def _inputs(profiles: np.ndarray, difficulties: np.ndarray) -> np.ndarray:
    return 4 * np.column_stack([profiles, difficulties]) - 2


def _suiting(network: Perceptron, slope: float, profile: np.ndarray) -> float:
    """The difficulty that gives the band's middle. It may lie beyond the knob's ends."""
    grid = KnobSurface.grid
    curve = np.sign(slope) * network(_inputs(np.tile(profile, (len(grid), 1)), grid))[:, 0]
    curve = np.maximum.accumulate(curve)
    nearest = np.interp(0, curve, grid)
    return float(nearest - np.interp(nearest, grid, curve) / abs(slope))


class KnobSurface(ResponseSurface):
    grid: ClassVar[np.ndarray] = np.linspace(0, 1, 41)

    game: Game  # with only the traits that its players use
    network: Perceptron
    slope: float  # of the scaled measure, near the band
    losing_side: int  # 0 if losses have nothing to do with the knob
    noise: float
    between_players: float  # the spread of the difficulties that suit them
    shape: list[float]  # the scaled measure at each of `_EXCESSES`, turned so that it rises

    @classmethod
    def fit(cls, game: Game, profiles: np.ndarray, history: list[SessionOutcome]) -> Self:
        """Each player has two adjacent sessions, with one seed."""
        from sklearn.isotonic import IsotonicRegression

        challenge, name = game.challenge, game.name
        assert challenge
        (values, lost), knob = _values(history), np.array([one.difficulty for one in history])
        scaled = _scaled(challenge, values)

        def trend(of: np.ndarray) -> int:
            change = (of[1::2] - of[::2]) * (knob[1::2] - knob[::2])
            change = change[~np.isnan(change)]
            is_clear = change.any() and stats.ttest_1samp(change, 0).pvalue < 1e-3
            return int(np.sign(change.mean())) if is_clear else 0

        direction = trend(np.where(lost, np.nan, scaled)) or trend(scaled)
        if not direction:
            raise PlaytellError(
                f"The difficulty does nothing to {challenge.measure} in {name}, or turns it round: for "
                f"{len(knob) // 2:,} players at two settings each, it neither rose nor fell on the whole. "
                "Have `difficulty` move it one way in play, or name another measure."
            )
        if np.mean((np.abs(scaled) <= _EDGE) & ~lost) < 0.005:
            low, high = np.nanquantile(values, [0.005, 0.995])
            raise PlaytellError(
                f"The band {challenge.band[0]:g} to {challenge.band[1]:g} is out of reach in {name}: at difficulties "
                f"from 0 to 1, {challenge.measure} runs from about {low:.3g} to {high:.3g}, and {lost.mean():.0%} of "
                "sessions are lost. Move or widen the band, or widen the knob."
            )
        if challenge.lost and not lost.any():
            note(f"Warning: no simulated session of {name} had the outcome {challenge.lost!r}.")
        side = direction * trend(lost.astype(float))
        y = cls._counting_losses(scaled, lost, side)
        x, y = _inputs(profiles, knob)[~np.isnan(y)], y[~np.isnan(y)]
        network = Perceptron.fit(
            x,
            y,
            min(300_000 // len(x), 400),
            hidden_layer_sizes=(32, 32),
            alpha=0.3,
            random_state=0,
        )
        fitted, step = network(x)[:, 0], np.eye(x.shape[1])[-1] * 0.2
        near = np.abs(fitted) <= max(_EDGE, np.quantile(np.abs(fitted), 0.1))
        slope = np.abs((network(x[near] + step) - network(x[near] - step)).mean() / 0.1)
        slope = direction * max(slope, 1e-3)
        suiting = np.array([_suiting(network, slope, profile) for profile in profiles])
        shape = IsotonicRegression(out_of_bounds="clip").fit(
            knob - suiting, direction * network(_inputs(profiles, knob))[:, 0]
        )
        return cls(
            game=game,
            network=network,
            slope=slope,
            losing_side=side,
            noise=max(np.std((y - fitted)[near]), 0.02),
            between_players=np.std(suiting),
            shape=shape.predict(_EXCESSES).tolist(),
        )

    @staticmethod
    def _counting_losses(scaled: np.ndarray, lost: np.ndarray, side: int) -> np.ndarray:
        """A lost session may have ended before its measure could grow."""
        return np.where(lost, side * np.fmax(side * scaled, _LOSS) if side else np.nan, scaled)

    @property
    def challenge(self) -> Challenge:
        assert self.game.challenge
        return self.game.challenge

    @property
    def band(self) -> tuple[float, float, float]:
        low, high = np.interp([-_EDGE, _EDGE], self.shape, _EXCESSES)
        return low, 0.0, high

    def spreads(self, profiled: bool) -> OffsetPrior:
        """People may stand as far from their profile as simulated players do from each other."""
        least = 0.4 / abs(self.slope)
        lasting = float(np.hypot(least, self.between_players * (0.5 if profiled else 1.2)))
        return OffsetPrior(lasting, 0.2, 0.2 * lasting, 0.4 * least)

    def curve(self, profile: np.ndarray) -> np.ndarray:
        return self.grid - _suiting(self.network, self.slope, profile)

    def _misses(self, history: Sequence[SessionOutcome]) -> np.ndarray:
        """On the scaled measure, and above zero where the session was too hard."""
        values, lost = _values(history)
        scaled = self._counting_losses(_scaled(self.challenge, values), lost, self.losing_side)
        return np.sign(self.slope) * scaled

    def evidence(
        self, history: Sequence[SessionOutcome], near: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        below, at, above = (np.interp(near + by, _EXCESSES, self.shape) for by in (-0.05, 0, 0.05))
        slope = np.maximum((above - below) / 0.1, _FLATTEST * abs(self.slope))
        return near + (self._misses(history) - at) / slope, self.noise**2 / (
            slope * abs(self.slope)
        )

    def stair_step(self, last: SessionOutcome) -> float:
        step = _STAIR_GAIN * np.nan_to_num(self._misses([last])[0]) / abs(self.slope)
        return round(float(np.clip(last.difficulty - step, 0, 1)), 3)


def fit_knob(lab: Lab) -> str:
    """Random players each play two random difficulties."""
    count = max(_PLAYERS_A_LEVEL * lab.sizes.levels, _LEAST_PLAYERS)
    if done := lab.finished(EXPERIMENT, **(settings := {"players": count, "policy": lab.policy()})):
        return done
    game = lab.game.played_by(lab.policy())
    with lab.run(EXPERIMENT, **settings) as run:
        sessions = [
            replace(player, level=PlainLevel.at(step / 100))
            for i, player in enumerate(lab.random_players("battery", count))
            for step in lab.rng("battery", i).sample(range(101), 2)
        ]
        run.use(ids := lab.play("battery sessions", sessions), "fitted")
        outcomes = load_outcomes(lab.workspace, ids)
        profiles = game.quantiles(
            np.array([[s.traits[name] for name in game.trait_names] for s in sessions])
        )
        knob = KnobSurface.fit(game, profiles, [outcomes[one] for one in ids])
        run.add("surface_fits", parameters=knob.model_dump_json())
    return run.id


def stored_knob(
    workspace: Workspace, game: str, version: str | None = None, policy: str | None = None
) -> KnobSurface | None:
    """The latest that was fitted for the game, or for that version and policy of it."""
    rows = workspace.rows(
        """SELECT parameters FROM surface_fits JOIN runs USING (run_id)
           WHERE experiment = $1 AND game = $2 AND coalesce(game_version = $3, true)
             AND coalesce(json_extract_string(settings, '$.policy') = $4, true)
           ORDER BY finished_at DESC LIMIT 1""",
        [EXPERIMENT, game, version, policy],
    )
    return KnobSurface.model_validate_json(rows[0]["parameters"]) if rows else None


def knob_of(lab: Lab, any_stored: bool = False) -> KnobSurface:
    if (any_stored or lab.job.reuses_models) and (
        stored := stored_knob(lab.workspace, lab.game.name, lab.game.version, lab.policy())
    ):
        return stored
    (row,) = lab.workspace.rows("FROM surface_fits WHERE run_id = ?", [fit_knob(lab)])
    return KnobSurface.model_validate_json(row["parameters"])
