"""What `read` does: it reads the people in a game's logs, scores readers on simulated players, or does both."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from flows.experiments import logs
from flows.experiments.recovery import ablate, recover
from flows.experiments.skill import ATTEMPTS, SKILL
from infra.errors import PlaytellError
from infra.progress import note
from readers.choosing import default_reader, taking
from readers.inputs.cohorts import ONLY_ATTEMPTS, imported_sessions
from readers.interface import ReaderOptions
from readers.materials import materials_for
from sim.lab import Lab
from warehouse.games.description import IMPORTED
from warehouse.report.findings.discovery import POINTER

_TENDENCIES = "tendencies"  # accepted as a reader's name, although it estimates no traits


class ReadSettings(NamedTuple):
    readers: Sequence[str]  # by name or file. With none, the game's default reads.
    options: ReaderOptions
    logs: bool  # whether to read only the logs
    test: int | None  # how many sessions to read
    ablation: bool
    described_traits: Mapping[str, str]  # for a language model to read


def _has_only_attempts(lab: Lab) -> bool:
    return bool(ATTEMPTS.holds(lab) and not logs.LOGS.holds(lab))


def _reader_names(lab: Lab, settings: ReadSettings) -> list[str]:
    if settings.readers:
        return list(settings.readers)
    if _has_only_attempts(lab):
        return [SKILL.name]
    if not (lab.game.player_traits or (settings.logs and lab.game.traits)):
        raise PlaytellError("Give either --reader NAME or --estimates FILE.")
    return [default_reader(materials_for(lab))]


def _reads_only_logs(lab: Lab, settings: ReadSettings, names: Sequence[str]) -> bool:
    """Whether the logs alone were asked for, or are all that these readers can read."""
    if settings.logs or settings.described_traits:
        return True
    has_no_plug_in = lab.game.version == IMPORTED
    if taking("describe", names):
        return has_no_plug_in
    cannot_simulate = not has_no_plug_in and not lab.can_play
    return cannot_simulate and bool(taking("logs", names)) and bool(logs.LOGS.holds(lab))


def _read_traits(lab: Lab, settings: ReadSettings, names: Sequence[str]) -> list[str | None]:
    from_descriptions = taking("describe", names)
    from_choices = [name for name in taking("logs", names) if name not in from_descriptions]
    runs: list[str | None] = []
    if not _reads_only_logs(lab, settings, names):
        runs.append(recover(lab, names, settings.options, settings.test))
        if from_choices:
            runs += logs.update_readings(lab, from_choices, settings.options)
        return runs

    ids = imported_sessions(lab.workspace, lab.game)[: settings.test] if settings.test else []
    if from_descriptions:
        described = logs.described(lab, settings.described_traits)
        runs.append(logs.read_logs(described, from_descriptions, settings.options, ids))
    if from_choices:
        runs += logs.read_and_check(lab, from_choices, settings.options, ids)
    return runs


def read(lab: Lab, settings: ReadSettings) -> list[str]:
    """Returns the ids of the runs whose results are to be shown."""
    if lab.game.version == IMPORTED and logs.LOGS.holds(lab) and not settings.described_traits:
        note(f"{lab.game.name} has logs and no plug-in. {POINTER}")
    names = _reader_names(lab, settings)
    if lab.job.policy and not lab.game.player_traits:
        raise PlaytellError(
            f"--policy picks one of a plug-in's PLAYERS, and {lab.game.name} has none."
        )
    lab.policy()  # refuses an unknown one
    if settings.ablation:
        return [ablate(lab, names, settings.options, settings.test)]
    if _TENDENCIES in names and _has_only_attempts(lab):
        raise PlaytellError(f"{lab.game.name} {ONLY_ATTEMPTS}")
    runs = [logs.fit_choices(lab)] if _TENDENCIES in names else []
    if SKILL.name in names:
        runs += SKILL.run(lab)
    of_traits = [name for name in names if name not in (_TENDENCIES, SKILL.name)]
    if of_traits:
        runs += _read_traits(lab, settings, of_traits)
    return [run for run in runs if run]
