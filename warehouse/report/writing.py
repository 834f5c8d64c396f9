"""Choosing the runs to show, putting their sections in order, and writing the file."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from infra.errors import PlaytellError
from infra.files import replace_file
from warehouse.folder import WorkspaceFolder
from warehouse.query.players import GAMES_OF, only_game
from warehouse.query.workspace import Workspace
from warehouse.report.extras import Extras
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Chapter, Section
from warehouse.report.page.rendering import render_page
from warehouse.report.rows import grouped
from warehouse.report.sections import (
    ablation,
    adaptation,
    admission,
    calibration,
    comparisons,
    discovery,
    evaluations,
    gridworld,
    language_models,
    log_audit,
    model_audit,
    model_checks,
    outcomes,
    parameter_recovery,
    planning,
    players,
    population,
    provenance,
    readers,
    relations,
    scaling,
    skill,
    standouts,
    tendencies,
    within_sessions,
)
from warehouse.report.shooter import generator, hiding, human_study, transfer

# In the order of the page. A section that has no figure for a game is left out.
_SECTIONS = (
    provenance.outdated_section,
    evaluations.sandbagging_section,
    evaluations.pairs_section,
    evaluations.scores_section,
    outcomes.outcomes_section,
    skill.levels_section,
    skill.prediction_section,
    skill.history_section,
    population.model_section,
    discovery.discovery_section,
    model_checks.comparison_section,
    model_checks.fit_section,
    parameter_recovery.logs_section,
    planning.model_recovery_section,
    population.traits_section,
    within_sessions.conditions_section,
    relations.relations_section,
    within_sessions.latents_section,
    planning.plan_section,
    standouts.standouts_section,
    tendencies.tendencies_section,
    comparisons.comparisons_section,
    players.players_section,
    admission.admission_section,
    parameter_recovery.priors_section,
    readers.readers_section,
    calibration.calibration_section,
    transfer.transfer_section,
    ablation.ablation_section,
    adaptation.adaptation_section,
    generator.generator_section,
    human_study.human_study_section,
    language_models.language_models_section,
    scaling.scaling_section,
)
# These all add to one section, whichever games they ran on.
_AUDITS = (hiding.add_audit, log_audit.add_audit, model_audit.add_audit, gridworld.add_audit)
_THREADS = 4  # much of a query's time is planning, which uses only one core


class Report(NamedTuple):
    """A report that has been written."""

    path: Path
    answers: Mapping[str, Sequence[Answer]]  # those on its first screen, for each game


def _games_to_show(
    workspace: Workspace, extras: Mapping[str, Extras], pinned: str | None, named: Sequence[str]
) -> list[GameResults]:
    if pinned is None:
        runs = workspace.rows("FROM shown_runs ORDER BY game, experiment")
        refusal = f"{workspace.path} has no finished run. Run `playtell study` first."
    else:
        runs = workspace.rows("FROM runs WHERE run_id = ? AND status = 'finished'", [pinned])
        refusal = f"No finished run {pinned!r}. See: playtell sql 'FROM runs'"
    if not runs:
        raise PlaytellError(refusal)
    for player in named:  # this refuses a player whom no game has
        only_game([row["game"] for row in workspace.rows(GAMES_OF, [player])][:1], player)
    games = []
    for game, rows in grouped(runs, "game").items():
        shown = {row["experiment"]: row["run_id"] for row in rows}
        games.append(GameResults(workspace, game, shown, extras.get(game, Extras()), pinned, named))
    return games


def _is_only_audited(results: GameResults) -> bool:
    return all(experiment.startswith("audit-") for experiment in results.runs)


def _audit_section(games: Sequence[GameResults]) -> Section:
    section = Section("Do they act differently when they know that they are measured?")
    for add_audit in _AUDITS:
        for results in games:
            add_audit(results, section)
    return section


def _game_chapter(results: GameResults, threads: ThreadPoolExecutor) -> Chapter:
    sections = threads.map(lambda make_section: make_section(results), _SECTIONS)
    return Chapter(
        title=f"What play reveals in “{results.game}”",
        introduction=provenance.whose_play(results),
        traits={trait.name: trait.about for trait in results.description.traits},
        sections=list(sections),
        game=results.game,
    )


def _chapters(games: Sequence[GameResults]) -> list[Chapter]:
    """A chapter for each game. The audits end the only chapter, or else have one of their own."""
    played = [results for results in games if not _is_only_audited(results)]
    with ThreadPoolExecutor(_THREADS) as threads:
        auditing = threads.submit(_audit_section, games)
        chapters = [_game_chapter(results, threads) for results in played]
    audits = auditing.result()
    if len(chapters) == 1:
        chapters[0].sections += [audits, provenance.runs_section(games)]
    else:
        for chapter, results in zip(chapters, played, strict=True):
            chapter.sections.append(provenance.runs_section([results]))
        if audits.figures or not chapters:
            runs = provenance.runs_section(list(filter(_is_only_audited, games)))
            introduction = (
                "This is what subjects did when they were watched, and when they were not."
            )
            chapters.append(Chapter("The audit", introduction, {}, [audits, runs]))
    for chapter in chapters:
        chapter.sections = [section for section in chapter.sections if section.figures]
    return chapters


def render_report(
    workspace: Workspace,
    extras: Mapping[str, Extras],
    run_id: str | None,
    named: Sequence[str] = (),
) -> Report:
    """Write `report.html` in the workspace.

    Args:
        workspace: Where the results are.
        extras: What each built-in game adds, by the game's name.
        run_id: A run to show alone, in place of those in `shown_runs`.
        named: Players who must be included.
    """
    folder, path = WorkspaceFolder(workspace.path), workspace.path / "report.html"
    while True:
        generation = folder.generation()
        chapters = _chapters(_games_to_show(workspace, extras, run_id, named))
        page = render_page(chapters)
        with folder.lock():
            # If the generation has gone, someone on this page may have been forgotten meanwhile.
            if generation.exists():
                replace_file(path, page.encode())
                break
    answers = {one.game: [card.answer for card in one.cards] for one in chapters}
    return Report(path, answers)
