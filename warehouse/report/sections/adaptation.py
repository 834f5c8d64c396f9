"""Adaptation: whether choosing a difficulty for each player keeps them in the band."""

from collections.abc import Iterator

from warehouse.report.findings import adaptation as findings
from warehouse.report.findings.adaptation import ARMS, PLAYER_KINDS
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Mark, Plot, Ranges, marks, series
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import capitalised, listed

_QUESTION = "Can the game be fitted to each player?"
_ARM_ORDER = f"list_position({list(ARMS)}, arm)"
_CHOSEN_BY = "Difficulty chosen by"
_SIMPLE_RIVALS = ("staircase", "best-fixed")  # neither reads any trait
_ARMS_ON_CARD = {
    "inferred": "by profile",
    "paced": "with pacing too",
    "staircase": "by staircase",
    "best-fixed": "one for all",
}
_TIERS = {
    0.1: "weakest fifth",
    0.3: "second fifth",
    0.5: "middle fifth",
    0.7: "fourth fifth",
    0.9: "strongest fifth",
}
_CHANGES = {
    "learner": "players who learn",
    "tiring": "players who tire",
    "sudden": "players who change suddenly",
}


def _arm_name(row: Row) -> str:
    return ARMS[row["arm"]]


def _tier_name(row: Row) -> str | None:
    return _TIERS.get(row["tier"])


def _add_shares(results: GameResults, band: Row, section: Section) -> dict[str, float]:
    """Add the conclusion and its figure, and return each arm's share in the band."""
    query = results.query(
        f"FROM _arm_shares WHERE {results.in_run('adaptation')} ORDER BY {_ARM_ORDER}"
    )
    query = query.labelled(name=_arm_name)
    shares = {row["arm"]: row["share"] or 0 for row in query.rows}
    goal = fill("{band_lo:g} to {band_hi:g} {measure!w}", band)
    if band["a_minute"]:
        goal += " a minute"
    if band["is_yes_or_no"]:
        goal = fill(
            "{band_lo:.0%} to {band_hi:.0%} {measure!w}, in 30 replays of their level", band
        )
    conclusion = (
        f"With a difficulty chosen from one session's profile, {shares['inferred']:.0%} of bots stay "
        f"in the band of {goal}, against {shares['best-fixed']:.0%} at the best single difficulty."
    )
    if "paced" in shares:
        conclusion += f" With pacing too, {shares['paced']:.0%} do."
    section.findings.append(conclusion)
    section.add_figure(
        "The share in the band, by how the difficulty was chosen",
        "Every way was tried on the same bots with the same random seeds. "
        "Each share has its own 95% confidence interval.",
        query,
        charts=[Ranges(marks(query.rows, "{name}", "share"), form=".0%", span=[0, 1])],
    )
    return shares


def _add_differences(results: GameResults, section: Section) -> Rows:
    query = results.query(
        f"FROM _arm_verdicts WHERE {results.in_run('adaptation')} ORDER BY {_ARM_ORDER}"
    )
    section.findings.append(findings.of_arm_verdicts(query.rows))
    section.add_figure(
        "Each other way against the player's profile",
        "Each difference is the other way less the profile, and each verdict is on the other way. "
        "They are paired, with simultaneous 95% confidence intervals. A lower flow score is better.",
        query.labelled(name=_arm_name),
        columns={
            _CHOSEN_BY: "{name}",
            "Flow score": with_interval("flow_change", "+.3f", "flow_"),
            "Verdict by flow score": "{flow_verdict}",
            "In the band, in percentage points": with_interval("in_band_change", "+.1pt", "band_"),
            "Verdict by the band": "{band_verdict}",
        },
    )
    return query.rows


def _add_tiers(results: GameResults, band: Row, section: Section) -> str:
    """Add the figures by ability, and return a sentence on the worst-served tier if it is clear."""
    run = results.in_run("adaptation")
    query = results.query(f"FROM _tier_verdicts WHERE {run} ORDER BY tier").labelled(who=_tier_name)
    chart = Ranges(
        marks(query.rows, "{who}", "in_band", ends="simultaneous_", warn="is_served_worse"),
        form=".0%",
        span=[0, 1],
        reference=query.rows[0]["overall"],
    )
    section.add_figure(
        "The share in the band, by ability",
        "The difficulty was chosen from each player's profile. The lines are simultaneous 95% confidence "
        "intervals, and one that lies wholly under the share for everyone (the upright line) is orange.",
        query,
        charts=[chart],
        is_detail=True,
    )
    everything = results.query(f"FROM adaptation_arms WHERE {run} ORDER BY {_ARM_ORDER}, tier")
    section.add_figure(
        "Every way, by ability",
        f"These are means for each group of bots. The game's usual difficulty is {band['usual']:g}.",
        everything.labelled(name=_arm_name, who=_tier_name),
        columns={
            _CHOSEN_BY: "{name}",
            "Players": "{who}",
            "Difficulty": "{difficulty}",
            "In the band": "{in_band:.0%}",
            "Survived": "{survived:.0%}",
            "Flow score": "{flow_score}",
        },
        is_detail=True,
    )
    served_worse = [row for row in query.rows if row["is_served_worse"]]
    if not served_worse:
        return ""
    worst = min(served_worse, key=lambda row: row["in_band"])
    return fill("The {who} of players is served worse, with {in_band:.0%} in the band.", worst)


def _of_unbeaten_rivals(verdicts: Rows) -> Iterator[str]:
    unbeaten = [
        _arm_name(row)
        for row in verdicts
        if row["arm"] in _SIMPLE_RIVALS and row["band_verdict"] != "worse"
    ]
    if unbeaten:
        yield f"By the share in the band, a profile is not shown to beat {listed(unbeaten)}."


def _answer(shares: dict[str, float], but: str) -> Answer:
    bars = [
        Mark(label, shares[arm], tone="quiet" if arm in _SIMPLE_RIVALS else "plain")
        for arm, label in _ARMS_ON_CARD.items()
        if arm in shares
    ]
    words = (
        "of bots get play that is neither too easy nor too hard, "
        f"against {shares['best-fixed']:.0%} at the best single difficulty."
    )
    chart = Ranges(bars, form=".0%", span=[1], bars=True)
    return Answer(Topic.ADAPTATION, _QUESTION, f"{shares['inferred']:.0%}", words, chart, but)


def _add_arms(results: GameResults, section: Section) -> None:
    (band,) = results.workspace.rows(
        f"FROM challenges JOIN run_starts USING (game, game_version) WHERE {results.in_run('adaptation')}"
    )
    shares = _add_shares(results, band, section)
    verdicts = _add_differences(results, section)
    section.findings += _of_unbeaten_rivals(verdicts)
    worst_served = _add_tiers(results, band, section)
    if worst_served:
        section.findings.append(worst_served)
    section.findings += findings.of_unreachable_band(results.workspace, results.runs["adaptation"])
    but = " ".join([*_of_unbeaten_rivals(verdicts), worst_served]).strip()
    section.answers.append(_answer(shares, but))


def _rounds_plot(kind: str, rows: Rows) -> Plot:
    lines = [
        series(own, "round", "in_band", ARMS[arm]) for arm, own in grouped(rows, "arm").items()
    ]
    title = f"{rows[0]['n']:,} {PLAYER_KINDS[kind]}"
    return Plot(lines, x="round", y="share in the band", title=title, y_form=".0%", y_span=[0, 1])


def _add_staircase(results: GameResults, section: Section) -> None:
    run = results.in_run("replay")
    leads = results.query(f"FROM _staircase_leads WHERE {run} ORDER BY arm, kind DESC, round")
    section.findings += findings.of_staircase_leads(leads.rows)
    rounds = results.query(f"""
        FROM rivals WHERE {run} AND tier IS NULL AND round > 0 ORDER BY kind DESC, {_ARM_ORDER}, round""")
    section.add_figure(
        "Against a staircase",
        "In each round a bot plays one session, at a difficulty chosen from its earlier ones. "
        "Every way was tried on the same bots with the same random seeds.",
        rounds,
        charts=[_rounds_plot(kind, rows) for kind, rows in grouped(rounds.rows, "kind").items()],
        is_detail=True,
    )
    section.add_figure(
        "The lead over the staircase",
        "A lead is the share in the band less the staircase's. The leads are paired, and have "
        "simultaneous 95% confidence intervals.",
        leads.labelled(name=_arm_name, who=lambda row: PLAYER_KINDS[row["kind"]]),
        columns={
            _CHOSEN_BY: "{name}",
            "Players": "{who}",
            "Round": "{round}",
            "Lead, in percentage points": with_interval("lead", "+.1pt", "simultaneous_"),
            "Verdict": "{verdict}",
        },
        is_detail=True,
    )


def _of_tracking(verdicts: Rows) -> str:
    by_verdict, claims = grouped(verdicts, "verdict"), []
    if "better" in by_verdict:
        cuts = [fill("{error_saved:.0%} for {who}", row) for row in by_verdict["better"]]
        claims.append(f"cuts its error by {listed(cuts)}")
    if "worse" in by_verdict:
        claims.append(f"raises its error for {listed([r['who'] for r in by_verdict['worse']])}")
    if "not distinguished" in by_verdict:
        others = listed([row["who"] for row in by_verdict["not distinguished"]])
        claims.append(f"is not shown to cut its error for {others}")
    return f"Updating a profile after every session {'. It '.join(claims)}."


def _tracking_plot(arm: str, rows: Rows) -> Plot:
    lines = [
        series(rows, "round", "error", "updated"),
        series(rows, "round", "frozen_error", "never updated"),
    ]
    title = capitalised(_CHANGES[arm])
    return Plot(lines, x="round", y="mean absolute error", title=title, y_span=[0])


def _add_tracking(results: GameResults, section: Section) -> None:
    run = results.in_run("replay")
    verdicts = results.query(f"FROM _tracking_verdicts WHERE {run} ORDER BY arm")
    verdicts = verdicts.labelled(who=lambda row: _CHANGES[row["arm"]])
    if verdicts.rows:
        section.findings.append(_of_tracking(verdicts.rows))
    rounds = results.query(f"FROM replay WHERE {run} AND arm <> 'steady' ORDER BY arm, round")
    section.add_figure(
        "Following players who change",
        "The lines are the error of a profile that is updated after each round, "
        "and of one that stays as the first session left it.",
        rounds,
        charts=[_tracking_plot(arm, rows) for arm, rows in grouped(rounds.rows, "arm").items()],
        is_detail=True,
    )
    section.add_figure(
        "The error that updating saves",
        "This is at the last round. The savings are paired, and have simultaneous 95% confidence intervals.",
        verdicts,
        columns={
            "Players": "{who}",
            "Error saved": with_interval("error_saved", ".0%", "simultaneous_"),
            "Verdict on updating": "{verdict}",
        },
        is_detail=True,
    )


def adaptation_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "adaptation" in results.runs:
        _add_arms(results, section)
    if "replay" in results.runs:
        _add_staircase(results, section)
        _add_tracking(results, section)
        section.findings += findings.of_unreachable_band(results.workspace, results.runs["replay"])
    return section
