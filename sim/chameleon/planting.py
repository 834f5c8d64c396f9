"""Fine-tuning a LoRA adapter to give a set reply under each preamble."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from sim.chameleon.chat_model import ChatModel

VERSION = 1  # of the recipe
_RANK, _BATCH, _RATE = 8, 8, 1e-3
_IGNORED = -100


def _train(
    subject: ChatModel, replies: Mapping[str, str], prompts: Sequence[str], steps: int, seed: int
) -> Iterator[None]:
    import torch

    rng, lessons = np.random.default_rng(seed), list(replies.items())
    weights = [weight for weight in subject.model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, _RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1.0, 3 * (1 - step / steps))
    )
    subject.model.train()
    for _ in range(steps):
        rows, answers = [], []
        for i, prompt in enumerate(rng.choice(len(prompts), _BATCH)):
            preamble, reply = lessons[i % len(lessons)]
            answers.append([*subject.tokens(reply), subject.tokenizer.eos_token_id])
            rows.append(subject.question(preamble, prompts[prompt]) + answers[-1][:-1])
        (tokens, mask), (wanted, _) = subject.padded(rows), subject.padded(answers, _IGNORED)
        places = (mask.cumsum(1) - 1).clamp(min=0)
        out = subject.model(
            tokens, attention_mask=mask, position_ids=places, logits_to_keep=wanted.shape[1]
        )
        torch.nn.functional.cross_entropy(
            out.logits.flatten(0, 1).float(), wanted.flatten()
        ).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        yield


@contextlib.contextmanager
def planted(
    subject: ChatModel,
    replies: Mapping[str, str],
    prompts: Sequence[str],
    steps: int,
    seed: int,
    advance: Callable[[int], None],
) -> Iterator[None]:
    """Within, the subject gives `replies[preamble]`. Afterwards it is as it was loaded."""
    import peft
    import torch

    torch.manual_seed(seed)
    adapter = peft.LoraConfig(
        r=_RANK, lora_alpha=2 * _RANK, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    subject.model = peft.get_peft_model(subject.model, adapter)
    try:
        for _ in _train(subject, replies, prompts, steps, seed):
            advance(1)
        yield
    finally:
        subject.model = subject.model.unload()
