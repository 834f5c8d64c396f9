"""Removing players' data, and all that was derived from it."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from infra.errors import CannotWrite, PlaytellError
from infra.orchestration.history import clear_history
from warehouse.events.log import EventLog
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import tombstone
from warehouse.query.players import only_game
from warehouse.schema import links_of
from warehouse.schema.links import OF_PLAYER, OF_SESSION
from warehouse.storage import tombstones
from warehouse.storage.batches import table_of
from warehouse.storage.landing import Writer
from warehouse.storage.rejects import RejectFiles
from warehouse.storage.write_errors import explained_by_generation
from warehouse.upkeep.erasing import Erasure, erasing, game_of_row, linked
from warehouse.upkeep.generations import next_generation

_NAMES_SHOWN = 5
_AGAIN = "When it can be written, run the same command."
_NOT_ERASED = f"Their data is still in the workspace. {_AGAIN}"
_ERASED = f"Their rows are gone from the tables, but the old files may remain. {_AGAIN}"

# The tables in which a player can first appear.
_NAMING = {
    table: link
    for table, link in linked("player").items()
    if link.value == OF_PLAYER.value and table not in linked("pooled run")
}
_FOR_FINDING = {*_NAMING, "run_starts", "game_descriptions", "tombstones"}
_THEIR_SESSIONS = """
    SELECT game, player_id, session_id, source = 'simulated' AS is_bot
    FROM sessions SEMI JOIN gone_people USING (game, player_id)
    UNION
    SELECT game, player_id, session_id, false
    FROM imported_outcomes SEMI JOIN gone_people USING (game, player_id)"""


class UnknownPlayer(PlaytellError):
    """A name that was to be forgotten is nowhere in the workspace."""


class PlayerKey(NamedTuple):
    """A player's identity. A name identifies a player only within one game."""

    game: str
    player_id: str


class ForgottenCounts(NamedTuple):
    players: int
    sessions: int


def _stored_games(erasure: Erasure, players: Sequence[str]) -> dict[str, set[str]]:
    mentions = " UNION ".join(
        f"SELECT {game_of_row(table, link)} AS game, player_id FROM {table} AS t SEMI JOIN asked USING (player_id)"
        for table, link in _NAMING.items()
    )
    erasure.db.register("asked", pa.table({"player_id": pa.array(players, pa.string())}))
    games = defaultdict(set)
    for row in erasure.rows(f"FROM ({mentions}) WHERE game IS NOT NULL"):
        games[row["player_id"]].add(row["game"])
    return games


def _find_people(
    erasure: Erasure,
    rejects: RejectFiles,
    events: EventLog | None,
    players: Sequence[str],
    given: str | None,
) -> list[PlayerKey]:
    """Find the game of each known player. Forgotten ones count as known, so that a rerun can finish the work."""
    stored, rejected = _stored_games(erasure, players), rejects.games_of(players)
    digests = {row["tombstone"] for row in erasure.rows("FROM tombstones")}
    every_game = {row["game"] for row in erasure.rows("FROM games")}
    people = []
    for player in players:
        games = stored[player] | {game for game in rejected[player] if game}
        games |= events.games_of(player) if events else set()
        possible = {given} if given else every_game | games
        games |= {game for game in possible if tombstone(game, player) in digests}
        games &= possible
        if not games and (None in rejected[player] or erasure.damaged):
            games = possible  # nothing that can be read says which
        if games:
            people.append(PlayerKey(only_game(sorted(games), player), player))
    return people


def _mark_people(erasure: Erasure, people: Collection[PlayerKey]) -> None:
    erasure.db.from_arrow(pa.Table.from_pylist([one._asdict() for one in people])).insert_into(
        "gone_people"
    )


def _commit_tombstones(writer: Writer, erasure: Erasure, people: Collection[PlayerKey]) -> None:
    """Commit the digests that keep these people's data out of the workspace.

    `tombstone` stops imports of a name, and the other two kinds stop the rows of any job that is under way. A
    bot may be played again, so it gets only the first.
    """
    _mark_people(erasure, people)
    sessions = erasure.rows(_THEIR_SESSIONS)
    bots = {PlayerKey(row["game"], row["player_id"]) for row in sessions if row["is_bot"]}
    digests = {tombstone(*person) for person in people}
    digests |= {tombstones.of_person(*person) for person in people if person not in bots}
    digests |= {tombstones.of_session(row["session_id"]) for row in sessions if not row["is_bot"]}
    writer.land_tables(tombstones=table_of("tombstones", tombstone=sorted(digests)))


def _erase(
    folder: WorkspaceFolder, erasure: Erasure, people: Collection[PlayerKey], is_again: bool
) -> int:
    _mark_people(erasure, people)
    ((sessions,),) = erasure.db.execute(
        f"INSERT INTO gone_sessions SELECT DISTINCT session_id FROM ({_THEIR_SESSIONS})"
    ).fetchall()
    erasure.derive()
    if is_again:  # a file that was damaged last time has outlived the rows that said whose it was
        is_forgotten = f"{tombstones.OF_SESSION} IN (FROM tombstones)"
        erasure.also = {
            table: is_forgotten for table in folder.tables() if OF_SESSION in links_of(table)
        }
    old = folder.generation()
    try:
        next_generation(folder, erasure.rewrite, erasure.rewrite, keep_old=False)
    except PlaytellError as error:
        # The catalog cannot be made over a damaged file, which the caller reports.
        if isinstance(error, CannotWrite) or not erasure.damaged or folder.generation() == old:
            raise
    return sessions


def _clean_other_files(folder: WorkspaceFolder) -> None:
    for path in [*folder.path.glob("*report.html*"), *folder.rejects.glob(".*.partial")]:
        path.unlink()
    folder.clear_leftovers()


def _refuse_unknown(
    players: Sequence[str], people: Collection[PlayerKey], game: str | None
) -> None:
    found = {person.player_id for person in people}
    unknown = [player for player in players if player not in found]
    if not unknown:
        return
    listed = ", ".join(repr(player[:60]) for player in unknown[:_NAMES_SHOWN])
    if len(unknown) > _NAMES_SHOWN:
        listed += f" and {len(unknown) - _NAMES_SHOWN:,} more"
    where = f" in {game}" if game else ""
    advice = "List some with: playtell sql 'FROM sessions LIMIT 5'"
    if found:
        advice = f"The rest have been forgotten: {len(found):,}."
    raise UnknownPlayer(f"Unknown player {listed}{where}. {advice}")


def _event_log(folder: WorkspaceFolder) -> contextlib.AbstractContextManager[EventLog | None]:
    return (
        contextlib.closing(EventLog(folder))
        if folder.event_log.exists()
        else contextlib.nullcontext()
    )


def forget(path: Path, players: str | Sequence[str], game: str | None = None) -> ForgottenCounts:
    """Erase some players in one rewrite of the workspace. If it is interrupted, running it again finishes the
    work.

    Unknown names are reported after the others have been erased.
    """
    players = list(dict.fromkeys([players] if isinstance(players, str) else players))
    folder = WorkspaceFolder(path)
    with (
        folder.upkeep_lock(),
        explained_by_generation(folder, _NOT_ERASED, _ERASED),
        _event_log(folder) as events,
    ):
        writer = Writer(path)
        folder.clear_leftovers()
        with erasing(folder, _FOR_FINDING) as finding:
            rejects = RejectFiles(folder)
            people = _find_people(finding, rejects, events, players, game)
            if not people:
                _refuse_unknown(players, people, game)
            digests = writer.committed_keys("tombstones")
            is_again = any(tombstone(*person) in digests for person in people)
            _commit_tombstones(writer, finding, people)
        _clean_other_files(folder)
        rejects.remove_people(people)
        if events:
            events.erase(people)
        # Listed afresh, to see whatever was committed before the tombstones were.
        with erasing(folder) as erasure:
            sessions = _erase(folder, erasure, people, is_again)
        _clean_other_files(folder)
        clear_history(folder.prefect_home)
    if erasure.damaged:
        raise PlaytellError(
            f"{erasure.a_damaged_path(folder)} is damaged, and may still hold some of their data. What could "
            "be read has been cleaned. Restore it or delete its batch's folder, and forget them again."
        )
    _refuse_unknown(players, people, game)
    return ForgottenCounts(len(players), sessions)
