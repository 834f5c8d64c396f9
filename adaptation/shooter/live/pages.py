"""What the browser is told. A participant learns nothing of readings or arms until the study is done."""

from typing import Any

from adaptation.shooter.live import words
from adaptation.shooter.live.journey import ARMS, BASELINE, FREE, Journey, LevelSummary
from adaptation.shooter.live.questions import FORMS
from adaptation.shooter.live.records import LiveRecords
from sim.shooter import scenes, stored
from sim.shooter.description import GAME
from warehouse import Workspace
from warehouse.query.batch_index import about

_SHOWN = ("trait", "estimate", "lo", "hi", "evidence", "unfamiliar")
_FRAMES_PER_SCENE = 3
_STANDARD_DIFFICULTY = 0.5


def _profile(journey: Journey, summary: LevelSummary) -> list[dict[str, Any]]:
    """Each trait after the latest level, with what it was before, and what that level showed by itself."""
    *earlier, latest = (
        {row["trait"]: row for row in journey.profiles[play.session_id]}
        for play in journey.plays[-2:]
    )
    return [
        {name: latest[trait][name] for name in _SHOWN}
        | {"title": wording.title, "ends": wording.ends, "known": words.is_known(latest[trait])}
        | {"before": earlier[0][trait]["estimate"] if earlier else None}
        | {"alone": summary.estimates.get(trait)}
        for trait, wording in words.TRAIT_WORDINGS.items()
    ]


def _next_level(journey: Journey, summary: LevelSummary, profile: words.Profile) -> dict[str, Any]:
    level, difficulty = journey.levels[str(journey.slot)]
    last = journey.plays[-1]
    played_at = next(
        (at for made, at in journey.levels.values() if made.key == last.level), _STANDARD_DIFFICULTY
    )
    changes = words.changes(
        profile, last.outcome, summary.totals, difficulty - played_at, journey.paced
    )
    return {"name": level.name, "difficulty": difficulty, "changes": changes}


def deletion_state(records: LiveRecords, player: str, is_finished: bool) -> dict[str, Any]:
    step = "deleted" if is_finished else "deleting"
    return {"step": step, "code": player, "study": records.consent is not None}


def state_of(records: LiveRecords, player: str) -> dict[str, Any]:
    if records.is_forgotten(player):
        return deletion_state(records, player, not records.deletions.is_unfinished(player))
    journey = records.journey(player)
    step, plays, summary = journey.step, journey.plays, journey.summary
    state: dict[str, Any] = {"code": player, "study": journey.in_study, "played": len(plays)}
    state["step"] = (
        "level" if step in (FREE, BASELINE, *ARMS) else "form" if step in FORMS else step
    )
    state |= {"stored": journey.has_data, "outcome": plays[-1].outcome if plays else None}
    if step == "consent":
        state |= {"consent": records.consent, "consentDigest": records.consent_digest}
    if step in FORMS:
        state["items"] = [item._asdict() for item in FORMS[step]]
    if step in (FREE, "done") and summary:
        state["profile"] = profile = _profile(journey, summary)
        state["portrait"] = words.portrait(profile)
        state["result"] = words.result(plays[-1].outcome, summary.totals)
        state["sessions"] = [play.session_id for play in plays]
        if step == FREE:
            state["next"] = _next_level(journey, summary, profile)
    return state


def may_watch(workspace: Workspace, session_id: str, player: str | None) -> bool:
    """Anyone may watch a bot, and a person only themselves."""
    sql = "FROM sessions WHERE session_id = ? AND game = ? AND (source = 'simulated' OR player_id = ?)"
    return bool(workspace.rows(sql, [session_id, GAME.name, player]))


def replay_of(workspace: Workspace, session_id: str, viewer: str | None) -> dict[str, Any]:
    workspace = about(workspace, [session_id])
    (shown,) = workspace.rows(
        """SELECT CASE WHEN player_id = $2 THEN 'you' ELSE source END AS who, outcome,
                  (SELECT string_agg(trait || ' ' || round(value, 1), ', ' ORDER BY trait)
                   FROM truth WHERE session_id = $1) AS traits
           FROM sessions WHERE session_id = $1""",
        [session_id, viewer],
    )
    decisions = workspace.rows(
        """SELECT t_s, kind, chosen, chosen = offered[1] AS taken, hp, danger
           FROM (FROM decisions WHERE session_id = $1)
           JOIN (FROM shooter_state WHERE session_id = $1) USING (seq) ORDER BY seq""",
        [session_id],
    )
    level, seed, pressed = stored.recording(workspace, session_id)
    film = scenes.film(level, seed, pressed, _FRAMES_PER_SCENE)
    return {"film": film, "decisions": decisions, "level": level.name, **shown}


def some_bots(workspace: Workspace) -> list[dict[str, Any]]:
    return workspace.rows(
        """SELECT session_id, string_agg(trait || ' ' || round(value, 1), ', ' ORDER BY trait) AS traits
           FROM (FROM sessions WHERE game = ? AND game_version = ? AND level = 'standard' AND policy = 'heuristic'
                 ORDER BY session_id LIMIT 4)
           JOIN truth USING (session_id) GROUP BY ALL ORDER BY ALL""",
        [GAME.name, GAME.version],
    )
