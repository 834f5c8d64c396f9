import re

import numpy as np
import pytest

from readers.situations.behaviours import behaviours
from readers.situations.history import Situations
from readers.situations.omissions import omissions
from readers.situations.summaries import summaries
from readers.situations.vocabulary import Vocabulary, with_kinds
from warehouse.query.decisions import Decision


def played(choices, wins):
    return [
        Decision(0, "k", ["a", "b"], c, {}, {"won": float(w)})
        for c, w in zip(choices, wins, strict=True)
    ]


def seen(session, like=None):
    return Situations(session, "k", Vocabulary.of([like or session]).kinds["k"])


def test_behaviours_are_counted_where_they_were_possible():
    situations = seen(played("aabba", [1, 0, 0, 1, 1]))
    counts = {
        act.name: (act.counts[situations.taken][act.possible].sum(), act.possible.sum())
        for act in behaviours(situations)
    }
    assert counts["takes a"] == (3, 5)
    assert counts["repeats after won was high"] == (1, 2)
    assert counts["repeats after won was low"] == (1, 2)
    assert counts["repeats after won was high and then low"] == (0, 1)


@pytest.mark.parametrize("row", range(5))
def test_no_summary_depends_on_its_own_choice_or_on_anything_later(row):
    one = played("aabba", [1, 0, 0, 1, 1])
    other = one[:row] + played("bbaab", [0, 1, 1, 0, 0])[row:]
    np.testing.assert_array_equal(
        summaries(seen(one))[: row + 1], summaries(seen(other, one))[: row + 1]
    )


def test_a_choice_is_credited_with_the_result_of_the_step_that_follows_it():
    session = [
        step
        for won in (1.0, 0.0)
        for step in (
            Decision(0, "k", ["a", "b"], "a", {}, {}),
            Decision(0, "next", ["x", "y"], "x", {}, {"won": won}),
        )
    ]
    assert seen(session).results[0].tolist() == [1, -1]


def test_a_log_with_no_kinds_gets_them_from_its_offers():
    session = [
        Decision(0, "choice", offered, offered[0], {}, {})
        for offered in (["go", "stop"], ["l", "r"])
    ]
    assert [d.kind for d in with_kinds(session, {"fork": ["l", "r"], "light": ["go", "stop"]})] == [
        "light",
        "fork",
    ]


def test_history_is_also_kept_apart_for_each_value_of_a_cue():
    cues = [1.0, 2.0, 3.0, 1.0, 2.0]
    session = [
        d._replace(state={"cue": c})
        for d, c in zip(played("abbaa", [1, 0, 1, 1, 0]), cues, strict=True)
    ]
    situations = seen(session)
    counts = {
        a.name: (a.counts[situations.taken][a.possible].sum(), a.possible.sum())
        for a in behaviours(situations)
    }
    assert counts["repeats the last choice under the same cue"] == (1, 2)
    assert counts["takes the option with the highest recent won under the same cue"] == (2, 2)
    assert counts["takes a when cue is 2"] == (1, 2)


def test_an_extreme_value_does_not_decide_what_is_high():
    wins = [1, 2, 3, 4] * 10 + [999]
    results = seen(played("a" * 41, wins)).results[0]
    assert (results > 0).tolist() == [won > 2.5 for won in wins]


def test_what_a_vocabulary_has_no_room_for_is_named():
    rng = np.random.default_rng(0)
    options = [f"card{number:02}" for number in range(13)]

    def crowded(turn):
        state = {f"x{number:02}": rng.random() for number in range(9)}
        state |= {"biome": f"biome {turn % 10}", "constant": 1.0, "unlogged": rng.random()}
        result = {name: rng.random() for name in ("gold", "hits", "time", "wins")}
        return Decision(0, "draft", options, options[0], state, result)

    rare = [Decision(0, f"rare{number}", ["a", "b"], "a", {}, {}) for number in range(6)]
    sessions = [[crowded(turn) for turn in range(40)], rare]
    without = ["state unlogged"]
    said = omissions(Vocabulary.of(sessions, without), sessions, without)
    named = [re.findall(r"'(\w+)'", sentence) for sentence in said]
    assert named[:5] == [
        ["rare5"],
        ["draft", "card12"],
        ["draft", "biome"],
        ["draft", "x08"],
        ["draft", "wins"],
    ]
    assert "the 6 rarest values" in said[2]


def test_nothing_is_said_of_a_vocabulary_that_has_room_for_everything():
    sessions = [played("aabba", [1, 0, 0, 1, 1])]
    assert omissions(Vocabulary.of(sessions), sessions) == []
