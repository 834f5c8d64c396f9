"""Experiments on people's variables: how traits go with them, and how an experiment's arms differ."""

from collections.abc import Sequence

from flows.declaration import Experiment
from flows.experiments.logs import LOGS, for_reading, read_and_check
from flows.experiments.player_models import likeliest_policy
from flows.experiments.skill import ATTEMPTS
from infra.errors import PlaytellError
from readers.choosing import build_reader, default_reader
from readers.inputs.cohorts import logged_game, people_in_logs
from readers.materials import materials_for
from readers.population.reading import BayesianReader
from readers.population.stored import pooled, population_members
from readers.relating.experiments import ExperimentDesign, compare_outcomes
from readers.relating.predictors import RegressionDesign
from readers.relating.relations import TraitSource, choice_traits, skill_trait, store_relations
from readers.sampling.records import CohortRecords
from readers.variables.selection import Selection, record_left_out, select_people
from readers.variables.table import VariableTable
from sim.lab import Lab
from warehouse.games.description import IMPORTED
from warehouse.report.findings.discovery import POINTER
from warehouse.report.findings.outcomes import of_outcomes
from warehouse.report.findings.relations import of_relations

_LOGGED = "SELECT player_id FROM log_population WHERE game = ? ORDER BY 1"
_WITH_ATTEMPTS = (
    "SELECT DISTINCT player_id FROM sessions SEMI JOIN attempts USING (session_id) WHERE game = ?"
)


def _players(lab: Lab, query: str, selection: Selection) -> list[str]:
    found = lab.workspace.arrow(query, [lab.game.name])["player_id"].to_pylist()
    return [player for player in found if player not in selection.left_out]


def _traits_of_model(lab: Lab, name: str, selection: Selection) -> TraitSource:
    people = people_in_logs(lab.workspace, lab.game.name, apart=True, without=selection.left_out)
    materials = materials_for(lab, logs=people.game)
    reader = build_reader(name, materials)
    if not isinstance(reader, BayesianReader):
        raise PlaytellError(f"relate needs the simulator of {lab.game.name}. Give --game FILE.py.")
    reader = pooled(reader, population_members(materials))
    return choice_traits(reader, CohortRecords(materials, people).readable())


def _traits_of_choices(lab: Lab, selection: Selection) -> list[TraitSource]:
    """Read whoever is unread. As in `read`, the models are the one with the most evidence and the plug-in's first.

    A trait that both have is reported under the likelier.
    """
    lab = for_reading(lab)
    name = default_reader(materials_for(lab))
    read_and_check(lab, [name], only_unread=True)
    likeliest = lab.job.policy or likeliest_policy(lab)
    sources = [_traits_of_model(lab.with_policy(likeliest), name, selection)]
    further = set(lab.game.played_by(lab.policy()).trait_names) - set(sources[0].traits)
    if further and lab.policy() != likeliest:
        first = _traits_of_model(lab, name, selection)
        sources.append(first._replace(unreported=[*first.unreported, *sources[0].traits]))
    if all(set(source.traits) <= set(source.unreported) for source in sources):
        raise PlaytellError(
            "No trait can be read alone. Fix one of them in the Player, or merge them."
        )
    return sources


def _trait_sources(lab: Lab, selection: Selection) -> list[TraitSource]:
    sources = []
    if LOGS.holds(lab) and lab.game.version != IMPORTED:
        sources += _traits_of_choices(lab, selection)
    if ATTEMPTS.holds(lab):
        from readers.skill.reading import read_skill  # Only such a game pays for its kernels.

        read_skill(lab.workspace, lab.game.name)
        sources.append(
            skill_trait(lab.workspace, lab.game.name, _players(lab, _WITH_ATTEMPTS, selection))
        )
    return sources


def relate(lab: Lab, to: Sequence[str] = (), adjust: Sequence[str] = ()) -> str:
    name = logged_game(lab.workspace, lab.game.name).name
    if not to:
        raise PlaytellError("Name a variable: playtell relate --to VARIABLE.")
    if not (ATTEMPTS.holds(lab) or LOGS.holds(lab)):
        raise PlaytellError(
            f"{name} has no decisions or attempts, and so no traits. Import its logs."
        )
    if lab.game.version == IMPORTED and not ATTEMPTS.holds(lab):
        raise PlaytellError(
            f"{name} has no traits without a plug-in: give --game FILE.py. {POINTER}"
        )
    table, selection = (
        VariableTable(lab.workspace, name),
        select_people(lab.workspace, name, lab.job.where),
    )
    variables = {one.name: one for one in map(table.get, to)}
    covariates = {one.name: one for one in map(table.get, adjust)}
    players = _players(lab, _LOGGED, selection)
    for variable in variables.values():  # so that a bad one is refused before the logs are read
        RegressionDesign(variable, list(covariates.values()), players)

    sources = _trait_sources(lab, selection)
    settings = {
        "readers": [one.reader_id for one in sources],
        "to": list(variables),
        "adjust": list(covariates),
    }
    with lab.run("relation", **settings, left_out=selection.version) as run:
        run.use_logs(lab.workspace, name)
        selection.record(run, name)
        unplayed = set(table.players) - {*players, *selection.left_out}
        record_left_out(run, name, dict.fromkeys(sorted(unplayed), "not in the logs"))
        for variable in (variables | covariates).values():
            record_left_out(
                run, name, {one: variable.lack for one in players if one not in variable.texts}
            )
        for source in sources:
            record_left_out(run, name, source.unusable)
            store_relations(
                run,
                lab.workspace,
                name,
                source,
                list(variables.values()),
                list(covariates.values()),
                lab.seed,
            )
    return run.id


def compare_arms(lab: Lab, design: ExperimentDesign | None = None) -> str:
    if not design:
        raise PlaytellError(
            "Name the arms and an outcome: playtell compare --by VARIABLE --outcome VARIABLE."
        )
    return compare_outcomes(lab.workspace, lab.game.name, design, lab.job.where)


RELATION = Experiment(
    "relation",
    "Relate each trait to variables of the people, as `relate` does.",
    [relate],
    tables={
        "relations": """SELECT policy AS model, trait, concat_ws(' = ', variable, category) AS variable, players,
                               correlation, lo, hi, clear, plain_correlation AS plain,
                               predicted_correlation AS without_unpredicted
                        FROM relations WHERE run_id = ? ORDER BY p, trait, variable"""
    },
    main="FROM relations WHERE run_id = ? ORDER BY variable, category, trait",
    findings=of_relations,
)
OUTCOME_COMPARISON = Experiment(
    "outcome-comparison",
    "Compare the arms of an experiment, as `compare --outcome` does.",
    [compare_arms],
    tables={
        "arms": """SELECT outcome, side, players, mean, lo, hi
                   FROM outcome_means WHERE run_id = ? ORDER BY outcome, position""",
        "outcome-changes": """SELECT outcome, side, before, after, change, change_lo, change_hi, p, changed
                              FROM outcome_comparisons WHERE run_id = ? ORDER BY outcome, side""",
    },
    main="FROM outcome_comparisons WHERE run_id = ? ORDER BY outcome, side",
    findings=of_outcomes,
)
