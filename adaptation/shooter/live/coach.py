"""Reading what people played, and making the level that each needs next."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from adaptation.shooter.generation.orders import Order, fill
from adaptation.shooter.live.journey import ARMS, Journey
from adaptation.shooter.live.questions import self_report
from adaptation.shooter.live.tables import level_rows
from adaptation.shooter.target import Surface
from infra.digests import derive_seed
from readers.inputs.evidence import load_totals
from readers.posterior.beliefs import Beliefs
from readers.posterior.model import Reading
from sim.shooter.description import GAME
from sim.shooter.level import Level
from warehouse.storage.batches import Tables, rows_of
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, instant_run

_TRAITS = GAME.trait_names


def _beliefs(profile: Sequence[dict[str, Any]]) -> Beliefs:
    rows = sorted(profile, key=lambda row: _TRAITS.index(row["trait"]))
    return Beliefs(*(np.array([[row[name] for row in rows]]) for name in ("alpha", "beta")))


class Coach(NamedTuple):
    read: Callable[[Run, Sequence[str]], Reading]  # also adds the readings to the run
    surface: Surface
    seconds: float | None  # every level is cut to this

    def shortened(self, level: Level) -> Level:
        return level.first(self.seconds) if self.seconds else level

    def _profiles(self, writer: Writer, journeys: Sequence[Journey]) -> Tables:
        """Each play updates its player's profile, as in the replay loop."""
        unread = [(journey, play) for journey in journeys for play in journey.unread]
        if not unread:
            return {}
        ids, rows = [play.session_id for _, play in unread], []
        run = instant_run("live", GAME, 0, {"sessions": len(ids)})
        (read, surprise, _), totals = self.read(run, ids), load_totals(writer.workspace, ids)
        for i, (journey, play) in enumerate(unread):
            beliefs = read.take(slice(i, i + 1))
            if place := journey.plays.index(play):
                beliefs = _beliefs(journey.profiles[journey.plays[place - 1].session_id]).updated(
                    beliefs
                )
            shown = beliefs.estimates()
            numbers = {"estimate": shown.value, "lo": shown.lo, "hi": shown.hi, **vars(beliefs)}
            journey.profiles[play.session_id] = [
                {name: None if np.isnan(v[0, k]) else float(v[0, k]) for name, v in numbers.items()}
                | {"player_id": journey.player, "session_id": play.session_id, "trait": trait.name}
                | {
                    "evidence": trait.evidence.format_map(totals[play.session_id]),
                    "unfamiliar": bool(surprise[i] > 1),
                }
                for k, trait in enumerate(GAME.traits)
            ]
            rows += journey.profiles[play.session_id]
        return run.tables() | {"live_profiles": rows_of("live_profiles", rows)}

    def _level(self, journey: Journey) -> dict[str, Any]:
        """The study's two levels come from one generator, unrefined as in the paper."""
        if journey.slot == ARMS[1]:
            profile = self_report(journey.answers, _TRAITS)
        else:
            after = journey.plays[0 if journey.in_study else -1].session_id
            profile = dict(
                zip(
                    _TRAITS,
                    _beliefs(journey.profiles[after]).mean[0].round(3).tolist(),
                    strict=True,
                )
            )
        seed, target = derive_seed(journey.player, len(journey.plays)), self.surface.target(profile)
        level = self.shortened(
            fill(Order(profile, target, seed, refined=not journey.in_study)).level.parsed()
        )
        journey.levels[str(journey.slot)] = level, target.difficulty
        made = {
            "level": level.key,
            "difficulty": target.difficulty,
            "profile": list(profile.items()),
        }
        return {"player_id": journey.player, "slot": journey.slot, **made}

    def catch_up(self, writer: Writer, journeys: Sequence[Journey]) -> None:
        """Read and make whatever the journeys lack, in one batch for all of them."""
        tables = self._profiles(writer, journeys)
        if waiting := [j for j in journeys if j.slot and j.slot not in j.levels]:
            tables["live_levels"] = rows_of(
                "live_levels", [self._level(journey) for journey in waiting]
            )
            tables |= level_rows([journey.levels[str(journey.slot)][0] for journey in waiting])
        writer.land_tables(**tables)
