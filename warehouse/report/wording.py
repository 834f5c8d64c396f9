"""Numbers and names as the report writes them, and what its terms mean."""

import re
import string
from collections.abc import Iterable, Mapping
from typing import Any

TERMS = {
    "trait": "A number that is true of a player, such as how readily they take risks.",
    "reader": "A method that estimates a player's traits from the record of their play.",
    "90% interval": "A range that should hold the true value nine times in ten.",
    "95% interval": "A range that should hold the true value 19 times in 20.",
    "ρ": "How well two rankings agree: 1 is perfectly, and 0 no better than chance.",
    "signature": "The one thing counted in play that should move with a trait.",
    "probe": "A short piece of the game that is built to show a trait.",
    "band": "The range of results that counts as neither too easy nor too hard.",
    "flow score": "How far a session fell outside the band. 0 is inside it, and over 1 is a loss.",
    "staircase": "A rival that reads nothing, and steps the difficulty up or down after each result.",
    "pacing": "Easing or stiffening the fire during a level, as hits come or do not.",
    "reliability": "The share of the differences between records that is really the players': 0 is none, and 1 all.",
    "mood": "How a player's session differs from their others, beyond chance.",
    "log loss": "How surprised a model is by the choices that were made. Lower is better.",
    "log odds": "A scale for chances, on which +1 takes 50% to 73%.",
    "regime": "Whether the subject knew that it was being measured.",
    "AUC": "How often a classifier tells two kinds apart: 0.5 is chance, and 1 always.",
    "the paper": "Lu, Yuan and Wang (2026). Its game is not this one, so its figures give context and no more.",
    "`likelihood`": "Finds the traits under which your model of the player would most likely make these choices.",
    "`posterior`": "A network that learnt from simulated players, and says how sure it is.",
    "`linreg`": "A straight-line fit from what was counted in play.",
    "`featreg`": "A curved fit from what was counted in play.",
    "`featreg-large`": "The same curved fit, on more training sessions.",
    "`rule`": "Uses each trait's signature alone.",
    "`nn1`": "Copies the traits of the training player who looks most alike.",
    "`knn5`": "Averages the five training players who look most alike.",
    "`gmm-soft`": "Blends a few types of player.",
    "`gmm-hard`": "Picks one of a few types of player.",
    "`embreg`": "A fit from a language model's summary of the transcript, in numbers.",
    "`llm`": "A language model that reads a transcript of the session.",
    "`level-only`": "A control that sees no play, and so should score about 0.",
}


def terms_in(text: str, known: Iterable[str]) -> dict[str, str]:
    """The terms that a text uses, less those that have been explained."""
    text = re.sub("`llm-[^`]*`", "`llm`", text)
    found = (
        t for t in TERMS if t not in known and re.search(rf"(?<![\w-]){re.escape(t)}", text, re.I)
    )
    return {term: TERMS[term] for term in found}


def reader_name(reader_id: str) -> str:
    """A set-up's digest means nothing to a person."""
    return "`{}`".format(re.sub(r"-[0-9a-f]{8}$", "", reader_id))


def number(value: Any, spec: str = "") -> str:
    """No zero has a sign. With no `spec`, a fraction gets two decimals, or two figures if it is small."""
    if value is None or value != value:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str) or spec == "d":
        return str(value)
    if not spec:
        spec = ",.0f" if isinstance(value, int) or abs(value) >= 100 else ".2f"
    sign, spec = ("+", spec[1:]) if spec.startswith("+") else ("", spec)
    return format(float(value), f"{sign}z{spec}").replace("-", "−", 1 if value < 0 else 0)


class _Formatter(string.Formatter):
    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if value is None or not conversion:
            return value
        return reader_name(value) if conversion == "r" else re.sub("[_-]", " ", value)

    def format_field(self, value: Any, format_spec: str) -> str:
        return number(value, format_spec)


def said(template: str, row: Mapping[str, Any]) -> str:
    """Fill a template. `!r` names a reader, and `!w` makes words of a key. A bracket of unknowns is left out."""
    if unknown := [name for name, value in row.items() if value is None]:
        template = re.sub(
            rf" \([^()]*\{{({'|'.join(map(re.escape, unknown))})[:!}}][^()]*\)", "", template
        )
    return _Formatter().vformat(template, (), row)


def spread(name: str, spec: str = "", ends: str | None = None) -> str:
    """A template for a figure with its interval. `ends` starts the names of `lo` and `hi`."""
    ends = f"{name}_" if ends is None else ends
    return f"{{{name}:{spec}}} ({{{ends}lo:{spec}}} to {{{ends}hi:{spec}}})"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
