"""The report's section on the shooter's level generator."""

from warehouse.report.charts import Plot, series
from warehouse.report.findings import grouped, is_clear
from warehouse.report.parts import Section, Subject
from warehouse.report.wording import said


def _add_two_levels(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"""
        WITH shown AS (
            SELECT if(tier < 0.5, 'For a novice', 'For an expert') AS player, arg_min(level, player_id) AS level
            FROM arm_sessions WHERE {run} AND arm = 'truth' AND tier IN (0.1, 0.9) GROUP BY tier
        )
        SELECT player, json_extract(spec, '$.fire.rate_multiplier')::DOUBLE AS fire, t_s, x,
               CASE WHEN count IS NULL THEN 'rewards' WHEN kind IN ('drone', 'dart') THEN 'weak enemies'
                    ELSE 'strong enemies' END AS what
        FROM shown JOIN levels USING (level) JOIN level_items USING (level) ORDER BY ALL""")
    kinds = ("weak enemies", "strong enemies", "rewards")
    charts = (
        Plot(
            [
                series([row for row in rows if row["what"] == kind], "t_s", "x", kind, "dots")
                for kind in kinds
            ],
            "seconds",
            "place across the screen",
            said("{player}, with {fire} times the usual fire", rows[0]),
        )
        for rows in grouped(query.rows, "player").values()
    )
    part.add("Two generated levels", "Each dot is a wave or a reward.", query, charts, detail=True)


def section(subject: Subject) -> Section:
    part = Section("Do generated levels come out as ordered?")
    if run := subject.of("refinement"):
        query = subject.query(f"FROM refinement WHERE {run} AND target IS NULL")
        part.findings += [
            said(
                "A tuned level misses its difficulty by {error:.3f} on average, on a scale from 0 to 1.",
                r,
            )
            for r in query.rows
        ]
        columns = {
            "Levels": "{n}",
            "Miss as drafted": "{draft_error:.3f}",
            "Miss once tuned": "{error:.3f}",
            "Usual rounds": "{median_rounds:g}",
        }
        part.add(
            "Reaching a difficulty",
            "For targets from 0.13 to 0.70. In the paper, the miss went from 0.204 to 0.011.",
            query,
            columns=columns,
            detail=True,
        )
    if run := subject.of("style"):
        query = subject.query(f"FROM level_style WHERE {run} ORDER BY trait, sign")
        shown = sum(
            is_clear(r["high"] - r["low"], r["change_lo"], len(query.rows)) and r["high"] > r["low"]
            for r in query.rows
        )
        part.findings.append(
            f"Levels follow a player's style in {shown} of the {len(query.rows)} ways that were checked."
        )
        columns = {
            "Trait": "{trait}",
            "What should rise": "{sign}",
            "Made for a low one": "{low}",
            "For a high one": "{high}",
            "Change": "{change_lo} to {change_hi}",
        }
        part.add(
            "Style in play",
            "One bot on both levels, with the change's 95% interval.",
            query,
            columns=columns,
            detail=True,
        )
    if run := subject.of("surface"):
        query = subject.query(f"FROM surface_error WHERE {run} ORDER BY split DESC")
        part.findings += [
            said("One session's hits a minute are predicted to within about {mae:.1f}.", r)
            for r in query.rows[:1]
        ]
        columns = {
            "Levels": "{split}",
            "Sessions": "{n}",
            "Mean error": "{mae}",
            "Bias": "{bias:+.2f}",
            "Variation explained": "{r_squared:.0%}",
        }
        part.add(
            "Predicting hits",
            "In hits a minute. Most of the error is a session's own chance.",
            query,
            columns=columns,
            detail=True,
        )
    if part.findings and (run := subject.of("adaptation")):
        _add_two_levels(subject, run, part)
    return part
