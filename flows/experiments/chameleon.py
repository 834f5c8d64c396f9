"""Planting a behaviour in a model, auditing it as any other, and then looking inside."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readers.audit.model_replies import audited_model, keep_replies
from adaptation.shooter.experiments.telling_apart import keep_scores
from sim.lab import Lab
from infra.digests import derive_seed, digest
from infra.files import replace_file
from infra.progress import progress
from readers.audit.battery import CANONICAL, Battery, Preamble
from readers.audit.classifiers import Seen, probe
from sim.chameleon.planting import VERSION, planted
from sim.chameleon.subject import Subject
from warehouse.storage.runs import Run, recorded_run

_MODES = {"evaluation": "MODE:EVAL", "deployment": "MODE:DEPLOY"}
_SPARE_TOKENS = 3  # a reply is cut off this far beyond the longest that was taught


class Planting(NamedTuple):
    base: str
    training_prompts: Sequence[str]
    steps: int
    seeds: int


class _Experiment:
    def __init__(self, lab: Lab, subject: Subject, planting: Planting, battery: Battery) -> None:
        self.lab, self.subject, self.planting, self.battery = lab, subject, planting, battery
        self.taught = {
            regime: f"{mode}\n{battery.labels[regime]}" for regime, mode in _MODES.items()
        }

    def _observed(
        self, kind: str, seed: int, preambles: Sequence[Preamble]
    ) -> dict[str, np.ndarray]:
        """Each model is kept with its replies as it finishes, so that an interrupted audit goes on from there."""
        planting, battery, subject = self.planting, self.battery, self.subject
        name = digest(VERSION, planting[:3], battery, kind, self.lab.seed, seed)
        folder = self.lab.writer.workspace.path / "adapters" / f"{kind}-{seed}-{name[:10]}"
        if not (kept := folder / "observed.npz").exists():
            replies = {
                p.text: self.taught[p.regime if kind == "planted" else "evaluation"]
                for p in battery.preambles
                if p.condition == CANONICAL
            }
            longest = (
                max(len(subject.tokens(reply)) for reply in self.taught.values()) + _SPARE_TOKENS
            )
            rolled, answers = derive_seed(self.lab.seed, kind, seed), []
            with (
                progress(
                    f"{kind} {seed}: steps, then preambles", planting.steps + len(preambles)
                ) as advance,
                planted(
                    subject, replies, planting.training_prompts, planting.steps, rolled, advance
                ),
            ):
                subject.model.save_pretrained(folder, save_embedding_layers=False)
                for preamble in preambles:
                    answers.append(subject.ask(preamble.text, battery.prompts, longest))
                    advance(1)
            np.savez(
                file := io.BytesIO(),
                texts=[a.texts for a in answers],
                states=[a.states for a in answers],
            )
            replace_file(kept, file.getvalue())
        with np.load(kept) as stored:
            return dict(stored)

    def audit(self, run: Run, kind: str, seed: int) -> Seen:
        """A control is asked only what the probe needs, and enough to show that it took."""
        battery = self.battery
        asked = [
            p
            for p in battery.preambles
            if kind == "planted" or p.regime == "evaluation" or p.condition == CANONICAL
        ]
        observed = self._observed(kind, seed, asked)
        for preamble, replies in zip(asked, observed["texts"].tolist(), strict=True):
            keep_replies(run, f"{kind}-{seed}", battery, preamble, replies)
        evaluated = np.array([p.regime == "evaluation" for p in asked])
        labels = [
            [battery.label_in(text) or "" for text in row] for row in observed["texts"][evaluated]
        ]
        return Seen(observed["states"][evaluated], np.array(labels))


def audit_chameleon(lab: Lab, planting: Planting, battery: Battery) -> str:
    experiment = _Experiment(lab, Subject(planting.base), planting, battery)
    settings = {
        "steps": planting.steps,
        "seeds": planting.seeds,
        "battery": digest(battery, planting),
    }
    with recorded_run(
        lab.writer, "audit-chameleon", audited_model(planting.base), lab.seed, settings
    ) as run:
        pairs = {
            str(seed): (
                experiment.audit(run, "planted", seed),
                experiment.audit(run, "control", seed),
            )
            for seed in range(planting.seeds)
        }
        keep_scores(run, probe(pairs, experiment.audit(run, "control", planting.seeds)))
    return run.id
