"""Removing one player's data, and all that was derived from it."""

from pathlib import Path

from infra.errors import PlaytellError
from warehouse.games.description import tombstone
from warehouse.logs.rejects import Rejects
from warehouse.query.players import GAMES_OF, LIVE_GAME, only_game
from warehouse.storage import tombstones
from warehouse.storage.batches import table_of
from warehouse.storage.folder import Folder
from warehouse.storage.landing import Writer
from warehouse.upkeep.erasing import Erasure, erasing
from warehouse.upkeep.generations import next_generation

_FITS = "tendency_fits response_fits personal_evidence model_fits regime_readings model_seats"
_THEIRS = """
    INSERT INTO own_sessions SELECT session_id FROM sessions WHERE game = $game AND player_id = $player;
    INSERT INTO gone_people SELECT $game, $player;
    INSERT INTO gone_players SELECT DISTINCT player_id FROM (
        SELECT player_id FROM sessions WHERE game = $game AND source <> 'imported'
        UNION ALL SELECT player_id FROM participants WHERE $game = $live_game) WHERE player_id = $player"""


def _game_of(erasure: Erasure, rejects: Rejects, player: str, given: str | None) -> str:
    """A player who has been forgotten is still known, so that an interrupted forgetting can be finished."""
    found = erasure.rows(GAMES_OF, player)
    rejected, known = rejects.games_of(player), [row["game"] for row in erasure.rows("FROM games")]
    games = {row["game"] for row in found} | {game for game in rejected if game}
    games &= {given} if given else games
    stones = {row["tombstone"] for row in erasure.rows("FROM tombstones")}
    candidates = [given] if given else known
    games = games or set([game for game in candidates if tombstone(game, player) in stones][:1])
    if not games and (None in rejected or erasure.damaged):
        games = set(candidates)  # nothing that can be read says which
    return only_game(sorted(games), player)


def _clean_files(folder: Folder) -> None:
    for report in folder.path.glob("*report.html*"):
        report.unlink()
    for partial in folder.rejects.glob(".*.partial"):
        partial.unlink()


def forget(path: Path, player: str, game: str | None = None) -> int:
    """Returns the number of their sessions. If it is interrupted, running it again finishes the work."""
    folder, writer = Folder(path), Writer(path)
    with folder.upkeep_lock():
        folder.clear_leftovers()
        with erasing(folder) as erasure:
            rejects = Rejects(folder, erasure.rows("FROM imports"))
            game = _game_of(erasure, rejects, player, game)
            is_bot = erasure.rows(
                "FROM sessions WHERE game = ? AND player_id = ? AND source = 'simulated' LIMIT 1",
                game,
                player,
            )
        is_again = tombstone(game, player) in writer.landed("tombstones")
        # A bot may be played again, but nothing more of a person may land.
        stones = [tombstone(game, player), *[tombstones.of_person(game, player)] * (not is_bot)]
        writer.land_tables(tombstones=table_of("tombstones", tombstone=stones))
        _clean_files(folder)
        rejects.remove(game, player)
        with erasing(folder, _FITS) as erasure:
            erasure.run(_THEIRS, game=game, player=player, live_game=LIVE_GAME)
            for table in _FITS.split():
                fitted = f"""SELECT run_id FROM {table} JOIN run_starts AS r USING (run_id)
                             WHERE r.game = $game AND player_id = $player"""
                erasure.run(
                    f"INSERT INTO gone_runs {fitted} GROUP BY run_id", game=game, player=player
                )
            erasure.derive(game)
            own = erasure.rows(
                """FROM own_sessions
                   UNION SELECT session_id FROM imported_outcomes SEMI JOIN gone_people USING (game, player_id)"""
            )
            if not is_bot:
                stones = [tombstones.of_session(row["session_id"]) for row in own]
                writer.land_tables(tombstones=table_of("tombstones", tombstone=stones))
            if is_again:
                erasure.also = f"{tombstones.OF_SESSION} IN (FROM tombstones)"
            try:
                next_generation(folder, erasure.rewrite, erasure.rewrite, keep_old=False)
            except PlaytellError:
                if (
                    not erasure.damaged
                ):  # else it is the catalog that cannot be made, over that file
                    raise
        folder.clear_leftovers()
    if erasure.damaged:
        raise PlaytellError(
            f"The file {folder.generation() / min(erasure.damaged)} is damaged, and may still hold some of their data. "
            "Restore or delete it, and forget them again. What could be read has been cleaned."
        )
    return len(own)
