import re
from dataclasses import replace

import pytest

from readers.inputs.leakage import LeakError, check
from readers.inputs.records import load_records
from readers.inputs.transcript import transcript
from sim.batches import played_batch
from sim.contract import Session
from sim.shooter.description import GAME
from sim.shooter.level import Level, built_in
from sim.shooter.playing import TRAITS
from sim.shooter.simulator import Shooter
from warehouse.storage.landing import Writer

TRUTH = dict(zip(TRAITS, (0.731, 0.419, 0.587, 0.263), strict=True))


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    writer = Writer(tmp_path_factory.mktemp("transcripts"))
    tailored = Level(**{**built_in("probe").model_dump(), "name": "for-an-expert"})
    sessions = [
        Session(level, "utility", TRUTH, 987654) for level in (built_in("standard"), tailored)
    ]
    writer.commit(played_batch(Shooter(), sessions, ["session-one", "session-two"]))
    return load_records(writer.workspace, GAME, ["session-one", "session-two"])


def test_a_transcript_has_every_decision_event_and_window_in_order(records):
    record = records[0]
    lines = transcript(GAME, record).splitlines()
    assert re.fullmatch(r"Session: level standard, .*, final HP \d+, missiles left \d", lines[0])
    assert len(lines) == 3 + len(record.decisions) + len(record.events) + 2 * len(record.windows)
    assert (
        sum("chose leave" in line for line in lines)
        == record.measures["orbs_expired"] + (record.measures["gifts_expired"])
    )
    times = [float(match[1]) for line in lines if (match := re.match(r"([\d.]+)s ", line))]
    assert times == sorted(times)
    assert f"orbs picked {record.measures['orbs_picked']:.0f}," in lines[-2]


def test_positions_are_bands_or_exact_numbers(records):
    assert re.search(r"0-10s position (front|middle|back),", transcript(GAME, records[0]))
    assert re.search(r"0-10s position \d{3} px", transcript(GAME, records[0], "exact"))


def test_nothing_that_a_reader_gets_reveals_the_truth(records):
    for record in records:
        seen = repr(record) + transcript(GAME, record, "exact")
        for secret in (
            "session-",
            "987654",
            "utility",
            "expert",
            *TRUTH,
            *map(str, TRUTH.values()),
        ):
            assert secret not in seen


@pytest.mark.parametrize(
    "word", ["Dodge", "skills", "hit_rate", "Ground-Truth", "z_score", "heuristic", "wants_fight"]
)
def test_a_denied_word_fails_hard(records, word):
    with pytest.raises(LeakError):
        transcript(GAME, replace(records[0], events=[(1.0, f"saw {word}=1", None)]))


def test_a_word_that_merely_contains_a_denied_one_passes():
    check("picked up a skillet", GAME)
    with pytest.raises(LeakError, match="skill"):
        check("picked up a skillet with skill", GAME)
