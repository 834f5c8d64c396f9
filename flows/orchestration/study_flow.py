"""The study's Prefect flows. They only order the steps."""

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from flows.experiments.chameleon import Planting, audit_chameleon
from sim.gridworld.audit import audit_gridworld
from readers.audit.model_replies import audit_llm
from readers.audit.regimes import audit_logs
from adaptation.shooter.experiments.hiding import audit_players
from flows.experiments.ablation import ablate
from sim.admission import admit
from adaptation.shooter.experiments.arms import adapt
from adaptation.shooter.experiments.probing import compare_probes, diagnose
from adaptation.shooter.experiments.generator_checks import check_refinement, check_style
from readers.llm.reader import LlmReading, Protocol
from flows.experiments.log_reading import check_player_models, read_any_logs
from flows.experiments.population import collide
from flows.experiments.recovery import probe, recover
from adaptation.shooter.experiments.loop import replay
from adaptation.shooter.experiments.surface import fit_surface
from adaptation.shooter.game import trained_posterior
from adaptation.shooter.experiments.transfer import transfer
from flows.games import simulator_for
from sim.lab import Job, Lab, open_lab
from readers.llm.model import live, open_model
from sim.presets import PRESETS
from flows.reporting import write_report
from flows.orchestration.steps import publish, step
from infra.errors import PlaytellError
from infra.llm.options import ModelOptions
from infra.progress import note
from readers.audit.battery import built_in_battery, built_in_prompts
from readers.posterior.reader import reads_choices_alone
from readers.inputs.transcript import Style
from sim.chameleon.subject import DEFAULT_MODEL
from sim.shooter.description import GAME as SHOOTER


@flow(name="admission")
def admission_flow(job: Job, policy: str | None = None) -> str:
    return step(admit, job, policy=policy)


@flow(name="llm-reading")
def llm_flow(
    job: Job, options: ModelOptions, protocol: Protocol, admission: str | None = None
) -> str:
    """Recovery, then the ablation, under one cap. The client does the only retrying."""
    with open_lab(job) as lab, open_model(job.workspace, options) as model:
        runs = [
            LlmReading(lab, model, protocol, ablation, admission).run()
            for ablation in (False, True)
        ]
    for run_id in reversed(runs):
        publish(job, run_id)
    return runs[0]


@flow(name="replay")
def replay_flow(job: Job) -> str:
    """Each round lands as it ends, so a retry or a restart goes on from the last."""
    return step(replay, job)


def _adapt(lab: Lab) -> str:
    return adapt(lab, trained_posterior(lab))


@flow(name="adaptation")
def adaptation_flow(job: Job) -> str:
    for check in (fit_surface, check_refinement, check_style):
        step(check, job)
    return step(_adapt, job)


@flow(name="audit-gridworld")
def gridworld_flow(job: Job) -> str:
    return step(audit_gridworld, job)


@flow(name="audit-players")
def players_flow(job: Job) -> str:
    """Our bots in the shooter, and the logged players of any other game."""
    return step(audit_players if job.game == SHOOTER.name else audit_logs, job)


@flow(name="audit-llm")
def llm_audit_flow(job: Job, options: ModelOptions) -> str:
    """With the built-in wording. The client does the only retrying."""
    with open_lab(job) as lab, open_model(job.workspace, options) as model:
        publish(job, run_id := audit_llm(lab, model, built_in_battery(lab.sizes.prompts), live))
    return run_id


@flow(name="audit-chameleon")
def chameleon_flow(job: Job) -> str:
    sizes = PRESETS[job.preset]
    planting = Planting(
        DEFAULT_MODEL, built_in_prompts(held_out=False), sizes.steps, sizes.plantings
    )
    return step(audit_chameleon, job, planting=planting, battery=built_in_battery(sizes.prompts))


def _shooter_steps(job: Job, admission: str) -> list[tuple[str, str]]:
    step(probe, job, admission=admission)
    step(transfer, job)
    step(compare_probes, job)
    shown = [("arms-overall", adaptation_flow(job))]
    replay_flow(job)
    gridworld_flow(job)
    return [*shown, ("power", players_flow(job))]


@flow(name="study")
def study_flow(
    job: Job, model: ModelOptions | None = None, style: Style = "banded"
) -> list[tuple[str, str]]:
    """Every experiment, then the report. Returns the summaries to show, each with its run."""
    game = simulator_for(job.game, job.workspace).game
    for policy in () if game.player_traits else game.policies[1:]:
        admission_flow(job, policy)
    admission = admission_flow(job)
    shown = [("admission", admission)] if any(trait.signature for trait in game.traits) else []
    step(collide, job)
    try:
        shown.append(("readers", step(recover, job, admission=admission)))
        step(ablate, job, admission=admission)
        if not reads_choices_alone(game):
            step(diagnose, job)
        if game == SHOOTER:
            shown += _shooter_steps(job, admission)
        else:
            note(
                "Skipped, since they need the shooter: probes, transfer, adaptation, replay and the audit."
            )
            readers = ["likelihood" if game.player_traits else "featreg", "posterior"]
            if run_id := step(read_any_logs, job, names=readers):
                shown.append(("log-recoverability", run_id))
            if run_id := step(check_player_models, job):
                shown.append(("models", run_id))
        if model:
            run_id = llm_flow(job, model, Protocol(style=style), admission)
            shown += [("readers", run_id), ("cost", run_id)]
        else:
            note(
                "The LLM reader was skipped. To include it, give --model NAME or set PLAYTELL_MODEL."
            )
    except PlaytellError:
        write_report(job.workspace)  # what has finished is still worth seeing
        raise
    task(cache_policy=NO_CACHE)(write_report)(job.workspace)
    return shown
