"""The options of `read` as one typed value, and the rules on which of them go together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from flows.api.options import JobArguments, ModelArguments
from infra.errors import PlaytellError
from infra.progress import note

if TYPE_CHECKING:
    from flows.reading import ReadSettings

# For each thing that a reader may declare in `takes`, why a reader that does not declare it cannot use it.
_REASONS = {
    "train": "learns nothing from training sessions",
    "test": "is not scored on new test players",
    "logs": "cannot read imported logs",
    "ablation": "cannot read a record that is stripped of its offers",
    "pool": "fits no population",
    "policy": "does not depend on a model of the player",
    "style": "reads no transcripts",
    "model": "uses no language model",
    "prompt": "is given no instructions",
    "repeats": "gives the same answer every time",
    "describe": "cannot read a trait from a description of it",
}


def model_flags(model: ModelArguments) -> dict[str, str]:
    """The options for a language model that were given, each with what a reader must take to use it.

    `--base-url` is left out, since it is harmless where no model is used.
    """
    given = [name for name, value in vars(model).items() if value and name != "base_url"]
    return {f"--{name.replace('_', '-')}": "model" for name in given}


def refuse(flags: Sequence[str] | Mapping[str, str], reason: str) -> None:
    for flag in flags:
        raise PlaytellError(f"{flag} {reason}.")


@dataclass(frozen=True)
class ReadArguments:
    """What was given to `read`, apart from the job's options and the language model's."""

    reader: Sequence[str] = ()
    logs: bool = False
    pool: bool | None = None
    estimates: Path | None = None
    name: str | None = None
    train: int | None = None
    test: int | None = None
    ablation: bool = False
    check: str | None = None
    describe: Mapping[str, str] = field(default_factory=dict)
    prompt: Path | None = None
    repeats: int | None = None

    def _reader_flags(self, job: JobArguments, model: ModelArguments) -> dict[str, str]:
        """The options given that only some readers can use, each with what a reader must take to use it."""
        values = vars(self) | {"style": job.style}
        flags = {f"--{name}": name for name in _REASONS if values.get(name)}
        if self.pool is False:
            flags["--no-pool"] = "pool"
        if job.where:
            flags["--where"] = "logs"
        return flags | model_flags(model)

    def refuse_conflicts(self, job: JobArguments, model: ModelArguments) -> None:
        """Refuse any option that would have no effect, before work starts."""
        flags = self._reader_flags(job, model)
        if self.estimates:
            others = [f"--{name}" for name in ("reader", "check") if getattr(self, name)]
            refuse([*flags, *others], "does not go with --estimates, which only scores a file")
        elif self.name:
            raise PlaytellError("--name goes with --estimates.")
        elif self.check:
            if list(self.reader) != ["posterior"]:
                raise PlaytellError("--check goes with --reader posterior alone.")
            refuse(flags, "does not go with --check, whose sizes are the preset's")
        else:
            if job.policy:
                flags["--policy"] = "policy"
            _refuse_unused(flags, self.reader or ["likelihood"])
            if self.ablation and (self.logs or self.describe or job.where):
                raise PlaytellError("--ablation needs known traits, which logs do not have.")

    def to_settings(self, job: JobArguments) -> "ReadSettings":
        from flows.reading import ReadSettings
        from readers.interface import ReaderOptions

        options = ReaderOptions(
            train=self.train,
            pool=self.pool,
            style=job.style,
            prompt=self.prompt,
            repeats=self.repeats,
        )
        return ReadSettings(
            readers=self.reader,
            options=options,
            logs=self.logs or bool(job.where),
            test=self.test,
            ablation=self.ablation,
            described_traits=self.describe,
        )


def _refuse_unused(flags: Mapping[str, str], readers: Sequence[str]) -> None:
    """Refuse an option that none of the readers takes, and note one that only some of them take."""
    from readers.choosing import taking
    from readers.registry import known_readers

    readers = list(dict.fromkeys(readers))
    for flag, need in flags.items():
        able = taking(need, readers)
        unable = [reader for reader in readers if reader not in able]
        if not unable:
            continue
        message = f"{flag} does not apply to {unable[0]}, which {_REASONS[need]}."
        if not able:
            alternatives = ", ".join(taking(need, list(known_readers())))
            raise PlaytellError(f"{message} These take it: {alternatives}.")
        note(message)
    with_models = taking("model", readers)
    if len(with_models) > 1:
        raise PlaytellError(
            f"{' and '.join(with_models)} would share one --model. Give each a command of its own."
        )
