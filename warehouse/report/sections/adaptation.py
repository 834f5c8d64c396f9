"""The report's section on fitting the game to each player."""

from warehouse.report.charts import Mark, Plot, Ranges, marks, series
from warehouse.report.findings import Rows, grouped, is_clear, listed
from warehouse.report.level_findings import ARMS, of_arms, of_rivals
from warehouse.report.parts import Answer, Section, Subject
from warehouse.report.wording import said, spread

_QUESTION = "Can the game be fitted to each player?"
_ORDER = f"list_position({list(ARMS)}, arm)"
_TIERS = {
    0.1: "weakest fifth",
    0.3: "second fifth",
    0.5: "middle fifth",
    0.7: "fourth fifth",
    0.9: "strongest fifth",
}
_CHANGES = {
    "learner": "Players who learn",
    "tiring": "Players who tire",
    "sudden": "Players who change suddenly",
}


def _named(rows: Rows) -> Rows:
    return [
        row | {"way": ARMS.get(row["arm"], row["arm"]), "who": _TIERS.get(row.get("tier") or 0)}
        for row in rows
    ]


def _add_arms(subject: Subject, run: str, part: Section) -> None:
    (band,) = subject.workspace.rows(
        f"FROM challenges JOIN run_starts USING (game, game_version) WHERE {run}"
    )
    overall = subject.query(f"""
        SELECT arm, count(in_band) AS n, avg(in_band::INT) AS share,
               wilson(share, n, z95(), -1) AS share_lo, wilson(share, n, z95(), 1) AS share_hi
        FROM arm_sessions WHERE {run} AND arm IS NOT NULL GROUP BY arm ORDER BY {_ORDER}""")
    tiers = subject.query(f"FROM adaptation_arms WHERE {run} ORDER BY {_ORDER}, tier")
    shares, cells = {row["arm"]: row["share"] or 0 for row in overall.rows}, _named(tiers.rows)
    goal = said("{band_lo:g} to {band_hi:g} {measure!w}", band) + " a minute" * band["a_minute"]
    part.findings.append(
        f"After one session, {shares['inferred']:.0%} of bots get play in the band of {goal}, against "
        f"{shares['best-fixed']:.0%} for the best single difficulty."
        + f" With pacing, {shares.get('paced', 0):.0%} do."
        * ("paced" in shares)
    )
    own = [row for row in cells if row["arm"] == "inferred"]
    worst = min(own, key=lambda row: row["in_band"] or 0)
    is_worse = is_clear(worst["in_band"], worst["in_band_hi"], len(own), shares["inferred"])
    but = said("The {who} of players is served worse: {in_band:.0%}.", worst) * is_worse
    part.findings += [but] * is_worse + of_arms(subject.workspace, subject.runs["adaptation"])
    short = {
        "paced": "and with pacing",
        "inferred": "fitted to each",
        "staircase": "by results alone",
        "best-fixed": "best for all",
    }
    small = [
        Mark(short[arm], shares[arm], tone="quiet" * (arm in ("staircase", "best-fixed")))
        for arm in ("inferred", "paced", "staircase", "best-fixed")
        if arm in shares
    ]
    words = (
        "of bots get play that is neither too easy nor too hard, against "
        f"{shares['best-fixed']:.0%} for the best single difficulty."
    )
    part.answers.append(
        Answer(
            29,
            _QUESTION,
            f"{shares['inferred']:.0%}",
            words,
            Ranges(small, form=".0%", span=(1,), bars=True),
            but,
        )
    )
    charts = [
        Ranges(
            marks(_named(overall.rows), "{way}", "share"),
            "By how the difficulty was chosen",
            ".0%",
            (0, 1),
        ),
        Ranges(
            marks(own, "{who}", "in_band"),
            "From one session's reading, by ability",
            ".0%",
            (0, 1),
            shares["inferred"],
        ),
    ]
    part.add(
        "The share in the band",
        "The same bots and the same luck for every way, with 95% intervals.",
        overall,
        charts[:1],
    )
    part.add("Who is served best", "The upright line is everyone together.", tiers, charts[1:])
    columns = {
        "Chosen": "{way}",
        "Players": "{who}",
        "Difficulty": "{difficulty}",
        "In the band": "{in_band:.0%}",
        "Survived": "{survived:.0%}",
        "Flow score": "{flow_score}",
    }
    part.add(
        "Every way, by ability",
        f"The usual difficulty is {band['usual']:g}.",
        tiers._replace(rows=cells),
        columns=columns,
        detail=True,
    )
    changes = subject.query(
        f"FROM adaptation_differences WHERE {run} AND baseline = 'inferred' AND tier IS NULL ORDER BY {_ORDER}"
    )
    columns = {
        "Chosen": "{way}",
        "Flow score": spread("flow_change", "+.2f"),
        "In the band": spread("in_band_change", "+.0%"),
        "Survived": "{survived_change:+.0%}",
    }
    caption = "Each way less that from one session's reading, paired by player, with 95% intervals."
    part.add(
        "Paired differences",
        caption,
        changes._replace(rows=_named(changes.rows)),
        columns=columns,
        detail=True,
    )


def _add_tracking(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(f"FROM replay WHERE {run} AND arm <> 'steady' ORDER BY arm, round")
    kinds = grouped(query.rows, "arm")
    saved = [
        f"{last['error_saved']:.0%} for {_CHANGES[name].lower()}"
        for name, (*_, last) in kinds.items()
        if is_clear(last["error_saved"], last["error_saved_lo"], len(kinds))
        and last["error_saved"] > 0
    ]
    effect = (
        f"cuts its error by {listed(saved)}"
        if saved
        else "is not shown to cut its error for players who change"
    )
    part.findings.append(f"Updating a profile after every session {effect}.")
    charts = (
        Plot(
            [
                series(rows, "round", "error", "updated"),
                series(rows, "round", "frozen_error", "never updated"),
            ],
            "round",
            "error of the profile",
            _CHANGES[name],
            y_span=(0,),
        )
        for name, rows in kinds.items()
    )
    part.add(
        "Following players who change",
        "Each round is chosen from the profile so far.",
        query,
        charts,
        detail=True,
    )


def _add_rivals(subject: Subject, run: str, part: Section) -> None:
    query = subject.query(
        f"FROM rivals WHERE {run} AND tier IS NULL AND round > 0 ORDER BY kind DESC, {_ORDER}, round"
    )
    charts = (
        Plot(
            [
                series(own, "round", "in_band", ARMS[arm])
                for arm, own in grouped(rows, "arm").items()
            ],
            "round",
            "in the band",
            f"{rows[0]['n']:,} {kind} players",
            ".0%",
            (0, 1),
        )
        for kind, rows in grouped(query.rows, "kind").items()
    )
    part.add(
        "Against a staircase",
        "Round after round, for the same bots and the same luck.",
        query,
        charts,
        detail=True,
    )
    rows = [row for row in _named(query.rows) if row["arm"] != "staircase"]
    columns = {
        "Players": "{kind}",
        "Chosen": "{way}",
        "Round": "{round}",
        "Lead in the band": spread("lead", "+.0%"),
    }
    part.add(
        "The lead over the staircase",
        "Paired, with 95% intervals.",
        query._replace(rows=rows),
        columns=columns,
        detail=True,
    )


def section(subject: Subject) -> Section:
    part = Section(_QUESTION)
    if run := subject.of("adaptation"):
        _add_arms(subject, run, part)
    if run := subject.of("replay"):
        part.findings += of_rivals(subject.workspace, subject.runs["replay"])
        _add_rivals(subject, run, part)
        _add_tracking(subject, run, part)
    return part
