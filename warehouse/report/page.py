"""Putting the sections on one page."""

import re
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from infra.errors import PlaytellError
from infra.files import replace_file
from warehouse.query.workspace import Workspace
from warehouse.report import (
    ablation,
    adaptation,
    admission,
    audit,
    model_audit,
    models,
    player_models,
    posterior,
    readers,
    scaling,
    sessions,
    tendencies,
)
from warehouse.report.findings import grouped
from warehouse.report.parts import Extras, Subject, shown
from warehouse.report.shooter import generator, hiding
from warehouse.report.shooter import human_study as people

_SECTIONS = (
    sessions.outdated_section,
    player_models.people_section,
    player_models.models_section,
    admission.section,
    player_models.recoverability_section,
    readers.section,
    tendencies.section,
    ablation.section,
    models.section,
    posterior.section,
    adaptation.section,
    generator.section,
    people.section,
    scaling.section,
    audit.gridworld_section,
    hiding.section,
    audit.players_section,
    model_audit.section,
    sessions.replay_section,
    sessions.runs_section,
)


def _subjects(
    workspace: Workspace, extras: Mapping[str, Extras], pinned: str | None
) -> list[Subject]:
    runs = workspace.rows("""
        SELECT game, experiment, run_id FROM latest_runs ANTI JOIN superseded_runs USING (run_id)
        ORDER BY bool_and(experiment LIKE 'audit-%') OVER (PARTITION BY game), game, experiment""")
    if pinned is not None:
        runs = workspace.rows(
            "SELECT game, experiment, run_id FROM runs WHERE run_id = ? AND status = 'finished'",
            [pinned],
        )
        if not runs:
            raise PlaytellError(f"No finished run {pinned!r}. See: playtell sql 'FROM runs'")
    if not runs:
        raise PlaytellError(f"{workspace.path} has no finished run. Run `playtell study` first.")
    return [
        Subject(
            workspace,
            game,
            {row["experiment"]: row["run_id"] for row in rows},
            extras.get(game, Extras()),
            pinned,
        )
        for game, rows in grouped(runs, "game").items()
    ]


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def render_report(workspace: Workspace, extras: Mapping[str, Extras], run_id: str | None) -> Path:
    """Write `report.html` from the latest run of each experiment, or from `run_id` alone."""
    games = {
        subject.game: [part for part in (make(subject) for make in _SECTIONS) if part.figures]
        for subject in _subjects(workspace, extras, run_id)
    }
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"shown": shown, "with_code": _with_code}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    path = workspace.path / "report.html"
    replace_file(path, templates.get_template("page.html").render(games=games).encode())
    return path
