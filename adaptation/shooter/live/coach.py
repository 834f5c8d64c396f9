"""Reading what people played, and making the level that each needs next."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from adaptation.outcomes import SessionOutcome, load_outcomes
from adaptation.rounds import add_advice
from adaptation.shooter.generation.orders import LevelOrder, fill
from adaptation.shooter.live.journey import SELF_REPORT, Journey, LevelSummary, PersonalLevel
from adaptation.shooter.live.questions import self_report
from adaptation.shooter.live.tables import level_rows
from adaptation.shooter.live.words import evidence
from adaptation.shooter.target import HitRateSurface
from adaptation.tuning import LevelRequest
from infra.digests import derive_seed
from readers.inputs.feature_tables import WANTED
from readers.posterior.amortized import SessionPosteriors
from readers.posterior.beliefs import BetaBeliefs
from sim.shooter.description import GAME
from warehouse import Workspace
from warehouse.query.batch_index import about
from warehouse.storage.batches import Tables, rows_of
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, instant_run

_TRAITS = GAME.trait_names


def _beliefs(profile: Sequence[dict[str, Any]]) -> BetaBeliefs:
    rows = sorted(profile, key=lambda row: _TRAITS.index(row["trait"]))
    return BetaBeliefs(*(np.array([[row[name] for row in rows]]) for name in ("alpha", "beta")))


def _by_session(workspace: Workspace, sql: str, ids: Sequence[str]) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {one: {} for one in ids}
    for row in about(workspace, ids).rows(sql, [list(ids)]):
        found[row["session_id"]][row["name"]] = row["value"]
    return found


def _totals(workspace: Workspace, ids: Sequence[str]) -> dict[str, dict[str, float]]:
    sql = f"SELECT session_id, measure AS name, value FROM measures WHERE {WANTED}"
    return _by_session(workspace, sql, ids)


def _sum_up(workspace: Workspace, journeys: Sequence[Journey]) -> None:
    """Bring up to date each journey's summary of its latest level."""
    latest = {j.plays[-1].session_id: j for j in journeys if j.plays}
    ids = [one for one, j in latest.items() if not j.summary or j.summary.session_id != one]
    if ids:
        sql = f"SELECT session_id, trait AS name, estimate AS value FROM readings WHERE split = 'live' AND {WANTED}"
        totals, estimates = _totals(workspace, ids), _by_session(workspace, sql, ids)
        for one in ids:
            latest[one].summary = LevelSummary(one, totals[one], estimates[one])


class Coach(NamedTuple):
    """Reads people's sessions, and chooses their next levels."""

    read: Callable[[Run, Sequence[str]], SessionPosteriors]  # also adds the readings to the run
    surface: HitRateSurface

    def _profiles(self, writer: Writer, run: Run, journeys: Sequence[Journey]) -> Tables:
        """Update each player's profile with their unread levels, as the replay loop does."""
        unread = [(journey, play) for journey in journeys for play in journey.unread]
        if not unread:
            return {}
        ids, rows = [play.session_id for _, play in unread], []
        posteriors, totals = self.read(run, ids), _totals(writer.workspace, ids)
        for i, (journey, play) in enumerate(unread):
            beliefs = posteriors.beliefs.take(slice(i, i + 1))
            place = journey.plays.index(play)
            if place > 0:
                previous = journey.plays[place - 1].session_id
                beliefs = _beliefs(journey.profiles[previous]).updated(beliefs)
            shown = beliefs.estimates()
            numbers = {"estimate": shown.value, "lo": shown.lo, "hi": shown.hi, **vars(beliefs)}
            journey.profiles[play.session_id] = [
                {name: None if np.isnan(v[0, k]) else float(v[0, k]) for name, v in numbers.items()}
                | {"player_id": journey.player, "session_id": play.session_id, "trait": trait.name}
                | {
                    "evidence": evidence(trait.name, totals[play.session_id]),
                    "unfamiliar": bool(posteriors.novelty[i] > 1),
                }
                for k, trait in enumerate(GAME.traits)
            ]
            rows += journey.profiles[play.session_id]
        return {"live_profiles": rows_of("live_profiles", rows)}

    def _level(
        self, run: Run, journey: Journey, outcomes: Mapping[str, SessionOutcome]
    ) -> dict[str, Any]:
        """Make the next level. The study's two come from a profile alone, since that is what it compares."""
        after = journey.plays[0 if journey.in_study else -1].session_id
        profile = _beliefs(journey.profiles[after]).mean[0]
        if journey.slot == SELF_REPORT:
            profile = np.array([*self_report(journey.answers, _TRAITS).values()])
        played = [
            outcomes[play.session_id] for play in journey.plays if play.session_id in outcomes
        ]
        advice = self.surface.advise(profile, played)
        if not journey.in_study:
            add_advice(run, [after], [advice])
        seed = derive_seed(journey.player, len(journey.plays))
        order = LevelOrder.of(LevelRequest(profile, advice.difficulty, seed, paced=journey.paced))
        level = journey.shortened(fill(order).level.parsed())
        journey.levels[str(journey.slot)] = PersonalLevel(level, advice.difficulty)
        made = {
            "level": level.key,
            "difficulty": advice.difficulty,
            "profile": list(order.profile.items()),
        }
        return {"player_id": journey.player, "slot": journey.slot, **made}

    def catch_up(self, writer: Writer, journeys: Sequence[Journey]) -> None:
        """Read and make whatever the journeys lack, in one batch for all of them."""
        run = instant_run("live", GAME, 0, {"sessions": sum(len(j.unread) for j in journeys)})
        tables = self._profiles(writer, run, journeys)
        waiting = [j for j in journeys if j.slot and j.slot not in j.levels]
        if waiting:
            ids = [play.session_id for j in waiting if not j.in_study for play in j.plays]
            outcomes = load_outcomes(writer.workspace, ids) if ids else {}
            tables["live_levels"] = rows_of(
                "live_levels", [self._level(run, j, outcomes) for j in waiting]
            )
            tables |= level_rows([journey.levels[str(journey.slot)].level for journey in waiting])
        is_used = "live_profiles" in tables or "player_offsets" in run.results
        writer.land_tables(**tables | (run.tables() if is_used else {}))
        _sum_up(writer.workspace, journeys)
