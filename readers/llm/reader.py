"""The `llm` reader: a language model scores each session's transcript."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from infra.errors import PlaytellError
from infra.files import read_text
from infra.llm.requests import ModelRequest, chat_requests
from readers.features.baselines import QUANTILE_MARGIN
from readers.inputs.feature_tables import load_feature_table, load_truth
from readers.inputs.transcript import transcripts
from readers.interface import Cohort, Estimates, Findings, Materials, Reader, SetUp, Style
from readers.llm.prompt import VERSION, Prompt
from readers.llm.protocol import TABLE_ROWS, ExampleLibrary, FewShotPrompter
from readers.registry import Unsuited, register

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel, RequestGroups

_REPEATS = 3  # a model's answers vary, so by default each session gets the mean of this many
_MAX_PROMPT_BYTES = 1_000_000
_DECIMALS = 12  # means are rounded, so that equal ones tie whatever order their terms were added in


def _instructions(materials: Materials) -> str | None:
    path = materials.options.prompt
    if not path:
        return None
    text = read_text(path, "prompt file", _MAX_PROMPT_BYTES).strip()
    if not text:
        raise PlaytellError(f"The prompt file {path} is empty.")
    return text


class LlmReader:
    """Its examples come from `training`. With none, it reads from the traits' wording alone."""

    def __init__(
        self,
        materials: Materials,
        model: "LanguageModel",
        training: Sequence[str],
        instructions: str | None,
    ) -> None:
        workspace, game = materials.workspace, materials.game
        self.model = model
        self.training = training
        self._workspace = workspace
        self._game = game
        self._style = materials.options.style or "banded"
        self._shown: Style = "totals" if self._style == "compact" else self._style
        self._repeats = materials.options.repeats or _REPEATS
        self._asked: dict[str, list[str]] = {}
        self._few_shot: FewShotPrompter | None = None
        if training:
            self._known = game.quantiles(load_truth(workspace, game, training))
            texts = list(transcripts(workspace, game, training, self._shown))
            library = ExampleLibrary(
                load_feature_table(workspace, game, training), self._known, texts
            )
            self._few_shot = FewShotPrompter(library, self._style, instructions)
            self._prompt = self._few_shot.prompt
        else:
            self._prompt = Prompt(game, self._style, np.empty(0), np.empty(0), instructions)
        settings = {
            "model": model.options.model,
            "endpoint": model.account.endpoint.name,
            "params": model.options.params,
            "style": self._style,
            "repeats": self._repeats,
            "library": len(training),
            "prompt_version": VERSION if instructions is None else "custom",
            "prompt_hash": self._prompt.hash,
        }
        trained_on = f"a library of {len(training)} random players" if training else "nothing"
        self.set_up = SetUp("llm", trained_on, settings, model.options.model)

    def _messages(self, ids: Sequence[str]) -> Iterator[list[dict[str, str]]]:
        texts = transcripts(self._workspace, self._game, ids, self._shown)
        if not self._few_shot:
            yield from (self._prompt.messages([], text) for text in texts)
            return
        features = load_feature_table(self._workspace, self._game, ids).features
        library = np.array(self.training)
        truth = self._game.quantiles(load_truth(self._workspace, self._game, ids))
        for session_id, seen, traits, text in zip(ids, features, truth, texts, strict=True):
            barred = (library == session_id) | (self._known == traits).all(axis=1)
            yield self._few_shot.messages(seen, barred, text)

    def questions(self, cohort: Cohort) -> "RequestGroups":
        from infra.llm.model import RequestGroups

        ids = cohort.session_ids
        account = self.model.account

        def groups() -> Iterator[list[ModelRequest]]:
            for session_id, messages in zip(ids, self._messages(ids), strict=True):
                requests = chat_requests(
                    account.endpoint,
                    account.options,
                    messages,
                    self._prompt.accept,
                    self._prompt.schema,
                    range(self._repeats),
                    session_id,
                )
                self._asked[session_id] = [request.id for request in requests]
                yield requests

        return RequestGroups(groups, len(ids) * self._repeats)

    def read(self, cohort: Cohort) -> Findings:
        """The mean of a session's reads, if all of them were answered."""
        ids = cohort.session_ids
        answers = self.model.answers
        traits = self._game.trait_names
        values = np.full((len(ids), len(traits)), np.nan)
        for row, session_id in enumerate(ids):
            if all(request_id in answers for request_id in self._asked[session_id]):
                reads = [json.loads(answers[id_])["scores"] for id_ in self._asked[session_id]]
                values[row] = np.mean([[read[trait] for trait in traits] for read in reads], axis=0)
        asked = {
            "session_id": np.repeat(ids, self._repeats),
            "repeat": list(range(self._repeats)) * len(ids),
            "request_id": [id_ for session_id in ids for id_ in self._asked[session_id]],
        }
        # A score is a quantile of the prior.
        return Findings(
            Estimates(self._game.in_units(values.round(_DECIMALS), margin=QUANTILE_MARGIN)),
            tables={"llm_reads": asked},
        )


@register(
    "llm",
    takes=[
        "train",
        "test",
        "logs",
        "policy",
        "ablation",
        "style",
        "model",
        "prompt",
        "repeats",
        "describe",
    ],
    usual=False,
    needs_model=True,
)
def _build(materials: Materials) -> Reader:
    instructions = _instructions(materials)
    train = materials.options.train
    model = materials.model()
    if not model:
        raise PlaytellError("--reader llm needs a model: give --model NAME, or set PLAYTELL_MODEL.")
    if materials.logs and train:
        raise Unsuited(
            "--train does not apply to llm on logs, which have no known traits to show as examples."
        )
    library = (
        []
        if materials.logs
        else materials.play("train", train or max(materials.usual_train, TABLE_ROWS))
    )
    return LlmReader(materials, model, library, instructions)
