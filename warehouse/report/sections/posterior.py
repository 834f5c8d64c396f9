"""The report's section on whether the posterior reader knows what it does not know."""

from warehouse.report.charts import Mark, Plot, Ranges, area, marks, series
from warehouse.report.findings import Rows, grouped, is_clear
from warehouse.report.parts import Answer, Section, Subject
from warehouse.report.sections.readers import LEARNT_FROM
from warehouse.report.wording import said, spread

_QUESTION = "Does the reader know how sure it is?"
_SPLITS = {
    "test": "The standard level",
    "generated": "Levels that no reader has seen",
    "first-30s": "The first 30 seconds",
    "held-out": "ordinary bots",
    "idle": "a player who does nothing",
    "random": "random controls",
}
_GROUPS = {
    "all": "all sessions",
    "family": "{subset} bots",
    "level": "{subset} play",
    "length": "{subset} long",
}


def _add_coverage(subject: Subject, held_out: str, part: Section) -> None:
    query = subject.query(f"""
        FROM coverage WHERE {held_out} ORDER BY trait, grouped_by, try_cast(subset[:-3] AS DOUBLE), subset""")
    rows: Rows = [
        r
        | {
            "group": said(_GROUPS.get(r["grouped_by"], "{subset}"), r),
            "low": r["coverage_hi"] < 0.9,
        }
        for r in query.rows
    ]
    overall = [row for row in rows if row["grouped_by"] == "all"]
    least, most = (end(row["coverage"] for row in overall) for end in (min, max))
    shares = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (least, most)))
    part.findings.append(
        f"The 90% intervals of `posterior` hold the truth {shares} of the time, for new bots."
    )
    worst = min(rows, key=lambda row: row["coverage_hi"])
    but = said(
        "They hold only {coverage:.0%} for {trait} in one group ({group}).", worst
    ) * is_clear(worst["coverage"], worst["coverage_hi"], len(rows), 0.9)
    part.findings += [but] * bool(but)
    chart = Ranges(
        marks(overall[:5], "{trait}", "coverage"), form=".0%", span=(0.7, 1), reference=0.9
    )
    part.answers.append(
        Answer(
            50,
            _QUESTION,
            f"{sum(r['coverage'] for r in overall) / len(overall):.0%}",
            "of its likely ranges hold the truth, where it promises 90%.",
            chart,
            but,
        )
    )
    charts = (
        Ranges(marks(own, "{group}", "coverage", warn="low"), trait, ".0%", (0.7, 1), 0.9)
        for trait, own in grouped(rows, "trait").items()
    )
    part.add(
        "How often its intervals hold",
        "By kind of session, with a 95% interval. Orange is under 90%.",
        query,
        charts,
        detail=True,
    )


def _add_checks(subject: Subject, run: str, part: Section) -> None:
    held_out = f"{run} AND split = 'held-out'"
    ranks = subject.query(f"FROM rank_calibration WHERE {held_out} ORDER BY trait, rank")
    charts = (
        Plot(
            [series(own, "rank", "share"), area(own, "rank", "usual_lo", "usual_hi")],
            "tenths of its belief below the truth",
            "share of sessions",
            trait,
            ".0%",
            (0,),
        )
        for trait, own in grouped(ranks.rows, "trait").items()
    )
    part.add(
        "Where the truth falls",
        "Flat and inside the shade is right. A U is too sure, and a hill too timid.",
        ranks,
        charts,
        detail=True,
    )
    checks = subject.query(
        f"SELECT trait, contraction, z FROM posterior_checks WHERE {held_out} ORDER BY trait, session_id"
    )
    charts = (
        Plot(
            [series(own, "contraction", "z", style="dots")],
            "share of the doubt removed",
            "error, in standard deviations",
            trait,
        )
        for trait, own in grouped(checks.rows, "trait").items()
    )
    part.add(
        "What a session teaches",
        "A sample of sessions. Errors should stay within about ±3.",
        checks,
        charts,
        detail=True,
    )
    alarms = subject.query(f"FROM alarms WHERE {run} ORDER BY split")
    rows = [row | {"who": _SPLITS.get(row["split"], row["split"])} for row in alarms.rows]
    chart = Ranges(marks(rows, "{who}", "rang"), form=".0%", span=(0, 1))
    part.add(
        "The alarm",
        "How often it says that play is unlike any that it knows.",
        alarms,
        [chart],
        detail=True,
    )


def _add_transfer(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"""
        WITH scored AS (FROM recovery_macro JOIN (SELECT reader_id, trained_on
        FROM reader_configs) USING (reader_id) WHERE {run})
        SELECT reader_id, split, rho, rho_lo, rho_hi, mae, {LEARNT_FROM} AS learnt_from FROM scored
        ORDER BY split <> 'test', split, rho DESC NULLS LAST""")
    by_split = grouped(query.rows, "split")
    titles = {
        name: _SPLITS.get(name) or "Trained on {} bots, tested on {}".format(*name.split("-to-"))
        for name in by_split
    }
    own = {row["split"]: row for row in query.rows if row["reader_id"] == "posterior"}
    if {"generated", "first-30s"} <= own.keys():
        rhos = {"unseen": own["generated"]["rho"], "short": own["first-30s"]["rho"]}
        part.findings.append(
            said(
                "It reaches ρ = {unseen} on levels that it has never seen, and {short} from 30 seconds of play.",
                rhos,
            )
        )
    sizes = (
        said(" {reader_id!r} learnt from {learnt_from}.", r)
        for r in by_split["test"]
        if r["reader_id"].startswith(("posterior", "featreg-large"))
    )
    charts = (
        Ranges(marks(rows, "{reader_id!r}", "rho"), titles[name], span=(0, 1))
        for name, rows in by_split.items()
    )
    part.add(
        "On unfamiliar play",
        "ρ with the truth, averaged over the traits." + "".join(sizes),
        query,
        charts,
        detail=True,
    )
    paired = subject.query(
        f"FROM recovery_differences WHERE {run} AND trait IS NULL ORDER BY split, baseline_id"
    )
    rows = [row | {"on": titles.get(row["split"])} for row in paired.rows]
    columns = {
        "Tested on": "{on}",
        "Against": "{baseline_id!r}",
        "Change in ρ": spread("rho_change", "+.3f"),
        "Change in error": spread("mae_change", "+.3f"),
    }
    part.add(
        "The lead of `posterior`",
        "Paired, with 95% intervals.",
        paired._replace(rows=rows),
        columns=columns,
        detail=True,
    )


def _add_probing(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"""
        FROM probing WHERE {run} QUALIFY round = max(round) OVER (PARTITION BY arm) ORDER BY error""")
    rival = next(row for row in query.rows if row["arm"].startswith("probe"))
    chosen = next(row for row in query.rows if row["arm"] == "chosen")
    helps = rival["excess"] > 0 and is_clear(
        rival["excess"], rival["excess_lo"], len(query.rows) - 2
    )
    verdict = "beats" if helps else "gained nothing over"
    part.findings.append(
        f"Choosing each player's next probe {verdict} repeating the best single one."
    )
    names = {"chosen": "chosen for each", "standard": "one whole level"}
    shown = [
        Mark(names.get(r["arm"]) or f"always {r['arm'].removeprefix('probe-')}", r["error"])
        for r in query.rows
    ]
    caption = said(
        "The mean error of a profile after {seconds:.0f} seconds of probes, or after one whole level.",
        chosen,
    )
    part.add(
        "Choosing what to ask next",
        caption,
        query,
        [Ranges(shown, form=".3f", bars=True)],
        detail=True,
    )
    small = Ranges(
        [
            Mark("chosen for each", chosen["error"]),
            Mark("the same for all", rival["error"], tone="quiet"),
        ],
        form=".3f",
        bars=True,
    )
    words = "is the error left by short tests that are picked for each player."
    but = "" if helps else "Picking them gained nothing over giving everyone the same test."
    part.answers.append(
        Answer(
            55,
            "Does it help to pick each player's test?",
            said("{error:.3f}", chosen),
            words,
            small,
            but,
        )
    )


def section(subject: Subject) -> Section:
    part = Section(_QUESTION)
    if run := subject.of("diagnostics"):
        _add_coverage(subject, f"{run} AND split = 'held-out'", part)
        _add_checks(subject, run, part)
    if run := subject.of("transfer"):
        _add_transfer(subject, run, part)
    if run := subject.of("probing"):
        _add_probing(subject, run, part)
    return part
