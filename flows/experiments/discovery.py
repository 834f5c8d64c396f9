"""Finding a readable model of the choices in a game's logs."""

import os
import uuid
from collections.abc import Sequence
from pathlib import Path

from flows.declaration import Experiment
from flows.experiments.logs import LOGS
from flows.games import simulator_for
from infra.digests import digest
from infra.errors import CannotWrite, PlaytellError
from infra.files import replace_file
from infra.progress import note
from infra.settings import setting
from readers.discovery.discovering import DiscoveryRequest, ModelDiscovery
from readers.discovery.library.catalogue import declared_components
from readers.discovery.library.component import Component
from readers.discovery.people import in_groups_of_episodes, split_people
from readers.discovery.rivals import RivalModel
from readers.inputs.cohorts import is_of_models, people_in_logs
from readers.materials import materials_for
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.sampling.records import CohortRecords
from readers.variables.selection import select_people
from sim.lab import Lab
from sim.plugin.description import declared_models, declared_traits
from sim.plugin.source import PlugInSource, loaded, read_source
from warehouse.games.description import IMPORTED
from warehouse.report.findings.discovery import of_discovery

DEFAULT_MINUTES = 3.0


def _likelihoods(source: PlugInSource) -> dict[str, PlayerLikelihood]:
    """Of each of a plug-in's `Player` classes, by policy."""
    traits = declared_traits(source)
    return {
        policy: PlayerLikelihood(model, {t.name: t.prior for t in traits if t.name in model.traits})
        for policy, model in declared_models(source, traits).items()
    }


def load_written(text: str) -> PlayerLikelihood:
    """The likelihood of a discovered plug-in, before it is in any file."""
    source = PlugInSource("discovered.py", text, (), setting("session_limit"), uuid.uuid4().hex)
    return _likelihoods(source)["default"]


def _rivals(path: Path, workspace: Path) -> list[RivalModel]:
    source = read_source(path)
    likelihoods = _likelihoods(source)
    if not likelihoods:
        raise PlaytellError(f"--from needs a model of the player, and {path.name} has no Player.")
    options_by_kind = {}
    if hasattr(loaded(source), "play"):
        options_by_kind = simulator_for(str(path), workspace).game.options_by_kind
    return [
        RivalModel(
            path.name if policy == "default" else f"{policy} in {path.name}", one, options_by_kind
        )
        for policy, one in likelihoods.items()
    ]


def _components(path: Path) -> list[Component]:
    return declared_components(getattr(loaded(read_source(path)), "COMPONENTS", None), path.name)


def _check_output(output: Path, overwrite: bool) -> None:
    if output.suffix != ".py":
        raise PlaytellError(f"--output names a Python file, so {output} must end in .py.")
    if os.path.lexists(output) and not overwrite:
        raise PlaytellError(
            f"{output} exists. Give another --output, or replace it with --overwrite."
        )
    if not os.access(output.parent, os.W_OK):
        raise CannotWrite(output, "its folder is missing or read-only")


def discover(
    lab: Lab,
    output: Path | None = None,
    overwrite: bool = False,
    minutes: float = DEFAULT_MINUTES,
    rival_files: Sequence[Path] = (),
    component_files: Sequence[Path] = (),
) -> str:
    """Without an `output`, the model's source is only stored, in `discovery_searches`."""
    if output:
        _check_output(output, overwrite)
    rivals = [one for path in rival_files for one in _rivals(path, lab.job.workspace)]
    if len({rival.name for rival in rivals}) < len(rivals):
        raise PlaytellError("Two files given to --from have the same name. Rename one of them.")
    own = [component for path in component_files for component in _components(path)]
    request = DiscoveryRequest(lab.game.name, lab.seed, 60 * minutes, load_written, own, rivals)

    selection = select_people(lab.workspace, lab.game.name, lab.job.where)
    cohort = people_in_logs(lab.workspace, lab.game.name, apart=True, without=selection.left_out)
    if is_of_models(lab.workspace, lab.game.name):
        cohort = in_groups_of_episodes(cohort)
    lab = lab.for_game(cohort.game)
    people = split_people(lab.workspace, CohortRecords(materials_for(lab), cohort), lab.seed)
    discovery = ModelDiscovery(request, people, lab.pool)
    # A killed run is taken up again if these are the same. The time limit and the rivals do not alter its steps.
    components = digest([component.model_dump() for component in own])
    with lab.run("discovery", people=people.version, components=components) as run:
        run.use(people.session_ids, IMPORTED)
        selection.record(run, lab.game.name)
        source = discovery.add_to(run, lab.writer)
        if source and output:
            _check_output(output, overwrite)  # again, since the search takes a while
            replace_file(output, source.encode())
            note(f"Wrote {output}. Read people with: playtell read --game {output} --logs")
    return run.id


DISCOVERY = Experiment(
    "discovery",
    "Search for a readable model of the choices in the logs.",
    [discover],
    [LOGS],
    {
        "components": """SELECT component, gain, gain_lo, gain_hi, citation
                         FROM discovered_components WHERE run_id = ? ORDER BY position""",
        "parameters": """SELECT parameter, is_trait, median, population_lo, population_hi, gain, recovery
                         FROM discovered_parameters WHERE run_id = ? ORDER BY is_trait DESC, position""",
        "predictors": """SELECT predictor, log_loss, excess, excess_lo, excess_hi
                       FROM discovery_log_loss WHERE run_id = ? ORDER BY log_loss, predictor""",
    },
    main="FROM discovered_parameters WHERE run_id = ? ORDER BY is_trait DESC, position",
    findings=of_discovery,
)
