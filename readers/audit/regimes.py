"""The comparison of overt and covert play, on an imported game with a regime column."""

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
_LEAST_EXPECTED = 3  # takings and refusals, in each regime, for the normal approximation


def _overt_regime(game: str, regimes: list[str], given: str | None) -> str:
    if len(regimes) < 2:
        has = f"only the regime {regimes[0]!r}" if regimes else "no regimes"
        raise PlaytellError(
            f"{game} has {has}, and an audit compares two. Import both, with --regime COL."
        )
    named = [name for name in regimes if (name == given if given else name.lower() in _OVERT_NAMES)]
    if len(named) != 1:
        known = ", ".join(map(repr, regimes[:10]))
        raise PlaytellError(
            f"Say with --overt in which regime players know that they are measured: {known}."
        )
    return named[0]


def _residuals(
    model: MixedLogit, offers: Offers, sessions: pa.Table, options: pa.Table
) -> pa.Table:
    """Each session's rate less what the player's leanings and its offers predict."""
    p = offers.probabilities(model.read(offers).personal_utility())
    measure = pc.binary_join_element_wise(options["kind"], options["option"], ":").take(
        offers.option
    )
    columns = {
        "measure": measure,
        "surplus": offers.taken - p,
        "spread": p * (1 - p),
        "weight": np.ones(len(p)),
    }
    table = pa.table(
        {"session_id": offers.decisions["session_id"].take(offers.decision), **columns}
    )
    sums = table.group_by(["session_id", "measure"]).aggregate(
        [(c, "sum") for c in list(columns)[1:]]
    )
    sums = sums.join(sessions, "session_id", join_type="inner")
    series = codes(pc.binary_join_element_wise(sums["player_id"], sums["measure"], "\x1f"))
    spread, covert = sums["spread_sum"].to_numpy(), sums["covert"].to_numpy()
    least = np.minimum(*(np.bincount(series, spread * side) for side in (covert, ~covert)))
    return sums.filter(least[series] >= _LEAST_EXPECTED / 2)


def audit_logs(writer: Writer, name: str, seed: int, overt: str | None = None) -> str:
    workspace = writer.workspace
    game = logged_game(workspace, name)
    sessions = workspace.arrow(
        """SELECT session_id, player_id, regime, row_number() OVER (ORDER BY started_at, position) AS position
           FROM sessions JOIN imported_sessions USING (session_id)
           WHERE game = ? AND game_version = ? AND regime IS NOT NULL""",
        [game.name, game.version],
    )
    overt = _overt_regime(game.name, sorted(pc.unique(sessions["regime"]).to_pylist()), overt)
    sessions = sessions.append_column("covert", pc.not_equal(sessions["regime"], overt))
    log = ChoiceLog(
        workspace, game, practice=False
    )  # or a schedule that all share would hide what all do
    too_few = PlaytellError(
        f"No player of {game.name} has enough real choices in both regimes to compare."
    )
    if not len((pooled := log.pooled).taken):
        raise too_few
    model = MixedLogit(pooled, len(log.options))
    if not (
        parts := [
            part
            for offers in log.by_players()
            if len(part := _residuals(model, offers, sessions, log.options))
        ]
    ):
        raise too_few
    with recorded_run(
        writer, "audit-logs", game, seed, {"overt": overt, "sessions": len(sessions)}
    ) as run:
        run.use_logs(workspace, game.name)
        for sums in parts:
            weight = sums["weight_sum"].to_numpy()
            run.add(
                "regime_readings",
                **{
                    key: sums[key]
                    for key in ("player_id", "session_id", "measure", "position", "covert")
                },
                value=sums["surplus_sum"].to_numpy() / weight,
                variance=sums["spread_sum"].to_numpy() / weight**2,
                weight=weight,
            )
    return run.id
