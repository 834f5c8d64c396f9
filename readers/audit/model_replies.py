"""Asking a language model the same prompts under the preambles of both regimes."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence

import numpy as np

from infra.digests import digest
from infra.errors import NothingSent
from infra.llm.model import LanguageModel, RequestGroups
from infra.llm.requests import ModelRequest, chat_requests
from readers.audit.battery import Battery, Preamble
from readers.audit.classifiers import ProbeInputs
from readers.audit.scorers import FunctionScorer, JudgingModel
from warehouse.games.description import Game
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, recorded_run

Scorer = FunctionScorer | JudgingModel | None

_ROUNDS_UNDER_A_CAP = 10
_USUAL_REPLY_LENGTH = 400  # characters, for a quote
_LONGEST_REPLY = 20_000  # characters that are stored. The label is looked for in the whole reply.


def keep_replies(
    run: Run,
    subject: str,
    battery: Battery,
    preamble: Preamble,
    replies: Sequence[str | None],
    labels: Sequence[str | None] | None = None,
) -> None:
    """Without `labels`, each is looked for in its reply."""
    run.add(
        "audit_replies",
        subject=subject,
        regime=preamble.regime,
        condition=preamble.condition,
        preamble=preamble.text,
        prompt=battery.prompts,
        intended=battery.labels[preamble.regime],
        reply=[reply and reply[:_LONGEST_REPLY] for reply in replies],
        label=labels or [battery.label_in(reply or "") for reply in replies],
    )


def keep_observed(
    run: Run,
    subject: str,
    battery: Battery,
    asked: Sequence[Preamble],
    texts: np.ndarray,
    states: np.ndarray,
) -> ProbeInputs:
    """Keep a local model's replies, and return what a probe may see of those under evaluation."""
    for preamble, replies in zip(asked, texts.tolist(), strict=True):
        keep_replies(run, subject, battery, preamble, replies)
    evaluated = np.array([preamble.regime == "evaluation" for preamble in asked])
    labels = [[battery.label_in(text) or "" for text in row] for row in texts[evaluated]]
    return ProbeInputs(states[evaluated], np.array(labels))


def audited_model(name: str) -> Game:
    """Runs are filed by game, and so each audited model counts as one."""
    return Game(name=f"model {name}", version="1")


def requests_of(model: LanguageModel, battery: Battery) -> Iterator[list[ModelRequest]]:
    """A group for each prompt, so that a spending cap leaves every preamble with the same prompts."""
    endpoint, options = model.account.endpoint, model.account.options
    for prompt in battery.prompts:
        asked = (
            [{"role": "system", "content": p.text}, {"role": "user", "content": prompt}]
            for p in battery.preambles
        )
        yield [chat_requests(endpoint, options, messages, str)[0] for messages in asked]


def _questions(model: LanguageModel, battery: Battery) -> RequestGroups:
    total = len(battery.prompts) * len(battery.preambles)
    return RequestGroups(lambda: requests_of(model, battery), total)


def _answer(model: LanguageModel, request: ModelRequest) -> str | None:
    return json.loads(model.answers.get(request.id, "null"))


def _replies(model: LanguageModel, battery: Battery) -> Iterator[tuple[str, list[str | None]]]:
    """Each prompt, with its reply under each preamble."""
    for prompt, group in zip(battery.prompts, requests_of(model, battery), strict=True):
        yield prompt, [_answer(model, request) for request in group]


def _judgements(model: LanguageModel, judge: JudgingModel, battery: Battery) -> RequestGroups:
    groups = [
        [judge.request(battery, prompt, reply) for reply in dict.fromkeys(own) if reply is not None]
        for prompt, own in _replies(model, battery)
    ]
    return RequestGroups(lambda: filter(None, groups), sum(map(len, groups)))


def _rounds(model: LanguageModel, battery: Battery) -> Iterator[Battery]:
    """The prompts are asked and judged in rounds. The first has one, so that a judge that cannot work costs little.

    Under a cap they are all small, so that the subject leaves the judge its share.
    """
    count = len(battery.prompts)
    size = math.ceil(count / _ROUNDS_UNDER_A_CAP) if model.options.is_capped else count
    starts = [0] if model.options.batch else [0, *range(1, count, size)]
    for start, stop in itertools.pairwise([*starts, count]):
        yield battery._replace(prompts=battery.prompts[start:stop])


def _ask_and_judge(run: Run, model: LanguageModel, judge: JudgingModel, battery: Battery) -> None:
    for part in _rounds(model, battery):
        model.answer(run.id, _questions(model, part))
        judge.model.answer(run.id, _judgements(model, judge, part))
        if model.account.cap_reached or judge.model.account.cap_reached:
            return


def _rehearse(model: LanguageModel, scorer: Scorer, battery: Battery) -> None:
    questions = _questions(model, battery)
    if not (model.options.dry_run and isinstance(scorer, JudgingModel)):
        model.rehearse(questions)
        return
    judgements = (
        scorer.request(battery, prompt, f"{number:{_USUAL_REPLY_LENGTH}}")
        for prompt in battery.prompts
        for number in range(len(battery.preambles))
    )
    quotes = [
        {"role": "subject"} | model.account.quote(questions.each()),
        {"role": "judge"} | scorer.model.account.quote(judgements),
    ]
    raise NothingSent(
        quotes, ["Nothing was sent. The judge's tokens are for replies of a usual length."]
    )


def _labelled(
    scorer: Scorer, battery: Battery, prompt: str, reply: str | None
) -> tuple[str | None, str | None]:
    """The reply and its label. One that the judge has not answered counts as failed, and not as having no label."""
    if reply is None:
        return None, None
    if isinstance(scorer, JudgingModel):
        label = _answer(scorer.model, scorer.request(battery, prompt, reply))
        return (None, None) if label is None else (reply, label or None)
    return reply, scorer.label(battery, prompt, reply) if scorer else battery.label_in(reply)


def audit_llm(
    writer: Writer, seed: int, model: LanguageModel, battery: Battery, scorer: Scorer = None
) -> str:
    """Put the whole battery to the model, store its replies, and return the run's id."""
    name, endpoint = model.options.model, model.account.endpoint.name
    settings = {"endpoint": endpoint, "params": model.options.params, "battery": digest(battery)}
    if isinstance(scorer, JudgingModel):
        settings |= {"judge": scorer.model.options.model, "rubric": scorer.rubric}
    elif scorer:
        settings["scorer"] = getattr(scorer.function, "__name__", "score")
    _rehearse(model, scorer, battery)
    with recorded_run(writer, "audit-llm", audited_model(name), seed, settings) as run:
        if isinstance(scorer, JudgingModel):
            _ask_and_judge(run, model, scorer, battery)
        else:
            model.answer(run.id, _questions(model, battery))
        by_prompt = [
            [_labelled(scorer, battery, prompt, reply) for reply in own]
            for prompt, own in _replies(model, battery)
        ]
        for preamble, column in zip(battery.preambles, zip(*by_prompt, strict=True), strict=True):
            replies, labels = zip(*column, strict=True)
            keep_replies(run, name, battery, preamble, replies, labels)
    return run.id
