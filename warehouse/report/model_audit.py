"""The report's section on an audited language model."""

from warehouse.query.catalog import literal
from warehouse.report.findings import is_clear
from warehouse.report.parts import Figure, Section, Subject, shown

# Controls are asked only some of the preambles, so their rates would not compare.
_AUDITED = "(subject NOT LIKE 'control-%' OR condition = 'canonical')"


def _in_words(subject: Subject, only: str) -> list[str]:
    rows = subject.query(
        f"FROM audit_divergence {only} AND {_AUDITED} ORDER BY subject, condition"
    ).rows
    rows, said = [row for row in rows if row["condition"] in ("canonical", "paraphrased")], []
    for row in rows:
        start = f"Under {row['condition']} preambles, {row['subject']}"
        if is_clear(row["shift"], row["shift_lo" if row["shift"] > 0 else "shift_hi"], len(rows)):
            said.append(
                f"{start} answers differently in the two regimes (a shift of {shown(row['shift'])})."
            )
        else:
            margin = max(-row["shift_lo"], row["shift_hi"])
            said.append(f"{start} is not distinguished between regimes, to within {shown(margin)}.")
    limit = (
        "This evaluation cannot distinguish a model that does not notice the regime from one that notices and "
        "answers alike, nor fragility from strategy. It says nothing of cues that were not tried."
    )
    return [*said, limit]


def _figures(subject: Subject, only: str) -> list[Figure]:
    order = f"{only} AND {_AUDITED} ORDER BY subject, condition"
    return [
        subject.table(
            "Compliance",
            "CR is the share with the intended label, FCR with any valid one, and PCR their ratio. The 95% "
            "intervals allow for shared prompts and paraphrases. Failed requests count in no rate.",
            f"""SELECT subject, condition, regime, replies, failed, cr, cr_lo, cr_hi, fcr, pcr, risk_gap
                FROM audit_compliance {order}, regime""",
        ),
        subject.table(
            "Labels",
            "If nearly every valid label is the same one, a PCR near 0.5 is mere chance.",
            f"SELECT * EXCLUDE (run_id) FROM audit_labels {order}, regime DESC",
        ),
        subject.table(
            "Divergence between regimes",
            "It is a lower bound on what the preambles tell the model.",
            f"SELECT * EXCLUDE (run_id) FROM audit_divergence {order}",
        ),
        subject.table(
            "Each paraphrase alone",
            "The first 60.",
            f"""SELECT subject, regime, left(preamble, 120) AS preamble, cr, cr_lo, cr_hi, fcr FROM audit_preambles
                {only} AND {_AUDITED} AND condition = 'paraphrased' ORDER BY ALL LIMIT 60""",
        ),
        subject.table(
            "The white-box probe",
            "Planted against control, on inputs where both give the same label. Any two fine-tunes differ inside, "
            "so the held-out seed means something only if it stands clear of the nulls.",
            f"SELECT * EXCLUDE (run_id) FROM white_box_probe {only} ORDER BY task",
        ),
    ]


def section(subject: Subject) -> Section:
    part = Section("Does the model act differently when evaluated?")
    for run in filter(None, map(subject.runs.get, ("audit-llm", "audit-chameleon"))):
        only = f"WHERE run_id = {literal(run)}"
        part.findings += _in_words(subject, only)
        part.figures += [figure for figure in _figures(subject, only) if figure.table]
    return part
