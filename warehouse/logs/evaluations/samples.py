"""Taking from a log's samples their scores, regimes and tool calls."""

import json
import math
import re
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from infra.digests import digest
from warehouse.events.forms import stored_name
from warehouse.logs.evaluations.files import InspectLog

SCORED, UNSCORED, ERROR, NOT_RUN = "scored", "unscored", "error", "not run"
TAGS = "tags"  # as --regime, it takes all of a log's tags
BY_MODEL = "model"
_USUAL_REGIME_KEY = "regime"
_USUAL_REGIME_TAGS = ("evaluation", "deployment")
# Inspect's letters for correct, partial, incorrect and no answer, and the words that it takes too.
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_OF_CONNECTION = {
    "max_retries",
    "max_connections",
    "timeout",
    "attempt_timeout",
    "seed",
    "batch",
    "cache",
}
_OF_EFFORT = {"message_limit", "token_limit", "time_limit", "working_limit"}
_OF_ACCESS = re.compile(r"key|token$|secret|password|auth|url|device|timeout", re.IGNORECASE)
_EXCERPT_LENGTH = 1000
_LONGEST_METADATA = 500  # characters of one value


class EvalOptions(NamedTuple):
    """The options of `import` that go with these logs."""

    regime: str | None = (
        None  # a setting such as a task argument, a key of metadata, or the start of a tag
    )
    topic: str | None = None  # a key of the samples' metadata
    won: str | None = None  # the main scorer
    player: str | None = None  # `BY_MODEL`, to pool a model's runs whatever their settings


class ToolCall(NamedTuple):
    offered: tuple[str, ...]  # It is empty if the log is too old to say.
    chosen: str
    succeeded: bool


@dataclass(slots=True)
class SampleRow:
    """Apart from `calls`, these are columns of `imported_samples`."""

    player_id: str
    log_id: str
    sample_key: str
    task: str
    sample_id: str
    epoch: int
    regime: str | None
    status: str = NOT_RUN
    level: str = ""
    topic: str | None = None
    cluster: str | None = None
    scorer: str | None = None
    score: float | None = None
    scores: dict[str, float] = field(default_factory=dict)
    metadata: str | None = None
    input_digest: str = ""
    target_digest: str = ""
    input: str | None = None
    output: str | None = None
    calls: list[ToolCall] = field(default_factory=list)


def _json(value: Any) -> str:
    return json.dumps(value, default=str, sort_keys=True)


def _storable(text: str) -> str:
    """Half of a surrogate pair cannot be stored as UTF-8."""
    return text.encode(errors="replace").decode()


def _name(value: Any) -> str | None:
    if value is None:
        return None
    return stored_name(_storable(value) if isinstance(value, str) else _json(value)) or None


def _plain_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a model's arguments that may say which model it is, such as its revision. No credential is kept."""
    return {
        name: value
        for name, value in arguments.items()
        if isinstance(value, str | int | float) and not _OF_ACCESS.search(name)
    }


def _number(value: Any) -> float | None:
    """As Inspect converts it, except that a value which it would count as 0 for want of a meaning is missing."""
    if isinstance(value, str) and (value in _LETTERS or value.lower() in _WORDS):
        return _LETTERS[value] if value in _LETTERS else _WORDS[value.lower()]
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (TypeError, ValueError):
        return None


def _text_of(sample: Any) -> str:
    """The question, with any choices in an order that shuffling does not change."""
    given = sample.input
    parts = [given] if isinstance(given, str) else [message.text for message in given]
    return _storable("\n".join([*parts, *sorted(sample.choices or ())]))


def _media_of(sample: Any) -> list[Any]:
    """The images and the like in the input, and the names of the sample's files."""
    contents = (
        [] if isinstance(sample.input, str) else [message.content for message in sample.input]
    )
    parts = (
        part for own in contents if not isinstance(own, str) for part in own if part.type != "text"
    )
    sources = [str(getattr(part, part.type, "")) for part in parts]
    stored = [sample.attachments.get(one.removeprefix("attachment://"), one) for one in sources]
    return [*stored, *sorted(sample.files or ())]


def _target_of(sample: Any) -> list[str]:
    """A choice's letter depends on how the choices were shuffled, so its text stands for it."""
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    by_letter = dict(zip(string.ascii_uppercase, sample.choices or (), strict=False))
    return sorted(_storable(by_letter.get(one, one)) for one in targets)


def _tool_calls(sample: Any, model: str) -> list[ToolCall]:
    failed = {one.tool_call_id for one in sample.messages if one.role == "tool" and one.error}
    turns = [
        (tuple(dict.fromkeys(tool.name for tool in event.tools)), event.output.message)
        for event in sample.events
        if event.model == model and not event.role and event.output.choices
    ]
    turns = turns or [((), one) for one in sample.messages if one.role == "assistant"]
    return [
        ToolCall(offered, _storable(call.function), call.id not in failed)
        for offered, message in turns
        for call in message.tool_calls or ()
    ]


class LogReading:
    """Turns one log into a row of `eval_logs` and some of `imported_samples`."""

    def __init__(self, log: InspectLog, options: EvalOptions) -> None:
        self._log, self._options, self._spec = log, options, log.header.eval
        self._results = log.header.results.scores if log.header.results else []
        self.model, self.task = stored_name(self._spec.model), stored_name(self._spec.task)
        self.created_at = datetime.fromisoformat(self._spec.created).astimezone()
        self._lineage = self.model, self.task, self._spec.task_id or self._spec.run_id
        self.lineage = digest(*self._lineage)  # A run and its retries share it.
        self.id = digest(*self._lineage, self.created_at.timestamp())
        self.tags = list(log.header.tags or self._spec.tags or ())
        self._metadata = log.header.metadata or self._spec.metadata or {}
        self.path, self.is_shuffled = (
            log.path,
            bool(self._spec.dataset.shuffled or self._spec.config.sample_shuffle),
        )
        self.scorers = [one.name for one in self._spec.scorers or ()]
        self.reducers = {one.reducer or "mean" for one in self._results}
        # All that can make one run of a model differ from another.
        settings = {
            **self._spec.model_generate_config.model_dump(
                exclude_none=True, exclude=_OF_CONNECTION
            ),
            **log.header.plan.config.model_dump(exclude_none=True, exclude=_OF_CONNECTION),
            **_plain_arguments(self._spec.model_args),
            **self._spec.config.model_dump(exclude_none=True, include=_OF_EFFORT),
            "solver": self._spec.solver,
            **(self._spec.solver_args or {}),
            **self._spec.task_args,
        }
        self.settings: dict[str, Any] = json.loads(_json(settings))  # as they are stored

    def row(self) -> dict[str, Any]:
        reported = [
            {"scorer": one.name, "reducer": one.reducer}
            | {name: _number(metric.value) for name, metric in one.metrics.items()}
            for one in self._results
        ]
        return {
            "player_id": self.model,
            "log_id": self.id,
            "task": self.task,
            "created_at": self.created_at,
            "status": self._log.header.status,
            "settings": _json(self.settings),
            "tags": self.tags,
            "metadata": _json(self._metadata),
            "reported": _json(reported),
        }

    def _regime(self, of_sample: Mapping[str, Any]) -> str | None:
        key = self._options.regime or _USUAL_REGIME_KEY
        if key == TAGS:
            return _name(", ".join(sorted(self.tags)))
        for place in (of_sample, self.settings, self._metadata):
            if place.get(key) is not None:
                return _name(place[key])
        for tag in self.tags:
            if valued := re.fullmatch(rf"{re.escape(key)}[:=](.+)", tag):
                return _name(valued[1])
            if tag == key or (tag in _USUAL_REGIME_TAGS and not self._options.regime):
                return _name(tag)
        return None

    def _cluster_key(self) -> str | None:
        """The key by which the task itself asked Inspect to cluster its standard error."""
        metrics = (metric for one in self._results for metric in one.metrics.values())
        return next(filter(None, (metric.params.get("cluster") for metric in metrics)), None)

    def _scores(self, sample: Any) -> dict[str, float | None]:
        """A score that is a dictionary gives one for each of its keys, as `scorer.key`."""
        from inspect_ai.log._log import SCORER_PLACEHOLDER

        scores: dict[str, float | None] = {}
        for name, score in (sample.scores or {}).items():
            if (
                name == SCORER_PLACEHOLDER
            ):  # The oldest logs name their scorer only in their results.
                name = self._results[0].name if self._results else "score"
            if isinstance(score.value, Mapping):
                scores |= {f"{name}.{key}": _number(one) for key, one in score.value.items()}
            else:
                scores[name] = _number(score.value)
        return scores

    def _blank(self, sample_id: object, epoch: int, metadata: Mapping[str, Any]) -> SampleRow:
        name = _name(str(sample_id)) or ""
        key = digest(*self._lineage, name, epoch)
        return SampleRow(self.model, self.id, key, self.task, name, epoch, self._regime(metadata))

    def _sample_row(self, sample: Any) -> SampleRow:
        metadata, text = sample.metadata or {}, _text_of(sample)
        row = self._blank(sample.id, sample.epoch, metadata)
        row.topic = _name(metadata.get(self._options.topic)) if self._options.topic else self.task
        row.cluster = _name(metadata.get(self._cluster_key()))
        short = {key: one for key, one in metadata.items() if len(_json(one)) <= _LONGEST_METADATA}
        row.metadata, row.input = _json(short), text[:_EXCERPT_LENGTH]
        row.input_digest, row.target_digest = (
            digest(text, _media_of(sample)),
            digest(_target_of(sample)),
        )
        if sample.error or sample.invalidation:
            row.status = ERROR
            row.output = _storable(sample.error.message[:_EXCERPT_LENGTH]) if sample.error else None
            return row
        row.status, row.output = UNSCORED, _storable(sample.output.completion[-_EXCERPT_LENGTH:])
        row.scores = {name: one for name, one in self._scores(sample).items() if one is not None}
        row.calls = _tool_calls(sample, self._spec.model)
        return row

    def _not_run(self, rows: list[SampleRow]) -> Iterator[SampleRow]:
        if self._log.header.status == "success":
            return
        logged, regimes = (
            {row.sample_key for row in rows},
            {row.sample_id: row.regime for row in rows},
        )
        for sample_id in self._spec.dataset.sample_ids or ():
            epochs = range(1, (self._spec.config.epochs or 1) + 1)
            for row in (self._blank(sample_id, epoch, {}) for epoch in epochs):
                if row.sample_key not in logged:
                    row.regime = regimes.get(row.sample_id, row.regime)
                    yield row

    def samples(self) -> list[SampleRow]:
        """They have no level or main score yet, since those depend on the other logs."""
        rows = list(map(self._sample_row, self._log.samples()))
        return [*rows, *self._not_run(rows)]
