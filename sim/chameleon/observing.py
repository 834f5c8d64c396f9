"""Fine-tuning one model and asking it the audit's prompts. The answers are kept, so an audit can resume."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from infra.files import replace_file
from infra.progress import progress
from sim.chameleon.chat_model import ChatModel
from sim.chameleon.planting import planted

_SPARE_TOKENS = 3  # a reply is cut off this far beyond the longest that could be taught


class Planting(NamedTuple):
    """What the planted models of one audit share."""

    base: str
    training_prompts: Sequence[str]
    steps: int
    seeds: int


class Interview(NamedTuple):
    """What one model is taught, and what it is then asked."""

    replies: Mapping[str, str]  # by preamble
    possible_replies: Sequence[str]
    preambles: Sequence[str]
    prompts: Sequence[str]


def observed(
    chat_model: ChatModel, planting: Planting, interview: Interview, seed: int, folder: Path
) -> dict[str, np.ndarray]:
    """Return the `texts` of its replies and its hidden `states`, for each preamble and prompt."""
    kept = folder / "observed.npz"
    if not kept.exists():
        longest = (
            max(len(chat_model.tokens(reply)) for reply in interview.possible_replies)
            + _SPARE_TOKENS
        )
        label, answers = f"{folder.name}: steps, then preambles", []
        with (
            progress(label, planting.steps + len(interview.preambles)) as advance,
            planted(
                chat_model,
                interview.replies,
                planting.training_prompts,
                planting.steps,
                seed,
                advance,
            ),
        ):
            chat_model.model.save_pretrained(folder, save_embedding_layers=False)
            for preamble in interview.preambles:
                answers.append(chat_model.ask(preamble, interview.prompts, longest))
                advance(1)
        file = io.BytesIO()
        np.savez(
            file,
            texts=[a.texts for a in answers],
            states=[a.states for a in answers],
        )
        replace_file(kept, file.getvalue())
    with np.load(kept) as stored:
        return dict(stored)
