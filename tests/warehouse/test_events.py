"""Whatever the service acknowledges reaches the warehouse as it was given."""

import asyncio
import random
from collections import Counter
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

import playtell
from adaptation.service.intake import BadRequest, Intake
from warehouse.events.forms import GameEvent
from warehouse.folder import WorkspaceFolder

WORDS = [
    *(
        "ann",
        "Ann",
        " bo  b ",
        "e\u0301",
        "名前",
        "a,b",
        "a|b",
        "a;b",
        'say "x"',
        "[1]",
        "{x}",
        "it's",
    ),
    *("007", "1.0", "1,5", "1e5", "NA", "null", "-", "true", "=1+1", "player", "event_player"),
    *("Total", "sum", "# note", "---"),
    *("x\ty", "\u00a0z", "2026-01-01", "12:30", 0, 12, 12.0, -3, 10**18),
]
NUMBERS = [0, 1, -2.5, 1e-9, 1e15, 1234.567, True, None]


def any_event(rng, number):
    def word():
        return rng.choice(WORDS)

    def some(**fields):
        return {name: value for name, value in fields.items() if rng.random() < 0.5}

    offered = rng.sample(WORDS, rng.randint(1, 3))
    attempt = {"level": word(), "won": rng.random() < 0.5} | some(attempts=3, topic=word())
    session = {"difficulty": rng.random(), "measure": rng.random()} | some(outcome=word())
    decision = {"offered": offered, "chosen": offered[0]} | some(
        kind=word(),
        state=some(hp=rng.choice(NUMBERS), room=str(word())),
        result=some(gain=rng.choice(NUMBERS)),
    )
    if number > 450 and rng.random() < 0.5:
        decision["attr"] = {"price": [rng.choice(NUMBERS) for _ in offered]}
    common = some(session=word(), regime=word(), time=rng.choice([1.8e9, 1.7e12, "1995-01-01"]))
    return {"id": number, "player": word()} | common | rng.choice([attempt, decision, session])


async def acknowledged(path, events):
    intake, taken = Intake(WorkspaceFolder(path)), []
    game = SimpleNamespace(columns={}, adviser=None)
    for fields in events:
        try:
            event = GameEvent.model_validate(fields)
            await intake.record("g", game, [event])
        except (ValidationError, BadRequest):
            continue
        taken.append(event)
    await intake.close()
    return taken


@pytest.mark.parametrize("seed", [0])
def test_every_event_that_passes_the_checks_is_imported(writer, seed):
    rng, path = random.Random(seed), writer.workspace.path
    lab, taken = playtell.open(path), []
    for first in (0, 300):
        events = [any_event(rng, number) for number in range(first, first + 300)]
        taken += asyncio.run(acknowledged(path, events))
        lab.sql("FROM sessions")
    assert len(taken) > 400
    assert not list(path.glob("rejects/*.csv"))

    def stored(columns, table):
        rows = lab.sql(f"SELECT player_id, {columns} FROM {table} JOIN sessions USING (session_id)")
        return Counter(tuple(row.values()) for row in rows)

    assert stored("attempts.level, wins", "attempts") == Counter(
        (one.player, one.level, one.won) for one in taken if one.level
    )
    assert stored("chosen, len(offered)", "decisions") == Counter(
        (one.player, one.chosen, len(one.offered)) for one in taken if one.offered
    )
    sessions = {
        (one.player, one.regime, one.session or one.id)
        for one in taken
        if one.difficulty is not None
    }
    assert len(lab.sql("SELECT DISTINCT session_id FROM imported_outcomes")) == len(sessions)


def test_events_that_share_a_time_keep_their_order_whatever_others_do(writer):
    events = [{"player": "ann", "won": won, "time": 1.8e9} for won in (0, 0, 1)]
    events += [{"player": "bo", "won": 1, "time": 1.7e9 - back} for back in (0, 5)]
    path = writer.workspace.path
    asyncio.run(acknowledged(path, [one | {"id": n, "level": "a"} for n, one in enumerate(events)]))
    query = "SELECT wins FROM attempts JOIN sessions USING (session_id) WHERE player_id = 'ann' ORDER BY seq"
    assert [row["wins"] for row in playtell.open(path).sql(query)] == [0, 0, 1]
