"""Recovery with `embreg`: kernel ridge on embedded transcripts."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sim.admission import scored_traits
from adaptation.shooter.game import materials_for
from sim.lab import Lab
from readers.llm.model import Model, live
from infra.digests import digest
from infra.errors import PlaytellError
from infra.llm.requests import Request
from infra.progress import progress
from readers.features.reader import BASELINES, trained_set_up
from readers.embedding.embedders import LOCAL_MODEL, LocalEmbedder, embedding_request
from readers.inputs.evidence import Evidence, load_truth
from readers.interface import ReaderOptions
from readers.scoring import score
from readers.inputs.transcript import Style, transcripts
from warehouse.storage.batches import rows_of

# A whole transcript is some fifty chunks, which takes the local model seconds for each session.
DEFAULT_STYLE: Style = "compact"
_LAND_EVERY = 20


def _locally(lab: Lab, embed: LocalEmbedder, ids: Sequence[str], texts: Iterator[str]) -> list[Any]:
    stored = lab.writer.workspace.rows("FROM embeddings WHERE model = ?", [LOCAL_MODEL])
    known = {row["text_id"]: row["vector"] for row in stored}
    vectors, fresh = [], []
    with progress("embeddings", len(ids)) as advance:
        for session_id, text in zip(ids, texts, strict=True):
            if (text_id := digest(LOCAL_MODEL, text)) not in known:
                known[text_id] = embed(text).tolist()
                row = {"text_id": text_id, "session_id": session_id, "model": LOCAL_MODEL}
                fresh.append(row | {"vector": known[text_id]})
            vectors.append(known[text_id])
            if len(fresh) == _LAND_EVERY or len(vectors) == len(ids):
                lab.writer.land_tables(embeddings=rows_of("embeddings", fresh))
                fresh = []
            advance(1)
    return vectors


def _at_endpoint(model: Model, ids: Sequence[str], texts: Iterator[str]) -> list[Any]:
    account, asked = model.account, []

    def groups() -> Iterator[list[Request]]:
        for session_id, text in zip(ids, texts, strict=True):
            request = embedding_request(account.endpoint, account.options, text, session_id)
            asked.append(request.id)
            yield [request]

    live(account, groups, len(ids))
    return [json.loads(model.ledger.answers.get(request_id, "null")) for request_id in asked]


def recover_by_embedding(
    lab: Lab,
    source: Model | LocalEmbedder,
    style: Style = DEFAULT_STYLE,
    train: int | None = None,
    test: int | None = None,
) -> str:
    train, test = train or lab.sizes.train, test or lab.sizes.test
    traits = scored_traits(lab)
    changes: dict[str, Any] = {} if style == DEFAULT_STYLE else {"style": style}
    if isinstance(source, Model):
        changes |= source.account.options.model_dump(include={"model", "params"})
        changes["endpoint"] = source.account.endpoint.name
    set_up = trained_set_up(materials_for(lab, ReaderOptions(train)), "embreg", **changes)._replace(
        label=changes.get("model", "")
    )
    with lab.run("recovery", readers=[set_up.id], train=train, test=test, traits=traits) as run:
        train_ids, test_ids = lab.play_random("train", train), lab.play_random("test", test)
        run.use(train_ids, "train")
        run.use(test_ids, "test")
        ids, workspace = train_ids + test_ids, lab.writer.workspace
        texts = transcripts(workspace, lab.game, ids, style)
        if isinstance(source, Model):
            source.charge_to(run.id)
            vectors = _at_endpoint(source, ids, texts)
        else:
            vectors = _locally(lab, source, ids, texts)
        if missing := vectors[:train].count(None):
            raise PlaytellError(
                f"{missing} training sessions have no embedding yet. Run this again."
            )
        size = len(vectors[0])
        matrix = np.array([v if v and len(v) == size else [np.nan] * size for v in vectors])
        reader = BASELINES["featreg"]()
        reader.fit(Evidence(lab.game, matrix[:train]), load_truth(workspace, lab.game, train_ids))
        estimates = reader.read(Evidence(lab.game, matrix[train:]))
        estimates.value[np.isnan(matrix[train:, 0])] = np.nan
        score(run, lab.game, set_up, "test", test_ids, estimates, traits)
    return run.id
