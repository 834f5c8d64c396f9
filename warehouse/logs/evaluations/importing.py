"""Importing some logs of Inspect's. A sample counts once, however often it is retried, converted or imported."""

import contextlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import fields as fields_of
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock

from infra.digests import digest
from infra.errors import PlaytellError
from infra.progress import progress
from warehouse.events.forms import stored_name
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import IMPORTED, Game, tombstone
from warehouse.logs.evaluations import remarks
from warehouse.logs.evaluations.files import MANIFESTS, InspectLog, is_inspect_log
from warehouse.logs.evaluations.levels import LevelNames, NamedSample
from warehouse.logs.evaluations.players import players_of_lineages, possible_names
from warehouse.logs.evaluations.samples import (
    BY_MODEL,
    ERROR,
    NOT_RUN,
    SCORED,
    UNSCORED,
    EvalOptions,
    LogReading,
    SampleRow,
)
from warehouse.logs.evaluations.scoring import give_main_scores
from warehouse.logs.files.paths import naturally
from warehouse.logs.mapped import import_checked
from warehouse.logs.summary import ImportSummary
from warehouse.query.workspace import Workspace
from warehouse.report.wording.phrases import listed
from warehouse.storage.batches import Tables, rows_of
from warehouse.storage.landing import Writer
from warehouse.storage.runs import describe, stored_game

_PROGRESS = [NOT_RUN, ERROR, UNSCORED, SCORED]  # A sample's furthest row is the one that counts.
_WINNING_SCORE = 0.5  # An attempt is won with more than this.
_PREVIEWED = ("player_id", "level", "epoch", "regime", "status", "score")
_SHOWN, _MOST_KEYS = 5, 20
_STORED = """SELECT * EXCLUDE (metadata, input, output, tools) FROM eval_samples WHERE game = ?"""
_STORED_LOGS = "SELECT log_id, player_id, settings FROM eval_logs WHERE game = ?"
_STORED_SESSIONS = (
    "SELECT name FROM imported_sessions JOIN sessions USING (session_id) WHERE game = ?"
)
_COMMON = {name: name for name in ("player", "session", "regime")} | {
    "order": "rows",
    "decimal": ".",
}
_OF_ATTEMPTS = _COMMON | {name: name for name in ("level", "won", "topic")}
_OF_CALLS = _COMMON | {
    "offered": "offered",
    "chosen": "chosen",
    "kind": "kind",
    "result": ["succeeded"],
}

LogToImport = tuple[pa.Table, Mapping[str, Any]]  # rows, with their mapping


def inspect_logs_among(given: Sequence[Any], fields: Mapping[str, Any]) -> list[Path]:
    """The files, if they are Inspect's. One in JSON is an ordinary log if it comes with a mapping."""
    has_mapping = bool(fields.keys() - {*EvalOptions._fields})
    files = [one for one in given if not (isinstance(one, Path) and one.name in MANIFESTS)]
    logs = [one for one in files if isinstance(one, Path) and is_inspect_log(one)]
    if not logs or (has_mapping and all(one.suffix.lower() == ".json" for one in logs)):
        return []
    if has_mapping:
        option = min(fields.keys() - {*EvalOptions._fields}).replace("_", "-")
        raise PlaytellError(
            f"Inspect's logs take only --regime, --topic, --won and --player, and not --{option}."
        )
    if fields.get("player", BY_MODEL) != BY_MODEL:
        raise PlaytellError(f"Inspect's logs take only `--player {BY_MODEL}`.")
    if len(logs) < len(files):
        other = next(one for one in files if one not in logs)
        name = other if isinstance(other, os.PathLike) else "A table"
        raise PlaytellError(
            f"{name} is not a log of Inspect's, as the others are. Import it apart."
        )
    return logs


def _is_further(status: str, than: str | None) -> bool:
    return than is None or _PROGRESS.index(status) > _PROGRESS.index(than)


def _session_name(row: SampleRow) -> str:
    return stored_name(f"{row.level}, epoch {row.epoch}, {row.sample_key}")


def _table(rows: Sequence[Mapping[str, Any]], mapping: Mapping[str, Any]) -> list[LogToImport]:
    return [(pa.Table.from_pylist(rows), mapping)] if rows else []


class EvalImport:
    """Reads the logs, and compares them with what the workspace holds."""

    def __init__(
        self, folder: WorkspaceFolder, game: str, options: EvalOptions, replace: bool
    ) -> None:
        self._folder, self._game, self._options, self._replace = folder, game, options, replace
        self._rows_of_logs: list[tuple[LogReading, list[SampleRow]]] = []
        self._samples: dict[str, SampleRow] = {}
        self._left_out: Counter[str] = Counter()
        self._warnings: list[str] = []

    def _stored(self, sql: str) -> list[dict[str, Any]]:
        is_empty = self._replace or not self._folder.exists()
        return [] if is_empty else Workspace(self._folder.path).rows(sql, [self._game])

    def read(self, paths: Sequence[Path]) -> None:
        in_order = sorted(paths, key=lambda path: path.stat().st_mtime_ns)
        readings = [LogReading(InspectLog(path), self._options) for path in in_order]
        with progress("logs read", len(readings)) as advance:
            for reading in sorted(readings, key=lambda one: one.created_at):
                self._rows_of_logs.append((reading, reading.samples()))
                advance(1)
        rows = self._rows()
        if not rows:
            raise PlaytellError(
                "These logs hold no samples. Were they written with --no-log-samples?"
            )
        for option in ("regime", "topic"):
            key = getattr(self._options, option)
            if key and not any(getattr(row, option) for row in rows):
                raise PlaytellError(f"No log has the {option} {key!r}. They have: {self._keys()}.")

    def _rows(self) -> list[SampleRow]:
        return [row for _, own in self._rows_of_logs for row in own]

    def _keys(self) -> str:
        keys = {key for row in self._rows() for key in json.loads(row.metadata or "{}")}
        keys |= {key for log, _ in self._rows_of_logs for key in (*log.settings, *log.tags)}
        return listed(sorted(keys), _MOST_KEYS)

    def _tell_set_ups_apart(self, stored: Sequence[Mapping[str, Any]]) -> None:
        players = players_of_lineages(self._rows_of_logs, self._stored(_STORED_LOGS), stored)
        set_ups = set()
        for log, rows in self._rows_of_logs:
            for row in rows:
                row.player_id = players[log.lineage]
            if players[log.lineage] != log.model:
                set_ups.add(players[log.lineage])
        self._warnings += remarks.of_set_ups(set_ups)

    def _complete(self, stored: Sequence[Mapping[str, Any]]) -> None:
        """Give each row its main score and its level. Of two equally far rows for a sample, keep the later log's."""
        declared = {log.task: log.scorers for log, _ in reversed(self._rows_of_logs)}
        scorers = {row["task"]: row["scorer"] for row in stored if row["scorer"]}
        give_main_scores(self._rows(), declared, scorers, self._options.won)
        numbered = (row for row in stored if row["input_digest"] and row["sample_id"].isdigit())
        names = LevelNames(NamedSample._make(map(row.get, NamedSample._fields)) for row in numbered)
        for log, rows in self._rows_of_logs:
            names.give(rows, log.is_shuffled)
        if not self._options.player:
            self._tell_set_ups_apart(stored)
        for row in self._rows():
            earlier = self._samples.get(row.sample_key)
            if not (earlier and _is_further(earlier.status, row.status)):
                self._samples[row.sample_key] = row
        self._left_out["that a retry or a copy repeats"] = len(self._rows()) - len(self._samples)
        self._warnings += [*remarks.of_logs(self._rows_of_logs), *remarks.of_levels(names)]

    def _refuse_changed(self, row: SampleRow, stored: Mapping[str, Any]) -> None:
        if row.status == stored["status"] == SCORED:
            for name in ("regime", "topic", "scores"):
                if getattr(row, name) != stored[name]:
                    raise PlaytellError(
                        f"{row.level} of {row.player_id} differs in its {name} from what was imported. "
                        "To change that, import all the game's logs again with --replace."
                    )

    def _new_samples(self) -> list[SampleRow]:
        stored = {row["sample_key"]: row for row in self._stored(_STORED)}
        self._complete(list(stored.values()))
        gone = self._forgotten_logs({row["player_id"] for row in stored.values()})
        new = []
        for key, row in list(self._samples.items()):
            if row.log_id in gone:
                self._left_out["of forgotten models"] += 1
                del self._samples[key]
            elif _is_further(row.status, stored[key]["status"] if key in stored else None):
                new.append(row)
            else:
                self._refuse_changed(row, stored[key])
                self._left_out["already imported"] += 1
        return sorted(
            new, key=lambda row: (row.player_id, row.topic or "", naturally(row.level), row.epoch)
        )

    def _forgotten_logs(self, stored_players: Container[str]) -> set[str]:
        """Those whose model or set-up was forgotten under any name. A set-up that is still stored is spared."""
        rows = Workspace(self._folder.path).rows("FROM tombstones") if self._folder.exists() else []
        digests = {row["tombstone"] for row in rows}
        forgotten = set()
        for log, own in self._rows_of_logs if digests else ():
            players = {row.player_id for row in own}
            if any(player != log.model and player in stored_players for player in players):
                continue
            names = {log.model, *players, *possible_names(log)}
            if any(tombstone(self._game, name) in digests for name in names):
                forgotten.add(log.id)
        return forgotten

    def _attempts(self, new: Sequence[SampleRow]) -> list[dict[str, Any]]:
        """A score outside 0 to 1 is no win or loss, and nor is any other of that task."""
        scored = [row for row in new if row.score is not None]
        unbounded = {row.task for row in scored if not 0 <= (row.score or 0) <= 1}
        if unbounded:
            self._warnings.append(
                f"The scores of {remarks.some_of(unbounded)} go outside 0 to 1, so they are not attempts. "
                "`skill` and the audit leave them out, and `compare` does if there are others."
            )
        session = digest([row.sample_key for row in scored])
        return [
            {"player": row.player_id, "session": session, "regime": row.regime}
            | {
                "level": row.level,
                "won": int((row.score or 0) > _WINNING_SCORE),
                "topic": row.topic,
            }
            for row in scored
            if row.task not in unbounded
        ]

    def _decisions(self) -> Iterator[dict[str, Any]]:
        """Those of any sample that lacks its session, so that a rerun finishes an import that was killed."""
        stored = {row["name"] for row in self._stored(_STORED_SESSIONS)}
        # By task, for logs that do not say what was on offer.
        called: dict[str, set[str]] = defaultdict(set)
        for row in self._samples.values():
            called[row.task].update(call.chosen for call in row.calls)
        for row in self._samples.values():
            session = _session_name(row)
            for call in row.calls if session not in stored else ():
                offered = call.offered or sorted(called[row.task])
                if call.chosen not in offered:
                    self._left_out["calls of tools that were not on offer"] += 1
                    continue
                yield {"player": row.player_id, "session": session, "regime": row.regime} | {
                    "kind": "tool",
                    "offered": json.dumps(offered),
                    "chosen": call.chosen,
                    "succeeded": int(call.succeeded),
                }

    def _own_tables(self, new: Sequence[SampleRow]) -> Tables:
        known = self._stored(_STORED_LOGS)
        wanted = {row.log_id for row in new} - {row["log_id"] for row in known}
        players = {row.log_id: row.player_id for row in new if row.log_id in wanted}
        logs = {
            log.id: log.row() | {"player_id": players[log.id]}
            for log, _ in self._rows_of_logs
            if log.id in players
        }
        samples = (
            {one.name: getattr(row, one.name) for one in fields_of(row)}
            | {"scores": list(row.scores.items()), "tools": [call.chosen for call in row.calls]}
            for row in new
        )
        return {
            "eval_logs": rows_of(
                "eval_logs", (row | {"game": self._game} for row in logs.values())
            ),
            "imported_samples": rows_of(
                "imported_samples", (row | {"game": self._game} for row in samples)
            ),
        }

    def _summary(self, new: Sequence[SampleRow], calls: int, dry_run: bool) -> ImportSummary:
        said = [*remarks.of_new_samples(new, calls, dry_run)]
        said += [f"Left out {count:,} {why}." for why, count in self._left_out.items() if count]
        statuses = Counter(row.status for row in new)
        counts = {"players": len({row.player_id for row in new}), "decisions": calls}
        counts |= {status.replace(" ", "_"): statuses[status] for status in reversed(_PROGRESS)}
        preview = [{name: getattr(row, name) for name in _PREVIEWED} for row in new[:_SHOWN]]
        return ImportSummary(
            counts, preview, {}, remarks=said, warnings=self._warnings, is_of_evals=True
        )

    def _write(self, own_tables: Tables, logs: Sequence[LogToImport]) -> None:
        """The samples go in one batch with the first log, which is of their attempts if they have any."""
        path, game = self._folder.path, self._game
        if logs:
            import_checked(path, game, *logs[0], own_tables, self._replace)
            for log in logs[1:]:
                import_checked(path, game, *log, {})
        elif self._replace:
            raise PlaytellError(
                "These logs have no attempts or tool calls, so nothing was replaced."
            )
        else:
            writer = Writer(path)
            if not stored_game(writer.workspace, game, IMPORTED):
                describe(writer, Game(name=game, version=IMPORTED))
            writer.land_tables(**own_tables)

    def commit(self, dry_run: bool) -> ImportSummary:
        with contextlib.ExitStack() as stack:
            if not dry_run:
                folder = Writer(self._folder.path).workspace.path
                stack.enter_context(FileLock(folder / ".evaluations.lock"))
            new = self._new_samples()
            own_tables, decisions = self._own_tables(new), list(self._decisions())
            logs = [*_table(self._attempts(new), _OF_ATTEMPTS), *_table(decisions, _OF_CALLS)]
            if not dry_run:
                self._write(own_tables, logs)
        return self._summary(new, len(decisions), dry_run)
