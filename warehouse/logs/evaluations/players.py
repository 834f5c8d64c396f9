"""Deciding which runs are of the same player, so that two set-ups of one model are never pooled.

A model is one player, unless it met the same problems in the same regime under different settings, such as two
amounts of reasoning. Each of those set-ups is then a player, named as in `openai/o3 (reasoning_effort=high)`.
"""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from infra.digests import digest
from warehouse.events.forms import stored_name
from warehouse.logs.evaluations.samples import LogReading, SampleRow

# Runs that differ only in these are replicates, or cover other parts of one data set.
_OF_SAMPLING = re.compile(r"(.*_)?(seed|shuffled?|limit|epochs)", re.IGNORECASE)
_UNSET = "default"
_LONGEST_VALUE = 30  # characters of one setting in a name
_DIGEST_LENGTH = 6

StoredRow = Mapping[str, Any]


class ModelRun(NamedTuple):
    """A stored log, or a new one together with its retries."""

    player: str  # For a new log, this is the model's own name.
    settings: Mapping[str, Any]
    problems: set[tuple[str | None, str]]  # the regime and the level of each sample


def _is_of_model(player: str, model: str) -> bool:
    return player == model or player.startswith(f"{model} (")


def _telling_settings(runs: Sequence[ModelRun]) -> list[str]:
    """Those that differ between two runs which share a problem and its regime."""
    names = set()
    for one, other in itertools.combinations(runs, 2):
        if one.settings != other.settings and not one.problems.isdisjoint(other.problems):
            either = one.settings.keys() | other.settings.keys()
            names |= {name for name in either if one.settings.get(name) != other.settings.get(name)}
    return sorted(name for name in names if not _OF_SAMPLING.fullmatch(name))


def _spelled(value: Any) -> str:
    text = _UNSET if value is None else stored_name(value).encode(errors="replace").decode()
    if len(text) <= _LONGEST_VALUE:
        return text
    return f"{text[:_LONGEST_VALUE]}~{digest(text)[:_DIGEST_LENGTH]}"


def _players_of_model(
    model: str, stored: Sequence[ModelRun], new: Mapping[str, ModelRun]
) -> dict[str, str]:
    """A run that is set up as a known one was joins that one's player."""
    telling = _telling_settings([*stored, *new.values()])

    def set_up(run: ModelRun) -> dict[str, Any]:
        return {name: run.settings[name] for name in telling if run.settings.get(name) is not None}

    known = list(stored)
    players = {}
    for key, run in new.items():
        same = [one.player for one in known if set_up(one) == set_up(run)]
        if same:
            player = same[0]
        elif not set_up(run) and all(one.player != model for one in known):
            player = model
        else:
            shown = set_up(run) or dict.fromkeys(telling)
            values = (f"{name}={_spelled(value)}" for name, value in shown.items())
            player = f"{model} ({', '.join(values)})"
        players[key] = player
        known.append(run._replace(player=player))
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
        if log.lineage not in players:
            first = ModelRun(log.model, json.loads(log.row()["settings"]), set())
            run = new_by_model[log.model].setdefault(log.lineage, first)
            run.problems.update((row.regime, row.level) for row in rows)
    stored = _stored_runs(stored_logs, stored_samples)
    for model, new in new_by_model.items():
        earlier = [run for run in stored if _is_of_model(run.player, model)]
        players |= _players_of_model(model, earlier, new)
    return players
