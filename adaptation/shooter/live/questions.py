"""What the study asks: consent, a statement for and against each trait, and two background questions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

CONSENT = """\
This study asks whether a game can fit itself to a player better by watching than by asking.

You will play three levels of about two minutes each, and answer ten short questions. We keep your \
controls, what happened in the game and your answers, under a random code. We do not ask for or keep your \
name or your network address.

Taking part is voluntary, and you may stop at any time. You can delete everything about you from these pages, \
or later by giving your code to the person who invited you. The game has fast movement and brief flashes."""


_LIKERT_POINTS = 7
_LIKERT_CHOICES = tuple(str(point + 1) for point in range(_LIKERT_POINTS))


class FormItem(NamedTuple):
    name: str
    text: str
    # An answer is a position among the choices, from 1.
    choices: tuple[str, ...] = _LIKERT_CHOICES
    ends: tuple[str, ...] = ("not at all", "very much")


FORMS = {
    "questionnaire": (
        FormItem("dodge", "I can find a way through heavy fire."),
        FormItem("collector_reversed", "I let a pickup go if fetching it looks risky."),
        FormItem("aggression", "I fly up the screen to meet the enemy."),
        FormItem("skill_reversed", "I often finish a level with abilities that I never used."),
        FormItem("dodge_reversed", "By the time I notice a bullet, it has often hit me."),
        FormItem("collector", "I go out of my way for orbs and gifts."),
        FormItem(
            "aggression_reversed", "Staying alive matters more to me than shooting things down."
        ),
        FormItem("skill", "I use a missile or berserk as soon as there is a chance."),
    ),
    "background": (
        FormItem("experience", "I have played a lot of games like this one."),
        FormItem(
            "weekly_hours",
            "Hours a week that I play games:",
            ("none", "under 2", "2 to 7", "7 to 15", "over 15"),
            (),
        ),
    ),
}


def is_complete(form: str, answers: Mapping[str, Any]) -> bool:
    items = FORMS[form]
    return len(answers) == len(items) and all(
        answers.get(i.name) in range(1, len(i.choices) + 1) for i in items
    )


def self_report(answers: Mapping[str, int], traits: list[str]) -> dict[str, float]:
    """Score each trait from 0 to 1, as the mean of its item and its reverse-scored item.

    The view `self_reports` does the same.
    """
    scores = {}
    for trait in traits:
        mean = (answers[trait] + _LIKERT_POINTS + 1 - answers[f"{trait}_reversed"]) / 2
        scores[trait] = round((mean - 1) / (_LIKERT_POINTS - 1), 3)
    return scores
