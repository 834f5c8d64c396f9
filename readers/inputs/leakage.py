"""The check that a transcript says nothing of traits, metrics or where it came from."""

import functools
import re

from infra.errors import PlaytellError
from warehouse.games.description import Game

PROVENANCE = ("oracle", "ground truth", "calibration")
STATISTICS = ("z-score", "percentile")
# The words of a transcript's own frame, which are allowed even if a trait has the same name.
_OUR_WORDS = "session level standard duration outcome offered chose then totals taken of offers decisions first"


class LeakError(PlaytellError):
    """A transcript holds a word that could give away what a reader is to estimate."""


def _plain(text: str) -> str:
    """Lower case, with every joining character as a space."""
    return text.lower().translate(str.maketrans("_-", "  "))


@functools.lru_cache(maxsize=16)
def _patterns(terms: tuple[str, ...]) -> dict[str, re.Pattern[str]]:
    plain = {_plain(term) for term in terms}
    return {term: re.compile(rf"\b{re.escape(term)}s?\b") for term in sorted(plain)}


def check(text: str, game: Game) -> None:
    """Raise if `text` holds a denied term as a whole word, however it is cased or joined."""
    # A plug-in's transcript has none of its measures or policies, so their names are ordinary words.
    shows_measures = any(measure.label for measure in game.measures)
    internals = (*game.feature_names, *game.policies) if shows_measures else ()
    named = (*game.trait_names, *internals, *game.wording.private)
    plain = _plain(text)
    allowed = "\n".join(map(_plain, (*game.wording.vocabulary, _OUR_WORDS)))
    for term, pattern in _patterns((*named, *PROVENANCE, *STATISTICS)).items():
        if term in plain and pattern.search(plain) and not pattern.search(allowed):
            raise LeakError(
                f"A transcript of {game.name} contains {term!r}, which could give the answer away. "
                "Rename the option, event or state that uses this word."
            )
