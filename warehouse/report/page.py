"""Putting the sections on one page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from infra.errors import PlaytellError
from infra.files import replace_file
from warehouse.folder import WorkspaceFolder
from warehouse.query.players import GAMES_OF, only_game
from warehouse.query.workspace import Workspace
from warehouse.report.findings import grouped
from warehouse.report.parts import Answer, Extras, Section, Subject
from warehouse.report.sections import (
    ablation,
    adaptation,
    admission,
    audit,
    changes,
    model_audit,
    models,
    player_models,
    players,
    posterior,
    readers,
    scaling,
    sessions,
    tendencies,
)
from warehouse.report.shooter import generator, hiding, human_study
from warehouse.report.wording import number, terms_in

_SECTIONS = (
    sessions.outdated_section,
    player_models.people_section,
    tendencies.section,
    changes.section,
    players.section,
    player_models.models_section,
    admission.section,
    player_models.recoverability_section,
    readers.section,
    posterior.section,
    ablation.section,
    adaptation.section,
    generator.section,
    human_study.section,
    models.section,
    scaling.section,
)
_AUDITS = (hiding.add, audit.add_logs, model_audit.add, audit.add_gridworld)
_MOST_ANSWERS = 6


class Part(NamedTuple):
    """One game, or the audits of several."""

    title: str
    whose: str
    traits: Mapping[str, str]
    sections: list[Section]
    game: str = ""

    @property
    def answers(self) -> list[tuple[Answer, int]]:
        """Each with the number of its section."""
        found = [
            (answer, n) for n, section in enumerate(self.sections, 1) for answer in section.answers
        ]
        return sorted(found, key=lambda pair: pair[0].place)[:_MOST_ANSWERS]


class Report(NamedTuple):
    path: Path
    answers: Mapping[str, Sequence[Answer]]  # those of its first screen, by game


def _subjects(
    workspace: Workspace, extras: Mapping[str, Extras], pinned: str | None, named: Sequence[str]
) -> Iterator[Subject]:
    runs = workspace.rows("FROM shown_runs ORDER BY game, experiment")
    if pinned is not None and not (
        runs := workspace.rows("FROM runs WHERE run_id = ? AND status = 'finished'", [pinned])
    ):
        raise PlaytellError(f"No finished run {pinned!r}. See: playtell sql 'FROM runs'")
    if not runs:
        raise PlaytellError(f"{workspace.path} has no finished run. Run `playtell study` first.")
    for player in named:
        only_game([row["game"] for row in workspace.rows(GAMES_OF, [player])][:1], player)
    for game, rows in grouped(runs, "game").items():
        shown = {row["experiment"]: row["run_id"] for row in rows}
        yield Subject(workspace, game, shown, extras.get(game, Extras()), pinned, named)


def _parts(subjects: Sequence[Subject]) -> list[Part]:
    """The audits are one section: the last of a lone game, or else a part of their own."""
    games = [one for one in subjects if not all(name.startswith("audit-") for name in one.runs)]
    audited = Section("Do they act differently when they know that they are measured?")
    # Much of a query's time is planning, which takes one core.
    with ThreadPoolExecutor(4) as threads:
        made = [[threads.submit(make, one) for make in _SECTIONS] for one in games]
        for add in _AUDITS:
            for subject in subjects:
                add(subject, audited)
    parts = [
        Part(
            f"What play reveals in “{one.game}”",
            sessions.whose(one),
            one.traits,
            [f.result() for f in futures],
            one.game,
        )
        for one, futures in zip(games, made, strict=True)
    ]
    if len(parts) != 1 and audited.figures:
        parts.append(
            Part("The audit", "What subjects did when they were watched, and when not.", {}, [])
        )
    parts[-1].sections.append(audited)
    for part, subject in zip(parts, games, strict=False):
        part.sections.append(sessions.runs_section(subjects if len(parts) == 1 else [subject]))
    if len(parts) > len(games):
        parts[-1].sections.append(
            sessions.runs_section([one for one in subjects if one not in games])
        )
    for part in parts:
        part.sections[:], known = (
            [section for section in part.sections if section.figures],
            dict[str, str](),
        )
        for section in part.sections:
            section.terms = terms_in(section.text, known)
            known |= section.terms
    return parts


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"(?<!\w)`([^`]+)`(?!\w)", r"<code>\1</code>", str(escape(text))))


def _page(parts: Sequence[Part]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("static")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "words": _with_code}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    text = " ".join(section.text for part in parts for section in part.sections)
    return templates.get_template("page.html").render(
        parts=parts, cites="the paper" in text.lower()
    )


def render_report(
    workspace: Workspace,
    extras: Mapping[str, Extras],
    run_id: str | None,
    named: Sequence[str] = (),
) -> Report:
    """Write `report.html` from the runs in `shown_runs`, or from `run_id` alone. `named` players are included."""
    folder, path = WorkspaceFolder(workspace.path), workspace.path / "report.html"
    while True:
        generation = folder.generation()
        parts = _parts(list(_subjects(workspace, extras, run_id, named)))
        page = _page(parts)
        with folder.lock():
            if generation.exists():  # else someone whom it shows may have been forgotten meanwhile
                replace_file(path, page.encode())
                break
    return Report(path, {part.game: [answer for answer, _ in part.answers] for part in parts})
