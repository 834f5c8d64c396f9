"""The `embreg` reader: kernel ridge on embedded transcripts."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from infra.digests import digest
from infra.errors import PlaytellError
from infra.llm.requests import ModelRequest
from infra.progress import progress
from readers.embedding.embedders import LOCAL_MODEL, LocalEmbedder, embedding_request
from readers.features.baselines import BASELINES
from readers.features.reader import trained_set_up
from readers.inputs.feature_tables import FeatureTable, load_truth
from readers.inputs.transcript import transcripts
from readers.interface import Cohort, Estimates, Findings, Materials, Reader, Style, halves
from readers.registry import register
from warehouse.storage.batches import rows_of

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel, RequestGroups

# A whole transcript is some fifty chunks, which takes the local model seconds for each session.
_DEFAULT_STYLE: Style = "compact"
_COMMIT_EVERY = 20  # embeddings, so that an interrupted run loses little


class _EmbeddingReader:
    """The `featreg` regression, with a transcript's embedding in place of the session's features."""

    def __init__(self, materials: Materials, **changes: Any) -> None:
        self._materials = materials
        self._style = materials.options.style or _DEFAULT_STYLE
        if self._style != _DEFAULT_STYLE:
            changes["style"] = self._style
        self.set_up = trained_set_up(materials, "embreg", **changes)._replace(
            label=changes.get("model", "")
        )
        self.training = materials.play("train", materials.options.train or materials.usual_train)

    def _texts(self, ids: Sequence[str]) -> Iterator[tuple[str, str]]:
        return zip(
            ids,
            transcripts(self._materials.workspace, self._materials.game, ids, self._style),
            strict=True,
        )

    def _vectors(self, ids: Sequence[str]) -> list[Any]:
        """Each session's embedding, or None if there is none."""
        raise NotImplementedError

    def read(self, cohort: Cohort) -> Findings:
        return Findings(next(self._estimates(cohort, [np.arange(len(self.training))])))

    def read_refitted(self, cohort: Cohort) -> list[Estimates]:
        return list(self._estimates(cohort, halves(len(self.training))))

    def _estimates(self, cohort: Cohort, samples: Sequence[np.ndarray]) -> Iterator[Estimates]:
        """After learning from each of these samples of the training sessions."""
        game = self._materials.game
        train = len(self.training)
        vectors = self._vectors([*self.training, *cohort.session_ids])
        if missing := vectors[:train].count(None):
            raise PlaytellError(
                f"{missing} training sessions have no embedding yet. Run this again."
            )
        size = len(vectors[0])
        matrix = np.array([v if v and len(v) == size else [np.nan] * size for v in vectors])
        truth = load_truth(self._materials.workspace, game, self.training)
        for rows in samples:
            ridge = BASELINES["featreg"]()
            ridge.fit(FeatureTable(game, matrix[rows]), truth[rows])
            estimates = ridge.read(FeatureTable(game, matrix[train:]))
            estimates.value[np.isnan(matrix[train:, 0])] = np.nan
            yield estimates


class _OnThisMachine(_EmbeddingReader):
    def __init__(self, materials: Materials) -> None:
        self._embed = LocalEmbedder()
        super().__init__(materials)

    def _vectors(self, ids: Sequence[str]) -> list[Any]:
        stored = self._materials.workspace.rows("FROM embeddings WHERE model = ?", [LOCAL_MODEL])
        known = {row["text_id"]: row["vector"] for row in stored}
        vectors = []
        fresh = []
        with progress("embeddings", len(ids)) as advance:
            for session_id, text in self._texts(ids):
                text_id = digest(LOCAL_MODEL, text)
                if text_id not in known:
                    known[text_id] = self._embed(text).tolist()
                    row = {"text_id": text_id, "session_id": session_id, "model": LOCAL_MODEL}
                    fresh.append(row | {"vector": known[text_id]})
                vectors.append(known[text_id])
                if len(fresh) == _COMMIT_EVERY or len(vectors) == len(ids):
                    self._materials.writer.land_tables(embeddings=rows_of("embeddings", fresh))
                    fresh = []
                advance(1)
        return vectors


class _AtAnEndpoint(_EmbeddingReader):
    def __init__(self, materials: Materials, model: "LanguageModel") -> None:
        self.model = model
        self._asked: dict[str, str] = {}
        named = model.options.model_dump(include={"model", "params"})
        super().__init__(materials, **named, endpoint=model.account.endpoint.name)

    def questions(self, cohort: Cohort) -> "RequestGroups":
        from infra.llm.model import RequestGroups

        ids = [*self.training, *cohort.session_ids]
        account = self.model.account

        def groups() -> Iterator[list[ModelRequest]]:
            for session_id, text in self._texts(ids):
                request = embedding_request(account.endpoint, account.options, text, session_id)
                self._asked[session_id] = request.id
                yield [request]

        return RequestGroups(groups, len(ids))

    def _vectors(self, ids: Sequence[str]) -> list[Any]:
        return [json.loads(self.model.answers.get(self._asked[id_], "null")) for id_ in ids]


@register("embreg", takes=["train", "test", "policy", "ablation", "style", "model"], usual=False)
def _build(materials: Materials) -> Reader:
    model = materials.model()
    return _AtAnEndpoint(materials, model) if model else _OnThisMachine(materials)
