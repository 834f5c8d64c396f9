"""What the browser is told. A participant learns nothing of readings or arms until the study is done."""

from typing import Any

from adaptation.shooter.live.journey import ARMS, BASELINE, FREE
from adaptation.shooter.live.questions import FORMS
from adaptation.shooter.live.records import LiveRecords
from sim.shooter import scenes, stored
from sim.shooter.description import GAME
from warehouse import Workspace

_SHOWN = ("estimate", "lo", "hi", "evidence", "unfamiliar")
_FRAMES_PER_SCENE = 3


def state_of(records: LiveRecords, player: str) -> dict[str, Any]:
    journey = records.journey(player)
    step, plays = journey.step, journey.plays
    state: dict[str, Any] = {"code": player, "study": journey.in_study, "played": len(plays)}
    state["step"] = (
        "level" if step in (FREE, BASELINE, *ARMS) else "form" if step in FORMS else step
    )
    state["outcome"] = plays[-1].outcome if plays else None
    if step == "consent":
        state["consent"] = records.consent
    if step in FORMS:
        state["items"] = [item._asdict() for item in FORMS[step]]
    if step in (FREE, "done") and plays:
        rows = {row["trait"]: row for row in journey.profiles[plays[-1].session_id]}
        state["profile"] = [
            {"trait": t.name, "about": t.about} | {name: rows[t.name][name] for name in _SHOWN}
            for t in GAME.traits
        ]
        state["sessions"] = [play.session_id for play in plays]
    if step == FREE and journey.slot:
        level, difficulty = journey.levels[journey.slot]
        state["next"] = {
            "name": level.name,
            "about": level.about,
            "difficulty": difficulty,
            "paced": journey.paced,
        }
    return state


def may_watch(workspace: Workspace, session_id: str, player: str | None) -> bool:
    """Anyone may watch a bot, and a person only themselves."""
    sql = "FROM sessions WHERE session_id = ? AND game = ? AND (source = 'simulated' OR player_id = ?)"
    return bool(workspace.rows(sql, [session_id, GAME.name, player]))


def replay_of(workspace: Workspace, session_id: str) -> dict[str, Any]:
    decisions = workspace.rows(
        """SELECT t_s, kind, chosen, chosen = offered[1] AS taken, hp, danger
           FROM (FROM decisions WHERE session_id = $1)
           JOIN (FROM shooter_state WHERE session_id = $1) USING (seq) ORDER BY seq""",
        [session_id],
    )
    film = scenes.film(*stored.recording(workspace, session_id), _FRAMES_PER_SCENE)
    return {"film": film, "decisions": decisions}


def some_bots(workspace: Workspace) -> list[dict[str, Any]]:
    return workspace.rows(
        """SELECT session_id, string_agg(trait || ' ' || round(value, 1), ', ' ORDER BY trait) AS traits
           FROM (FROM sessions WHERE game = ? AND game_version = ? AND level = 'standard' AND policy = 'heuristic'
                 ORDER BY session_id LIMIT 4)
           JOIN truth USING (session_id) GROUP BY ALL ORDER BY ALL""",
        [GAME.name, GAME.version],
    )
