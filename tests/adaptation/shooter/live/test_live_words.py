import re
from collections import defaultdict

from adaptation.shooter.live import words

LOW, HIGH = 0, 1


def profile(**intervals):
    ends = {trait: intervals.get(trait, (0.3, 0.7)) for trait in words.TRAIT_WORDINGS}
    return [
        {"trait": t, "lo": lo, "hi": hi, "estimate": (lo + hi) / 2} for t, (lo, hi) in ends.items()
    ]


def habits_in(text):
    return {
        (trait, end)
        for trait, wording in words.TRAIT_WORDINGS.items()
        for end in (LOW, HIGH)
        if wording.habits[end] in text
    }


def test_a_habit_is_named_in_both_places_or_in_neither():
    totals = defaultdict(float, frames=3600, hits=12)
    unclear, clear = (
        profile(aggression=(0.05, 0.55)),
        profile(aggression=(0.05, 0.4), skill=(0.7, 1)),
    )
    for traits, expected in ((unclear, set()), (clear, {("aggression", LOW), ("skill", HIGH)})):
        changes = " ".join(words.changes(traits, "TIMEOUT", totals, 0, False))
        assert habits_in(words.portrait(traits)) == habits_in(changes) == expected


def test_hits_are_given_as_the_reason_only_when_they_point_that_way():
    totals = defaultdict(float, frames=3600, hits=12)
    (easier,), (harder,) = (
        words.changes(profile(), "WIN", totals, step, False) for step in (-0.1, 0.1)
    )
    assert ("easier" in easier, "12" in easier) == (True, True)
    assert ("harder" in harder, "12" in harder, "hit" in harder) == (True, False, False)


def test_evidence_gives_counts_only_where_there_was_an_offer():
    def counts(**totals):
        return re.findall(r"\d+", words.evidence("skill", defaultdict(float, totals)))

    assert counts() == []
    assert counts(missiles_used=2, berserks_used=1, missile_offers=7) == ["3", "7"]
