"""The experiment that tests adaptation against controls.

It is a paired design: every arm has the same players, with the same seeds, and only the level
differs. docs/adaptation.md lists the arms.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from adaptation.outcomes import load_outcomes
from adaptation.response_surface import DifficultyAdvice
from adaptation.rounds import add_advice, add_tiers
from adaptation.tuning import TIERS, LevelRequest, ReturningPlayer, Tuner, tuner_of
from adaptation.win_rate import add_win_rates
from infra.digests import derive_seed
from readers.choosing import build_reader
from readers.materials import materials_for
from readers.scoring import read_into
from sim.lab import Lab

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel


# The search for the best fixed difficulty plays every difficulty, so it has fewer players.
_PLAYERS_FOR_EACH_SEARCHER = 5
_LEAST_SEARCHERS = 2  # in each tier


def _for_everyone(tuner: Tuner, difficulty: float, count: int) -> list[LevelRequest]:
    """Request several levels of one difficulty, so that no arm rests on the luck of one draft."""
    return [
        LevelRequest(tuner.middling, difficulty, derive_seed(tuner.lab.seed, "all", i))
        for i in range(count)
    ]


def _best_fixed(tuner: Tuner, each: int, variety: int) -> float:
    """Find the one difficulty with the best mean flow score, by a grid search on other players."""
    lab = tuner.lab
    settings = {"each": each, "variety": variety, "policy": lab.policy(), **tuner.settings}
    run_id = lab.finished("best-fixed", **settings)
    if not run_id:
        players = tuner.tiered_players("search", each)
        with lab.run("best-fixed", **settings) as run:
            requests = [
                request
                for difficulty in tuner.searched
                for request in _for_everyone(tuner, difficulty, variety)
            ]
            levels = tuner.levels("levels for the best-fixed search", requests)
            sessions = [
                player.playing(lab, levels[first + i % variety])
                for first in range(0, len(levels), variety)
                for i, player in enumerate(players)
            ]
            ids = lab.play("best-fixed search", sessions)
            run.use(ids, "search")
            add_win_rates(lab, run, sessions, ids)
            add_tiers(run, players)
        run_id = run.id
    return lab.workspace.rows(
        """SELECT difficulty FROM arm_sessions WHERE run_id = ?
           GROUP BY difficulty ORDER BY round(avg(flow_score), 9), difficulty LIMIT 1""",
        [run_id],
    )[0]["difficulty"]


def _personal_requests(
    players: Sequence[ReturningPlayer],
    profiles: Iterable[np.ndarray],
    advice: Iterable[DifficultyAdvice],
) -> list[LevelRequest]:
    return [
        LevelRequest(profile, advised.difficulty, player.seed("level"))
        for player, profile, advised in zip(players, profiles, advice, strict=True)
    ]


def _mismatched(suited: Sequence[Any], each: int) -> list[Any]:
    """Give everyone the level of their counterpart in the farthest tier. The middle gets the top's."""
    of_lowest, of_highest = suited[:each], suited[-each:]
    levels: list[Any] = []
    for tier in TIERS:
        levels += of_highest if tier <= 0.5 else of_lowest
    return levels


def adapt(
    lab: Lab,
    reader_name: str = "posterior",
    each: int | None = None,
    model: "LanguageModel | None" = None,
) -> str:
    """Read each player from one calibration session, and then have them play one level in every arm.

    `each` is the number of players in a tier. If a `model` is given, it directs the levels.
    """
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
        searchers = max(each // _PLAYERS_FOR_EACH_SEARCHER, _LEAST_SEARCHERS)
        shared = {"fixed": tuner.fixed, "easing": tuner.easing}
        shared["best-fixed"] = _best_fixed(tuner, searchers, variety)
        ids = lab.play(
            "calibration sessions", [p.playing(lab, lab.level(), "calibration") for p in players]
        )
        read = tuner.game.quantiles(read_into(run, tuner.game, reader, "calibration", ids))
        run.use(reader.training, "train")
        add_tiers(run, players)
        outcomes = load_outcomes(lab.workspace, ids)
        inferred = np.where(np.isnan(read), tuner.middling, read)
        advice = [
            surface.advise(row, [outcomes[one]]) for row, one in zip(inferred, ids, strict=True)
        ]
        add_advice(run, ids, advice)
        truth = [tuner.profile_of(player.traits) for player in players]
        requests = {
            "truth": _personal_requests(players, truth, map(surface.advise, truth)),
            "inferred": _personal_requests(players, inferred, advice),
        }
        if tuner.can_pace:
            requests["paced"] = [request._replace(paced=True) for request in requests["inferred"]]
        levels: dict[str, Sequence[Any]] = {
            arm: tuner.levels(f"{arm} levels", some) for arm, some in requests.items()
        }
        levels["mismatch"] = _mismatched(levels["truth"], each)
        levels["staircase"] = tuner.stairs([surface.stair_step(outcomes[one]) for one in ids])
        for arm, difficulty in shared.items():
            few = tuner.levels(f"{arm} levels", _for_everyone(tuner, difficulty, variety))
            levels[arm] = [few[i % variety] for i in range(len(players))]
        for arm, given in levels.items():
            sessions = [
                p.playing(lab, level, "arm") for p, level in zip(players, given, strict=True)
            ]
            played = lab.play(f"{arm} sessions", sessions)
            run.use(played, "arms", arm=arm)
            add_win_rates(lab, run, sessions, played)
    return run.id
