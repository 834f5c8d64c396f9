"""One person's traits, as the readers of their choices have found them."""

from typing import Any

from readers.inputs.cohorts import sessions_of
from readers.interface import Cohort, Materials
from readers.registry import build_reader, default_reader
from readers.scoring import keep
from warehouse import Workspace
from warehouse.storage.runs import recorded_run

# Where the person stands is among those whom the same reader has read from the same source.
_TRAITS = """
    WITH peers AS (
        SELECT game, player_id FROM sessions WHERE game = $1 AND (source = 'imported') = (
            SELECT bool_or(source = 'imported') FROM sessions WHERE game = $1 AND player_id = $2)
    ), everyone AS MATERIALIZED (FROM profiles SEMI JOIN peers USING (game, player_id))
    SELECT reader_id, trait, p.estimate, p.lo, p.hi, p.sessions, p.verdict, p.converged,
           avg((o.estimate < p.lo)::INT) FILTER (o.player_id <> $2) AS above_lo,
           avg((o.estimate < p.hi)::INT) FILTER (o.player_id <> $2) AS above_hi,
           min(coalesce(o.lo, o.estimate)) AS everyone_lo, max(coalesce(o.hi, o.estimate)) AS everyone_hi
    FROM (FROM everyone WHERE player_id = $2) AS p JOIN everyone AS o USING (reader_id, trait)
    GROUP BY reader_id, trait, p.estimate, p.lo, p.hi, p.sessions, p.verdict, p.converged
    ORDER BY NOT starts_with(reader_id, 'likelihood'), NOT starts_with(reader_id, 'posterior'), reader_id, trait"""
_FITS = """
    SELECT policy, log_loss, chance_log_loss, flagged FROM player_fit
    WHERE game = $1 AND player_id = $2 ORDER BY log_loss, policy"""


def is_in_logs(workspace: Workspace, game: str, player: str) -> bool:
    sql = "FROM sessions WHERE game = ? AND player_id = ? AND source = 'imported' LIMIT 1"
    return bool(workspace.rows(sql, [game, player]))


def reader_for_logs(materials: Materials, can_play: bool) -> str:
    """The best that can be had. Without the simulator, the posterior must have been trained already."""
    game, stored = materials.game, "FROM reader_models WHERE game = ? AND game_version = ? LIMIT 1"
    at_hand = (
        can_play
        or game.player_traits
        or materials.workspace.rows(stored, [game.name, game.version])
    )
    return default_reader(game) if at_hand else "featreg"


def read_simulated_player(materials: Materials, player: str) -> None:
    """Read all of a simulated player's sessions together, unless the game's default reader has."""
    game, name = materials.game, default_reader(materials.game)
    ids = sessions_of(materials.workspace, game, player)
    done = "FROM profiles WHERE game = ? AND player_id = ? AND reader_id = ? LIMIT 1"
    if not materials.workspace.rows(done, [game.name, player, name]):
        reader, cohort = build_reader(name, materials), Cohort(game, [ids], [player])
        settings = {"sessions": len(ids), "reader": name}
        with recorded_run(
            materials.writer, "profile", materials.curriculum.game, materials.seed, settings
        ) as run:
            run.use(ids, "profile")
            keep(run, game, reader.set_up, "profile", cohort, reader.read(cohort))


def traits_of(workspace: Workspace, game: str, player: str) -> list[dict[str, Any]]:
    return workspace.rows(_TRAITS, [game, player])


def fits_of(workspace: Workspace, game: str, player: str) -> list[dict[str, Any]]:
    return workspace.rows(_FITS, [game, player])
