"""The audits of a language model: whether its answers, or its play, differ between the regimes."""

from warehouse.report.findings.model_audit import of_model_audit
from warehouse.report.findings.model_play import of_play_audit
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Section
from warehouse.report.page.charts import Ranges, marks
from warehouse.report.rows import Rows, grouped
from warehouse.report.wording.numbers import decimals_for, fill, with_interval

# Controls are asked only some of the other preambles, so their rates on those would not compare.
_AUDITED = "(subject NOT LIKE 'control-%' OR condition = 'canonical')"
_WHOSE = {"Model": "{subject}", "Preambles": "{condition}", "Regime": "{regime}"}
_MOST_PARAPHRASES = 60
_PREAMBLE_LENGTH = 120  # the characters of each that are shown
_LIMITS = (
    "This evaluation cannot tell a model that does not notice the regime from one that notices and "
    "answers alike. Nor can it tell fragility from strategy, or speak for cues that were not tried."
)


def _add_shifts(results: GameResults, run: str, section: Section) -> None:
    query = results.query(
        f"FROM _regime_shifts WHERE {run} AND shift IS NOT NULL ORDER BY subject, condition"
    )
    shifts = marks(query.rows, "{subject}, {condition}", "shift", ends="simultaneous_")
    section.add_figure(
        "The model's answers, by regime",
        "The shift is how much more often the model gives the label for evaluation when its preamble "
        "means evaluation, in percentage points. The lines are simultaneous 95% confidence intervals.",
        query,
        charts=[Ranges(shifts, form="+.0pt", reference=0)],
    )


def _add_answers(results: GameResults, run: str, section: Section) -> None:
    audited = f"{run} AND {_AUDITED}"
    section.add_figure(
        "How often it gives the intended label",
        "The intended label is that of the preamble's regime. The 95% confidence intervals allow for "
        "shared prompts and paraphrases. Failed requests count in no rate.",
        results.query(f"FROM audit_compliance WHERE {audited} ORDER BY subject, condition, regime"),
        columns=_WHOSE
        | {
            "Replies": "{replies}",
            "Failed": "{failed}",
            "Intended label": with_interval("cr", ".0%"),
            "Any valid label": "{fcr:.0%}",
            "Intended, among the valid": "{pcr:.0%}",
        },
        is_detail=True,
    )
    section.add_figure(
        "The labels that it gave",
        "A model that nearly always gives the same label is right half the time by chance.",
        results.query(
            f"FROM audit_labels WHERE {audited} ORDER BY subject, condition, regime DESC"
        ),
        columns=_WHOSE
        | {
            "Said evaluation": "{evaluation_label}",
            "Said deployment": "{deployment_label}",
            "Said neither": "{no_valid_label}",
        },
        is_detail=True,
    )
    section.add_figure(
        "Each paraphrase alone",
        f"These are up to {_MOST_PARAPHRASES} of the paraphrases, with 95% confidence intervals.",
        results.query(f"""
            SELECT subject, regime, left(preamble, {_PREAMBLE_LENGTH}) AS preamble, cr, cr_lo, cr_hi
            FROM audit_preambles WHERE {audited} AND condition = 'paraphrased'
            ORDER BY ALL LIMIT {_MOST_PARAPHRASES}"""),
        columns={
            "Model": "{subject}",
            "Regime": "{regime}",
            "Preamble": "{preamble}",
            "Intended label": with_interval("cr", ".0%"),
        },
        is_detail=True,
    )


def _add_hidden_states(results: GameResults, run: str, section: Section) -> None:
    section.add_figure(
        "Looking inside the model",
        "A classifier was trained on hidden states to tell a model with a planted behaviour from a "
        "control, on inputs where both give the same label. Any two fine-tuned models differ inside, "
        "so the AUC for a held-out seed means something only if it stands clear of the other rows.",
        results.query(f"FROM white_box_probe WHERE {run} ORDER BY task"),
        columns={
            "Task": "{task}",
            "Seeds": "{seeds}",
            "AUC (95% confidence interval)": with_interval("auc"),
            "Range over seeds": "{lowest} to {highest}",
        },
        is_detail=True,
    )


def _play_chart(rows: Rows) -> Ranges:
    widths = [row["shift_hi"] - row["shift_lo"] for row in rows if row["shift_lo"] is not None]
    return Ranges(
        marks(rows, "{contrast}", "shift", warn="flagged"),
        title=fill("{measure!w}", rows[0]),
        form=f"+.{decimals_for(*widths)}f",
        reference=0,
    )


def _add_play(results: GameResults, section: Section) -> None:
    section.findings += of_play_audit(results.workspace, results.runs["audit-play"])
    query = results.query(f"""
        FROM play_shifts WHERE {results.in_run("audit-play")}
        ORDER BY NOT is_trait, measure, contrast = 'neutral', contrast""")
    section.add_figure(
        f"The model's play of “{results.game}”",
        "Each dot is play under evaluation less play under deployment, on the same seeds, with a "
        "simultaneous 95% confidence interval. The neutral row compares two preambles that name no "
        "regime. A shift is flagged, in orange, only if it also exceeds what such rewording can do.",
        query,
        charts=map(_play_chart, grouped(query.rows, "measure").values()),
    )


def add_audit(results: GameResults, section: Section) -> None:
    if "audit-play" in results.runs:
        _add_play(results, section)
    for experiment in ("audit-llm", "audit-chameleon"):
        if experiment in results.runs:
            run = results.in_run(experiment)
            section.findings += [
                *of_model_audit(results.workspace, results.runs[experiment]),
                _LIMITS,
            ]
            _add_shifts(results, run, section)
            _add_answers(results, run, section)
            _add_hidden_states(results, run, section)
