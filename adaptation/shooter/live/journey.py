"""Where one person stands. It is rebuilt from the warehouse, so a reload or a restart loses nothing."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from adaptation.shooter.generation.orders import VERSION as GENERATOR
from adaptation.shooter.live.questions import FORMS
from adaptation.shooter.live.tables import ABANDONED
from infra.digests import digest
from sim.shooter.description import GAME
from sim.shooter.level import Level
from warehouse import Workspace

BASELINE, FREE = "baseline", "free"
BEHAVIOUR, SELF_REPORT = "behaviour", "self-report"
ARMS = (BEHAVIOUR, SELF_REPORT)


class FinishedLevel(NamedTuple):
    session_id: str
    stage: str
    outcome: str
    level: str


class LevelSummary(NamedTuple):
    """What one level showed by itself."""

    session_id: str
    totals: dict[str, float]  # of its measures
    estimates: dict[str, float]  # of the traits that it showed


class PersonalLevel(NamedTuple):
    level: Level
    difficulty: float


@dataclass
class Journey:
    """One person's progress through free play or the study."""

    player: str
    in_study: bool
    paced: bool  # whether the levels made for them are paced
    seconds: int | None = None  # their levels are cut to this
    first_arm: str | None = None  # set on consenting
    # Whether they joined the study under a game or generator that has since changed.
    is_outdated: bool = False
    has_data: bool = False
    summary: LevelSummary | None = None  # of the latest of `plays`
    answers: dict[str, int] = field(default_factory=dict)
    plays: list[FinishedLevel] = field(default_factory=list)  # the finished ones, in order
    # Their profile after each of `plays`, by session.
    profiles: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    levels: dict[str, PersonalLevel] = field(default_factory=dict)  # by slot

    @property
    def step(self) -> str:
        """A form's name, the stage of a level to play, `consent`, `done` or `closed`."""
        if not self.in_study:
            return FREE
        if not self.first_arm:
            return "consent"
        arms = sorted(ARMS, key=lambda arm: arm != self.first_arm)
        done = {play.stage for play in self.plays}
        done |= {form for form, items in FORMS.items() if items[0].name in self.answers}
        steps = (BASELINE, "questionnaire", *arms, "background")
        step = next((one for one in steps if one not in done), "done")
        return "closed" if self.is_outdated and not done.issuperset(ARMS) else step

    @property
    def slot(self) -> str | None:
        """What its next level is kept under, if that is one made for this person."""
        if self.step == FREE and self.plays:
            after = f"after {self.plays[-1].session_id}"
            return f"{after}, paced" if self.paced else after
        return self.step if self.step in ARMS else None

    def shortened(self, level: Level) -> Level:
        return level.first(self.seconds) if self.seconds else level

    @property
    def unread(self) -> list[FinishedLevel]:
        return [play for play in self.plays if play.session_id not in self.profiles]


def protocol_of(seconds: int | None) -> str:
    """Name the study's conditions, so that only participants who shared them are pooled."""
    return digest(GAME.version, GENERATOR, seconds)[:8]


def load_journey(workspace: Workspace, journey: Journey) -> Journey:
    """Fill in a new journey from the warehouse."""

    def rows(sql: str) -> list[dict[str, Any]]:
        return workspace.rows(sql, [journey.player])

    joined = "FROM participants LEFT JOIN protocols USING (protocol) WHERE player_id = ?"
    for row in rows(joined):
        journey.first_arm = row["first_arm"]
        own = [
            one for one in (journey.seconds, row["seconds"]) if protocol_of(one) == row["protocol"]
        ]
        journey.seconds, journey.is_outdated = (own[0], False) if own else (None, True)
    journey.answers = {
        row["item"]: row["value"] for row in rows("FROM answers WHERE player_id = ?")
    }
    played = """SELECT session_id, stage, outcome, level FROM live_sessions JOIN sessions USING (session_id)
                WHERE player_id = ? ORDER BY started_at"""
    plays = [FinishedLevel(**row) for row in rows(played)]
    journey.plays = [play for play in plays if play.outcome != ABANDONED]
    journey.has_data = bool(plays or journey.first_arm)
    for row in rows("FROM live_profiles WHERE player_id = ?"):
        journey.profiles.setdefault(row["session_id"], []).append(row)
    for row in rows("FROM live_levels JOIN levels USING (level) WHERE player_id = ?"):
        level = Level.model_validate_json(row["spec"])
        journey.levels[row["slot"]] = PersonalLevel(level, row["difficulty"])
    return journey
