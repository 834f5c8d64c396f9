"""The people whom a search uses, and those whom it never sees."""

import math
from typing import NamedTuple

import numpy as np

from infra.digests import derive_seed, digest
from infra.errors import PlaytellError
from infra.progress import note
from readers.interface import Cohort
from readers.sampling.likelihood import PlayerRecord
from readers.sampling.records import CohortRecords
from warehouse import Workspace
from warehouse.query.decisions import load_decisions

_GROUPS_OF_EPISODES = 30
_FINAL_EVERY = 5  # one person in this many is set aside
# With fewer people, two are not set aside, or a t-test over the rest has next to no power.
LEAST_PEOPLE = 10
LEAST_CHOICES = 200
# These bound the time and the memory. A larger sample would only find effects too small to be worth a trait.
_MOST_PEOPLE = 2000
_MOST_DECISIONS = 50_000
_MOST_DECISIONS_EACH = 1000


class PeopleSplit(NamedTuple):
    searched: list[PlayerRecord]
    final: list[PlayerRecord]
    final_players: list[str]
    session_ids: list[str]  # of both groups

    @property
    def version(self) -> str:
        """It changes whenever the people or the lengths of their records do."""
        return digest(self.session_ids, [one.decisions for one in self.searched + self.final])


def real_choices(record: PlayerRecord) -> int:
    """The decisions that had more than one option."""
    return sum(len(decision.offered) > 1 for session in record.sessions for decision in session)


def _kept_lengths(lengths: list[int]) -> list[int]:
    """How many decisions are used of each of a person's sessions."""
    before = np.cumsum([0, *lengths[:-1]])
    return np.clip(_MOST_DECISIONS_EACH - before, 0, lengths).tolist()


def _sample(everyone: CohortRecords, seed: int) -> CohortRecords:
    """People in random order, as many as the limits allow."""
    players = everyone.cohort.players
    places = np.flatnonzero(everyone.decisions).tolist()
    places.sort(key=lambda place: derive_seed(seed, "discovery", players[place]))
    totals = np.cumsum(np.minimum(everyone.decisions[places], _MOST_DECISIONS_EACH))
    affordable = int((totals <= _MOST_DECISIONS).sum())
    return everyone.only(places[: min(affordable, _MOST_PEOPLE)])


def _loaded(
    workspace: Workspace, sample: CohortRecords, seed: int
) -> tuple[dict[str, PlayerRecord], list[str]]:
    """The records of those who made a real choice, by name, and the sessions that were read."""
    cohort = sample.cohort
    kept = [
        {session_id: n for session_id, n in zip(ids, _kept_lengths(lengths), strict=True) if n}
        for ids, lengths in zip(cohort.sessions, sample.session_lengths, strict=True)
    ]
    session_ids = [session_id for own in kept for session_id in own]
    sessions = iter(load_decisions(workspace, cohort.game, session_ids).sessions())
    records = {
        player: PlayerRecord(
            [next(sessions)[:length] for length in own.values()],
            [sample.label(place, session_id) for session_id in own],
            derive_seed(seed, player),
        )
        for place, (player, own) in enumerate(zip(cohort.players, kept, strict=True))
    }
    return {player: one for player, one in records.items() if real_choices(one)}, session_ids


def in_groups_of_episodes(models: Cohort) -> Cohort:
    """There are seldom enough models to hold some out, so groups of their episodes stand for people."""
    if len(models.players) >= LEAST_PEOPLE:
        return models
    each = math.ceil(_GROUPS_OF_EPISODES / len(models.players))
    note(
        f"Each model's episodes are dealt into up to {each} groups, which count as people. So the held-out "
        "figures are for further episodes of these models, and not for other models."
    )
    groups = {
        f"{player}, group {number + 1}": sessions[number::each]
        for player, sessions in zip(models.players, models.sessions, strict=True)
        for number in range(min(each, len(sessions)))
    }
    return models._replace(sessions=list(groups.values()), players=list(groups))


def split_people(workspace: Workspace, everyone: CohortRecords, seed: int) -> PeopleSplit:
    """Raises PlaytellError if the log is too small."""
    records, session_ids = _loaded(workspace, _sample(everyone, seed), seed)
    choices = sum(map(real_choices, records.values()))
    if len(records) < LEAST_PEOPLE or choices < LEAST_CHOICES:
        raise PlaytellError(
            f"The log of {everyone.cohort.game.name} is too small to find a model in: that needs "
            f"{LEAST_PEOPLE} people and {LEAST_CHOICES} choices, and it has {len(records):,} and {choices:,}. "
            "`playtell read --reader tendencies` works on smaller logs."
        )
    used, logged = sum(one.decisions for one in records.values()), everyone.decisions.sum()
    if logged > _MOST_DECISIONS or everyone.decisions.max() > _MOST_DECISIONS_EACH:
        note(
            f"Using {used:,} of the {logged:,} decisions: at most the first "
            f"{_MOST_DECISIONS_EACH:,} of each of {len(records):,} people."
        )
    final_players = list(records)[_FINAL_EVERY - 1 :: _FINAL_EVERY]
    final = [records.pop(player) for player in final_players]
    return PeopleSplit(list(records.values()), final, final_players, session_ids)
