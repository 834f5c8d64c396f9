"""Reading the sessions that have come in since the last time."""

from collections.abc import Mapping

from sim.admission import scored_traits
from readers.llm.reader import LlmReading, Protocol
from flows.experiments.log_reading import imported_sessions, read_any_logs, with_described_traits
from readers.posterior.profile import session_reader
from readers.choices.tendencies import fit_tendencies, logged_games
from sim.lab import Lab
from readers.llm.model import open_model
from infra.llm.options import ModelOptions
from readers.scoring import read_into
from warehouse.games.description import IMPORTED

_AT_ONCE, _AT_ONCE_BY_A_MODEL = 100_000, 2000  # the rest wait for the next run


def unread_sessions(lab: Lab, reader_id: str, most: int) -> list[str]:
    """People's sessions and those from `simulate`. An experiment's own are for that experiment."""
    rows = lab.writer.workspace.rows(
        """SELECT session_id FROM sessions
           ANTI JOIN (FROM readings WHERE reader_id = $3) USING (session_id)
           ANTI JOIN (FROM posteriors WHERE reader_id = $3) USING (session_id)
           WHERE game = $1 AND game_version = $2
             AND (source <> 'simulated'
                  OR session_id IN (SELECT session_id FROM run_sessions WHERE split = 'simulated'))
           ORDER BY started_at NULLS LAST, session_id LIMIT $4""",
        [lab.game.name, lab.game.version, reader_id, most],
    )
    return [row["session_id"] for row in rows]


def _has_logs(lab: Lab) -> bool:
    return lab.game.name in logged_games(lab.writer.workspace)


def read_new_sessions(lab: Lab, reader: str) -> str | None:
    if lab.game.version == IMPORTED or not (ids := unread_sessions(lab, reader, _AT_ONCE)):
        return None
    traits, reading = scored_traits(lab), session_reader(lab, reader)
    with lab.run("reading", reader=reader, sessions=len(ids)) as run:
        run.use(reading.training, "train")
        read_into(run, lab.game.played_by(lab.policy()), reading, "new", ids, traits)
    return run.id


def refit_logs(lab: Lab) -> str | None:
    return fit_tendencies(lab.writer.workspace, lab.game.name) if _has_logs(lab) else None


def read_new_logs(lab: Lab, reader: str) -> str | None:
    if lab.game.version == IMPORTED or not _has_logs(lab):
        return None
    return read_any_logs(lab, [reader], ids=imported_sessions(lab, unread_by=reader)[:_AT_ONCE])


def read_new_with_model(lab: Lab, options: ModelOptions, traits: Mapping[str, str]) -> str | None:
    """What a cap leaves unread comes first next time."""
    if lab.game.version == IMPORTED:
        lab = with_described_traits(lab, traits)

    def unread(reader_id: str) -> list[str]:
        if lab.game.version == IMPORTED:
            return imported_sessions(lab, unread_by=reader_id)[:_AT_ONCE_BY_A_MODEL]
        return unread_sessions(lab, reader_id, _AT_ONCE_BY_A_MODEL)

    with open_model(lab.job.workspace, options) as model:
        reading = LlmReading(lab, model, Protocol(), False, unread=unread)
        return reading.run() if reading.count else None
