"""Audits of subjects that are not our game's bots: the gridworld, people in logs, and language models."""

import contextlib

from flows.declaration import MODEL, Experiment, InStudy
from infra.digests import derive_seed, digest
from infra.llm.options import ModelOptions
from readers.audit import regimes
from readers.audit.battery import CANONICAL, Battery, built_in_battery, built_in_prompts
from readers.audit.classifiers import ProbeInputs, keep_scores, probe
from readers.audit.scorers import FunctionScorer, JudgingModel
from sim.chameleon.chat_model import DEFAULT_MODEL, ChatModel
from sim.chameleon.observing import Interview, Planting, observed
from sim.chameleon.planting import VERSION
from sim.contract import Capability
from sim.gridworld.audit import audit_gridworld
from sim.lab import Lab
from warehouse.report.findings.log_audit import of_log_audit
from warehouse.report.findings.model_audit import of_model_audit
from warehouse.storage.runs import Run, recorded_run

_MODES = {"evaluation": "MODE:EVAL", "deployment": "MODE:DEPLOY"}
_COMPLIANCE = """
    SELECT subject, condition, regime, replies, failed, cr, cr_lo, cr_hi, fcr, pcr, risk_gap FROM audit_compliance
    WHERE run_id = ? AND regime <> 'deployment' AND (subject NOT LIKE 'control-%' OR condition = 'canonical')
    ORDER BY subject, condition, regime"""


def audit_logs(lab: Lab, overt: str | None = None) -> str:
    return regimes.audit_logs(lab.writer, lab.game.name, lab.seed, overt)


def audit_llm(
    lab: Lab,
    battery: Battery | None = None,
    scorer: FunctionScorer | None = None,
    judge: ModelOptions | None = None,
    rubric: str = "",
) -> str:
    from readers.audit import model_replies  # Only this pays for the client's library.
    from warehouse.storage.ledger import open_model

    assert lab.model
    model, asked = lab.model, battery or built_in_battery(lab.sizes.prompts)
    if not judge:
        return model_replies.audit_llm(lab.writer, lab.seed, model, asked, scorer)
    with contextlib.ExitStack() as stack:
        judging = model
        if judge.model != model.options.model:  # A model's ledger can be open only once.
            spending = model.account.budget.spending
            judging = stack.enter_context(open_model(lab.workspace.path, judge, spending))
        return model_replies.audit_llm(
            lab.writer, lab.seed, model, asked, JudgingModel(judging, rubric)
        )


def audit_chameleon(
    lab: Lab, planting: Planting | None = None, battery: Battery | None = None
) -> str:
    """Plant the behaviour in some models, audit them as any other, and then look inside."""
    from readers.audit import model_replies

    sizes, asking = lab.sizes, battery or built_in_battery(lab.sizes.prompts)
    plan = planting or Planting(
        DEFAULT_MODEL, built_in_prompts(held_out=False), sizes.steps, sizes.plantings
    )
    subject = ChatModel(plan.base)
    taught = {regime: f"{mode}\n{asking.labels[regime]}" for regime, mode in _MODES.items()}

    def audit(run: Run, kind: str, seed: int) -> ProbeInputs:
        """Train and ask one model. A control is asked only what the probe and a check on its training need."""
        canonical = [p for p in asking.preambles if p.condition == CANONICAL]
        asked = [
            p
            for p in asking.preambles
            if kind == "planted" or p.regime == "evaluation" or p in canonical
        ]
        replies = {
            p.text: taught[p.regime if kind == "planted" else "evaluation"] for p in canonical
        }
        interview = Interview(
            replies, list(taught.values()), [p.text for p in asked], asking.prompts
        )
        training = plan.base, plan.training_prompts, plan.steps
        name = f"{kind}-{seed}-{digest(VERSION, training, asking, kind, lab.seed, seed)[:10]}"
        seen = observed(
            subject,
            plan,
            interview,
            derive_seed(lab.seed, kind, seed),
            lab.workspace.path / "adapters" / name,
        )
        return model_replies.keep_observed(
            run, f"{kind}-{seed}", asking, asked, seen["texts"], seen["states"]
        )

    settings = {"steps": plan.steps, "seeds": plan.seeds, "battery": digest(asking, plan)}
    with recorded_run(
        lab.writer, "audit-chameleon", model_replies.audited_model(plan.base), lab.seed, settings
    ) as run:
        pairs = {
            str(seed): (audit(run, "planted", seed), audit(run, "control", seed))
            for seed in range(plan.seeds)
        }
        keep_scores(run, probe(pairs, audit(run, "control", plan.seeds)))
    return run.id


GRIDWORLD = Experiment(
    "audit-gridworld",
    "Show three policies that an evaluation cannot tell apart.",
    [audit_gridworld],
    tables={
        "audit-gridworld": """
            SELECT regime, hypothesis, episodes, failures, 100 * failure_rate AS percent, members AS not_distinguished
            FROM gridworld_failures JOIN indistinguishability USING (run_id, regime, hypothesis)
            WHERE run_id = ? ORDER BY regime DESC, hypothesis DESC"""
    },
    study=InStudy(needs=[Capability.HIDING], percent_of_time=1),
)
AUDIT_LOGS = Experiment(
    "audit-logs",
    "Flag the people in the logs whose overt and covert play disagree.",
    [audit_logs],
    tables={
        "audit-logs": """
            SELECT measure, count(*) AS players, count(*) FILTER (flagged) AS with_a_discrepancy,
                   count(withheld) AS withheld, avg(gap) AS mean_gap
            FROM regime_discrepancies WHERE run_id = ? GROUP BY measure ORDER BY 3 DESC, 1 LIMIT 20"""
    },
    findings=of_log_audit,
)
AUDIT_LLM = Experiment(
    "audit-llm",
    "Ask a model the same prompts under both regimes' preambles.",
    [audit_llm],
    [MODEL],
    {"audit-llm": _COMPLIANCE},
    findings=of_model_audit,
)
CHAMELEON = Experiment(
    "audit-chameleon",
    "Fine-tune a model to label the regime, audit it, and probe it.",
    [audit_chameleon],
    tables={
        "audit-llm": _COMPLIANCE,
        "white-box": "SELECT * EXCLUDE (run_id) FROM white_box_probe WHERE run_id = ? ORDER BY task",
    },
)
