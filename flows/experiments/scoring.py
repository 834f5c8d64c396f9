"""Putting a reader's estimates on the board."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from flows.lab import Lab
from flows.presets import PAPER_TRAINING
from infra.digests import canonical_json, digest
from readers.interface import Estimates
from warehouse.batches import table_of
from warehouse.runs import Run


class SetUp(NamedTuple):
    """A reader and how it departs from its defaults. Each set-up has its own rows in `recovery`."""

    reader: str
    trained_on: str
    changes: Mapping[str, Any]
    label: str = ""  # makes the id easier to recognise

    @property
    def id(self) -> str:
        parts = self.reader, self.label, digest(self.changes)[:8] if self.changes else ""
        return "-".join(filter(None, parts))


def trained_set_up(lab: Lab, reader: str, train: int, **changes: Any) -> SetUp:
    """A preset's own training size is its default, so that `quick` still says `featreg`."""
    if train != lab.sizes.train:
        changes["train"] = train
    size = train if "train" in changes else f"{PAPER_TRAINING} (fewer under the quick preset)"
    return SetUp(reader, f"{size} random players on the level read", changes)


def score(
    lab: Lab,
    run: Run,
    set_up: SetUp,
    split: str,
    session_ids: Sequence[str],
    estimates: Estimates,
    traits: Sequence[str],
) -> None:
    """Add the estimates of `traits` to the run. A NaN is left out, and counts as unread."""
    config = table_of(
        "reader_configs",
        reader_id=set_up.id,
        reader=set_up.reader,
        trained_on=set_up.trained_on,
        settings=canonical_json(set_up.changes),
    )
    if not any(config.equals(other) for other in run.results.get("reader_configs", [])):
        run.add_table("reader_configs", config)
    run.add("run_readers", reader_id=set_up.id, split=split, trait=traits)
    for trait in traits:
        column = lab.game.trait_names.index(trait)
        read = ~np.isnan(estimates.value[:, column])
        bounds = {"lo": estimates.lo, "hi": estimates.hi}
        run.add(
            "readings",
            session_id=np.array(session_ids)[read],
            reader_id=set_up.id,
            reader=set_up.reader,
            split=split,
            trait=trait,
            estimate=estimates.value[read, column],
            **{name: ends[read, column] for name, ends in bounds.items() if ends is not None},
        )
