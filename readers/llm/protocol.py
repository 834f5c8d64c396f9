"""The few-shot protocol: a table of other players, the nearest of them as examples, then the session."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readers.features.baselines import ZScores
from readers.inputs.feature_tables import FeatureTable
from readers.interface import Style
from readers.llm.prompt import Prompt

# The full prompt follows Lu, Yuan and Wang (2026).
TABLE_ROWS = 100
EXAMPLES = 2
_COMPACT_EXAMPLES = 6  # a compact transcript is short, so more examples take the place of the table
_SAME_FEATURES = 1e-9  # sessions whose standardised features are closer than this are duplicates


class ExampleLibrary(NamedTuple):
    """Sessions with verified traits, disjoint from those to be read."""

    table: FeatureTable
    truth: np.ndarray
    transcripts: Sequence[str]


class FewShotPrompter:
    """Writes each session's prompt, with its nearest neighbours in standardised features as the examples."""

    def __init__(
        self, library: ExampleLibrary, style: Style, instructions: str | None = None
    ) -> None:
        compact = style == "compact"
        rows = 0 if compact else TABLE_ROWS
        game, features = library.table.game, library.table.features
        self.prompt = Prompt(game, style, features[:rows], library.truth[:rows], instructions)
        self._library = library
        self._examples = _COMPACT_EXAMPLES if compact else EXAMPLES
        self._scale = ZScores(features)
        self._points = self._scale(features)

    def nearest(self, features: np.ndarray, barred: np.ndarray) -> np.ndarray:
        """The library rows to show, nearest first.

        A duplicate in features is never shown, nor a row in `barred`. The caller bars the session
        itself and any with the same traits, since only the caller may know those.
        """
        distance = np.linalg.norm(self._points - self._scale(features[None]), axis=1)
        allowed = np.flatnonzero(~barred & (distance > _SAME_FEATURES))
        return allowed[np.argsort(distance[allowed], kind="stable")[: self._examples]]

    def messages(self, features: np.ndarray, barred: np.ndarray, text: str) -> list[dict[str, str]]:
        rows = self.nearest(features, barred).tolist()
        examples = [(self._library.transcripts[row], self._library.truth[row]) for row in rows]
        return self.prompt.messages(examples, text)
