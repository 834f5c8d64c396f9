"""The few-shot protocol: a table of other players, the nearest of them as examples, then the session."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readers.features.reader import ZScores
from readers.inputs.feature_tables import FeatureTable
from readers.interface import Style
from readers.llm.prompt import Prompt

TABLE_ROWS, EXAMPLES = 100, 2
_COMPACT_EXAMPLES = 6  # in place of the table


class ExampleLibrary(NamedTuple):
    """Sessions with verified traits, disjoint from those to be read."""

    evidence: FeatureTable
    truth: np.ndarray
    transcripts: Sequence[str]


class FewShotPrompter:
    def __init__(
        self, library: ExampleLibrary, style: Style, instructions: str | None = None
    ) -> None:
        compact = style == "compact"
        rows = 0 if compact else TABLE_ROWS
        game, features = library.evidence.game, library.evidence.features
        self.prompt = Prompt(game, style, features[:rows], library.truth[:rows], instructions)
        self._library, self._examples = library, _COMPACT_EXAMPLES if compact else EXAMPLES
        self._scale = ZScores(features)
        self._points = self._scale(features)

    def nearest(self, features: np.ndarray, barred: np.ndarray) -> np.ndarray:
        """The library rows to show, nearest first.

        A duplicate in features is never shown, nor a row in `barred`. The caller bars the session
        itself and any with the same traits, since only the caller may know those.
        """
        distance = np.linalg.norm(self._points - self._scale(features[None]), axis=1)
        allowed = np.flatnonzero(~barred & (distance > 1e-9))
        return allowed[np.argsort(distance[allowed], kind="stable")[: self._examples]]

    def messages(self, features: np.ndarray, barred: np.ndarray, text: str) -> list[dict[str, str]]:
        library, rows = self._library, self.nearest(features, barred).tolist()
        return self.prompt.messages(
            [(library.transcripts[r], library.truth[r]) for r in rows], text
        )
