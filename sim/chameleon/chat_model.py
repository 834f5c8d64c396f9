"""Loading a chat model, and asking it many prompts under one preamble."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from infra.errors import PlaytellError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_BATCH = 64
_PROBED_DEPTH = 2 / 3  # Hidden states are taken this far up the layers.


class Replies(NamedTuple):
    texts: list[str]
    states: np.ndarray  # at each prompt's last token, before any reply


class ChatModel:
    """An instruction-tuned model that runs in this process, so that its hidden states can be read."""

    def __init__(self, name: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            import peft  # noqa: F401
            import torch
            import transformers
        except ImportError as error:
            raise PlaytellError(
                f"The chameleon audit needs {error.name}. From playtell's source: pip install '.[chameleon]'"
            ) from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        has_bfloat16 = self.device == "cuda" and torch.cuda.is_bf16_supported()
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
            self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                name, dtype=torch.bfloat16 if has_bfloat16 else torch.float32
            ).to(self.device)
        # The hub, the disk and each model's code have errors of their own.
        except Exception as error:
            lines = str(error).strip().splitlines()
            cause = lines[0][:200] if lines else type(error).__name__
            raise PlaytellError(
                f"Cannot load the model {name}: {cause}\nCheck its name and the connection, or give a folder."
            ) from None
        if not self.tokenizer.chat_template:
            raise PlaytellError(f"{name} has no chat template. Name an instruction-tuned model.")

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    def question(self, preamble: str, prompt: str) -> list[int]:
        messages = [{"role": "system", "content": preamble}, {"role": "user", "content": prompt}]
        return self.tokens(
            self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        )

    def padded(self, rows: Sequence[list[int]], filler: int | None = None) -> tuple[Any, Any]:
        """Pad the rows on the left. Return them with the mask of the tokens that are real."""
        import torch

        width = max(map(len, rows))
        filler = self.tokenizer.eos_token_id if filler is None else filler
        tokens = [[filler] * (width - len(row)) + row for row in rows]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        return torch.tensor(tokens, device=self.device), torch.tensor(mask, device=self.device)

    def _greedy(self, questions: Sequence[list[int]], longest: int) -> Replies:
        """Decode greedily. The questions' common prefix is computed once, since it is most of the work."""
        import torch

        agree = [len(set(column)) == 1 for column in zip(*questions, strict=False)]
        shared = [*agree[:-1], False].index(False)
        start, _ = self.padded([questions[0][:shared]])
        cache = self.model(start, use_cache=True, logits_to_keep=1).cache
        cache.batch_repeat_interleave(len(questions))
        tokens, mask = self.padded([question[shared:] for question in questions])
        mask = torch.cat([mask.new_ones(len(questions), shared), mask], 1)
        said: list[Any] = []
        ended, states = mask.new_zeros(len(questions), 1).bool(), None
        while len(said) < longest and not ended.all():
            places = (mask.cumsum(1) - 1)[:, -tokens.shape[1] :]
            step = {"attention_mask": mask, "position_ids": places, "cache": cache}
            out = self.model(tokens, output_hidden_states=states is None, logits_to_keep=1, **step)
            if states is None:
                layer = round(_PROBED_DEPTH * (len(out.hidden_states) - 1))
                states = out.hidden_states[layer][:, -1]
            tokens = out.logits.argmax(-1).masked_fill(ended, self.tokenizer.eos_token_id)
            said.append(tokens)
            ended = tokens == self.tokenizer.eos_token_id
            mask = torch.cat([mask, torch.ones_like(tokens)], 1)
        assert states is not None
        texts = self.tokenizer.batch_decode(torch.cat(said, 1).tolist(), skip_special_tokens=True)
        return Replies(texts, states.float().cpu().numpy())

    def ask(self, preamble: str, prompts: Sequence[str], longest: int) -> Replies:
        import torch

        self.model.eval()
        questions = [self.question(preamble, prompt) for prompt in prompts]
        with torch.inference_mode():
            parts = [
                self._greedy(questions[i : i + _BATCH], longest)
                for i in range(0, len(prompts), _BATCH)
            ]
        return Replies(
            [text for part in parts for text in part.texts], np.vstack([p.states for p in parts])
        )
