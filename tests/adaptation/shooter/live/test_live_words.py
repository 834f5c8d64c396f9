from collections import defaultdict

from adaptation.shooter.live import words


def profile(**intervals):
    ends = {trait: intervals.get(trait, (0.3, 0.7)) for trait in words.TRAIT_WORDINGS}
    return [
        {"trait": t, "lo": lo, "hi": hi, "estimate": (lo + hi) / 2} for t, (lo, hi) in ends.items()
    ]


def test_a_habit_is_named_in_both_places_or_in_neither():
    totals = defaultdict(float, frames=3600, hits=12)
    unclear, clear = (
        profile(aggression=(0.05, 0.55)),
        profile(aggression=(0.05, 0.4), skill=(0.7, 1)),
    )
    assert words.portrait(unclear) == "No habit of yours stands out yet."
    assert len(words.changes(unclear, "TIMEOUT", totals, 0, False)) == 1
    assert words.portrait(clear) == "You seem to use your special weapons freely, and hang back."
    assert "you hang back" in words.changes(clear, "TIMEOUT", totals, 0, False)[1]


def test_hits_are_given_as_the_reason_only_when_they_point_that_way():
    totals = defaultdict(float, frames=3600, hits=12)
    (easier,), (harder,) = (
        words.changes(profile(), "WIN", totals, step, False) for step in (-0.1, 0.1)
    )
    assert "easier than the last one, because you were hit 12 times" in easier
    assert "hit" not in harder
    assert words.evidence("skill", totals) == "had no chance to use one"
