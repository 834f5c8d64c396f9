"""Reading the sessions that have come in since the last time."""

import functools
from collections.abc import Mapping

from flows.declaration import Experiment
from flows.experiments.logs import (
    LOGS,
    MEAN_READINGS,
    described,
    fit_choices,
    read_logs,
    update_readings,
)
from flows.experiments.skill import ATTEMPTS, read_attempts
from readers.choosing import build_reader, default_reader, entry_of
from readers.inputs.cohorts import imported_sessions, unread_sessions
from readers.materials import materials_for
from readers.scoring import read_into
from sim.admission import scored_traits
from sim.lab import Lab
from warehouse.games.description import IMPORTED

# One run reads at most this many sessions. The rest wait for the next.
_AT_ONCE = 100_000
_AT_ONCE_BY_A_MODEL = 2000


def read_new_sessions(lab: Lab, reader: str | None = None, **_: object) -> str | None:
    """What a model's cap leaves unread comes first next time."""
    if lab.game.version == IMPORTED:
        return None
    materials = materials_for(lab)
    name = reader or default_reader(materials)
    built = functools.cache(lambda: build_reader(name, materials))
    reader_id = built().set_up.id if lab.job.model else name
    most = _AT_ONCE_BY_A_MODEL if lab.job.model else _AT_ONCE
    ids = unread_sessions(lab.workspace, lab.game, reader_id, most)
    if not ids:
        return None
    traits = scored_traits(lab)
    with lab.run("reading", reader=built().set_up.id, sessions=len(ids)) as run:
        run.use(built().training, "train")
        read_into(run, materials.game, built(), "new", ids, traits)
    return run.id


def read_new_logs(
    lab: Lab, reader: str | None = None, traits: Mapping[str, str] | None = None
) -> list[str]:
    """A game with no simulator is read by a model alone, and one with a simulator never is."""
    if not LOGS.holds(lab):
        return []
    runs = [fit_choices(lab)]
    by_model = bool(reader and entry_of(reader).needs_model)
    if lab.game.version != IMPORTED and not by_model:
        runs += update_readings(lab, [reader] if reader else [], only_unread=True)
    elif lab.game.version == IMPORTED and reader and by_model:
        lab = described(lab, traits)
        reader_id = build_reader(reader, materials_for(lab, logs=lab.game)).set_up.id
        if ids := imported_sessions(lab.workspace, lab.game, reader_id)[:_AT_ONCE_BY_A_MODEL]:
            runs.append(read_logs(lab, [reader], ids=ids))
    return list(filter(None, runs))


def read_new_attempts(lab: Lab, **_: object) -> str | None:
    return read_attempts(lab) if ATTEMPTS.holds(lab) else None


READING = Experiment(
    "reading",
    "Read the sessions from simulate, live play and imports that the reader has not.",
    [read_new_sessions, read_new_logs, read_new_attempts],
    tables={"reading": MEAN_READINGS},
)
