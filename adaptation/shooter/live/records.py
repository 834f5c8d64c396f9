"""The live game's records. One thread does all the writing, so that no level waits for the disk."""

import asyncio
import contextlib
import queue
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any, TypeVar

from adaptation.shooter.live.coach import Coach
from adaptation.shooter.live.deletions import Deletions
from adaptation.shooter.live.journey import (
    ARMS,
    BASELINE,
    FREE,
    FinishedLevel,
    Journey,
    load_journey,
    protocol_of,
)
from adaptation.shooter.live.match import Match
from adaptation.shooter.live.questions import FORMS, is_complete
from adaptation.shooter.live.tables import match_rows, outcome_of
from infra.digests import digest
from infra.errors import PlaytellError
from sim.shooter.description import GAME
from sim.shooter.level import built_in
from warehouse.games.description import tombstone
from warehouse.storage.batches import rows_of
from warehouse.storage.landing import Writer
from warehouse.storage.runs import describe

T = TypeVar("T")


class OutOfTurn(PlaytellError):
    """A page asked for something that is not the player's next step."""


class StalePage(OutOfTurn):
    """The player's state explains this, so the page shows that state and no error."""


class LiveRecords:
    """Stores what players do, and keeps each one's journey in memory.

    Call its methods through `do`. If it is given a consent text, it runs the study.
    """

    def __init__(
        self, writer: Writer, consent: str | None, pacing: bool = True, seconds: int | None = None
    ) -> None:
        self.writer, self.consent, self._pacing = writer, consent, pacing and consent is None
        self._seconds = seconds  # for newcomers: a participant keeps what they joined under
        self.coach: Coach | None = None  # until it is prepared
        self.deletions = Deletions(writer.workspace)
        self._thread = ThreadPoolExecutor(1, "records")
        self._journeys: dict[str, Journey] = {}
        self._handed_in: queue.SimpleQueue[Match] = queue.SimpleQueue()
        self._unsaved: list[Match] = []
        describe(writer, GAME)

    async def do(self, work: Callable[..., T], *arguments: Any) -> T:
        """Run the work on the records' thread. It is finished even if whoever asked for it has gone."""
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(work, *arguments)))

    def close(self) -> None:
        self._thread.submit(self._save).result()
        self._thread.shutdown()

    @property
    def consent_digest(self) -> str:
        return digest(self.consent)

    def is_forgotten(self, player: str) -> bool:
        """Whether their deletion has begun. It may not have finished."""
        if self.deletions.is_requested(player):
            return True
        return tombstone(GAME.name, player) in self.writer.committed_keys("tombstones")

    def refuse_forgotten(self, player: str) -> None:
        if self.is_forgotten(player):
            self._journeys.pop(player, None)
            raise StalePage("Your data has been deleted, or is being deleted.")

    def _new_journey(self, player: str) -> Journey:
        return Journey(player, self.consent is not None, self._pacing, self._seconds)

    def welcome(self, player: str) -> None:
        """A player whose key was just made has nothing to look up."""
        self._journeys[player] = self._new_journey(player)

    def _journey(self, player: str) -> Journey:
        if player not in self._journeys:
            self._journeys[player] = load_journey(self.writer.workspace, self._new_journey(player))
        return self._journeys[player]

    @contextlib.contextmanager
    def _in_step_with_the_disk(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._journeys.clear()
            raise

    def request_deletion(self, player: str) -> None:
        """It needs no coach, so it works while the game is being prepared."""
        self._unsaved = [match for match in self._unsaved if match.player != player]
        if not self.is_forgotten(player) and self._journey(player).has_data:
            self.deletions.request(player)
        self._journeys.pop(player, None)

    def hand_in(self, match: Match) -> None:
        """Queue a match, from any thread. Matches that end together are saved and read together."""
        if match.frames:
            self._handed_in.put(match)
            self._thread.submit(self._save)

    def keep(self, match: Match) -> None:
        """Save and read it now, for a caller that has no other thread."""
        self._unsaved.append(match)
        self._save()

    def _save(self) -> None:
        while not self._handed_in.empty():
            self._unsaved.append(self._handed_in.get())
        forgotten = {
            player for player in {m.player for m in self._unsaved} if self.is_forgotten(player)
        }
        self._unsaved = matches = [
            match for match in self._unsaved if match.player not in forgotten
        ]
        if not matches or not self.coach:
            return
        with self._in_step_with_the_disk():
            journeys = {match.player: self._journey(match.player) for match in matches}
            self.writer.land_tables(**match_rows(matches))  # on failure they stay, for the next try
            self._unsaved = []
            for match in matches:
                journeys[match.player].has_data = True
                if match.over:
                    play = FinishedLevel(match.id, match.stage, outcome_of(match), match.level.key)
                    journeys[match.player].plays.append(play)
            self.coach.catch_up(self.writer, list(journeys.values()))

    def journey(self, player: str) -> Journey:
        """Return the journey up to date, even if a restart came between a level's end and its reading."""
        if self._unsaved:
            self._save()
        self.refuse_forgotten(player)
        if not self.coach:
            raise StalePage("The game is still being prepared.")
        with self._in_step_with_the_disk():
            journey = self._journey(player)
            self.coach.catch_up(self.writer, [journey])
        return journey

    def start(self, player: str, scripted: bool, seed: int | None = None) -> Match:
        journey = self.journey(player)
        if journey.step not in (FREE, BASELINE, *ARMS):
            raise OutOfTurn("There is no level to play now.")
        level = (
            journey.levels[journey.slot].level
            if journey.slot
            else journey.shortened(built_in("standard"))
        )
        return Match(player, journey.step, level, scripted, seed)

    def enrol(self, player: str, scripted: bool, consent_digest: str) -> None:
        """Each participant gets the order that has been used less, which counterbalances them.

        `consent_digest` is that of the text on their page, which an earlier server may have sent.
        """
        journey = self.journey(player)
        if journey.step != "consent":
            raise OutOfTurn("There is nothing to consent to now.")
        if consent_digest != self.consent_digest:
            raise OutOfTurn(
                "The consent text has changed, so you have not joined yet. Please read the new one."
            )
        protocol = protocol_of(journey.seconds)
        earlier = self.writer.workspace.rows(
            "SELECT first_arm FROM participants WHERE protocol = ? AND scripted = ?",
            [protocol, scripted],
        )
        first = min(ARMS, key=[row["first_arm"] for row in earlier].count)
        row = {"player_id": player, "joined_at": datetime.now(UTC), "protocol": protocol}
        row |= {"consent": self.consent, "first_arm": first, "scripted": scripted}
        self.writer.land_tables(
            participants=rows_of("participants", [row]),
            protocols=rows_of("protocols", [{"protocol": protocol, "seconds": journey.seconds}]),
        )
        journey.first_arm, journey.has_data = first, True

    def answer(self, player: str, answers: Mapping[str, int]) -> None:
        journey = self.journey(player)
        if journey.step not in FORMS or not is_complete(journey.step, answers):
            raise OutOfTurn("These are not the answers that are due now.")
        rows = [
            {"player_id": player, "item": item, "value": value} for item, value in answers.items()
        ]
        self.writer.land_tables(answers=rows_of("answers", rows))
        journey.answers |= answers
