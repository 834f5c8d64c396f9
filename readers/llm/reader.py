"""Recovery and the ablation with a language model as the reader."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from flows.experiments.ablation import compare_variants, variants
from sim.admission import scored_traits
from flows.experiments.log_reading import SPLIT as LOGS
from flows.experiments.log_reading import imported_sessions
from sim.lab import Lab
from readers.llm.model import Model, Route, live
from infra.llm.requests import Request, chat_requests
from readers.inputs.evidence import load_evidence, load_truth
from readers.interface import Estimates, SetUp
from readers.llm.prompt import VERSION, Prompt
from readers.llm.protocol import TABLE_ROWS, FewShot, Library
from readers.scoring import score
from readers.inputs.transcript import Style, transcripts
from warehouse.games.description import IMPORTED, Game
from warehouse.storage.runs import Run


class Protocol(BaseModel):
    """The choices that, with the model's options, make one configuration of the reader."""

    model_config = ConfigDict(frozen=True)

    style: Style = "banded"
    instructions: str | None = None
    repeats: int = Field(3, ge=1)
    train: int | None = None
    test: int | None = None


class _Split:
    """The requests for some sessions, as one variant of the game shows them."""

    def __init__(
        self,
        model: Model,
        protocol: Protocol,
        game: Game,
        library: Sequence[str],
    ) -> None:
        self.model, self.protocol, self.game = model, protocol, game
        self.ids: Sequence[str] = ()
        self._asked: dict[str, list[str]] = {}
        self._reader, workspace = None, model.workspace
        if library:
            self._library_ids, self._library_truth = (
                np.array(library),
                game.quantiles(load_truth(workspace, game, library)),
            )
            texts = list(transcripts(workspace, game, library, protocol.style))
            shelf = Library(load_evidence(workspace, game, library), self._library_truth, texts)
            self._reader = FewShot(shelf, protocol.style, protocol.instructions)
            self.prompt = self._reader.prompt
        else:
            self.prompt = Prompt(
                game, protocol.style, np.empty(0), np.empty(0), protocol.instructions
            )

    def _messages(self) -> Iterator[list[dict[str, str]]]:
        workspace = self.model.workspace
        texts = transcripts(workspace, self.game, self.ids, self.protocol.style)
        if not self._reader:
            yield from (self.prompt.messages([], text) for text in texts)
            return
        features = load_evidence(workspace, self.game, self.ids).features
        truth = self.game.quantiles(load_truth(workspace, self.game, self.ids))
        for session_id, seen, traits, text in zip(self.ids, features, truth, texts, strict=True):
            barred = (self._library_ids == session_id) | (self._library_truth == traits).all(axis=1)
            yield self._reader.messages(seen, barred, text)

    def groups(self) -> Iterator[list[Request]]:
        """Each session's repeats. Transcripts are made as they are needed."""
        account, prompt = self.model.account, self.prompt
        for session_id, messages in zip(self.ids, self._messages(), strict=True):
            requests = chat_requests(
                account.endpoint,
                account.options,
                messages,
                prompt.accept,
                prompt.schema,
                range(self.protocol.repeats),
                session_id,
            )
            self._asked[session_id] = [request.id for request in requests]
            yield requests

    def estimates(self) -> Estimates:
        """The mean of a session's reads, if all of them were answered."""
        answers, traits = self.model.ledger.answers, self.game.trait_names
        values = np.full((len(self.ids), len(traits)), np.nan)
        for row, session_id in enumerate(self.ids):
            if all(request_id in answers for request_id in self._asked[session_id]):
                reads = [json.loads(answers[id_])["scores"] for id_ in self._asked[session_id]]
                values[row] = np.mean([[read[trait] for trait in traits] for read in reads], axis=0)
        # Equal means must tie, whatever order they were added in. A score is a quantile of the prior.
        return Estimates(self.game.in_units(values.round(12), margin=0.005))

    def record_reads(self, run: Run, reader_id: str, split: str) -> None:
        repeats = self.protocol.repeats
        run.add(
            "llm_reads",
            reader_id=reader_id,
            split=split,
            session_id=np.repeat(self.ids, repeats),
            repeat=list(range(repeats)) * len(self.ids),
            request_id=[id_ for session_id in self.ids for id_ in self._asked[session_id]],
        )


class LlmReading:
    """One configuration, on the test set, on both sides of the ablation, or on imported logs.

    Logs have no verified players to show as examples, so they are read from the traits' wording alone.
    """

    def __init__(
        self,
        lab: Lab,
        model: Model,
        protocol: Protocol,
        ablation: bool,
        admission: str | None = None,
        unread: Callable[[str], list[str]] | None = None,
    ) -> None:
        """`unread`, given this configuration's id, names the sessions to read in place of the usual ones."""
        self._lab, self._model, self._ablation = lab, model, ablation
        if lab.game.version == IMPORTED:
            self._experiment, self._traits, self._library = "log-reading", lab.game.trait_names, []
            games = {LOGS: lab.game}
        else:
            self._experiment = "ablation" if ablation else "reading" if unread else "recovery"
            self._traits = scored_traits(lab, admission)
            self._library = lab.play_random(
                "train", protocol.train or max(lab.sizes.train, TABLE_ROWS)
            )
            games = variants(lab.game) if ablation else {"new" if unread else "test": lab.game}
        self._splits = {
            name: _Split(model, protocol, game, self._library) for name, game in games.items()
        }
        self._set_up = self._configuration(protocol)
        if unread:
            ids = unread(self._set_up.id)
        elif lab.game.version == IMPORTED:
            ids = imported_sessions(lab)[: protocol.test]
        else:
            ids = lab.play_random(
                "test", protocol.test or (lab.sizes.ablation if ablation else lab.sizes.test)
            )
        for split in self._splits.values():
            split.ids = ids
        self.count = len(games) * len(ids) * protocol.repeats

    def _configuration(self, protocol: Protocol) -> SetUp:
        model, size = self._model, len(self._library)
        options = model.account.options
        settings = {
            "model": options.model,
            "endpoint": model.account.endpoint.name,
            "params": options.params,
            "style": protocol.style,
            "repeats": protocol.repeats,
            "library": size,
            "prompt_version": VERSION if protocol.instructions is None else "custom",
            "prompt_hash": next(iter(self._splits.values())).prompt.hash,
        }
        trained_on = f"a library of {size} random players" if size else "nothing"
        return SetUp("llm", trained_on, settings, options.model)

    def groups(self) -> Iterator[list[Request]]:
        """Splits advance together, so that a cap leaves whole pairs."""
        for together in zip(*(split.groups() for split in self._splits.values()), strict=True):
            yield list(chain.from_iterable(together))

    def run(self, route: Route = live) -> str:
        lab, set_up = self._lab, self._set_up
        with lab.run(
            self._experiment, readers=[set_up.id], requests=self.count, traits=self._traits
        ) as run:
            self._model.charge_to(run.id)
            route(self._model.account, self.groups, self.count)
            self._model.ledger.flush()
            run.use(self._library, "train")
            for name, split in self._splits.items():
                run.use(split.ids, name)
                split.record_reads(run, set_up.id, name)
                score(run, lab.game, set_up, name, split.ids, split.estimates(), self._traits)
            if self._ablation:
                compare_variants(run, set_up)
        return run.id
