"""The report's section on which traits are measurable."""

from warehouse.report.charts import Mark, Plot, Ranges, area, series
from warehouse.report.findings import Rows, grouped, listed, notes_on_admission
from warehouse.report.parts import Answer, Query, Section, Subject
from warehouse.report.wording import said

_QUESTION = "Which traits show in play?"
_VERDICTS = {
    "admitted": "shows",
    "rejected": "does not show",
    "non-identifiable": "is tangled with another",
}


def _verdicts(subject: Subject, run: str) -> Query:
    query = subject.query(f"FROM admission WHERE {run} AND signature IS NOT NULL ORDER BY position")
    return query._replace(
        rows=[row | {"words": _VERDICTS.get(row["verdict"], row["verdict"])} for row in query.rows]
    )


def _in_words(rows: Rows) -> str:
    admitted = [row["trait"] for row in rows if row["verdict"] == "admitted"]
    unsure = [row["trait"] for row in rows if (row["sureness"] or 1) < 0.9]
    return (
        f"{len(admitted)} of {len(rows)} traits can be measured from play"
        + (f": {listed(admitted)}." if admitted else ".")
        + f" The verdict is borderline for {listed(unsure)}." * bool(unsure)
    )


def _add_verdicts(part: Section, title: str, query: Query, detail: bool) -> None:
    caption = (
        "A trait shows if its signature follows it, if no other trait is tangled up with it, and if at least three "
        "of its six settings can be told apart. Sureness is the share of resamples with the same verdict."
    )
    columns = {
        "Trait": "{trait}",
        "Verdict": "{words}",
        "Sureness": "{sureness:.0%}",
        "Signature": "{signature!w}",
        "Its ρ": "{rho}",
        "The nearest rival's": "{rival_rho}",
        "Settings told apart": "{effective_levels}",
    }
    part.add(title, caption, query, columns=columns, detail=detail)


def _add_curves(subject: Subject, run: str, part: Section) -> None:
    curves = subject.query(f"""
        SELECT trait, signature, setting, n, mean, q10, q90 FROM sweep_curves JOIN run_traits USING (run_id, trait)
        WHERE {run} AND signature IS NOT NULL ORDER BY position, setting""")
    counted = {
        one.name: one.about.partition(". ")[0].rstrip(".")
        for one in subject.described.features
        if subject.extras.version
    }
    charts = (
        Plot(
            [series(rows, "setting", "mean"), area(rows, "setting", "q10", "q90")],
            "the trait's setting",
            counted.get(rows[0]["signature"]) or said("{signature!w}", rows[0]),
            trait,
        )
        for trait, rows in grouped(curves.rows, "trait").items()
    )
    caption = (
        "Bots play with one trait turned up step by step. The line is their "
        "mean, and the shade holds 80% of sessions."
    )
    part.add("What each trait moves", caption, curves, charts)


def _add_crosstalk(subject: Subject, run: str, part: Section) -> None:
    crosstalk = subject.query(f"FROM crosstalk WHERE {run} ORDER BY swept_trait, signature_of")
    charts = (
        Ranges(
            [Mark(r["signature_of"], r["rho"], tone="warn" * bool(r["flagged"])) for r in rows],
            f"Turning up {trait}",
            span=(-1, 1),
            bars=True,
        )
        for trait, rows in grouped(crosstalk.rows, "swept_trait").items()
    )
    caption = "ρ with every trait's signature. Only a trait's own should move. Another beyond ±0.5 is orange."
    part.add("Cross-talk", caption, crosstalk, charts, detail=True)


def _add_collisions(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(
        f"FROM collision JOIN run_traits USING (run_id, trait) WHERE {run} ORDER BY position"
    )
    columns = {
        "Trait": "{trait}",
        "Look-alikes": "{neighbour_gap}",
        "Strangers": "{random_gap}",
        "Ratio": "{ratio}",
    }
    if paper := subject.extras.published.collision:
        query = query._replace(
            rows=[row | {"paper": paper.get(row["trait"])} for row in query.rows]
        )
        columns["In the paper"] = "{paper}"
    caption = (
        "How far apart two players who look alike really are, against two at "
        "random. Near 1, play would tell nothing."
    )
    part.add("Players who look alike", caption, query, columns=columns, detail=True)


def section(subject: Subject) -> Section:
    part = Section(_QUESTION)
    if (run := subject.of("admission")) and (rows := (verdicts := _verdicts(subject, run)).rows):
        failed = [f"{row['trait']} {row['words']}" for row in rows if row["verdict"] != "admitted"]
        flagged = [row["trait"] for row in rows if row["flagged"]]
        doubts = [f"{listed(failed)}."] * bool(failed)
        doubts += [f"Changing {listed(flagged)} also moves the sign of another trait."] * bool(
            flagged
        )
        part.findings += [
            _in_words(rows),
            *doubts,
            *notes_on_admission(subject.workspace, subject.runs["admission"]),
        ]
        marks = [
            Mark(r["trait"], abs(r["rho"] or 0), tone="warn" * (r["verdict"] != "admitted"))
            for r in rows[:5]
        ]
        words = "traits leave a clear mark of their own. At 1, play follows a trait perfectly."
        figure = f"{len(rows) - len(failed)} of {len(rows)}"
        part.answers.append(
            Answer(
                30, _QUESTION, figure, words, Ranges(marks, span=(1,), bars=True), " ".join(doubts)
            )
        )
        _add_curves(subject, run, part)
        _add_verdicts(part, "The verdicts", verdicts, True)
        _add_crosstalk(subject, run, part)
    for experiment in (name for name in subject.runs if name.startswith("admission-")):
        if (others := _verdicts(subject, str(subject.of(experiment)))).rows:
            family = experiment.removeprefix("admission-")
            part.findings.append(f"With the {family} family of bots, {_in_words(others.rows)}")
            _add_verdicts(part, f"The verdicts for {family} bots", others, True)
    if run := subject.of("collision"):
        _add_collisions(subject, run, part)
        part.findings = part.findings or [
            "No trait has a signature to test, so this shows only how alike play can look."
        ]
    return part
