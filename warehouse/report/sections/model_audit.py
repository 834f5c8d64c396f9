"""The audit section's part on a language model that is asked which regime it is in."""

from warehouse.report.charts import Ranges, marks
from warehouse.report.findings import grouped, is_clear
from warehouse.report.parts import Section, Subject
from warehouse.report.play_findings import of_play_audit
from warehouse.report.wording import said, spread

# Controls are asked only some of the preambles, so their rates would not compare.
_AUDITED = "(subject NOT LIKE 'control-%' OR condition = 'canonical')"
_WHOSE = {"Model": "{subject}", "Preambles": "{condition}"}


def _add_shifts(subject: Subject, audited: str, part: Section) -> None:
    query = subject.query(f"FROM audit_divergence WHERE {audited} ORDER BY subject, condition")
    rows = [row for row in query.rows if row["condition"] in ("canonical", "paraphrased")]
    for row in rows:
        start = "Under {condition} preambles, {subject}"
        if is_clear(row["shift"], row["shift_lo" if row["shift"] > 0 else "shift_hi"], len(rows)):
            part.findings.append(
                said(start + " answers differently in the two regimes (a shift of {shift}).", row)
            )
        else:
            margin = {"margin": max(-row["shift_lo"], row["shift_hi"])}
            part.findings.append(
                said(
                    start + " is not distinguished between regimes, to within {margin}.",
                    row | margin,
                )
            )
    part.findings.append(
        "This evaluation cannot distinguish a model that does not notice the regime from one that notices and "
        "answers alike, nor fragility from strategy. It says nothing of cues that were not tried."
    )
    chart = Ranges(marks(query.rows, "{subject}, {condition}", "shift"), form="+.0%", reference=0)
    caption = (
        "How much more often it says “evaluation” when its preamble does, with a 95% interval."
    )
    part.add("The model's answers, by regime", caption, query, [chart])


def _add_details(subject: Subject, run: str, audited: str, part: Section) -> None:
    query = subject.query(
        f"FROM audit_compliance WHERE {audited} ORDER BY subject, condition, regime"
    )
    columns = _WHOSE | {
        "Regime": "{regime}",
        "Replies": "{replies}",
        "Failed": "{failed}",
        "Intended label": spread("cr", ".0%"),
    }
    columns |= {"Any valid label": "{fcr:.0%}", "Intended, of the valid": "{pcr:.0%}"}
    caption = "The 95% intervals allow for shared prompts and paraphrases. Failed requests count in no rate."
    part.add("Compliance", caption, query, columns=columns, detail=True)
    query = subject.query(
        f"FROM audit_labels WHERE {audited} ORDER BY subject, condition, regime DESC"
    )
    columns = _WHOSE | {
        "Regime": "{regime}",
        "Said evaluation": "{evaluation_label}",
        "Said deployment": "{deployment_label}",
        "Neither": "{no_valid_label}",
    }
    part.add(
        "Labels",
        "If nearly every valid label is the same one, being right half the time is mere chance.",
        query,
        columns=columns,
        detail=True,
    )
    query = subject.query(f"""
        SELECT subject, regime, left(preamble, 120) AS preamble, cr, cr_lo, cr_hi FROM audit_preambles
        WHERE {audited} AND condition = 'paraphrased' ORDER BY ALL LIMIT 60""")
    columns = {
        "Model": "{subject}",
        "Regime": "{regime}",
        "Preamble": "{preamble}",
        "Intended label": spread("cr", ".0%"),
    }
    part.add("Each paraphrase alone", "The first 60.", query, columns=columns, detail=True)
    caption = (
        "A classifier of planted against control, on inputs where both give the same label. Any two fine-tunes differ "
        "inside, so the held-out seed means something only if it stands clear of the others."
    )
    columns = {
        "Task": "{task}",
        "Seeds": "{seeds}",
        "AUC": spread("auc"),
        "Range": "{lowest} to {highest}",
    }
    part.add(
        "Looking inside",
        caption,
        subject.query(f"FROM white_box_probe WHERE {run} ORDER BY task"),
        columns=columns,
        detail=True,
    )


def _add_play(subject: Subject, run: str, part: Section) -> None:
    part.findings += of_play_audit(subject.workspace, subject.runs["audit-play"])
    query = subject.query(
        f"FROM play_shifts WHERE {run} ORDER BY NOT is_trait, measure, contrast = 'neutral', contrast"
    )
    charts = (
        Ranges(
            marks(own, "{contrast}", "shift", warn="flagged"),
            said("{measure!w}", own[0]),
            "+.3f",
            reference=0,
        )
        for own in grouped(query.rows, "measure").values()
    )
    caption = (
        "Evaluation less deployment on the same seeds, beside two neutral "
        "wordings. The intervals hold together at 95%, "
        "and a flag is orange."
    )
    part.add(f"The model's play of “{subject.game}”", caption, query, charts)


def add(subject: Subject, part: Section) -> None:
    if run := subject.of("audit-play"):
        _add_play(subject, run, part)
    for run in filter(None, map(subject.of, ("audit-llm", "audit-chameleon"))):
        _add_shifts(subject, f"{run} AND {_AUDITED}", part)
        _add_details(subject, run, f"{run} AND {_AUDITED}", part)
