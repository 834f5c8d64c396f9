"""Where one person stands. It is rebuilt from the warehouse, so a reload or a restart loses nothing."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from adaptation.shooter.live.questions import FORMS
from sim.shooter.level import Level
from warehouse import Workspace

BASELINE, FREE = "baseline", "free"
ARMS = ("behaviour", "self-report")


class Play(NamedTuple):
    session_id: str
    stage: str
    outcome: str


@dataclass
class Journey:
    player: str
    in_study: bool
    paced: bool  # whether the levels made for them are
    first_arm: str | None = None  # set on consenting
    answers: dict[str, int] = field(default_factory=dict)
    plays: list[Play] = field(default_factory=list)  # the finished ones, in order
    profiles: dict[str, list[dict[str, Any]]] = field(
        default_factory=dict
    )  # after each, by session
    levels: dict[str, tuple[Level, float]] = field(default_factory=dict)  # with difficulty, by slot

    @property
    def step(self) -> str:
        """A form's name, the stage of a level to play, `consent` or `done`."""
        if not self.in_study:
            return FREE
        if not self.first_arm:
            return "consent"
        arms = sorted(ARMS, key=lambda arm: arm != self.first_arm)
        done = {play.stage for play in self.plays}
        done |= {form for form, items in FORMS.items() if items[0].name in self.answers}
        return next(
            (s for s in (BASELINE, "questionnaire", *arms, "background") if s not in done), "done"
        )

    @property
    def slot(self) -> str | None:
        """What its next level is kept under, if that is one made for this person."""
        if self.step == FREE and self.plays:
            return f"after {self.plays[-1].session_id}" + ", paced" * self.paced
        return self.step if self.step in ARMS else None

    @property
    def unread(self) -> list[Play]:
        return [play for play in self.plays if play.session_id not in self.profiles]


def load_journey(workspace: Workspace, journey: Journey) -> Journey:
    """Fills in a new journey."""

    def rows(sql: str) -> list[dict[str, Any]]:
        return workspace.rows(sql, [journey.player])

    for row in rows("FROM participants WHERE player_id = ?"):
        journey.first_arm = row["first_arm"]
    journey.answers = {
        row["item"]: row["value"] for row in rows("FROM answers WHERE player_id = ?")
    }
    played = """SELECT session_id, stage, outcome FROM live_sessions JOIN sessions USING (session_id)
                WHERE player_id = ? AND outcome <> 'ABANDONED' ORDER BY started_at"""
    journey.plays = [Play(**row) for row in rows(played)]
    for row in rows("FROM live_profiles WHERE player_id = ?"):
        journey.profiles.setdefault(row["session_id"], []).append(row)
    for row in rows("FROM live_levels JOIN levels USING (level) WHERE player_id = ?"):
        journey.levels[row["slot"]] = Level.model_validate_json(row["spec"]), row["difficulty"]
    return journey
