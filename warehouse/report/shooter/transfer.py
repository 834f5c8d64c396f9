"""Reading from other play than the standard level: unseen levels, short sessions and probes."""

from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Mark, Ranges, marks
from warehouse.report.rows import Row, grouped
from warehouse.report.wording.numbers import fill, with_interval

_SPLITS = {
    "test": "The standard level",
    "generated": "Levels that no reader has seen",
    "first-30s": "The first 30 seconds",
}
_ARMS = {"chosen": "probes chosen for each player", "standard": "one whole standard level"}
# A verdict is on the fixed probe, and these sentences are about choosing.
_CHOOSING_AGAINST = {
    "worse": "did better than",
    "better": "did worse than",
    "not distinguished": "gained nothing over",
}


def _split_title(row: Row) -> str:
    if row["split"] in _SPLITS:
        return _SPLITS[row["split"]]
    trained_on, tested_on = row["split"].split("-to-")
    return f"Trained on “{trained_on}” bots, and tested on “{tested_on}” ones"


def _add_scores(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        SELECT reader_id, split, rho, rho_lo, rho_hi, learnt_from
        FROM recovery_macro JOIN _training_sizes USING (run_id, reader_id)
        WHERE {results.in_run("transfer")} ORDER BY split <> 'test', split, rho DESC NULLS LAST""")
    rhos = {row["split"]: row["rho"] for row in query.rows if row["reader_id"] == "posterior"}
    section.findings.append(
        fill(
            "The reader `posterior` reaches ρ = {unseen} with the truth on levels that it has never "
            "seen, and {short} from the first 30 seconds of play. On the standard level it reaches {usual}.",
            {
                "unseen": rhos.get("generated"),
                "short": rhos.get("first-30s"),
                "usual": rhos.get("test"),
            },
        )
    )
    caption = [
        "Each dot is ρ with the truth, averaged over the traits, with its 95% confidence interval."
    ]
    caption += [
        fill("The reader {reader_id!r} learnt from {learnt_from}.", row)
        for row in query.rows
        if row["split"] == "test" and row["reader_id"].startswith(("posterior", "featreg-large"))
    ]
    charts = [
        Ranges(marks(rows, "{reader_id!r}", "rho"), title=_split_title(rows[0]), span=[0, 1])
        for rows in grouped(query.rows, "split").values()
    ]
    section.add_figure("The readers on other play", " ".join(caption), query, charts=charts)


def _add_differences(results: GameResults, section: Section) -> None:
    """The leaderboard compares readers on the standard level, so only `featreg-large` is added here."""
    query = results.query(f"""
        FROM recovery_differences WHERE {results.in_run("transfer")} AND trait IS NULL
        AND (split <> 'test' OR starts_with(baseline_id, 'featreg-large')) ORDER BY split, baseline_id""")
    section.add_figure(
        "`posterior` against the regressions",
        "Each difference is `posterior` less the other reader. They are paired, and each has its own "
        "95% confidence interval.",
        query.labelled(play=_split_title),
        columns={
            "Tested on": "{play}",
            "Other reader": "{baseline_id!r}",
            "Difference in ρ": with_interval("rho_change", "+.3f"),
            "Difference in mean absolute error": with_interval("mae_change", "+.3f"),
        },
        is_detail=True,
    )


def _arm_name(row: Row) -> str:
    return _ARMS.get(row["arm"]) or f"the probe “{row['arm'].removeprefix('probe-')}” every time"


def _probing_answer(chosen: Row, rival: Row) -> Answer:
    bars = [
        Mark("chosen for each", chosen["error"]),
        Mark("the same for all", rival["error"], tone="quiet"),
    ]
    return Answer(
        Topic.PROBING,
        "Does it help to choose each player's probes?",
        figure=fill("{error:.3f}", chosen),
        words=fill(
            "is the mean absolute error after probes chosen for each player, "
            "against {error:.3f} after the best single probe.",
            rival,
        ),
        chart=Ranges(bars, form=".3f", bars=True),
    )


def _add_probing(results: GameResults, section: Section) -> None:
    query = results.query(
        f"FROM _probing_verdicts WHERE {results.in_run('probing')} ORDER BY error, arm"
    )
    if not query.rows:
        return
    chosen = next(row for row in query.rows if row["arm"] == "chosen")
    rival = next(row for row in query.rows if row["arm"].startswith("probe"))
    section.findings.append(
        f"Choosing each player's next probe {_CHOOSING_AGAINST[rival['verdict']]} repeating the best "
        f"single probe. The mean absolute errors are {chosen['error']:.3f} and {rival['error']:.3f}."
    )
    if rival["verdict"] == "worse":  # only a gain earns a place on the first screen
        section.answers.append(_probing_answer(chosen, rival))
    section.add_figure(
        "Choosing which probe to play next",
        "Each error is that of the profile after the play in its row. The excess is over that of the "
        "chosen probes. It is paired, and has a simultaneous 95% confidence interval.",
        query.labelled(name=_arm_name),
        columns={
            "What was played": "{name}",
            "Seconds": "{seconds:.0f}",
            "Mean absolute error": "{error:.3f}",
            "Excess": with_interval("excess", "+.3f", "simultaneous_"),
            "Verdict on this row": "{verdict}",
        },
        is_detail=True,
    )


def transfer_section(results: GameResults) -> Section:
    section = Section("Can players be read from other kinds of play?")
    if "transfer" in results.runs:
        _add_scores(results, section)
        _add_differences(results, section)
    if "probing" in results.runs:
        _add_probing(results, section)
    return section
