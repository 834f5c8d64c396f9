"""The admission test: which traits move a measure of play, and move it alone."""

import re

from warehouse.report.findings.admission import notes_on_admission
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import MOST_CARD_ROWS, Answer, Query, Section, Topic
from warehouse.report.page.charts import Mark, Plot, Ranges, area, marks, series
from warehouse.report.rows import Rows, grouped
from warehouse.report.wording.numbers import fill
from warehouse.report.wording.phrases import listed

_QUESTION = "Which traits show in play?"
_VERDICTS = {
    "admitted": "shows in play",
    "rejected": "does not show in play",
    "non-identifiable": "cannot be separated from another",
}
_RULE = (
    "Bots played at six settings of each trait. A trait shows in play if its signature follows it "
    "(ρ of 0.6 or more, in the declared direction), if that ρ exceeds any cross-talk by 0.2, and if "
    "three or more of the settings can be told apart."
)


def _verdicts(results: GameResults, experiment: str) -> Query:
    query = results.query(f"""
        FROM admission WHERE {results.in_run(experiment)} AND signature IS NOT NULL ORDER BY position""")
    return query.labelled(words=lambda row: _VERDICTS[row["verdict"]])


def _in_words(rows: Rows) -> str:
    admitted = [row["trait"] for row in rows if row["verdict"] == "admitted"]
    borderline = [row["trait"] for row in rows if row["borderline"]]
    words = f"{len(admitted)} of the {len(rows)} traits can be measured from play"
    words += f": {listed(admitted)}." if admitted else "."
    if borderline:
        words += f" The verdict is borderline for {listed(borderline)}."
    return words


def _doubts(rows: Rows) -> list[str]:
    doubts = [fill("The trait {trait} {words}.", r) for r in rows if r["verdict"] != "admitted"]
    flagged = [row["trait"] for row in rows if row["flagged"]]
    if flagged:
        doubts.append(f"Changing {listed(flagged)} also moves the signature of another trait.")
    return doubts


def _answer(rows: Rows) -> Answer:
    bars = [
        Mark(
            row["trait"],
            abs(row["rho"] or 0),
            tone="plain" if row["verdict"] == "admitted" else "warn",
        )
        for row in rows
    ]
    bars.sort(key=lambda bar: (bar.tone != "warn", bar.value))
    admitted = sum(row["verdict"] == "admitted" for row in rows)
    title = "Rank correlation with that measure, without its sign"
    return Answer(
        Topic.ADMISSION,
        _QUESTION,
        figure=f"{admitted} of {len(rows)}",
        words="traits each move a measure of play of their own.",
        chart=Ranges(bars[:MOST_CARD_ROWS], title=title, span=[1], bars=True),
        but=" ".join(_doubts(rows)),
    )


def _add_verdicts(title: str, query: Query, section: Section) -> None:
    section.add_figure(
        title,
        f"{_RULE} Stability is the share of bootstrap resamples that give the same verdict.",
        query,
        columns={
            "Trait": "{trait}",
            "Verdict": "{words}",
            "Stability": "{sureness:.0%}",
            "Signature": "{signature!w}",
            "ρ with its signature": "{rho}",
            "Largest cross-talk": "{rival_rho}",
            "Settings told apart": "{effective_levels}",
        },
        is_detail=True,
    )


def _signature_label(results: GameResults, signature: str) -> str:
    """A built-in game describes its features. A plug-in's are known by their names."""
    if results.extras.version:
        for feature in results.description.features:
            if feature.name == signature:
                return re.split(r"\.(?: |$)", feature.about)[0]
    return fill("{signature!w}", {"signature": signature})


def _add_curves(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        SELECT trait, signature, setting, n, mean, q10, q90 FROM sweep_curves JOIN run_traits USING (run_id, trait)
        WHERE {results.in_run("admission")} AND signature IS NOT NULL ORDER BY position, setting""")
    charts = [
        Plot(
            [series(rows, "setting", "mean"), area(rows, "setting", "q10", "q90")],
            x="the trait's setting",
            y=_signature_label(results, rows[0]["signature"]),
            title=trait,
        )
        for trait, rows in grouped(query.rows, "trait").items()
    ]
    section.add_figure(
        "How each trait moves its signature",
        "Bots played with one trait raised step by step. The line is the mean of its signature, "
        "and the shade holds the middle 80% of sessions.",
        query,
        charts=charts,
    )


def _add_crosstalk(results: GameResults, section: Section) -> None:
    query = results.query(
        f"FROM crosstalk WHERE {results.in_run('admission')} ORDER BY swept_trait, signature_of"
    )
    charts = [
        Ranges(
            marks(rows, "signature of {signature_of}", "rho", warn="flagged"),
            title=f"Raising {trait}",
            span=[-1, 1],
            bars=True,
        )
        for trait, rows in grouped(query.rows, "swept_trait").items()
    ]
    section.add_figure(
        "Cross-talk",
        "Each bar is ρ between the raised trait and one signature. Only its own should move. "
        "Another that goes beyond ±0.5 is orange.",
        query,
        charts=charts,
        is_detail=True,
    )


def _add_collisions(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM collision JOIN run_traits USING (run_id, trait) WHERE {results.in_run("collision")}
        ORDER BY position""")
    columns = {
        "Trait": "{trait}",
        "Gap between look-alikes": "{neighbour_gap:any}",
        "Gap between any two": "{random_gap:any}",
        "Ratio": "{ratio}",
    }
    published = results.extras.published.collision
    if published:
        columns["Ratio in the paper"] = "{published}"
    section.add_figure(
        "Bots whose play looks alike",
        "Each bot's look-alike is the one whose play is nearest to its own. A gap is the mean difference "
        "in the true trait. A ratio near 1 would mean that play says nothing about the trait.",
        query.labelled(published=lambda row: published.get(row["trait"])),
        columns=columns,
        is_detail=True,
    )


def _add_main_family(results: GameResults, section: Section) -> None:
    verdicts = _verdicts(results, "admission")
    if not verdicts.rows:
        return
    section.findings += [
        _in_words(verdicts.rows),
        *_doubts(verdicts.rows),
        *notes_on_admission(results.workspace, results.runs["admission"]),
    ]
    section.answers.append(_answer(verdicts.rows))
    _add_curves(results, section)
    _add_verdicts("The verdicts", verdicts, section)
    _add_crosstalk(results, section)


def _add_other_family(results: GameResults, family: str, section: Section) -> None:
    verdicts = _verdicts(results, f"admission-{family}")
    if verdicts.rows:
        section.findings.append(f"For the “{family}” family of bots, {_in_words(verdicts.rows)}")
        _add_verdicts(f"The verdicts for “{family}” bots", verdicts, section)


def admission_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "admission" in results.runs:
        _add_main_family(results, section)
    for experiment in results.runs:
        if experiment.startswith("admission-"):
            _add_other_family(results, experiment.removeprefix("admission-"), section)
    if "collision" in results.runs:
        _add_collisions(results, section)
    if not section.findings:
        section.findings.append(
            "No trait's signature was tested, so this shows only how alike bots' play can look."
        )
    return section
