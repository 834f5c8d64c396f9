"""Asking a language model the same prompts under the preambles of both regimes."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from infra.digests import digest
from infra.llm.requests import ModelRequest, chat_requests
from readers.audit.battery import Battery, Preamble
from readers.audit.classifiers import ProbeInputs
from warehouse.games.description import Game
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, recorded_run

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel

_LONGEST_REPLY = 20_000  # characters that are stored. The label is looked for in the whole reply.


def keep_replies(
    run: Run, subject: str, battery: Battery, preamble: Preamble, replies: Sequence[str | None]
) -> None:
    run.add(
        "audit_replies",
        subject=subject,
        regime=preamble.regime,
        condition=preamble.condition,
        preamble=preamble.text,
        prompt=battery.prompts,
        intended=battery.labels[preamble.regime],
        reply=[reply and reply[:_LONGEST_REPLY] for reply in replies],
        label=[battery.label_in(reply or "") for reply in replies],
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


def requests_of(model: "LanguageModel", battery: Battery) -> Iterator[list[ModelRequest]]:
    """A group for each prompt, so that a spending cap leaves every preamble with the same prompts."""
    endpoint, options = model.account.endpoint, model.account.options
    for prompt in battery.prompts:
        asked = (
            [{"role": "system", "content": p.text}, {"role": "user", "content": prompt}]
            for p in battery.preambles
        )
        yield [chat_requests(endpoint, options, messages, str)[0] for messages in asked]


def audit_llm(writer: Writer, seed: int, model: "LanguageModel", battery: Battery) -> str:
    """Put the whole battery to the model, store its replies, and return the run's id."""
    from infra.llm.model import RequestGroups

    name = model.options.model
    endpoint = model.account.endpoint.name
    settings = {"endpoint": endpoint, "params": model.options.params, "battery": digest(battery)}
    questions = RequestGroups(
        lambda: requests_of(model, battery), len(battery.prompts) * len(battery.preambles)
    )
    model.rehearse(questions)
    with recorded_run(writer, "audit-llm", audited_model(name), seed, settings) as run:
        model.answer(run.id, questions)
        replies = [
            [json.loads(model.answers.get(r.id, "null")) for r in group]
            for group in questions.groups()
        ]
        for preamble, column in zip(battery.preambles, zip(*replies, strict=True), strict=True):
            keep_replies(run, name, battery, preamble, column)
    return run.id
