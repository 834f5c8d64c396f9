"""Adaptation against its controls: the same players and seeds in every arm."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from adaptation.outcomes import load_outcomes
from adaptation.rounds import add_advice, add_tiers
from adaptation.tuning import LevelRequest, Tuner, tuner_of
from infra.digests import derive_seed
from readers.choosing import build_reader
from readers.materials import materials_for
from readers.scoring import read_into
from sim.lab import Lab

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel


def _for_everyone(tuner: Tuner, difficulty: float, count: int) -> list[LevelRequest]:
    """Several levels of one difficulty, so that no arm rests on the luck of one draft."""
    return [
        LevelRequest(tuner.middling, difficulty, derive_seed(tuner.lab.seed, "all", i))
        for i in range(count)
    ]


def _best_fixed(tuner: Tuner, each: int, variety: int) -> float:
    """The one difficulty with the best mean flow score, found on other players."""
    lab = tuner.lab
    settings = {"each": each, "variety": variety, "policy": lab.policy(), **tuner.settings}
    if not (run_id := lab.finished("best-fixed", **settings)):
        players = tuner.tiered_players("search", each)
        with lab.run("best-fixed", **settings) as run:
            requests = [
                request for d in tuner.searched for request in _for_everyone(tuner, d, variety)
            ]
            levels = tuner.levels("levels for the best-fixed search", requests)
            sessions = [
                player.playing(lab, levels[first + i % variety])
                for first in range(0, len(levels), variety)
                for i, player in enumerate(players)
            ]
            run.use(lab.play("best-fixed search", sessions), "search")
            add_tiers(run, players)
        run_id = run.id
    return lab.workspace.rows(
        """SELECT difficulty FROM arm_sessions WHERE run_id = ?
           GROUP BY difficulty ORDER BY round(avg(flow_score), 9), difficulty LIMIT 1""",
        [run_id],
    )[0]["difficulty"]


def adapt(
    lab: Lab,
    reader_name: str = "posterior",
    each: int | None = None,
    model: "LanguageModel | None" = None,
) -> str:
    """`each` is the number of players in a tier. With a `model`, that directs the levels."""
    each, tuner = each or lab.sizes.cell, tuner_of(lab, model)
    reader, surface = build_reader(reader_name, materials_for(lab)), tuner.surface
    players, variety = tuner.tiered_players("arms", each), min(each, tuner.variety)
    settings = {
        "reader": reader.set_up.id,
        "players": each,
        "policy": lab.policy(),
        **tuner.settings,
    }
    with lab.run("adaptation", **settings) as run:
        if model:
            model.charge_to(run.id)
        shared = {"fixed": tuner.fixed, "easing": tuner.easing}
        shared["best-fixed"] = _best_fixed(tuner, max(each // 5, 2), variety)
        ids = lab.play(
            "calibration sessions", [p.playing(lab, lab.level(), "calibration") for p in players]
        )
        read = tuner.game.quantiles(read_into(run, tuner.game, reader, "calibration", ids))
        run.use(reader.training, "train")
        add_tiers(run, players)
        outcomes, inferred = load_outcomes(lab.workspace, ids), np.where(np.isnan(read), 0.5, read)
        advice = [
            surface.advise(row, [outcomes[one]]) for row, one in zip(inferred, ids, strict=True)
        ]
        add_advice(run, ids, advice)
        truth = [tuner.profile_of(player.traits) for player in players]
        requests = {
            arm: [
                LevelRequest(row, one.difficulty, p.seed("level"))
                for row, one, p in zip(rows, advised, players, strict=True)
            ]
            for arm, rows, advised in (
                ("truth", truth, map(surface.advise, truth)),
                ("inferred", inferred, advice),
            )
        }
        if tuner.can_pace:
            requests["paced"] = [request._replace(paced=True) for request in requests["inferred"]]
        levels: dict[str, Sequence[Any]] = {
            arm: tuner.levels(f"{arm} levels", some) for arm, some in requests.items()
        }
        # Everyone gets the level of their counterpart in the farthest tier; the middle, an expert's.
        levels["mismatch"] = [*levels["truth"][-each:]] * 3 + [*levels["truth"][:each]] * 2
        levels["staircase"] = tuner.stairs([surface.stair_step(outcomes[one]) for one in ids])
        for arm, difficulty in shared.items():
            few = tuner.levels(f"{arm} levels", _for_everyone(tuner, difficulty, variety))
            levels[arm] = [few[i % variety] for i in range(len(players))]
        for arm, given in levels.items():
            sessions = [
                p.playing(lab, level, "arm") for p, level in zip(players, given, strict=True)
            ]
            run.use(lab.play(f"{arm} sessions", sessions), "arms", arm=arm)
    return run.id
