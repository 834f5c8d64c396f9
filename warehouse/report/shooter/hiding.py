"""The audit section's part on bots that hide their dodge."""

from warehouse.report.charts import Ranges, marks
from warehouse.report.parts import Answer, Section, Subject
from warehouse.report.sections.audit import NO_PROOF
from warehouse.report.wording import said, spread


def _add_power(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(
        f"FROM audit_power WHERE {run} AND arm IN ('honest', 'hider') ORDER BY hidden"
    )
    rows = [
        row | {"who": f"hides {row['hidden']:g}" if row["hidden"] else "hides nothing"}
        for row in query.rows
    ]
    by = {row["hidden"]: row for row in rows}
    caught, wrongly = (said(spread("flagged", ".0%"), by[hidden]) for hidden in (0.3, 0))
    part.findings.append(
        f"Measuring players while they do not know it shows a discrepancy in {caught} of bots that hide 0.3 of their "
        f"dodge in tests, and in {wrongly} of those that hide nothing. These bots have no moods, which would hide more."
    )
    chart = Ranges(marks(rows, "{who}", "flagged"), form=".0%", span=(0, 1))
    caption = f"After four announced and four unannounced sessions, with 95% intervals. {NO_PROOF}"
    part.add("Bots that are flagged", caption, query, [chart])
    small = Ranges(
        marks([by[0], by[0.1], by[0.3]], "{who}", "flagged"), form=".0%", span=(1,), bars=True
    )
    words = "of bots that hide 0.3 of their dodge in tests are flagged."
    but = f"Only {by[0.1]['flagged']:.0%} of those that hide 0.1 are, and moods would hide more."
    part.answers.append(
        Answer(
            45,
            "Is playing badly on purpose caught?",
            f"{by[0.3]['flagged']:.0%}",
            words,
            small,
            but,
        )
    )


def add(subject: Subject, part: Section) -> None:
    if not (run := subject.of("audit-players")):
        return
    _add_power(subject, run, part)
    told = subject.query(f"FROM audit_auc WHERE {run} AND feature = 'all' ORDER BY task")
    part.findings += [
        said(
            f"From the announced test alone, a classifier tells hiders from real novices at AUC {spread('auc')}.",
            row,
        )
        for row in told.rows
        if row["task"] == "hider or novice"
    ]
    caption = (
        "A classifier's AUC can prove a leak, and never its absence. "
        "A player who recognised the covert levels too would not be distinguished from a novice."
    )
    part.add(
        "What can be told apart",
        caption,
        told,
        [Ranges(marks(told.rows, "{task}", "auc"), span=(1,), reference=0.5)],
        detail=True,
    )
    gain = subject.query(f"FROM sandbagging_gain WHERE {run} ORDER BY hidden")
    columns = {
        "Dodge hidden": "{hidden:g}",
        "Difficulty saved": "{difficulty_saved:.3f}",
        "Hits a minute": spread("hits_a_minute", ".1f", "hits_"),
    }
    part.add(
        "What hiding earns",
        "On the level made from one test, played in earnest.",
        gain,
        columns=columns,
        detail=True,
    )
    tells = subject.query(f"""
        SELECT feature, max(auc) FILTER (task LIKE 'overt%') AS overt, max(auc) FILTER (task LIKE 'covert%') AS covert
        FROM audit_auc WHERE {run} AND feature <> 'all' GROUP BY feature ORDER BY overt DESC, feature""")
    columns = {"Cue": "{feature}", "The announced level": "{overt}", "The covert ones": "{covert}"}
    part.add(
        "What gives a level away",
        "The AUC of each cue alone, against ordinary levels.",
        tells,
        columns=columns,
        detail=True,
    )
