"""A level's result, a profile and the next level's changes, in a player's words."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from adaptation.shooter.target import AIMED_HITS_A_MINUTE
from sim.shooter import constants as c

Totals = Mapping[str, float]
Profile = Sequence[Mapping[str, Any]]


class TraitWording(NamedTuple):
    """How a trait is put to a player. Each pair is for its low end and then its high end."""

    title: str
    ends: tuple[str, str]
    habits: tuple[str, str]  # after "You"
    changes: tuple[str, str] | None = None  # what `generation.rules` does for such a player


TRAIT_WORDINGS = {
    "dodge": TraitWording(
        "Dodging", ("takes hits", "slips through"), ("take a lot of hits", "slip past most fire")
    ),
    "collector": TraitWording(
        "Collecting",
        ("lets pickups go", "chases pickups"),
        ("let pickups go", "go out of your way for pickups"),
        ("Most orbs lie well clear of their guards", "Most orbs lie close to their guards"),
    ),
    "aggression": TraitWording(
        "Attacking",
        ("hangs back", "presses forward"),
        ("hang back", "press forward to fight"),
        ("Few tough enemies come alone to be chased", "More tough enemies come alone to be chased"),
    ),
    "skill": TraitWording(
        "Special weapons",
        ("saves them", "uses them freely"),
        ("save your special weapons", "use your special weapons freely"),
        (
            "There are few crowds to clear, and few spare missiles",
            "There are more crowds to clear, and more spare missiles",
        ),
    ),
}
_POINTS = {
    "gun_kills": 100,
    "berserk_kills": 100,
    "missile_kills": 100,
    "orbs_picked": 50,
    "final_hp": 10,
}
_FOR_A_WIN = 2000
WIDE = 0.6  # an interval that spans more of the scale says next to nothing
_SAME_DIFFICULTY = 0.015


def _count(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,.0f} {noun if round(number) == 1 else plural or noun + 's'}"


def result(outcome: str, totals: Totals) -> dict[str, Any]:
    kills = sum(totals[name] for name in _POINTS if name.endswith("kills"))
    ending = {
        "WIN": "You beat the boss",
        "LOSS": f"You lasted {_count(totals['frames'] / c.FPS, 'second')}",
    }.get(outcome, "You lasted to the end")
    points = sum(worth * totals[name] for name, worth in _POINTS.items())
    bonus = _FOR_A_WIN if outcome == "WIN" else 0
    return {
        "score": round(points) + bonus,
        "ending": f"{ending}, with {_count(kills, 'enemy', 'enemies')} down, "
        f"{_count(totals['orbs_picked'], 'orb')} and {totals['final_hp']:.0f} HP left.",
    }


def evidence(trait: str, totals: Totals) -> str:
    """Say what a level showed of a trait, in words that follow "your ship"."""

    def share(done: str, offered: str, noun: str) -> str:
        some, whole = (sum(totals[name] for name in names.split()) for names in (done, offered))
        return f"took {some:,.0f} of {_count(whole, noun)}" if whole else f"had no {noun}"

    front, back = (
        totals[f"{at}_frames"] / max(totals["flight_frames"], 1) for at in ("front", "back")
    )
    return {
        "dodge": f"was hit {_count(totals['hits'], 'time')} while {_count(totals['bullets_fired'], 'bullet')} flew",
        "collector": share("orbs_picked gifts_picked", "orbs_spawned gifts_spawned", "pickup"),
        "aggression": f"flew well forward {front:.0%} of the time, and at the back {back:.0%}",
        "skill": f"{share('missiles_used berserks_used', 'missile_offers berserk_offers', 'chance')} to use one",
    }[trait]


def is_known(row: Mapping[str, Any]) -> bool:
    return row["estimate"] is not None and row["hi"] - row["lo"] <= WIDE


def _is_clear(row: Mapping[str, Any]) -> bool:
    """A habit is named only if its whole interval is on one side of the middle."""
    return is_known(row) and (row["lo"] > 0.5 or row["hi"] < 0.5)


def _for_their_end(pair: tuple[str, str], row: Mapping[str, Any]) -> str:
    low, high = pair
    return high if row["estimate"] > 0.5 else low


def _habit(row: Mapping[str, Any]) -> str:
    return _for_their_end(TRAIT_WORDINGS[row["trait"]].habits, row)


def portrait(profile: Profile) -> str:
    clear = sorted(filter(_is_clear, profile), key=lambda row: -abs(row["estimate"] - 0.5))
    if not clear:
        middling = sum(map(is_known, profile)) > len(profile) / 2
        return (
            "No habit of yours stands out yet."
            if middling
            else "It is too early to say how you play."
        )
    *first, last = map(_habit, clear[:3])
    return f"You seem to {', '.join(first) + ', and ' if first else ''}{last}."


def changes(profile: Profile, outcome: str, totals: Totals, step: float, paced: bool) -> list[str]:
    """Say what is different in the next level, and why. `step` is its difficulty less the last one's."""
    rate = totals["hits"] * 60 * c.FPS / max(totals["frames"], 1)
    extra_hits = rate - AIMED_HITS_A_MINUTE
    if abs(step) < _SAME_DIFFICULTY:
        said = ["It is about as hard as the last one."]
    else:
        why = "going by your whole profile, since one level is too little to go on"
        if step < 0 and outcome == "LOSS":
            why = "because you were shot down"
        elif abs(extra_hits) > 1 and (step < 0) == (extra_hits > 0):
            aim = f"the game aims for about {AIMED_HITS_A_MINUTE:.0f}"
            why = f"because you were hit {_count(rate, 'time')} a minute, and {aim}"
        said = [f"It is {'harder' if step > 0 else 'easier'} than the last one, {why}."]
    for row in filter(_is_clear, profile):
        made = TRAIT_WORDINGS[row["trait"]].changes
        if made:
            said.append(f"{_for_their_end(made, row)}, because so far you {_habit(row)}.")
    if paced:
        said.append("Its fire eases after you are hit, and builds while you are not.")
    return said
