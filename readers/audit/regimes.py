"""The comparison of overt and covert play, on an imported game with a regime column.

The mixed logit is fitted without the regime. This stores each session's residuals, and the views test whether they
differ between the regimes.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.errors import PlaytellError
from readers.choices.model import MixedLogit
from readers.choices.offers import ChoiceLog, Offers, codes
from readers.inputs.cohorts import logged_game
from warehouse.storage.landing import Writer
from warehouse.storage.runs import recorded_run

_OVERT_NAMES = (
    "overt",
    "evaluation",
    "eval",
    "calibration",
    "placement",
    "test",
    "watched",
    "observed",
)
# In each regime, for the normal approximation. It is the variance of a count with 3 expected takings and 3 refusals.
_LEAST_VARIANCE = 1.5
_MOST_NAMED = 10  # regimes in a message


def _overt_regime(game: str, regimes: list[str], given: str | None) -> str:
    if len(regimes) < 2:
        has = f"only the regime {regimes[0]!r}" if regimes else "no regimes"
        raise PlaytellError(
            f"{game} has {has}, and an audit compares two. Import both, with --regime COL."
        )
    if given:
        named = [name for name in regimes if name == given]
    else:
        named = [name for name in regimes if name.lower() in _OVERT_NAMES]
    if len(named) != 1:
        known = ", ".join(map(repr, regimes[:_MOST_NAMED]))
        raise PlaytellError(
            f"Say with --overt in which regime players know that they are measured: {known}."
        )
    return named[0]


def _residuals(
    model: MixedLogit, offers: Offers, sessions: pa.Table, options: pa.Table
) -> pa.Table:
    """The sums of the residuals, of their variances and of the offers, for each session and option.

    A residual is whether the option was taken, less its probability under the player's own random effects. A player's
    option is left out unless its choice was uncertain enough in both regimes.
    """
    probabilities = offers.probabilities(model.read(offers).player_utility())
    measures = pc.binary_join_element_wise(options["kind"], options["option"], ":")
    rows = pa.table(
        {
            "session_id": offers.decisions["session_id"].take(offers.decision),
            "measure": measures.take(offers.option),
            "residual": offers.taken - probabilities,
            "variance": probabilities * (1 - probabilities),
            "offers": np.ones(len(probabilities)),
        }
    )
    sums = rows.group_by(["session_id", "measure"]).aggregate(
        [("residual", "sum"), ("variance", "sum"), ("offers", "sum")]
    )
    sums = sums.join(sessions, "session_id", join_type="inner")

    series = codes(pc.binary_join_element_wise(sums["player_id"], sums["measure"], "\x1f"))
    variance = sums["variance_sum"].to_numpy()
    is_covert = sums["covert"].to_numpy()
    when_covert = np.bincount(series, np.where(is_covert, variance, 0.0))
    when_overt = np.bincount(series, np.where(is_covert, 0.0, variance))
    return sums.filter(np.minimum(when_covert, when_overt)[series] >= _LEAST_VARIANCE)


def _residuals_in_parts(log: ChoiceLog, sessions: pa.Table) -> list[pa.Table]:
    if not len(log.sample.taken):
        return []
    model = MixedLogit(log.sample, len(log.options))
    parts = [_residuals(model, offers, sessions, log.options) for offers in log.by_players()]
    return [part for part in parts if len(part)]


def audit_logs(writer: Writer, name: str, seed: int, overt: str | None = None) -> str:
    """Store the residuals of a game's logs, and return the run's id. `overt` names the announced regime."""
    workspace = writer.workspace
    game = logged_game(workspace, name)
    sessions = workspace.arrow(
        """SELECT session_id, player_id, regime,
                  row_number() OVER (ORDER BY started_at NULLS FIRST, position) AS position
           FROM sessions JOIN imported_sessions USING (session_id)
           WHERE game = ? AND game_version = ? AND regime IS NOT NULL""",
        [game.name, game.version],
    )
    overt = _overt_regime(game.name, sorted(pc.unique(sessions["regime"]).to_pylist()), overt)
    sessions = sessions.append_column("covert", pc.not_equal(sessions["regime"], overt))
    # A trend over sessions is left out. If all players shared one schedule, it would absorb the regime's effect.
    parts = _residuals_in_parts(ChoiceLog(workspace, game, practice=False), sessions)
    if not parts:
        raise PlaytellError(
            f"No player of {game.name} has enough real choices in both regimes to compare."
        )
    settings = {"overt": overt, "sessions": len(sessions)}
    with recorded_run(writer, "audit-logs", game, seed, settings) as run:
        run.use_logs(workspace, game.name)
        for sums in parts:
            offers = sums["offers_sum"].to_numpy()
            keys = ("player_id", "session_id", "measure", "position", "covert")
            run.add(
                "regime_readings",
                **{key: sums[key] for key in keys},
                value=sums["residual_sum"].to_numpy() / offers,
                variance=sums["variance_sum"].to_numpy() / offers**2,
                weight=offers,
            )
    return run.id
