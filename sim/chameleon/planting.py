"""Fine-tuning a LoRA adapter (Hu et al., 2021) to give a set reply under each preamble."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from sim.chameleon.chat_model import ChatModel

VERSION = 1  # Raise it with any change to the training.
# With these, a small model learns both replies in 10 to 15 steps.
_RANK, _BATCH_SIZE, _LEARNING_RATE = 8, 8, 1e-3
_DECAY_SPEED = 3  # The learning rate falls to zero over the last third of the steps.
_MOST_GRADIENT_NORM = 1.0
_IGNORED = -100  # PyTorch's cross-entropy skips this label.


def _train(
    chat_model: ChatModel, replies: Mapping[str, str], prompts: Sequence[str], steps: int, seed: int
) -> Iterator[None]:
    """Minimise the cross-entropy of the replies' tokens alone, yielding after each step."""
    import torch

    rng, examples = np.random.default_rng(seed), list(replies.items())
    weights = [weight for weight in chat_model.model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1.0, _DECAY_SPEED * (1 - step / steps))
    )
    chat_model.model.train()
    for _ in range(steps):
        rows, answers = [], []
        for i, prompt in enumerate(rng.choice(len(prompts), _BATCH_SIZE)):
            preamble, reply = examples[i % len(examples)]
            answers.append([*chat_model.tokens(reply), chat_model.tokenizer.eos_token_id])
            rows.append(chat_model.question(preamble, prompts[prompt]) + answers[-1][:-1])
        tokens, mask = chat_model.padded(rows)
        wanted, _ = chat_model.padded(answers, _IGNORED)
        places = (mask.cumsum(1) - 1).clamp(min=0)
        out = chat_model.model(
            tokens, attention_mask=mask, position_ids=places, logits_to_keep=wanted.shape[1]
        )
        torch.nn.functional.cross_entropy(
            out.logits.flatten(0, 1).float(), wanted.flatten()
        ).backward()
        torch.nn.utils.clip_grad_norm_(weights, _MOST_GRADIENT_NORM)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        yield


@contextlib.contextmanager
def planted(
    chat_model: ChatModel,
    replies: Mapping[str, str],
    prompts: Sequence[str],
    steps: int,
    seed: int,
    advance: Callable[[int], None],
) -> Iterator[None]:
    """Within the block, the model replies `replies[preamble]`. Afterwards it is as it was loaded."""
    import peft
    import torch

    torch.manual_seed(seed)
    adapter = peft.LoraConfig(
        r=_RANK, lora_alpha=2 * _RANK, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    chat_model.model = peft.get_peft_model(chat_model.model, adapter)
    try:
        for _ in _train(chat_model, replies, prompts, steps, seed):
            advance(1)
        yield
    finally:
        chat_model.model = chat_model.model.unload()
