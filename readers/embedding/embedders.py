"""Transcripts as vectors, for `embreg`: cut into chunks, embedded, and averaged."""

import functools
import logging
import textwrap
from typing import Any

import numpy as np

from infra.digests import digest
from infra.errors import PlaytellError
from infra.llm.endpoint import Endpoint
from infra.llm.options import ModelOptions
from infra.llm.replies import BadReply, one_line
from infra.llm.requests import EMBEDDINGS, ModelRequest

LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_LOCAL_CHUNK_TOKENS = 256  # what the model was trained on, its two marks included
_ENDPOINT_CHUNK_CHARS = 500  # under 512 tokens for any tokenizer, the least context in common use


class LocalEmbedder:
    """all-MiniLM-L6-v2 on ONNX Runtime. It is downloaded on first use."""

    def __init__(self) -> None:
        try:
            import huggingface_hub
            import onnxruntime
            import tokenizers
        except ImportError:
            raise PlaytellError(
                "embreg needs `pip install '.[embeddings]'` for its local model, "
                "or --model to name one at an embeddings endpoint."
            ) from None
        onnxruntime.disable_telemetry_events()
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)

        def fetched(name: str) -> str:
            cached = huggingface_hub.try_to_load_from_cache(LOCAL_MODEL, name)
            return (
                cached
                if isinstance(cached, str)
                else huggingface_hub.hf_hub_download(LOCAL_MODEL, name)
            )

        try:
            model, vocabulary = fetched("onnx/model.onnx"), fetched("tokenizer.json")
        except Exception as error:  # the hub's errors have no common base
            raise PlaytellError(f"Cannot download {LOCAL_MODEL}: {one_line(str(error))}") from None
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # share the cores
        self._session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
        self._tokenizer.no_truncation()  # as shipped, it silently cuts at 128 tokens
        self._tokenizer.no_padding()

    def __call__(self, text: str) -> np.ndarray:
        """The mean of the last hidden states, over the tokens of all the text's chunks."""
        opening, *tokens, closing = self._tokenizer.encode(text).ids
        step = _LOCAL_CHUNK_TOKENS - len([opening, closing])
        states = []
        for start in range(0, len(tokens), step):
            ids = np.array([[opening, *tokens[start : start + step], closing]], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            hidden_states, *_ = self._session.run(None, inputs)
            states.append(hidden_states[0])
        return np.concatenate(states).mean(axis=0)


def chunks(text: str) -> list[str]:
    """The whole text, in pieces that break between lines where they can."""
    pieces = [""]
    for line in text.splitlines():
        long = len(line) > _ENDPOINT_CHUNK_CHARS
        for part in textwrap.wrap(line, _ENDPOINT_CHUNK_CHARS) if long else [line]:
            if pieces[-1] and len(pieces[-1]) + len(part) >= _ENDPOINT_CHUNK_CHARS:
                pieces.append("")
            pieces[-1] += f"\n{part}" if pieces[-1] else part
    return pieces


def _mean_embedding(lengths: list[int], body: Any) -> list[float]:
    """The mean of the vectors in an endpoint's reply, weighted by the lengths of their chunks."""
    try:
        items = sorted(body["data"], key=lambda item: item.get("index", 0))
        vectors = np.array([item["embedding"] for item in items], float)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise BadReply("invalid_answer", "the reply holds no embeddings") from None
    whole = vectors.ndim == 2 and len(vectors) == len(lengths) and vectors.size
    if not whole or not np.isfinite(vectors).all():
        raise BadReply("invalid_answer", "the reply does not hold one finite vector for each chunk")
    return np.average(vectors, axis=0, weights=lengths).tolist()


def embedding_request(
    endpoint: Endpoint, options: ModelOptions, text: str, subject: str
) -> ModelRequest:
    pieces = chunks(text)
    body = {"model": options.model, "input": pieces, **options.params}
    accept = functools.partial(_mean_embedding, [len(piece) for piece in pieces])
    return ModelRequest(
        digest(endpoint.name, body), EMBEDDINGS, body, len(text), accept, subject=subject
    )
