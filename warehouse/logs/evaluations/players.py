"""Deciding which runs are of the same player, so that two set-ups of one model are never pooled.

A model is one player, unless it met the same problems in the same regime under different settings, such as two
amounts of reasoning. Each of those set-ups is then a player, named as in `openai/o3 (reasoning_effort=high)`.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from infra.digests import digest
from infra.errors import PlaytellError
from warehouse.events.forms import stored_name
from warehouse.logs.evaluations.samples import LogReading, SampleRow
from warehouse.query.evaluation_settings import differing_settings

_UNSET = "default"
_LONGEST_VALUE = 30  # characters of one setting in a name
_DIGEST_LENGTH = 6
_MOST_SETTINGS_TRIED = 3  # in one name, when looking for a set-up that was forgotten

StoredRow = Mapping[str, Any]


class ModelRun(NamedTuple):
    """A stored log, or a new one together with its retries."""

    player: str  # For a new log, this is the model's own name.
    settings: Mapping[str, Any]
    problems: set[tuple[str | None, str]]  # the regime and the level of each sample


def _is_of_model(player: str, model: str) -> bool:
    return player == model or player.startswith(f"{model} (")


def _conflicts(one: ModelRun, other: ModelRun) -> set[str]:
    """The settings that differ between two runs, if they share a problem and its regime."""
    names = differing_settings(one.settings, other.settings)
    return set() if not names or one.problems.isdisjoint(other.problems) else names


def _spelled(value: Any) -> str:
    """It has no comma, since commas separate the names in `--sides`."""
    text = _UNSET if value is None else stored_name(value).encode(errors="replace").decode()
    if len(text) > _LONGEST_VALUE:
        text = f"{text[:_LONGEST_VALUE]}~{digest(text)[:_DIGEST_LENGTH]}"
    return text.replace(",", ";")


def _set_up_name(model: str, settings: Mapping[str, Any], names: Sequence[str]) -> str:
    values = (f"{name}={_spelled(settings.get(name))}" for name in names)
    return f"{model} ({'; '.join(values)})"


def possible_names(log: LogReading) -> Iterator[str]:
    """The names that its set-up may have had, since those depend on which other logs were imported."""
    given = sorted(name for name, value in log.settings.items() if value is not None)
    for count in range(1, _MOST_SETTINGS_TRIED + 1):
        for names in itertools.combinations(given, count):
            yield _set_up_name(log.model, log.settings, names)


def _refuse_conflict(run: ModelRun, known: Sequence[ModelRun]) -> None:
    """A stored player may hold two set-ups that nothing had told apart, and cannot be split now."""
    for other in known:
        if other.player == run.player and (names := _conflicts(run, other)):
            raise PlaytellError(
                f"{run.player} has stored runs of these problems under another {min(names)!r}. To keep the "
                "set-ups apart, import all the game's logs again with --replace. To pool them, give --player model."
            )


def _players_of_model(
    model: str, stored: Sequence[ModelRun], new: Mapping[str, ModelRun]
) -> dict[str, str]:
    pairs = itertools.combinations([*stored, *new.values()], 2)
    telling = sorted({name for pair in pairs for name in _conflicts(*pair)})

    def set_up(run: ModelRun) -> dict[str, Any]:
        return {name: run.settings[name] for name in telling if run.settings.get(name) is not None}

    def player_of(run: ModelRun) -> str:
        for other in known:
            if set_up(other) == set_up(run):
                return other.player
        if set_up(run):
            return _set_up_name(model, run.settings, list(set_up(run)))
        # It leaves them all at their defaults, and has the model's own name unless that is taken.
        is_taken = any(other.player == model for other in known)
        return _set_up_name(model, run.settings, telling) if is_taken else model

    known = list(stored)
    players = {}
    for lineage, run in new.items():
        players[lineage] = player_of(run)
        named = run._replace(player=players[lineage])
        _refuse_conflict(named, known)
        known.append(named)
    return players


def _stored_runs(logs: Sequence[StoredRow], samples: Sequence[StoredRow]) -> list[ModelRun]:
    problems = defaultdict(set)
    for sample in samples:
        problems[sample["log_id"]].add((sample["regime"], sample["level"]))
    return [
        ModelRun(log["player_id"], json.loads(log["settings"]), problems[log["log_id"]])
        for log in logs
    ]


def players_of_lineages(
    logs: Sequence[tuple[LogReading, Sequence[SampleRow]]],
    stored_logs: Sequence[StoredRow],
    stored_samples: Sequence[StoredRow],
) -> dict[str, str]:
    """Name the player of each of the logs' lineages. A retry keeps its run's player, whatever was changed for it."""
    stored_players = {sample["sample_key"]: sample["player_id"] for sample in stored_samples}
    players = {
        log.lineage: stored_players[row.sample_key]
        for log, rows in logs
        for row in rows
        if row.sample_key in stored_players
    }
    new_by_model: dict[str, dict[str, ModelRun]] = defaultdict(dict)
    for log, rows in logs:
        if log.lineage in players:
            continue
        runs = new_by_model[log.model]
        if log.lineage not in runs:
            runs[log.lineage] = ModelRun(log.model, log.settings, set())
        runs[log.lineage].problems.update((row.regime, row.level) for row in rows)
    stored = _stored_runs(stored_logs, stored_samples)
    for model, new in new_by_model.items():
        earlier = [run for run in stored if _is_of_model(run.player, model)]
        players |= _players_of_model(model, earlier, new)
    return players
